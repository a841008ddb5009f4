"""Keeping private pages out of what others get. `View.is_private` says which pages those are."""
