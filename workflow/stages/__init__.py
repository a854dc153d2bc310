"""Experiments that wait for others: behind a gate, or for what an earlier stage hands on."""
