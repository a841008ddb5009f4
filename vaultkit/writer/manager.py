"""The desk: it hands out workspaces, vets what was done in them, and lands it."""

import os
from collections.abc import Iterator, Sequence
from contextlib import ExitStack, contextmanager, nullcontext, suppress
from functools import partial

from vaultkit.checks.judge import blocking_findings
from vaultkit.checks.view import Overlay, View
from vaultkit.disk.atomic import create_file
from vaultkit.disk.files import read_page
from vaultkit.disk.machine import Grant, load_grants
from vaultkit.errors import ConflictError
from vaultkit.git import Repository
from vaultkit.git.commit import commit_steps, locked
from vaultkit.git.commit.protection import refuse_exposure
from vaultkit.git.edits import Edit, Effect, Step, effect, followed_by
from vaultkit.git.messages import AGENT, OPERATION
from vaultkit.markdown.model import Page
from vaultkit.markdown.paths import fold
from vaultkit.privacy.commits import commit_message
from vaultkit.privacy.views import RedactedParse, RedactedView
from vaultkit.storage import Storage
from vaultkit.writer.access import Actor, agent_name
from vaultkit.writer.attachments import linked_and_new, refuse_links_to_uncommittable
from vaultkit.writer.changeset import Changeset, Result
from vaultkit.writer.diffs import unified_diff
from vaultkit.writer.validation import committed_secrets, refuse, validate_changes


class BusyError(ConflictError):
    """The work would touch a page that someone is still editing."""


class _Series:
    """Work that waits to land together. It takes the lock, and looks at the disk, when the first begins."""

    def __init__(self, stack: ExitStack) -> None:
        self.stack = stack
        self.disk: View | None = None
        self.changesets: list[Changeset] = []


class TransactionManager:
    """Hands out workspaces, and lands them. In a dry run, what would land is only remembered."""

    def __init__(self, storage: Storage, *, dry_run: bool = False) -> None:
        self.storage = storage
        self.dry_run = dry_run
        self.busy: set[str] = set()  # pages that a watcher sees being edited
        self.effects: dict[str, Effect] = {}  # what was last done to each file
        self._rehearsed: dict[str, Edit] = {}  # the edits of a dry run or a series, not yet landed
        self._rehearsed_pages: dict[str, Page | None] = {}
        self._withheld: set[str] = set()  # rehearsed files that their agent may not read
        self._screenings: dict[str, RedactedParse] = {}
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
        return RedactedView(view, partial(actor.sees, view), self._read, self._screenings)

    def _read(self, path: str) -> bytes:
        if path in self._rehearsed:
            return self._rehearsed[path].after or b""
        try:
            return read_page(self.storage.root, path)
        except OSError:
            return b""

    @contextmanager
    def batch(self) -> Iterator[None]:
        """Land all the work in the block at its end, with a commit each: all of it, or none.

        That is far quicker than one by one. An edit elsewhere in the vault goes unseen meanwhile, so keep
        it short. One to a touched file is a conflict. A result has its commit once the block has ended.
        """
        with ExitStack() as stack:
            series = self._series = _Series(stack)
            try:
                yield
                for changeset, commit in zip(series.changesets, _commit(series.changesets), strict=True):
                    changeset.result = changeset.result._replace(commit=commit)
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

    def scratch(self, view: View) -> Changeset:
        """A workspace for trying something out, which never lands."""
        return Changeset(self.storage.root, self.storage.repository, view, Actor(), self._rehearsed)

    def diff(self) -> str:
        """All that a dry run would have changed."""
        return unified_diff([edit for path, edit in self._rehearsed.items() if path not in self._withheld])

    @contextmanager
    def begin(
        self,
        operation: str,
        message: str = "",
        *,
        agent: str | None = None,
        strict: bool = True,
        verbatim: bool = False,
        needs_git: bool = True,
    ) -> Iterator[Changeset]:
        """A workspace that lands when the block ends, and leaves its `result`.

        `verbatim` work gets no back-links and answers only to `secret`. Work that does not need git
        may only create one file, so that a synced copy can still take a draft.
        """
        repo = self.storage.require_repository() if needs_git else self.storage.repository
        actor = self.actor(agent)
        with self._turn(repo) as base:
            changeset = Changeset(self.storage.root, repo, base, actor, self._rehearsed)
            changeset.message, changeset.trailers = message, {OPERATION: operation, AGENT: actor.label}
            yield changeset
            found = validate_changes(changeset, verbatim=verbatim)
            refuse(blocking_findings(found, strict=strict), found)
            if not strict:
                changeset.trailers["Vault-Strict"] = "false"
            if repo and (changeset.origins or changeset.merged):
                refuse_exposure(repo, _step(changeset))
            if strict and not verbatim:
                refuse_links_to_uncommittable(changeset, _durable(changeset))
            edits = changeset.edits()
            if busy := sorted(self.busy.intersection(edit.path for edit in edits)):
                raise BusyError(f"{busy[0]} is being edited; this waits until it is quiet")
            seen = [edit.path for edit in edits if actor.sees(changeset.view, edit.path)]
            changed = tuple(path for path in seen if path not in base.files or actor.sees(base, path))
            changeset.result = Result(self._land(changeset, edits), changed, tuple(found))
            self.effects |= {edit.path: effect(edit) for edit in edits}

    def _land(self, changeset: Changeset, edits: list[Edit]) -> str | None:
        if self.dry_run or self._series:
            self._rehearse(changeset, edits)
        elif changeset.repository is None:
            for edit in edits:
                create_file(changeset.root, edit.path, edit.after or b"")
        elif edits:
            return _commit([changeset])[0]
        return None

    def _rehearse(self, changeset: Changeset, edits: list[Edit]) -> None:
        self._rehearsed_pages |= changeset.pages
        sees_all_of = partial(changeset.actor.sees_all_of, read=self._read)
        for edit in edits:
            sides = (changeset.base, edit.before), (changeset.view, edit.after)
            if not all(sees_all_of(view, edit.path, data or b"") for view, data in sides):
                self._withheld.add(edit.path)
        self._rehearsed = followed_by(self._rehearsed, edits)
        if self._series and edits and not self.dry_run:
            self._series.changesets.append(changeset)


