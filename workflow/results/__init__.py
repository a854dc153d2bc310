"""Working out, storing and verifying results."""
