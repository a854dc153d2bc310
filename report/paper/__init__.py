"""What a manuscript takes from a study."""
