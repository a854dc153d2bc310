"""One entry for each statistic, interval, test and adjustment that a plan can name."""
