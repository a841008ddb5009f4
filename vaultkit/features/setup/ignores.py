"""Temporary, until cli/commands/sync.py imports from vaultkit.disk.ignores."""

from vaultkit.disk.ignores import ROLES, SYNCTHING

__all__ = ["ROLES", "SYNCTHING"]
