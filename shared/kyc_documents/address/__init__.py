"""Reads a proof of address, and compares it with what was declared."""
