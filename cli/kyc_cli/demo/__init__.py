"""The demo: a local stack, with fictional applicants taken through the real checks."""
