"""The language of estimates, conditions and rules."""