def _commit(changesets: Sequence[Changeset]) -> list[str]:
    if not changesets or (repo := changesets[0].repository) is None:
        return []
    view = changesets[-1].view
    along = linked_and_new(
        repo, view, {path for changeset in changesets for path in _durable(changeset) if path in view.files}
    )
    steps = list(map(_step, changesets))
    commits = commit_steps(repo, steps, lambda staged: refuse(committed_secrets(repo, [staged])), along=along)
    for folder in (folder for changeset in changesets for folder in changeset.vacated):
        for emptied, _, _ in os.walk(repo.root / folder, topdown=False):
            with suppress(OSError):
                os.rmdir(emptied)
    return commits


def _durable(changeset: Changeset) -> list[str]:
    tier = changeset.view.settings.tier
    return [
        edit.path
        for edit in changeset.edits()
        if edit.path in changeset.view.files and tier(edit.path) == "durable"
    ]


def _step(changeset: Changeset) -> Step:
    edits = changeset.edits()
    written = {edit.path for edit in edits if edit.after is not None}
    merged = {changeset.origins.get(old, old): new for old, new in changeset.merged.items() if new in written}
    private = frozenset(
        edit.path
        for edit in edits
        if (edit.before is not None and changeset.base.is_kept_from_git(edit.path))
        or (edit.after is not None and changeset.view.is_kept_from_git(edit.path))
    )
    operation = changeset.trailers[OPERATION]
    is_move = bool(changeset.origins) and operation in ("move", "promote", "graduate")
    message = commit_message(
        changeset.base, changeset.view, [edit.path for edit in edits], changeset.message, relinks=is_move
    )
    return Step(edits, message or f"Apply {operation}", changeset.trailers, changeset.modes, merged, private)
