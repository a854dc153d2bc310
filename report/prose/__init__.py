"""The plan and its decision records as prose under docs/."""
