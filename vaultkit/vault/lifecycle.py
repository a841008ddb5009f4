"""`vault.lifecycle`: scoring, verifying, retiring and merging pages."""

from __future__ import annotations

from typing import TYPE_CHECKING

from vaultkit.vault.wiring import Names, Part, several
from vaultkit.writer.changeset import Result

if TYPE_CHECKING:
    from vaultkit.features.lifecycle.scoring import Score


class Lifecycle(Part):
    """Score, verify, supersede, archive or merge pages."""

    def score(self, page: str) -> Score:
        """Return a page's completeness and confidence today, with the criteria behind them."""
        from vaultkit.features.lifecycle.scoring import score

        return score(self._manager.view(), page)

    def verify(self, pages: Names) -> Result:
        """Record that the pages are still true today."""
        from vaultkit.features.lifecycle.ageing import verify

        return verify(self._manager, several(pages))

    def supersede(self, old: str, new: str) -> Result:
        """Mark a page as superseded by another. Links to the old one go on working."""
        from vaultkit.features.lifecycle.ageing import supersede

        return supersede(self._manager, old, new)

    def archive(self, pages: Names) -> Result:
        """Retire pages that have no successor, or close observations."""
        from vaultkit.features.lifecycle.ageing import archive

        return archive(self._manager, several(pages))

    def merge(self, keep: str, duplicate: str, *, strict: bool = True) -> Result:
        """Join two pages about one thing, and redirect every link."""
        from vaultkit.writer.merging import merge

        return merge(self._manager, keep, duplicate, strict=strict)
