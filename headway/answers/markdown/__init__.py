"""Parses the model's Markdown, and writes the answer's Markdown with its citations and source list."""
