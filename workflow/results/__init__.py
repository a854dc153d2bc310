"""Working out and storing results."""
