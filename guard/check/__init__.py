"""`prereg check`: read the evidence, then judge it by the rules."""
