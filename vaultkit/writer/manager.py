"""The desk: it hands out workspaces, vets what was done in them, and lands it."""

import os
from collections.abc import Iterator, Sequence
from contextlib import ExitStack, contextmanager, nullcontext, suppress
from functools import partial

from vaultkit.checks.judge import stopping
from vaultkit.checks.view import Overlay, View
from vaultkit.disk.atomic import create_file
from vaultkit.disk.files import read_page
from vaultkit.disk.machine import Grant, load_grants
from vaultkit.errors import ConflictError
from vaultkit.git import Repository
from vaultkit.git.commit import land_all, locked
from vaultkit.git.commit.protection import refuse_exposure
from vaultkit.git.edits import Edit, Effect, Step, effect, followed_by
from vaultkit.git.messages import AGENT, OPERATION
from vaultkit.markdown.model import Page
from vaultkit.markdown.paths import fold
from vaultkit.privacy.commits import commit_message
from vaultkit.privacy.views import Screened, Screening
from vaultkit.storage import Storage
from vaultkit.writer.access import Actor, agent_name
from vaultkit.writer.attachments import linked_and_new, refuse_links_to_uncommittable
from vaultkit.writer.changeset import Result, Workspace
from vaultkit.writer.diffs import unified_diff
from vaultkit.writer.validation import leaks, refuse, vet


class BusyError(ConflictError):
    """The work would touch a page that someone is still editing."""


class _Series:
    """Work that waits to land together. It takes the lock, and looks at the disk, when the first begins."""

    def __init__(self, stack: ExitStack) -> None:
        self.stack = stack
        self.disk: View | None = None
        self.works: list[Workspace] = []


