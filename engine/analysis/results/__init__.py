"""From a judged stratum to plain results: its estimates, fits, flags and descriptives."""
