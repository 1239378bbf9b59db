"""Reads figures out of paragraphs and tables. No model takes part."""
