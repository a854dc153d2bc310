"""A study as one zip file: making it, and verifying it anywhere."""
