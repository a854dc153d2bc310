"""A study's own function with a known error rate: Student's t."""

from scipy.stats import ttest_1samp


def student(values):
    found = ttest_1samp(values, 0)
    low, high = found.confidence_interval()
    return {"value": values.mean(), "low": low, "high": high, "p": found.pvalue}
