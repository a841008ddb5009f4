"""`Vault`, the public API. It delegates to the features; docs/reference/python.md says what is promised.

A feature with several calls is a part, such as `vault.sync`, defined in pages.py or services.py.
Each method imports its own feature, so that a command does not load the code of any other.
"""

from __future__ import annotations

from datetime import date, datetime
from functools import cached_property, partial
from pathlib import Path
from typing import TYPE_CHECKING, Self

from vaultkit.checks.lookup import select_files
from vaultkit.checks.runner import check
from vaultkit.config import GROUPS, inside
from vaultkit.errors import Finding, VaultError
from vaultkit.features.reading.links import BrokenName, ResolvedLink, broken_names, links_in, links_to
from vaultkit.features.reading.results import ResultList
from vaultkit.markdown.paths import with_slashes
from vaultkit.vault.pages import Doctor, Domains, Intake, Lifecycle, Overview, Reweave, Sync
from vaultkit.vault.services import Agents, Exports, Imports, Integrity, Resolvers, Schedule
from vaultkit.vault.wiring import Names, StrPath, Wiring, several
from vaultkit.writer.changeset import Result

if TYPE_CHECKING:
    from vaultkit.agents.gateway import Gateway
    from vaultkit.checks.tasks import Task
    from vaultkit.evidence.report import EvidenceReport
    from vaultkit.features.absorb.results import Absorbed
    from vaultkit.features.answers.answer import Answer
    from vaultkit.features.enrich.run import Enriched
    from vaultkit.features.history.changes import Changes
    from vaultkit.features.history.log import LogEntry
    from vaultkit.features.history.undo import Undo
    from vaultkit.features.reading.index import IndexSummary
    from vaultkit.features.reading.listing import ListedPage, TagCount
    from vaultkit.features.reading.neighbours import Neighbour
    from vaultkit.features.reading.text import PageText
    from vaultkit.features.setup.init import Setup
    from vaultkit.relations.history import Relation
    from vaultkit.search.context import Context
    from vaultkit.search.results import Hit
    from vaultkit.writer.transaction import BrainWriter


