"""Moved to vaultkit.markdown.editing.citations."""

from vaultkit.markdown.editing.citations import cite_inline as cite_inline
