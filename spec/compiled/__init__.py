"""A question compiled once: what its names stand for, and what each estimate and rule reads."""
