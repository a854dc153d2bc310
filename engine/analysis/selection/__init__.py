"""From an experiment's rows to the strata, arms and units of a question."""
