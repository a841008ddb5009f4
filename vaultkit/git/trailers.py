"""Being joined into log.py."""

from vaultkit.git.log import commits_with

__all__ = ["commits_with"]
