"""The life cycle of a run: starting, watching, resuming, forking, showing and deleting it."""
