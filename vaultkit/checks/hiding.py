"""Moved to `vaultkit.privacy`. This file goes with its last importer."""

from vaultkit.checks.view import View
from vaultkit.privacy.redaction import Read, Sees, redact_links
from vaultkit.privacy.views import Screened, Screening

__all__ = ["Screened", "Screening", "Sees", "shown"]


def shown(view: View, sees: Sees, path: str, data: bytes, read: Read | None = None) -> bytes:
    return redact_links(view, path, data, sees, read)