class Vault:
    """An open vault. Every answer is fresh, however long it has been open.

    With `agent`, a read returns only what that agent may see.
    """

    def __init__(self, wiring: Wiring) -> None:
        """Use `Vault.open`."""
        self._wiring, self._storage, self._manager = wiring, wiring.storage, wiring.manager
        self.root = wiring.storage.root
        self.intake = Intake(wiring)
        self.reweave = Reweave(wiring)
        self.lifecycle = Lifecycle(wiring)
        self.domains = Domains(wiring)
        self.doctor = Doctor(wiring)
        self.overview = Overview(wiring)
        self.sync = Sync(wiring)
        self.imports = Imports(wiring)
        self.exports = Exports(wiring)
        self.integrity = Integrity(wiring)
        self.resolvers = Resolvers(wiring)
        self.schedule = Schedule(wiring)
        self.agents = Agents(wiring)

    @cached_property
    def writer(self) -> BrainWriter:
        """The way to change pages: in transactions, each checked and committed."""
        from vaultkit.agents.holds import warn_of_holds
        from vaultkit.writer.transaction import BrainWriter

        return BrainWriter(self._manager, warn_of_holds)

    @cached_property
    def requests(self) -> Gateway:
        """What agents ask for by MCP and HTTP, and the owner's approvals."""
        from vaultkit.agents.gateway import Gateway

        return Gateway(self._manager)

    @classmethod
    def open(cls, path: StrPath | None = None, *, dry_run: bool = False) -> Self:
        """Open the vault in a folder, or else the one around the current folder.

        In a dry run nothing is written: writes build on each other in memory, and `diff` shows them.
        """
        return cls(Wiring(path, dry_run=dry_run))

    @staticmethod
    def init(path: StrPath, *, demo: bool = False, dry_run: bool = False) -> Setup:
        """Add what a folder lacks to be a vault, set up git and the hook, and return what was done."""
        from vaultkit.features.setup.init import init

        return init(Path(path).expanduser().resolve(), demo=demo, dry_run=dry_run)

    def close(self) -> None:
        """Close the vault's databases. Leaving a `with` block does this too."""
        self._wiring.close()

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *_: object) -> None:
        self.close()

    def diff(self) -> str:
        """Return the diff of all the writes so far in a dry run."""
        return self._manager.diff()

    def adopt(
        self, folder: str | None = None, type: str = "", *, where: str | None = None, backlinks: bool = False
    ) -> Result:
        """Make a folder, or the pages that meet `where`, durable. The result holds their findings."""
        from vaultkit.features.setup import adopting

        return adopting.adopt(self._manager, folder, type, where=where, backlinks=backlinks)

    def index(self, *, rebuild: bool = False, vectors: bool = False) -> IndexSummary:
        """Bring the index up to date, as every other call does too. With `vectors`, embed what is new."""
        from vaultkit.features.reading.index import index_history, update_index

        summary = update_index(self._storage, rebuild=rebuild)
        if not self._manager.dry_run:
            index_history(self._storage)
        if rebuild:
            self._wiring.finder.empty(vectors=vectors)
        if vectors:
            return summary._replace(embedded=self._wiring.finder.embed(self._storage.disk()))
        return summary

    def read(self, page: str, *, agent: str | None = None) -> PageText:
        """Return a page or, for `Page#Heading` and `Page#^block`, that part of it."""
        from vaultkit.features.reading.text import read_page

        return read_page(self.root, self._storage.disk(), self._manager.actor(agent), page)

    def pages(
        self,
        folders: Names = (),
        *,
        where: Names = (),
        sort: str = "path",
        limit: int = 0,
        orphans: bool = False,
        unused: bool = False,
        agent: str | None = None,
    ) -> ResultList[ListedPage]:
        """Return the pages that meet every condition, such as `completeness < 0.5`.

        `orphans` keeps those with no link to or from another. `unused` lists attachments that nothing uses.
        """
        from vaultkit.features.reading.listing import list_pages, unlinked_files

        view = self._manager.view_for(agent)
        among = unlinked_files(self._manager, view, pages=orphans, attachments=unused)
        return list_pages(view, several(folders), several(where), sort, limit, among)

    def tags(self, *, agent: str | None = None) -> list[TagCount]:
        """Return the tags, each with its number of pages, the most used first."""
        from vaultkit.features.reading.listing import list_tags

        return list_tags(self._manager.view_for(agent))

    def broken_names(self, page: str | None = None, *, agent: str | None = None) -> list[BrokenName]:
        """Return the broken links in a page, a folder or the whole vault, grouped by what they name."""
        return broken_names(self._manager.view_for(agent), page)

    def links(
        self, page: str | None = None, *, broken: bool = False, agent: str | None = None
    ) -> ResultList[ResolvedLink]:
        """Return the links in a page, a folder or the whole vault, in source order."""
        return links_in(self._manager.view_for(agent), page, broken=broken)

    def relations(
        self, page: str | None = None, *, as_of: str | date | None = None, agent: str | None = None
    ) -> list[Relation]:
        """Return the relations of a page, a folder or the vault, past ones too, or those of a past day."""
        from vaultkit.features.reading.relations import list_relations

        return list_relations(self._manager, page, as_of, agent)

    def backlinks(self, page: str, *, agent: str | None = None) -> list[ResolvedLink]:
        """Return the links that lead to a page."""
        return links_to(self._manager.view_for(agent), page)

    def tasks(
        self, paths: Names = (), *, due: str | date | None = None, agent: str | None = None
    ) -> ResultList[Task]:
        """Return the open tasks, soonest due first. With `due`, only those that are due by that day."""
        from vaultkit.agents.claims import with_claims
        from vaultkit.features.reading.tasks import list_tasks

        found = list_tasks(self._manager.view_for(agent), several(paths), due)
        return ResultList(with_claims(self._manager, found), found.notes)

    def complete_task(
        self,
        words: str,
        paths: Names = (),
        *,
        due: str | date | None = None,
        line: int | None = None,
        agent: str | None = None,
    ) -> Result:
        """Tick the one open task that has these words, among those that `tasks` returns."""
        from vaultkit.features.reading.tasks import find_task

        task = find_task(self.tasks(paths, due=due, agent=agent), words, line)
        with self.writer.transaction(f"Tick a task in {task.path}", agent=agent) as transaction:
            transaction.set_task(task.path, task.text, line=task.line)
        return transaction.result

    def neighbours(
        self, page: str, *, depth: int = 1, direction: str = "both", agent: str | None = None
    ) -> list[Neighbour]:
        """Return the pages up to `depth` links away, nearest first, by links `out`, `in` or `both`."""
        from vaultkit.features.reading.neighbours import neighbours

        return neighbours(self._manager.view_for(agent), page, depth, direction)

    def search(
        self,
        query: str,
        *,
        mode: str = "keyword",
        limit: int = 10,
        collection: str | None = None,
        folder: str | None = None,
        type: str | None = None,
        tags: Names = (),
        half_life: float | None = None,
        agent: str | None = None,
    ) -> ResultList[Hit]:
        """Return the best pages for a query, by `keyword`, `vector` or `deep` search."""
        from vaultkit.features.reading import searching
        from vaultkit.search.scope import Scope

        scope = Scope(collection, folder, type, several(tags))
        question = searching.SearchQuestion(query, mode, scope, agent, half_life)
        return searching.search(self._manager, self._wiring.finder, question, limit)

    def context(
        self,
        query: str,
        *,
        tokens: int = 2000,
        light: bool = False,
        mode: str = "keyword",
        collection: str | None = None,
        folder: str | None = None,
        type: str | None = None,
        tags: Names = (),
        agent: str | None = None,
    ) -> Context:
        """Return the best sections with their sources, and summaries of other pages, in a token budget."""
        from vaultkit.features.reading import searching
        from vaultkit.search.scope import Scope

        scope = Scope(collection, folder, type, several(tags))
        question = searching.SearchQuestion(query, mode, scope, agent)
        return searching.context(self._manager, self._wiring.finder, question, tokens, light=light)

    def ask(
        self,
        question: str,
        *,
        as_of: str | date | None = None,
        mode: str | None = None,
        model: bool = True,
        agent: str | None = None,
    ) -> Answer:
        """Answer a question with quotes, as things stand now or stood on the day `as_of`.

        Without a `mode`, vectors are used if they are at hand. If a language model is set, it words
        the owner's answer, unless `model` is false.
        """
        from vaultkit.features.answers.asking import Asker

        wiring = self._wiring
        asker = Asker(self._manager, wiring.finder, lambda: wiring.registry, wiring.judge_model)
        return asker.ask(question, as_of, mode, agent, model=model)

    def check(self, paths: Names = (), *, staged: bool = False, only: Names = ()) -> list[Finding]:
        """Return the problems on disk or, with `staged`, those that the next commit would introduce."""
        from vaultkit.features.check.incremental import check_vault
        from vaultkit.features.check.staged import in_groups, staged_findings

        paths, groups = several(paths), several(only)
        if unknown := set(groups) - set(GROUPS):
            raise VaultError(f"{unknown.pop()!r} is not a group of checks; use one of: {', '.join(GROUPS)}")
        if staged:
            names = [with_slashes(path).removeprefix("./").rstrip("/") for path in paths]
            found = staged_findings(self._storage, groups)
            return [one for one in found if not names or any(inside(f"{one.path}/", name) for name in names)]
        view = self._manager.view()
        return in_groups(check(view, select_files(view, paths)) if paths else check_vault(view), groups)

    def evidence(self, paths: Names = (), *, fetch: bool = False, agent: str | None = None) -> EvidenceReport:
        """Judge whether each claim's source says it, in some pages and folders or in the whole vault.

        `fetch` first imports the cited URLs that the vault lacks.
        """
        from vaultkit.evidence.fetching import fetch_cited
        from vaultkit.evidence.report import judge_pages

        names = several(paths)
        fetched = (
            fetch_cited(self._manager, names, agent, partial(self.imports._cited, agent)) if fetch else []
        )
        report = judge_pages(self._manager, names, agent, self._wiring.judge_model())
        return report._replace(fetched=tuple(fetched))

    def absorb(
        self, pages: Names, *, apply: bool = False, review: bool = False, agent: str | None = None
    ) -> Absorbed:
        """Return the entries, tasks and drafts that some meeting notes, threads or clips give.

        `apply` adds them in one commit, and `review` lists them on the review page.
        """
        from vaultkit.features.absorb.run import Absorbing

        if apply and review:
            raise VaultError("either apply or review, not both")
        run, names = Absorbing(self._manager, agent), several(pages)
        return run.apply(names) if apply else run.review(names) if review else run.preview(names)

    def fix(self, paths: Names = (), *, cite: str | None = None) -> Result:
        """Add missing back-links and drop stale ones. `cite` is the source of uncommitted, uncited text."""
        from vaultkit.features.check import fixing

        return fixing.fix(self._manager, several(paths), cite)

    def enrich(self, page: str | None = None, *, again: bool = False, limit: int = 10) -> Enriched:
        """Add cited facts to a page, or to some of those that are due. `again` pays for a new answer."""
        from vaultkit.features.enrich.run import enrich

        return enrich(self._manager, self._wiring.registry, page, again=again, limit=limit)

    def log(
        self,
        page: str | None = None,
        *,
        agent: str | None = None,
        since: str | datetime | None = None,
        limit: int = 0,
    ) -> list[LogEntry]:
        """Return the commits, newest first. `agent` selects its own. A page is followed through renames."""
        from vaultkit.features.history.log import log

        return log(self._manager, page, agent=agent, since=since, limit=limit)

    def changes(
        self,
        page: str | None = None,
        *,
        since: str | datetime | None = None,
        limit: int = 0,
        agent: str | None = None,
    ) -> Changes:
        """Return the changes to files after a time or a cursor, oldest first, uncommitted ones included."""
        from vaultkit.features.history.changes import changes

        return changes(self._manager, page, since, limit, agent)

    def undo(
        self, commit: str | None = None, *, agent: str | None = None, since: str | datetime | None = None
    ) -> Undo:
        """Undo the last transaction, a named commit, or all that `agent` and `since` select."""
        from vaultkit.features.history.undo import undo

        return undo(self._manager, commit, agent=agent, since=since)
