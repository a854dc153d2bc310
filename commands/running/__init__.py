"""Commands that run cells, and watch them."""
