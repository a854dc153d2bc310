"""Scheduling the tasks of cells, and the workers that run them."""
