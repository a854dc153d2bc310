"""The functions of the methods in `spec/methods`, one module for each family."""
