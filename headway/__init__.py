"""Headway: a research agent that never spins, never passes off a guess, and never loses work."""
