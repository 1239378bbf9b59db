"""Reads identity documents, and compares their portraits with selfies."""
