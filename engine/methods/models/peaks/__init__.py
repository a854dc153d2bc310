"""Finding the peak of a likelihood."""
