"""Moved to transaction.py."""

from vaultkit.writer.transaction import BrainWriter

__all__ = ["BrainWriter"]
