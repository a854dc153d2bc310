"""Results and findings as terminal output, Markdown and HTML."""
