"""The parts of a `Vault` that deal with the outside: the network, exports, scheduled jobs and agents."""

from __future__ import annotations

import math
import os
from collections.abc import Callable, Iterable, Mapping
from datetime import date
from pathlib import Path
from typing import TYPE_CHECKING, Any

from vaultkit.disk.progress import message_reporter
from vaultkit.errors import VaultError
from vaultkit.vault.wiring import Names, Part, StrPath, several
from vaultkit.writer.changeset import Result

if TYPE_CHECKING:
    from vaultkit.agents.claims import Claim
    from vaultkit.agents.grants import Granted
    from vaultkit.agents.orientation import Orientation
    from vaultkit.agents.request import Receipt
    from vaultkit.agents.state import AgentState, AgentSummary
    from vaultkit.evidence.report import FetchedUrl
    from vaultkit.features.export.run import Exported
    from vaultkit.features.imports.importer import Importer, ImportOptions
    from vaultkit.features.imports.sources import Imported
    from vaultkit.features.integrity.problems import Inspection
    from vaultkit.resolvers.budget import Spending
    from vaultkit.resolvers.conformance import ContractResult
    from vaultkit.resolvers.contract import Question, Resolution, Resolver, Service
    from vaultkit.resolvers.records import Usage
    from vaultkit.resolvers.registry import ListedResolver
    from vaultkit.schedule.scheduler import JobStatus
    from vaultkit.schedule.store import Event
    from vaultkit.schema import Json

CONFIDENCE = 0.8


class Schedule(Part):
    """The scheduled jobs of a vault."""

    def jobs(self) -> list[JobStatus]:
        """Return the status of every job."""
        return self._wiring.scheduler.statuses()

    def run(self, job: str, *, force: bool = False, report: Callable[[str], None] | None = None) -> Event:
        """Run a job now, send its notices, and return its last event. `report` receives error messages."""
        from vaultkit.schedule.notices import SEND_TIMEOUT

        scheduler, notices = self._wiring.scheduler, self._wiring.notices
        scheduler.report = notices.report = report or (lambda _: None)
        try:
            event = scheduler.run(job, force=force)
        except VaultError:
            notices.flush(2 * SEND_TIMEOUT)  # damaged state leaves a notice
            raise
        notices.flush(2 * SEND_TIMEOUT)
        return event

    def pause(self, job: str) -> Event:
        """Start no more runs of a job. One that has begun goes on."""
        return self._wiring.scheduler.pause(job)

    def resume(self, job: str, *, reset: bool = False) -> Event:
        """End a pause and close the circuit. With `reset`, the state is set aside and starts afresh."""
        return self._wiring.scheduler.resume(job, reset=reset)

    def events(self, job: str | None = None, *, limit: int = 20) -> list[Event]:
        """Return the latest events of one job or all, oldest first."""
        return self._wiring.scheduler.events(job)[-limit:]


