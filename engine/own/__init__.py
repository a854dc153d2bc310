"""The study's own code: where it runs, what it may open, and how it is called."""
