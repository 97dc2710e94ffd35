"""Reads PDF files, with LiteParse."""
