"""The API that clients and applicants use."""
