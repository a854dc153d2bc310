"""From YAML to validated values that keep their line and column."""
