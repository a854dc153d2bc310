"""The flaws of an estimate in one stratum, found the same way for the lock and for the run."""
