"""Bootstraps and permutations: which units each replicate holds."""
