"""Is this still what was locked? Git, tags, pins, ledger and hooks. No NumPy."""
