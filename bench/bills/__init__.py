"""Fictional bills in many layouts, true and wrong, for measuring the address check."""
