"""Own functions in R: the one Rscript that serves them, and how values cross to it."""
