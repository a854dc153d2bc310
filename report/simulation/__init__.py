"""A simulation as terminal output, as a page, and as the power table of the prose."""
