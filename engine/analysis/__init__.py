"""From an experiment's rows to estimates, intervals, p-values and verdicts."""
