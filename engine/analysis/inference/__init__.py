"""From an estimate to its interval and its p-value."""
