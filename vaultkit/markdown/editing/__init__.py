"""Edits by splice, and the text that they put in."""
