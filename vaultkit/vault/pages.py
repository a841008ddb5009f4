"""The parts of a `Vault` that maintain its pages, such as `vault.intake` and `vault.doctor`."""

from __future__ import annotations

from collections.abc import Iterable, Mapping
from datetime import date, datetime
from functools import partial
from pathlib import Path
from typing import TYPE_CHECKING

from vaultkit.markdown.model import Value
from vaultkit.markdown.paths import fold
from vaultkit.vault.wiring import Names, Part, StrPath, several
from vaultkit.writer.changeset import Result
from vaultkit.writer.manager import TransactionManager

if TYPE_CHECKING:
    from vaultkit.features.domains.proposing import DomainProposal
    from vaultkit.features.health.doctor import Examination
    from vaultkit.features.health.repairs import Repairs
    from vaultkit.features.health.report import Report
    from vaultkit.features.health.status import Status
    from vaultkit.features.intake.choices import Choice, Held
    from vaultkit.features.intake.observations import Observation
    from vaultkit.features.intake.triage import Triage
    from vaultkit.features.lifecycle.ageing import Score
    from vaultkit.features.reweave.suggesting import Suggestion
    from vaultkit.features.sync.merger import Merges
    from vaultkit.features.sync.roles import SyncSetup, SyncStatus


class Intake(Part):
    """Drafts and observations: add, triage, promote or discard them."""

    def add(
        self,
        title: str = "",
        text: str = "",
        *,
        properties: Mapping[str, Value] | None = None,
        page: str | None = None,
        quote: str | None = None,
        force: bool = False,
        agent: str | None = None,
    ) -> Result:
        """Write a draft. Unless forced, it is refused where a page should be enriched instead.

        `page` is its source in the vault, in which `quote` must stand.
        """
        from vaultkit.features.intake import adding
        from vaultkit.features.intake.quotes import quoting

        given = {**(properties or {}), **quoting(page, quote)}
        return adding.add(self._manager, title, text, given, agent=agent, force=force)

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

        if choice.verb == "absorb":
            from vaultkit.features.absorb.run import Absorbing

            return Absorbing(self._manager).decide(page, revision).result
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


class Reweave(Part):
    """Find missing links, and add them."""

    def suggest(self, *, all: bool = False, per_page: int = 5, limit: int = 50) -> list[Suggestion]:
        """Rank the missing links to and from the pages promoted in the last 30 days, or among all."""
        from vaultkit.features.reweave.suggesting import suggest

        return suggest(self._manager, everything=all, per_page=per_page, limit=limit)

    def apply(self, suggestions: Iterable[Suggestion]) -> Result:
        """Add the suggested links that are confident, in one commit."""
        from vaultkit.features.reweave.linking import link_mentions

        return link_mentions(self._manager, suggestions)

    def review(self, suggestions: Iterable[Suggestion]) -> Result:
        """List suggestions in the review folder, with tick boxes."""
        from vaultkit.features.reweave.reviewing import list_for_review

        return list_for_review(self._manager, list(suggestions), keep=False)


class Lifecycle(Part):
    """Score, verify, supersede, archive or merge pages."""

    def score(self, page: str) -> Score:
        """Return a page's completeness and confidence today, with the criteria behind them."""
        from vaultkit.features.lifecycle.ageing import score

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


class Domains(Part):
    """Move topics that have outgrown the atlas into domains of their own."""

    def proposals(self) -> list[DomainProposal]:
        """Return the clusters of atlas pages that could be domains, largest first."""
        from vaultkit.features.domains.proposing import proposals

        return proposals(self._manager.view())

    def proposal_with(self, page: str) -> DomainProposal:
        """Return the proposal that contains a page."""
        from vaultkit.features.domains.proposing import proposal_with

        return proposal_with(self._manager.view(), page)

    def graduate(self, name: str, pages: Names, *, strict: bool = True) -> Result:
        """Move durable pages to a new or existing domain, as one commit."""
        from vaultkit.features.domains.graduating import graduate

        return graduate(self._manager, name, several(pages), strict=strict)


class Doctor(Part):
    """Check the vault's health, and repair it."""

    def examine(self) -> Examination:
        """Check the seven gates and the installation. A dry run leaves the scheduled jobs out."""
        from vaultkit.features.health.doctor import examine

        return examine(
            self._manager, None if self._manager.dry_run else lambda: self._wiring.scheduler.statuses()
        )

    def mend(self) -> Repairs:
        """Repair everything that has one right answer, in one commit."""
        from vaultkit.features.health.repairs import repair

        return repair(self._manager)


class Overview(Part):
    """Summarize the vault: its status, and the HTML report."""

    def status(self, *, agent: str | None = None) -> Status:
        """Return today's figures. For an agent, they leave out the pages and requests that it may not see."""
        from vaultkit.features.health.status import Figures

        view, actor = self._manager.view(), self._manager.actor(agent)
        figures = Figures(view, self._manager.storage.repository, date.today(), partial(actor.sees, view))
        requests = self._waiting_requests(None if actor.sees_private else actor.name)
        return figures.status(requests, self._manager.view_for(agent))

    def write_status(self) -> Result:
        """Put the status into the day's note, in place of an earlier one and without private pages."""
        from vaultkit.features.health.daily_note import write_status

        return write_status(self._manager, datetime.now(), self._waiting_requests())

    def report(self, out: StrPath | None = None, *, with_private: bool = False) -> Report:
        """Write the HTML report, by default into the user's cache folder."""
        from vaultkit.features.health.report import write_report

        file = None if out is None else Path(out)
        return write_report(
            self._manager,
            file,
            self._waiting_requests(),
            lambda: self._wiring.scheduler.statuses(),
            private=with_private,
        )

    def _waiting_requests(self, sender: str | None = None) -> int:
        from vaultkit.agents.queue import ApprovalQueue

        repo = self._manager.storage.repository
        waiting = ApprovalQueue(repo, dry_run=True).waiting() if repo else []
        return sum(sender is None or fold(one.agent) == fold(sender) for one in waiting)


class Sync(Part):
    """Set up Syncthing's ignore rules, and merge its conflict copies."""

    def setup(self, *, role: str | None = None) -> SyncSetup:
        """Write this device's Syncthing rules, for the role `all`, `shared` or `intake`."""
        from vaultkit.features.sync.roles import setup

        return setup(self._manager, role)

    def status(self) -> SyncStatus:
        """Return the rules that are not in effect, and the conflicts that are not merged."""
        from vaultkit.features.sync.roles import status

        return status(self._manager)

    def merge(self) -> Merges:
        """Merge conflict copies, and drafts that came back after their promotion, a commit for each."""
        from vaultkit.features.sync.merger import SyncMerger

        return SyncMerger(self._manager, self._manager.view()).merge()
