"""Changeset: a transaction's edits, held in memory over the vault as it was found."""

import os
import posixpath
from collections.abc import Callable, Iterator, Mapping
from contextlib import closing, contextmanager, suppress
from functools import partial
from pathlib import Path
from typing import NamedTuple

from vaultkit.checks.overlay import Overlay
from vaultkit.checks.view import View, in_view
from vaultkit.config import PRIVATE_FOLDER, Settings
from vaultkit.disk.atomic import check_writable
from vaultkit.disk.files import files_under, is_evicted, read_content, read_file
from vaultkit.disk.progress import with_progress
from vaultkit.disk.spelling import Spellings
from vaultkit.disk.workers import in_parallel
from vaultkit.errors import Finding, RefusedError, VaultError
from vaultkit.git import Repository
from vaultkit.git.edits import Edit
from vaultkit.index.snapshots import parse_file
from vaultkit.markdown import fields
from vaultkit.markdown.editing.properties import set_property
from vaultkit.markdown.model import Page, Value
from vaultkit.markdown.paths import fold, folder_of, folders_above
from vaultkit.writer.access import Actor

Check = Callable[[str], Iterator[Finding]]


class Result(NamedTuple):
    """The outcome of a write. There is no commit when nothing changed, in a dry run, or without git."""

    commit: str | None = None
    changed: tuple[str, ...] = ()
    findings: tuple[Finding, ...] = ()


