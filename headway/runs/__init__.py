"""Runs from the outside: starting, watching, resuming, forking, showing and deleting them."""