class Agents(Part):
    """The state that an agent keeps between sessions, and what its runs have claimed."""

    def listed(self) -> list[AgentSummary]:
        """Return the agents that have a state or a claim. One with a claim is running."""
        from vaultkit.agents.state import summaries

        return summaries(self._manager.view(), self.claims())

    def claims(self, *, agent: str | None = None) -> list[Claim]:
        """Return every run's claims that have not lapsed, or those that `agent` may see."""
        from vaultkit.agents.claims import live_claims

        return live_claims(self._manager, agent)

    def claim(
        self, agent: str, page: str, *, task: str | None = None, run: str | None = None, minutes: int = 30
    ) -> Claim:
        """Claim a page or a task in it, or renew that. It is refused if another run has claimed it."""
        from vaultkit.agents.claims import claim

        return claim(self._manager, agent, page, task, run, minutes)

    def release(
        self, agent: str | None, page: str | None = None, *, task: str | None = None, run: str | None = None
    ) -> list[Claim]:
        """End a run's claims, or those on one page or task. With no agent, the owner ends anybody's."""
        from vaultkit.agents.claims import release

        return release(self._manager, agent, page, task, run)

    def hand_over(self, agent: str, to: str) -> Result:
        """Move an agent's saved text to the end of another's state."""
        from vaultkit.agents.state import hand_over

        return hand_over(self._manager, agent, to)

    def state(self, agent: str) -> AgentState:
        """Return an agent's saved state, its waiting requests, and what became of earlier ones."""
        from vaultkit.agents.outcomes import Outcomes
        from vaultkit.agents.state import read_state

        state, outcomes = read_state(self._manager, agent), Outcomes(self._manager, agent)
        return state._replace(
            requests=outcomes.waiting(), decided=outcomes.decided(), drafts=outcomes.drafts()
        )

    def save_state(
        self, agent: str, text: str = "", *, status: str | None = None, revision: str | None = None
    ) -> Result:
        """Write an agent's state as that agent, and count a session. Without text, the old text stays."""
        from vaultkit.agents.state import save_state

        return save_state(self._manager, agent, text, status, revision)

    def orientation(self, agent: str) -> Orientation:
        """Return the vault's folders, habits and main pages, as far as an agent may see them."""
        from vaultkit.agents.orientation import orient

        return orient(self._manager.view_for(agent), self._manager.actor(agent), date.today())

    def grants(self) -> list[Granted]:
        """Return the folders that each agent may change without asking."""
        from vaultkit.agents.grants import list_grants

        return list_grants(self._manager.storage.root)

    def grant(self, agent: str, folders: Names) -> Granted:
        """Let an agent change some folders without asking. This edits the machine's config."""
        from vaultkit.agents.grants import grant

        return grant(self._manager, agent, several(folders))

    def revoke(self, agent: str, folders: Names = ()) -> Granted:
        """Take back some of an agent's folders, or all."""
        from vaultkit.agents.grants import revoke

        return revoke(self._manager, agent, several(folders))


class Exports(Part):
    """Export the shareable pages."""

    def to_folder(self, out: StrPath) -> Exported:
        """Update a folder to hold the shareable pages. It must be new, empty or this vault's export."""
        from vaultkit.features.export.folder import Folder
        from vaultkit.features.export.run import export

        return export(self._manager, Folder(Path(out), self._manager.storage.root))

    def to_onyx(self) -> Exported:
        """Update the configured Onyx connector to hold the shareable pages. Deletions go first."""
        from vaultkit.features.export.onyx import Connector
        from vaultkit.features.export.run import export

        return export(self._manager, Connector(self._manager.storage, self._wiring.registry.state))


class Integrity(Part):
    """Find and repair bare tweet references and dead URLs."""

    def check(self, paths: Names = ()) -> Inspection:
        """Report bare tweets, dead URLs and unverified ones. This requests each URL, and spends nothing."""
        return self._run(paths, None)

    def repair(self, paths: Names = (), *, confidence: float = CONFIDENCE) -> Inspection:
        """Make the repairs that reach the confidence, and list the others for review."""
        if not 0 <= confidence <= 1:
            raise VaultError(f"a confidence lies between 0 and 1; try {CONFIDENCE}")
        return self._run(paths, confidence)

    def review(self, paths: Names = ()) -> Inspection:
        """List every repair for review, and make none."""
        return self._run(paths, math.inf)

    def _run(self, paths: Names, confidence: float | None) -> Inspection:
        from vaultkit.features.integrity.run import check_integrity

        registry = self._wiring.registry
        return check_integrity(
            self._manager, registry, several(paths), confidence=confidence, progress=message_reporter()
        )


