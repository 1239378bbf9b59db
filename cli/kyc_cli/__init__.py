"""The `kyc` command, the local stack and the demo."""
