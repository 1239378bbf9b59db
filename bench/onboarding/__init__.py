"""What onboarding costs, beside its peers."""
