"""The matcher: from the spelling of one word up to the index of a million names."""
