"""Finds the table in a data file, and infers the types of its columns."""
