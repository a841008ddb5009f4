"""Keeps a git-backed markdown vault trustworthy. What this module exports is the public API."""

from importlib import import_module
from typing import TYPE_CHECKING

from vaultkit.errors import ConflictError, Finding, RefusedError, VaultError

if TYPE_CHECKING:
    from vaultkit.features.intake.choices import Choice
    from vaultkit.features.reweave.suggesting import Suggestion
    from vaultkit.markdown.editing.sources import Source
    from vaultkit.search.results import Hit
    from vaultkit.vault import Vault
    from vaultkit.writer.changeset import Result
    from vaultkit.writer.transaction import BrainWriter, Transaction

__all__ = [
    "BrainWriter",
    "Choice",
    "ConflictError",
    "Finding",
    "Hit",
    "RefusedError",
    "Result",
    "Source",
    "Suggestion",
    "Transaction",
    "Vault",
    "VaultError",
]

# Imported on first use, so that the pre-commit hook does not pay for them.
_HOMES = {
    "BrainWriter": "writer.transaction",
    "Choice": "features.intake.choices",
    "Hit": "search.results",
    "Result": "writer.changeset",
    "Source": "markdown.editing.sources",
    "Suggestion": "features.reweave.suggesting",
    "Transaction": "writer.transaction",
    "Vault": "vault",
}


def __getattr__(name: str) -> object:
    if name not in _HOMES:
        raise AttributeError(f"module {__name__!r} has no attribute {name!r}")
    return getattr(import_module(f"{__name__}.{_HOMES[name]}"), name)
