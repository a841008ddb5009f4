"""`vault.reweave`: the links that are missing."""

from __future__ import annotations

from collections.abc import Iterable
from typing import TYPE_CHECKING

from vaultkit.vault.wiring import Part
from vaultkit.writer.changeset import Result

if TYPE_CHECKING:
    from vaultkit.features.reweave.suggesting import Suggestion


class Reweave(Part):
    def suggest(self, *, all: bool = False, per_page: int = 5, limit: int = 50) -> list[Suggestion]:
        """Rank the missing links to and from the pages promoted in the last 30 days, or among all."""
        from vaultkit.features.reweave.suggesting import suggest

        return suggest(self._manager, everything=all, per_page=per_page, limit=limit)

    def apply(self, suggestions: Iterable[Suggestion]) -> Result:
        """Make those of the suggested links that are confident, in one commit."""
        from vaultkit.features.reweave.weaving import weave

        return weave(self._manager, suggestions)

    def review(self, suggestions: Iterable[Suggestion]) -> Result:
        """List suggestions in the review folder, with tick boxes."""
        from vaultkit.features.reweave.reviewing import list_for_review

        return list_for_review(self._manager, list(suggestions), keep=False)
