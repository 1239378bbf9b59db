"""Pushes the event feed to clients, as Standard Webhooks."""
