"""Scenarios, as far as the plan alone tells: their language, their reach and their sizes."""
