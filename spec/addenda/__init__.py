"""How a locked plan changes: folding, diffs, skeletons and decision records."""
