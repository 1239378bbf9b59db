"""Keeps every customer screened against the lists in force. Workers share the book in shards."""
