"""A reader for each file format. Each turns bytes or text into blocks, and `loading.py` chooses it."""
