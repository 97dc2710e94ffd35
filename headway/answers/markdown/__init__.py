"""Parses the model's Markdown, and writes citations and the source list into it."""
