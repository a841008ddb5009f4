"""Moved to `vaultkit.privacy`. This file goes with its last importer."""

from vaultkit.privacy.redaction import names_private, private_names

__all__ = ["names_private", "private_names"]