class Changeset:
    """The pending file edits of one transaction, with what its commit needs to know about them."""

    def __init__(
        self,
        root: Path,
        repository: Repository | None,
        base: View,
        actor: Actor,
        pending: Mapping[str, Edit],
    ) -> None:
        self.root = root
        self.repository = repository
        self.base = base
        self.actor = actor
        self.message = ""
        self.trailers: dict[str, str] = {}
        self.operations: list[str] = []  # the names of those that have run
        self.origins: dict[str, str] = {}  # where each moved file was at the start
        self.merged: dict[str, str] = {}  # files whose text went into another file, with that file
        self.split_from: dict[str, str] = {}  # new pages whose text came out of another page, with that page
        self.modes: dict[str, int] = {}  # permission bits, for files that get new ones
        self.vacated: list[str] = []  # folders that were moved, and should not stay behind empty
        self.checks: list[tuple[str, Check]] = []  # extra checks of pages, run at validation
        self.enriched: set[str] = set()  # pages whose knowledge was written, and that get a new score
        self.result = Result()
        self.spellings = Spellings(root)
        self._found: dict[str, bytes | None] = {}
        self._below: dict[str, list[str]] = {}  # those paths, by each folder above them
        self._written: dict[str, bytes | None] = {}
        self._pages: dict[str, Page | None] = {}
        self._view: Overlay | None = None
        self._settings = base.settings
        for path, edit in pending.items():
            self._remember(path, edit.after)

    @property
    def view(self) -> Overlay:
        """The vault with the pending edits applied."""
        self._view = self._view or Overlay(self.base, self._pages, self._settings)
        return self._view

    def use_settings(self, settings: Settings) -> None:
        """Use changed settings for the rest of the transaction, including its validation."""
        self._settings, self._view = settings, None

    @property
    def pages(self) -> Mapping[str, Page | None]:
        """The parsed form of each file that was written; None for one that was deleted."""
        return self._pages

    def original(self, path: str) -> bytes | None:
        """Return a file as it was first read, or None. The commit fails if it has changed since."""
        if path not in self._found:
            check_writable(self.root, path)
            is_absent = (self.root / path).is_dir() or self._is_in_other_case(path)
            self._remember(path, None if is_absent else read_content(self.root, path))
        return self._found[path]

    def _is_in_other_case(self, path: str) -> bool:
        """Whether the disk would take the path for another. To git and to a changeset, they are two."""
        return path not in self.base.files and self.spellings.of(path) != path

    def with_private_as_on_disk(self, folder: str) -> str:
        """Return `Private/x` for `private/x` if the disk takes them for one. Both are private."""
        top, slash, rest = folder.partition("/")
        return self.spellings.of(top) + slash + rest if top == PRIVATE_FOLDER else folder

    def _remember(self, path: str, data: bytes | None) -> None:
        self._found[path] = data
        for folder in folders_above(path):
            self._below.setdefault(folder, []).append(path)

    def read(self, path: str) -> bytes | None:
        """Return a file with the pending edits applied, or None if it does not exist."""
        return self._written[path] if path in self._written else self.original(path)

    def content(self, path: str) -> bytes:
        """Return a file with the pending edits applied. Raise if it does not exist."""
        if (data := self.read(path)) is None:
            raise RefusedError(f"{path} was moved or deleted just now; try again")
        return data

    def peek(self, path: str) -> bytes:
        """Like `read`, but for searching, so it never raises. A file that can't be read is empty."""
        with suppress(VaultError):
            try:
                return self.read(path) or b""
            except RefusedError:  # it can't be written
                if self.repository and is_evicted(self.root, path):  # HEAD's version is the best guess
                    from vaultkit.git.commit import committed

                    return committed(self.repository, [path])[path] or b""
                return read_file(self.root, path) or b""
        return b""

    def under(self, folder: str) -> list[str]:
        """Return every file below a folder, hidden ones too."""
        on_disk = [] if self._is_in_other_case(folder) else files_under(self.root, folder)
        paths = {*on_disk, *self._below.get(folder, ())}
        return sorted(path for path in paths if path not in self._found or self.read(path) is not None)

    def write(self, path: str, data: bytes | None) -> None:
        """Set a file's content; None deletes it."""
        self._write(path, data, None if data is None else parse_file(path, data))

    def _write(self, path: str, data: bytes | None, page: Page | None) -> None:
        if self.original(path) is None and data is not None:
            self._claim_spelling(path)
        self._written[path] = data
        self._pages[path] = page
        if in_view(path, self._settings) or path in self.base.files:
            self._view = None  # only then, since a new view costs as much as all that was written
        if data is None:
            self.origins.pop(path, None)

    def edit(self, path: str, change: Callable[[bytes], bytes]) -> None:
        """Apply a pure function to a file's bytes. If it raises, the error gets the file's name."""
        data = self.content(path)
        try:
            edited = change(data)
        except VaultError as error:
            where = path if self.actor.sees(self.view, path) else "a private page"
            raise RefusedError(f"{where}: {error}") from None
        if edited != data:
            self.write(path, edited)

    def edit_all(self, changes: Mapping[str, Callable[[bytes], bytes]]) -> None:
        """`edit` each file, in worker processes if there are many. The functions must be picklable."""
        jobs = ((path, self.content(path), change) for path, change in changes.items())
        with closing(in_parallel(_edited, jobs, lambda job: len(job[1]))) as results:
            for path, result in zip(with_progress("Editing pages", changes), results, strict=True):
                if result is None:
                    self.edit(path, changes[path])  # to raise the error
                elif result[0] != self.content(path):
                    self._write(path, *result)

    def set_property(self, path: str, key: str, value: Value) -> None:
        """Set a property under the page's own spelling of its key."""
        self.edit(
            path, partial(set_property, key=fields.key_as_written(self.view.page(path), key), value=value)
        )

    def create(self, path: str, data: bytes) -> None:
        self._claim([path])
        self.write(path, data)

    def rename(self, moves: Mapping[str, str]) -> None:
        """Move files all at once, without updating links to them."""
        moving = {new: (self.origins.get(old, old), self.content(old)) for old, new in moves.items()}
        for old in moves:
            self.write(old, None)
        self._claim(list(moving))
        self.checks = [(moves.get(path, path), check) for path, check in self.checks]
        self.enriched = {moves.get(path, path) for path in self.enriched}
        self.merged = {source: moves.get(target, target) for source, target in self.merged.items()}
        for new, (origin, data) in moving.items():
            self.write(new, data)
            if origin != new and self.original(origin) is not None:
                self.origins[new] = origin

    def is_free(self, path: str) -> bool:
        """Whether a new file can have this path on every device, also where letter case means nothing."""
        clash = any(fold(other) == fold(path) for other in self.view.resolver.namesakes(path))
        return not (clash or is_evicted(self.root, path)) and self.read(path) is None and not self.under(path)

    def _claim(self, paths: list[str]) -> None:
        for path in paths:
            if not self.is_free(path):
                raise RefusedError(f"{path} is taken, perhaps in another letter case; choose another name")
        folders = {folder for path in paths for folder in folders_above(path)}
        for folder in sorted(folders):
            if not (self.root / folder).is_dir():
                self._claim_folder(folder)

    def _claim_folder(self, folder: str) -> None:
        if self.read(folder) is not None:
            raise RefusedError(f"{folder} is a file, not a folder; choose another path")
        parent = self.root / folder_of(folder)
        for name in os.listdir(parent) if parent.is_dir() else ():
            other = posixpath.join(folder_of(folder), name)
            if fold(other) == fold(folder) and other not in self.vacated:
                raise _differs(f"{folder}/", f"{other}/")

    def _claim_spelling(self, path: str) -> None:
        """Refuse a new file if the disk would take it, or its folder, for one that stays."""
        if not self._is_in_other_case(path):
            return
        for step in (*reversed([*folders_above(path)]), path):
            if (other := self.spellings.of(step)) != step:
                if step == path and self.read(other) is not None:
                    raise _differs(path, other)
                if (self.root / other).is_dir() and other not in self.vacated:
                    raise _differs(f"{step}/", f"{other}/")
                return

    @contextmanager
    def step(self, *, keep: bool = True) -> Iterator[None]:
        """A savepoint: roll the block's edits back if it raises or, without `keep`, in any case."""
        saved = dict(self._written), dict(self._pages), dict(self.origins), [*self.checks], [*self.vacated]
        enriched, settings, merged, kept = set(self.enriched), self._settings, dict(self.merged), False
        try:
            yield
            kept = keep
        finally:
            if not kept:
                self._written, self._pages, self.origins, self.checks, self.vacated = saved
                self.enriched, self._settings, self.merged, self._view = enriched, settings, merged, None

    def edits(self) -> list[Edit]:
        return [
            Edit(path, self._found[path], data, self.origins.get(path))
            for path, data in sorted(self._written.items())
            if data != self._found[path]
        ]


def _edited(job: tuple[str, bytes, Callable[[bytes], bytes]]) -> tuple[bytes, Page] | None:
    """Return a file's bytes after a change, and their parse, or None if the change is refused."""
    path, data, change = job
    try:
        edited = change(data)
    except VaultError:
        return None
    return edited, parse_file(path, edited)


def _differs(new: str, old: str) -> RefusedError:
    return RefusedError(f"{new} differs from {old} only in case or Unicode form; use that")
