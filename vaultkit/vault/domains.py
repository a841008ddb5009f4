"""`vault.domains`: topics that have outgrown the atlas."""

from __future__ import annotations

from typing import TYPE_CHECKING

from vaultkit.vault.wiring import Names, Part, several
from vaultkit.writer.changeset import Result

if TYPE_CHECKING:
    from vaultkit.features.domains.proposing import DomainProposal


class Domains(Part):
    def proposals(self) -> list[DomainProposal]:
        """Clusters of atlas pages that could be domains, the largest first."""
        from vaultkit.features.domains.proposing import proposals

        return proposals(self._manager.view())

    def proposal_with(self, page: str) -> DomainProposal:
        """The proposal that holds a page."""
        from vaultkit.features.domains.proposing import proposal_with

        return proposal_with(self._manager.view(), page)

    def graduate(self, name: str, pages: Names, *, strict: bool = True) -> Result:
        """Move durable pages to a new or existing domain, as one commit."""
        from vaultkit.features.domains.graduating import graduate

        return graduate(self._manager, name, several(pages), strict=strict)
