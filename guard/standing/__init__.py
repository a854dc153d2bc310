"""The state of each cell, and how far a result can be trusted."""
