"""A document as blocks of plain text, and those blocks as HTML or Markdown."""
