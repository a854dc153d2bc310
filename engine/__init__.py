"""Run cells; estimate, test and decide."""
