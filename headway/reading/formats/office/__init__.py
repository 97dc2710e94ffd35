"""Reads word-processor files, slides and e-books, with anydoc."""
