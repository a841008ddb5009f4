"""The transaction manager: every write is begun, validated and committed here.

Every read goes through it too, so the code that only a write needs is imported where it is used.
"""

import time
from collections.abc import Callable, Iterator
from contextlib import ExitStack, contextmanager, nullcontext
from functools import partial
from typing import NamedTuple

from vaultkit.checks.overlay import Overlay
from vaultkit.checks.view import View
from vaultkit.disk.atomic import create_file
from vaultkit.disk.files import read_page
from vaultkit.disk.machine import Grant, load_grants
from vaultkit.errors import ConflictError
from vaultkit.git import Repository
from vaultkit.git.edits import Edit, Effect, effect, followed_by
from vaultkit.git.messages import AGENT, OPERATION
from vaultkit.markdown.model import Page
from vaultkit.markdown.paths import fold
from vaultkit.privacy.views import RedactedParse, RedactedView
from vaultkit.storage import Storage
from vaultkit.writer.access import Actor, agent_name
from vaultkit.writer.changeset import Changeset, Result

RECENT_SECONDS = 10  # for which `recent_view` relies on a sweep


class BusyError(ConflictError):
    """The transaction would write to a page that someone is still editing."""

    code = "busy"


def _ignore(_: object) -> None:
    pass


class Hooks(NamedTuple):
    """Callbacks around each transaction. `on_begin` and `before_commit` may raise to abort it."""

    on_view: Callable[[View], None] = _ignore  # gets each fresh view of the disk
    on_begin: Callable[[Changeset], None] = _ignore  # under the lock, before the first edit
    before_commit: Callable[[Changeset], None] = _ignore  # after validation
    after_commit: Callable[[Changeset], None] = _ignore


class _Batch:
    """Changesets that are committed together. The first one takes the lock and reads the disk."""

    def __init__(self, stack: ExitStack) -> None:
        self.stack = stack
        self.disk: View | None = None
        self.changesets: list[Changeset] = []


