"""Moved to validation.py."""

from vaultkit.writer.validation import bisect_failures

__all__ = ["bisect_failures"]
