"""Writes a brief from ledgers, and proves each of its figures against them."""