class Desk:
    """Hands out workspaces, and lands them. In a dry run, what would land is only remembered."""

    def __init__(self, storage: Storage, *, dry_run: bool = False) -> None:
        self.storage = storage
        self.dry_run = dry_run
        self.busy: set[str] = set()  # pages that a watcher sees being edited
        self.effects: dict[str, Effect] = {}  # what was last done to each file
        self._rehearsed: dict[str, Edit] = {}  # the edits of a dry run or a series, not yet landed
        self._rehearsed_pages: dict[str, Page | None] = {}
        self._withheld: set[str] = set()  # rehearsed files that their agent may not read
        self._screenings: dict[str, Screening] = {}
        self._series: _Series | None = None

    def view(self) -> View:
        """The vault as a new workspace would find it."""
        disk = self.storage.disk()
        return Overlay(disk, self._rehearsed_pages) if self._rehearsed_pages else disk

    def view_for(self, agent: str | None) -> View:
        """The vault as a reader may know it. For most agents it has no private page, nor a link to one."""
        actor, view = self.actor(agent), self.view()
        if actor.sees_private:
            return view
        return Screened(view, partial(actor.sees, view), self._read, self._screenings)

    def _read(self, path: str) -> bytes:
        if path in self._rehearsed:
            return self._rehearsed[path].after or b""
        try:
            return read_page(self.storage.root, path)
        except OSError:
            return b""

    @contextmanager
    def series(self) -> Iterator[None]:
        """Land all the work in the block at its end, with a commit each: all of it, or none.

        That is far quicker than one by one. An edit elsewhere in the vault goes unseen meanwhile, so keep
        it short. One to a touched file is a conflict. A result has its commit once the block has ended.
        """
        with ExitStack() as stack:
            series = self._series = _Series(stack)
            try:
                yield
                for work, commit in zip(series.works, _commit(series.works), strict=True):
                    work.result = work.result._replace(commit=commit)
            finally:
                self._series = None
                if not self.dry_run:
                    self._rehearsed, self._rehearsed_pages = {}, {}

    @contextmanager
    def _turn(self, repo: Repository | None) -> Iterator[View]:
        """Be the only writer, and see the vault as the last one left it."""
        lock, series = locked(repo) if repo and not self.dry_run else nullcontext(), self._series
        if series is None:
            with lock:
                yield self.view()
            return
        if series.disk is None:
            series.stack.enter_context(lock)
            series.disk = self.view()
        yield Overlay(series.disk, self._rehearsed_pages)

    def actor(self, agent: str | None) -> Actor:
        if agent is None:
            return Actor()
        name = agent_name(agent)
        return Actor(name, load_grants(self.storage.root).get(fold(name), Grant()))

    def sketch(self, view: View) -> Workspace:
        """A workspace for trying something out, which never lands."""
        return Workspace(self.storage.root, self.storage.repository, view, Actor(), self._rehearsed)

    def diff(self) -> str:
        """All that a dry run would have changed."""
        return unified_diff([edit for path, edit in self._rehearsed.items() if path not in self._withheld])

    @contextmanager
    def work(
        self,
        operation: str,
        message: str = "",
        *,
        agent: str | None = None,
        strict: bool = True,
        verbatim: bool = False,
        needs_git: bool = True,
    ) -> Iterator[Workspace]:
        """A workspace that lands when the block ends, and leaves its `result`.

        `verbatim` work gets no back-links and answers only to `secret`. Work that does not need git
        may only create one file, so that a synced copy can still take a draft.
        """
        repo = self.storage.require_repository() if needs_git else self.storage.repository
        actor = self.actor(agent)
        with self._turn(repo) as base:
            work = Workspace(self.storage.root, repo, base, actor, self._rehearsed)
            work.message, work.trailers = message, {OPERATION: operation, AGENT: actor.label}
            yield work
            found = vet(work, verbatim=verbatim)
            refuse(stopping(found, strict=strict), found)
            if not strict:
                work.trailers["Vault-Strict"] = "false"
            if repo and (work.origins or work.merged):
                refuse_exposure(repo, _step(work))
            if strict and not verbatim:
                refuse_links_to_uncommittable(work, _durable(work))
            edits = work.edits()
            if busy := sorted(self.busy.intersection(edit.path for edit in edits)):
                raise BusyError(f"{busy[0]} is being edited; this waits until it is quiet")
            seen = [edit.path for edit in edits if actor.sees(work.view, edit.path)]
            changed = tuple(path for path in seen if path not in base.files or actor.sees(base, path))
            work.result = Result(self._land(work, edits), changed, tuple(found))
            self.effects |= {edit.path: effect(edit) for edit in edits}

    def _land(self, work: Workspace, edits: list[Edit]) -> str | None:
        if self.dry_run or self._series:
            self._rehearse(work, edits)
        elif work.repository is None:
            for edit in edits:
                create_file(work.root, edit.path, edit.after or b"")
        elif edits:
            return _commit([work])[0]
        return None

    def _rehearse(self, work: Workspace, edits: list[Edit]) -> None:
        self._rehearsed_pages |= work.pages
        sees_all_of = partial(work.actor.sees_all_of, read=self._read)
        for edit in edits:
            sides = (work.base, edit.before), (work.view, edit.after)
            if not all(sees_all_of(view, edit.path, data or b"") for view, data in sides):
                self._withheld.add(edit.path)
        self._rehearsed = followed_by(self._rehearsed, edits)
        if self._series and edits and not self.dry_run:
            self._series.works.append(work)


def _commit(works: Sequence[Workspace]) -> list[str]:
    if not works or (repo := works[0].repository) is None:
        return []
    view = works[-1].view
    along = linked_and_new(
        repo, view, {path for work in works for path in _durable(work) if path in view.files}
    )
    steps = list(map(_step, works))
    commits = land_all(repo, steps, lambda staged: refuse(leaks(repo, [staged])), along=along)
    for folder in (folder for work in works for folder in work.vacated):
        for emptied, _, _ in os.walk(repo.root / folder, topdown=False):
            with suppress(OSError):
                os.rmdir(emptied)
    return commits


def _durable(work: Workspace) -> list[str]:
    tier = work.view.settings.tier
    return [
        edit.path for edit in work.edits() if edit.path in work.view.files and tier(edit.path) == "durable"
    ]


def _step(work: Workspace) -> Step:
    edits = work.edits()
    written = {edit.path for edit in edits if edit.after is not None}
    merged = {work.origins.get(old, old): new for old, new in work.merged.items() if new in written}
    private = frozenset(
        edit.path
        for edit in edits
        if (edit.before is not None and work.base.is_kept_from_git(edit.path))
        or (edit.after is not None and work.view.is_kept_from_git(edit.path))
    )
    operation = work.trailers[OPERATION]
    is_move = bool(work.origins) and operation in ("move", "promote", "graduate")
    message = commit_message(
        work.base, work.view, [edit.path for edit in edits], work.message, relinks=is_move
    )
    return Step(edits, message or f"Apply {operation}", work.trailers, work.modes, merged, private)
