"""What can be read of a study without writing to it, also while it runs."""
