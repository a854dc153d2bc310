"""Models on a page, and what of them may be published."""
