"""Bringing the results to a manuscript."""
