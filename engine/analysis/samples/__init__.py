"""A sample is made from its experiment, step by step."""
