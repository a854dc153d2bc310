"""What a registration says. No git, no NumPy."""
