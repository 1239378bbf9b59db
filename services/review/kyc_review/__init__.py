"""The case queue and analysts’ decisions."""
