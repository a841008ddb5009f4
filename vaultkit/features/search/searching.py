"""Temporary: server/tools.py still imports this."""

MODES = ("keyword", "vector", "deep")
