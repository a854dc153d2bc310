"""The report of each question, and the study's index."""
