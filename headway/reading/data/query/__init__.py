"""Parses, rewrites and runs a SQL query."""
