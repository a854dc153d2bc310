"""What workers run: fits, predictions, monitor statistics and the study's own code."""
