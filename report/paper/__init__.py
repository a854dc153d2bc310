"""What a manuscript and a registry take from a study."""
