"""Moved to vaultkit.checks.lookup."""

from vaultkit.checks.lookup import selected as selected
