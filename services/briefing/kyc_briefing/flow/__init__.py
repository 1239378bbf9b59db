"""The map-reduce graph that turns documents into a draft and waits for its approval."""
