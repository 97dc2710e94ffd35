"""Researches many goals concurrently and writes the results to one CSV."""
