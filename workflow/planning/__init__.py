"""Writing a plan and locking it."""
