"""A seeded fault run on the real stack. `python -m tests.chaos` runs a long one."""
