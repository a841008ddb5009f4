"""Keeping private pages out of what agents and others get. `View.is_private` decides what is private."""