class Resolvers(Part):
    """List, run and test resolvers, and see their spending."""

    def listed(self) -> list[ListedResolver]:
        """Return a summary of every resolver, with what it still needs."""
        return self._wiring.registry.listed()

    def problems(self) -> dict[str, str]:
        """Return the error of each plugin that failed to load."""
        return dict(self._wiring.registry.problems)

    def get(self, id: str) -> Resolver:
        """Return the resolver with this id."""
        return self._wiring.registry.get(id)

    def service(self, id: str) -> Service:
        """Return a resolver's service, as this machine configures it."""
        return self._wiring.registry.service(id)

    def register(self, resolver: Resolver) -> None:
        """Add a resolver for as long as the vault is open."""
        self._wiring.registry.register(resolver)

    def run(
        self,
        id: str,
        request: Mapping[str, Any],
        *,
        again: bool = False,
        private: bool = False,
        entity: str = "",
        at_most: float | None = None,
    ) -> Resolution:
        """Resolve a request. `entity` is the page that pays, and `private` keeps it from hosted services."""
        return self._wiring.registry.run(
            id, request, fresh=again, private=private, entity=entity, at_most=at_most
        )

    def ask(
        self,
        question: Question,
        *,
        again: bool = False,
        private: bool = False,
        entity: str = "",
        at_most: float | None = None,
    ) -> Resolution:
        """Ask a language model for JSON that fits the question's schema."""
        return self._wiring.registry.ask(
            question, fresh=again, private=private, entity=entity, at_most=at_most
        )

    def test(
        self, id: str | None = None, *, offline: bool = False, paid: bool = False
    ) -> list[ContractResult]:
        """Check one resolver, or all, for conformance. `offline` sends nothing, and only `paid` spends."""
        from vaultkit.resolvers.conformance import ContractResult, check_contract

        registry = self._wiring.registry
        if id is not None:
            return check_contract(registry, id, offline=offline, paid=paid)
        own = [one for row in self.listed() for one in self.test(row.id, offline=offline, paid=paid)]
        return own + [
            ContractResult("plugins", "loading", "failed", why) for why in registry.problems.values()
        ]

    def usage(self) -> list[Usage]:
        """Return each resolver's recent call statistics."""
        return self._wiring.registry.usage()

    def budget(self) -> Spending:
        """Return today's spending and caps."""
        return self._wiring.registry.budget.today()


class Imports(Part):
    """Import web pages, files and exports as drafts."""

    def url(self, url: str, *, agent: str | None = None, channel: str = "library") -> Receipt:
        """Import a web page or a PDF, and never a local file. `repeated` names any page that has it."""
        return self._url(url, agent, channel)

    def _cited(self, agent: str | None, url: str) -> FetchedUrl:
        from vaultkit.evidence.report import FetchedUrl
        from vaultkit.markdown.paths import is_markdown

        receipt = self._url(url, agent, "library", cited=True)
        return FetchedUrl(url, receipt.status, next(filter(is_markdown, receipt.changed), None))

    def _url(self, url: str, agent: str | None, channel: str, *, cited: bool = False) -> Receipt:
        from vaultkit.agents.request import Receipt, new_request
        from vaultkit.features.imports.importer import ImportOptions, WouldPayError
        from vaultkit.features.imports.urls import import_url
        from vaultkit.markdown.origins import LABEL, url_key

        importer, receipts = self._importer(ImportOptions(cited=cited), agent, channel)
        fingerprint = new_request(agent or LABEL, "import", {"url": url_key(url)}, channel).fingerprint
        try:
            import_url(importer, url)
        except WouldPayError:
            return Receipt("done", fingerprint)
        (outcome,) = importer.items
        if outcome.status == "discarded":
            return Receipt("undone", fingerprint)
        if outcome.status == "known":
            return Receipt("repeated", fingerprint, changed=(outcome.path,) if outcome.path else ())
        return receipts[-1]

    def run(
        self,
        sources: StrPath | Iterable[StrPath],
        *,
        channels: Names = (),
        thread: str | None = None,
        all: bool = False,
        again: bool = False,
        shared: bool = False,
        agent: str | None = None,
    ) -> Imported:
        """Import URLs, files and exports. An agent may name only URLs, since the rest reads the disk."""
        from vaultkit.features.imports.importer import ImportOptions
        from vaultkit.features.imports.sources import import_sources

        named = [os.fspath(one) for one in ([sources] if isinstance(sources, str | os.PathLike) else sources)]
        options = ImportOptions(several(channels), thread, all, again, shared)
        importer, _ = self._importer(options, agent, "owner" if agent is None else "library")
        return import_sources(importer, named)

    def _importer(
        self, options: ImportOptions, agent: str | None, channel: str
    ) -> tuple[Importer, list[Receipt]]:
        """Return an importer that submits through the gateway, and the list that collects its receipts."""
        from vaultkit.agents.gateway import Gateway
        from vaultkit.features.imports.importer import Importer
        from vaultkit.markdown.origins import LABEL

        gateway = Gateway(self._manager)
        receipts: list[Receipt] = []

        def submit(actor: str, payload: Json, channel: str) -> Receipt:
            receipts.append(gateway.submit(actor, "import", payload, channel=channel))
            return receipts[-1]

        importer = Importer(self._manager, self._wiring.registry, submit, options, agent, channel)
        gateway.admit(LABEL if agent is None else agent, action="import", channel=channel)
        return importer, receipts
