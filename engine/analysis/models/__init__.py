"""A question's models in one stratum: their columns, their fits, and what estimates read."""
