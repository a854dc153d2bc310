"""One lazily imported module per command, and the Python API on top of them."""
