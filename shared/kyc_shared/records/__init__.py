"""The end of personal data: retention, legal holds, erasure, and rotating the master key."""
