"""PDF pages as headings, paragraphs and tables, in reading order."""
