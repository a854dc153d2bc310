"""The use cases, as functions that return typed results and print nothing."""
