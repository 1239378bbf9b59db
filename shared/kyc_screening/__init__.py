"""Reads sanctions lists and matches names against them. No Kafka or SQL."""
