"""The blind review: the only commands that open data while they are blind."""
