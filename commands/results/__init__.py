"""Commands that show, check and hand on results."""
