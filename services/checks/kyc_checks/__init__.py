"""The identity, address and sanctions services."""
