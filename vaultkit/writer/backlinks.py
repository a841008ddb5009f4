"""Moved to derived.py."""

from vaultkit.writer.derived import repair_backlinks

__all__ = ["repair_backlinks"]
