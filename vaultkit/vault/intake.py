"""`vault.intake`: drafts and observations, and their way to the atlas."""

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
        """The paths of the pages for whose sake `add` would refuse this title."""
        from vaultkit.writer.names import duplicates_of

        return duplicates_of(self._manager.actor(agent), self._manager.view(), [title])

    def triage(self) -> Triage:
        """Carry out ticks, promote the drafts that pass every gate, and hold the rest."""
        from vaultkit.watch.triage import triage

        return triage(self._manager)

    def held(self) -> list[Held]:
        """The pages that triage would hold, each with what can be decided about it."""
        from vaultkit.watch.triage import triage

        return triage(TransactionManager(self._manager.storage, dry_run=True)).held

    def decide(self, page: str, choice: Choice, *, revision: str | None = None) -> Result:
        """Settle a held page by one of its choices, unless it has changed since the given revision."""
        from vaultkit.features.intake.decisions import decide

        return decide(self._manager, page, choice, revision)

    def promote(self, page: str, *, as_type: str | None = None) -> Result:
        """Make a draft of an observation, or a durable page of a draft whatever the gates say."""
        from vaultkit.features.intake.manual_promotion import promote

        return promote(self._manager, page, as_type)

    def discard(self, page: str) -> Result:
        """Drop a draft. Its text stays in history."""
        from vaultkit.features.intake.choices import Choice

        return self.decide(page, Choice("discard"))

    def observe(
        self, text: str, *, category: str = "gap", involves: Names = (), agent: str | None = None
    ) -> Result:
        """Write down a remark about the vault itself."""
        from vaultkit.features.intake.observations import observe

        return observe(self._manager, text, category, several(involves), agent=agent)

    def observations(self, *, status: str = "pending") -> list[Observation]:
        """Those that are `pending`, `promoted` or `archived`, or `all`, oldest first."""
        from vaultkit.features.intake.observations import list_observations

        return list_observations(self._manager.view(), status)
