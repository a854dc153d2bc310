"""From YAML to a plan, keeping the line and column of every value."""
