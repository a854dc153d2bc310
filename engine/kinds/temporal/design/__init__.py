"""What can be said of a temporal experiment before it runs."""
