"""What validation refuses or warns of, beyond the types."""
