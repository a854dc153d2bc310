"""The files that people read: reports, the index and the plan as prose."""
