"""`vault.intake`: adding drafts and observations, and promoting them to durable pages."""

from __future__ import annotations

from collections.abc import Mapping
from typing import TYPE_CHECKING

from vaultkit.markdown.model import Value
from vaultkit.vault.wiring import Names, Part, several
from vaultkit.writer.changeset import Result
from vaultkit.writer.manager import TransactionManager

if TYPE_CHECKING:
    from vaultkit.features.intake.choices import Choice, Held
    from vaultkit.features.intake.observations import Observation
    from vaultkit.features.intake.triage import Triage


class Intake(Part):
    """Drafts and observations: add, triage, promote or discard them."""

    def add(
        self,
        title: str = "",
        text: str = "",
        *,
        properties: Mapping[str, Value] | None = None,
        force: bool = False,
        agent: str | None = None,
    ) -> Result:
        """Write a draft. Unless forced, it is refused where a page should be enriched instead."""
        from vaultkit.features.intake import adding

        return adding.add(self._manager, title, text, properties or {}, agent=agent, force=force)

    def duplicates(self, title: str, *, agent: str | None = None) -> list[str]:
        """Return the paths of the existing pages that would make `add` refuse this title."""
        from vaultkit.writer.names import duplicates_of

        return duplicates_of(self._manager.actor(agent), self._manager.view(), [title])

    def triage(self) -> Triage:
        """Apply ticked boxes, promote the drafts that pass every gate, and hold the rest."""
        from vaultkit.watch.triage import triage

        return triage(self._manager)

    def held(self) -> list[Held]:
        """Return the drafts that triage would hold, each with its choices."""
        from vaultkit.watch.triage import triage

        return triage(TransactionManager(self._manager.storage, dry_run=True)).held

    def decide(self, page: str, choice: Choice, *, revision: str | None = None) -> Result:
        """Apply one of a held draft's choices, unless it has changed since the given revision."""
        from vaultkit.features.intake.decisions import decide

        return decide(self._manager, page, choice, revision)

    def promote(self, page: str, *, as_type: str | None = None) -> Result:
        """Make a draft of an observation, or a durable page of a draft whatever the gates say."""
        from vaultkit.features.intake.decisions import promote

        return promote(self._manager, page, as_type)

    def discard(self, page: str) -> Result:
        """Delete a draft. Its text stays in history."""
        from vaultkit.features.intake.choices import Choice

        return self.decide(page, Choice("discard"))

    def observe(
        self, text: str, *, category: str = "gap", involves: Names = (), agent: str | None = None
    ) -> Result:
        """Write down a remark about the vault itself."""
        from vaultkit.features.intake.observations import observe

        return observe(self._manager, text, category, several(involves), agent=agent)

    def observations(self, *, status: str = "pending") -> list[Observation]:
        """Return the observations that are `pending`, `promoted` or `archived`, or `all`, oldest first."""
        from vaultkit.features.intake.observations import list_observations

        return list_observations(self._manager.view(), status)
