"""Verifying a study: working its results out again, and repeating its cells if asked."""
