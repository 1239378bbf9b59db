"""The core banking side of account opening."""
