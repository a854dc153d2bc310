"""Lock tags, their records and pins, and outside witnesses of them."""
