"""Commands that write, show and lock a plan."""
