"""Putting a departure from the plan on record."""
