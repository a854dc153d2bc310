"""A question tried on its rows before the lock, without showing an outcome."""
