"""Providers that call an outside vendor, and the two things that they share."""
