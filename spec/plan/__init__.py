"""The plan as it is written and validated: its types."""
