"""Made-up rows through the analysis of a real run, and what comes of that over many runs."""
