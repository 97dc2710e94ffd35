"""Headway beside other agents, on the same stand-ins."""
