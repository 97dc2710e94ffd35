"""Writes an answer as files."""
