"""Where each method holds its error rate, and the flaw of a design that lies outside."""
