"""Turns a report, in any accepted format, into paragraphs and tables."""
