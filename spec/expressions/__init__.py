"""The language of expressions and formulas: parsed and evaluated without a plan."""
