"""Talking to a chat model, or doing without one."""
