"""The types of a registration."""
