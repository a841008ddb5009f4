"""The transaction manager: every write is begun, validated and committed here."""

import os
import time
from collections.abc import Callable, Iterator, Sequence
from contextlib import ExitStack, contextmanager, nullcontext, suppress
from functools import partial
from typing import NamedTuple

from vaultkit.checks.runner import blocking_findings
from vaultkit.checks.view import Overlay, View
from vaultkit.disk.atomic import create_file
from vaultkit.disk.files import read_page
from vaultkit.disk.machine import Grant, load_grants
from vaultkit.errors import ConflictError, Finding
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
from vaultkit.writer.attachments import files_to_commit_along, refuse_links_to_uncommittable
from vaultkit.writer.changeset import Changeset, Result
from vaultkit.writer.diffs import unified_diff
from vaultkit.writer.uncommitted import commit_case_renames, refuse_staged_secret
from vaultkit.writer.validation import refuse, validate_changes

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
        with ExitStack() as stack:
            batch = self._batch = _Batch(stack)
            try:
                yield
                _check_moves(batch.changesets)
                for changeset, commit in zip(batch.changesets, _commit(batch.changesets), strict=True):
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
        repo = self.storage.require_repository() if needs_git else self.storage.repository
        actor = self.actor(agent)
        with self._locked_view(repo) as base:
            changeset = Changeset(self.storage.root, repo, base, actor, self._pending)
            changeset.message, changeset.trailers = message, {OPERATION: operation, AGENT: actor.label}
            for hooks in self.hooks:
                hooks.on_begin(changeset)
            yield changeset
            findings, edits = _validate(changeset, strict=strict, verbatim=verbatim), changeset.edits()
            if self.dry_run or self._preview or not self._batch:
                _check_moves([changeset])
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
                        (commit,) = _commit([changeset])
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


def _validate(changeset: Changeset, *, strict: bool, verbatim: bool) -> tuple[Finding, ...]:
    """Raise if the changeset may not be committed. Otherwise return its findings."""
    found = validate_changes(changeset, verbatim=verbatim)
    refuse(blocking_findings(found, strict=strict), found)
    if not strict:
        changeset.trailers["Vault-Strict"] = "false"
    if strict and not verbatim:
        refuse_links_to_uncommittable(changeset, _durable(changeset))
    return tuple(found)


def _check_moves(changesets: Sequence[Changeset]) -> None:
    """Raise if a move or merge would expose ignored or encrypted text. Git is asked once for all of them."""
    steps = [_step(one) for one in changesets if one.origins or one.merged]
    if steps and (repo := changesets[0].repository):
        edits = [edit for step in steps for edit in step.edits]
        merged = {source: target for step in steps for source, target in step.merged.items()}
        refuse_exposure(repo, steps[0]._replace(edits=edits, merged=merged))


def _commit(changesets: Sequence[Changeset]) -> list[str]:
    if not changesets or (repo := changesets[0].repository) is None:
        return []
    view, steps = changesets[-1].view, list(map(_step, changesets))
    commit_case_renames(changesets[0].base, repo, [edit.path for step in steps for edit in step.edits])
    along = files_to_commit_along(
        repo, view, {path for changeset in changesets for path in _durable(changeset) if path in view.files}
    )
    commits = commit_steps(repo, steps, partial(refuse_staged_secret, repo), along=along)
    for folder in (folder for changeset in changesets for folder in changeset.vacated):
        for emptied, _, _ in os.walk(repo.root / folder, topdown=False):
            with suppress(OSError):
                os.rmdir(emptied)
    return commits


def _durable(changeset: Changeset) -> list[str]:
    tier = changeset.view.tier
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