class TransactionManager:
    """Begins, validates and commits transactions. In a dry run, their edits are only kept in memory."""

    def __init__(self, storage: Storage, *, dry_run: bool = False) -> None:
        self.storage = storage
        self.dry_run = dry_run
        self.hooks: list[Hooks] = []
        self.busy: set[str] = set()  # pages that a watcher sees being edited
        self.effects: dict[str, Effect] = {}  # what was last done to each file
        self._pending: dict[str, Edit] = {}  # the uncommitted edits of a dry run or a batch
        self._pending_pages: dict[str, Page | None] = {}
        self._swept_at = 0.0
        self._written: dict[str, Page | None] = {}  # since then
        self._withheld: set[str] = set()  # pending files that their agent may not read
        self._redacted: dict[str, RedactedParse] = {}
        self._batch: _Batch | None = None
        self._preview = False

    def view(self) -> View:
        """Return the vault as a new transaction would find it."""
        disk = self.storage.disk()
        self._swept_at, self._written = time.monotonic(), {}
        for hooks in self.hooks:
            hooks.on_view(disk)
        return Overlay(disk, self._pending_pages) if self._pending_pages else disk

    def recent_view(self) -> View:
        """Return the last view with this manager's writes since, which spares a sweep.

        It misses what others have just done, so it is for the later steps of a run that began with `view`.
        """
        if self.storage.latest is None or time.monotonic() > self._swept_at + RECENT_SECONDS:
            return self.view()
        changes = self._written | self._pending_pages
        return Overlay(self.storage.latest, changes) if changes else self.storage.latest

    def view_for(self, agent: str | None) -> View:
        """Return the vault as a reader may see it. Most agents get no private page, nor a link to one."""
        actor, view = self.actor(agent), self.view()
        if actor.sees_private:
            return view
        return RedactedView(view, partial(actor.sees, view), self.read, self._redacted)

    def read(self, path: str) -> bytes:
        """Return a file's bytes with pending edits applied, or nothing if it cannot be read."""
        if path in self._pending:
            return self._pending[path].after or b""
        try:
            return read_page(self.storage.root, path)
        except OSError:
            return b""

    def actor(self, agent: str | None) -> Actor:
        """Return the named agent with its permissions, or the owner for None."""
        if agent is None:
            return Actor()
        name = agent_name(agent)
        return Actor(name, load_grants(self.storage.root).get(fold(name), Grant()))

    def scratch(self, view: View) -> Changeset:
        """Return a changeset for trying edits out. It is never committed."""
        return Changeset(self.storage.root, self.storage.repository, view, Actor(), self._pending)

    def diff(self) -> str:
        """Return the diff of all that a dry run would have changed."""
        from vaultkit.writer.diffs import unified_diff

        return unified_diff([edit for path, edit in self._pending.items() if path not in self._withheld])

    @contextmanager
    def hooked(self, hooks: Hooks, *, preview: bool = False) -> Iterator[None]:
        """Add hooks for the transactions in the block.

        With `preview` they are validated and then dropped: they take no lock, and ignore busy pages.
        """
        before = self.hooks, self._preview
        self.hooks, self._preview = [*self.hooks, hooks], self._preview or preview
        try:
            yield
        finally:
            self.hooks, self._preview = before

    @contextmanager
    def batch(self) -> Iterator[None]:
        """Commit the block's transactions at its end, with a commit each: all of them, or none.

        That is far quicker than one by one. An edit elsewhere in the vault goes unseen meanwhile, so keep
        it short. One to a touched file is a conflict. A result has its commit once the block has ended.
        """
        from vaultkit.writer import committing

        with ExitStack() as stack:
            batch = self._batch = _Batch(stack)
            try:
                yield
                committing.check_moves(batch.changesets)
                commits = committing.commit(batch.changesets)
                for changeset, commit in zip(batch.changesets, commits, strict=True):
                    changeset.result = changeset.result._replace(commit=commit)
                self._written |= self._pending_pages
            finally:
                self._batch = None
                if not self.dry_run:
                    self._pending, self._pending_pages = {}, {}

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
        """Yield a changeset, then validate and commit it when the block ends, and set its `result`.

        With `verbatim`, no back-links are added and only secrets are checked. Without `needs_git`, the block
        may only create one file, so that a synced copy without git can still take a draft.
        """
        from vaultkit.writer import committing

        repo = self.storage.require_repository() if needs_git else self.storage.repository
        actor = self.actor(agent)
        with self._locked_view(repo) as base:
            changeset = Changeset(self.storage.root, repo, base, actor, self._pending)
            changeset.message, changeset.trailers = message, {OPERATION: operation, AGENT: actor.label}
            for hooks in self.hooks:
                hooks.on_begin(changeset)
            yield changeset
            findings = committing.validate(changeset, strict=strict, verbatim=verbatim)
            edits = changeset.edits()
            if self.dry_run or self._preview or not self._batch:
                committing.check_moves([changeset])
            actor = changeset.actor  # a hook may have changed it
            seen = [edit.path for edit in edits if actor.sees(changeset.view, edit.path)]
            changed = tuple(path for path in seen if path not in base.files or actor.sees(base, path))
            commit = None
            if not self._preview:
                if busy := sorted(self.busy.intersection(edit.path for edit in edits)):
                    raise BusyError(f"{busy[0]} is being edited; this waits until it is quiet")
                for hooks in self.hooks:
                    hooks.before_commit(changeset)
                if self.dry_run or self._batch:
                    self._keep_pending(changeset, edits)
                elif edits:
                    if repo is None:
                        for edit in edits:
                            create_file(changeset.root, edit.path, edit.after or b"")
                    else:
                        (commit,) = committing.commit([changeset])
                    self._written |= changeset.pages
                for hooks in self.hooks:
                    hooks.after_commit(changeset)
            changeset.result = Result(commit, changed, findings)
            self.effects |= {edit.path: effect(edit) for edit in edits}

    def maintain(
        self, operation: str, message: str, write: Callable[[Changeset], None], *, verbatim: bool = False
    ) -> Result:
        """Commit an edit that is seldom needed. It is tried on `recent_view` first, without the lock."""
        write(changeset := self.scratch(self.recent_view()))
        if changeset.edits():
            with self.begin(operation, message, verbatim=verbatim) as changeset:
                write(changeset)
        return changeset.result

    @contextmanager
    def _locked_view(self, repo: Repository | None) -> Iterator[View]:
        """Take the write lock, and yield the vault as the last writer left it."""
        from vaultkit.git.commit import locked

        lock = locked(repo) if repo and not (self.dry_run or self._preview) else nullcontext()
        if (batch := self._batch) is None or self._preview:
            with lock:
                yield self.view()
            return
        if batch.disk is None:
            batch.stack.enter_context(lock)
            batch.disk = self.view()
        yield Overlay(batch.disk, self._pending_pages)

    def _keep_pending(self, changeset: Changeset, edits: list[Edit]) -> None:
        self._pending_pages |= changeset.pages
        sees_all_of = partial(changeset.actor.sees_all_of, read=self.read)
        for edit in edits:
            sides = (changeset.base, edit.before), (changeset.view, edit.after)
            if not all(sees_all_of(view, edit.path, data or b"") for view, data in sides):
                self._withheld.add(edit.path)
        self._pending = followed_by(self._pending, edits)
        if self._batch and edits and not self.dry_run:
            self._batch.changesets.append(changeset)
