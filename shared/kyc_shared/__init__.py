"""The platform that every service stands on."""
