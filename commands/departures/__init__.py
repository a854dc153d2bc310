"""Commands that put a departure from the plan on record."""
