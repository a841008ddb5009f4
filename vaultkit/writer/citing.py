"""Moved to linking.py."""

from vaultkit.writer.linking import source_citation

__all__ = ["source_citation"]
