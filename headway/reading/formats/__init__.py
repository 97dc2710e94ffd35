"""One reader for each format, from its bytes or text to blocks."""
