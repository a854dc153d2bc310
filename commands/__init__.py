"""One lazily imported module per command, and the Python API. Both call `workflow`."""
