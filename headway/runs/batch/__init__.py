"""Many goals at once, into one CSV."""
