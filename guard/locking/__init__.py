"""Making the next lock: what it would hold, the reasons to refuse it, its commit and its tag."""
