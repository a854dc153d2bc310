"""How often each method errs under a true null, and whether `lock` calls that a flaw."""
