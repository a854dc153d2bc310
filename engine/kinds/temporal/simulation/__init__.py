"""The loop over a window's slots. It runs in the client, and only decides."""
