"""List feeds, the customer book and rescreening."""
