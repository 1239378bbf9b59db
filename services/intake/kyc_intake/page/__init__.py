"""The pages behind an invitation's link."""
