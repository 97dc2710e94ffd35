"""Normalising, sentences, language, numbers, dates and URLs, for every package that handles text."""
