"""Replacing one file, and rolling that back, safely while an editor may be saving it.

Nothing is overwritten: the old file is renamed, and only then compared with what was read. The disk alone
shows how far a swap got, so `undo` may start at any point, and start again.
"""

import os
import stat
import time
from collections.abc import Iterator, Sequence
from contextlib import contextmanager, suppress
from functools import cache
from pathlib import Path
from typing import NamedTuple

from vaultkit.disk.atomic import (
    copy_metadata,
    exchange,
    move,
    new_file,
    place,
    remove,
    remove_empty,
    staging_name,
    stays_open,
)
from vaultkit.disk.files import when_free
from vaultkit.disk.large import digest_of, file_digest
from vaultkit.disk.spelling import Spellings
from vaultkit.errors import ConflictError, RefusedError
from vaultkit.git.edits import Edit
from vaultkit.markdown.paths import fold, folder_of, folders_above, name_of


class Swap(NamedTuple):
    """One Edit as the journal holds it: digests for content, and paths relative to the vault."""

    path: str
    before: str | None
    after: str | None
    staging: str  # the new bytes wait here; an exchange leaves the old file here
    aside: str  # the old file goes here when there is no exchange
    new_folders: int  # how many of the folders above it did not exist

    def check(self, root: Path) -> None:
        """Raise on a conflict, before any file has moved."""
        if not self.before:  # a new name may be free only after other swaps, as when just its case changes
            return
        if _digest_at(file := root / self.path) != self.before:
            raise self._conflict()
        if stays_open(file):  # its next write would be lost with the old file
            raise ConflictError(f"another program has {self.path} open for writing; close it and try again")

    @contextmanager
    def preparing(self, root: Path, scratch: Path, edit: Edit, mode: int | None) -> Iterator[int]:
        """Write the new bytes where no `git add` finds them, and yield the descriptor to be synced.

        Then the file gets the metadata of the one that it replaces.
        """
        staging, model = scratch / name_of(self.staging), root / (edit.origin or edit.path)
        status = model.stat() if model.is_file() else None
        with new_file(staging, edit.after or b"", 0o600 if status else mode or 0o666) as descriptor:
            yield descriptor
        if not status:
            return
        copy_metadata(model, staging)
        if mode:
            with suppress(PermissionError):  # FAT has no modes
                staging.chmod(mode)
        if edit.origin and not self.before and _digest_at(model) == self.after:
            os.utime(staging, ns=(status.st_atime_ns, status.st_mtime_ns))

    def stage(self, root: Path, scratch: Path) -> None:
        """Move the prepared file next to its destination."""
        if self.after:
            try:
                move(scratch / name_of(self.staging), root / self.staging)
            except FileNotFoundError:
                raise self._conflict() from None

    def apply(self, root: Path) -> None:
        """Put the new file in place and the old one aside. Raise if the old one has changed."""
        file, staging = root / self.path, root / self.staging
        if self.before:
            try:
                exchanged = self.after is not None and exchange(staging, file)
                displaced = staging if exchanged else when_free(file.rename, root / self.aside)
            except FileNotFoundError:
                raise self._conflict() from None
            if _digest_at(displaced) != self.before:
                raise self._conflict()
            if exchanged:
                return
        if self.after:
            self._make_room(file)
            if not place(staging, file):
                raise self._conflict()

    def _make_room(self, file: Path) -> None:
        try:
            file.parent.mkdir(parents=True, exist_ok=True)
        except (FileExistsError, NotADirectoryError):
            raise RefusedError(f"{self.path}: a file has its folder's name; choose another path") from None
        if file.is_dir():
            tree = list(os.walk(file, topdown=False))
            if any(files for _, _, files in tree):
                raise RefusedError(f"{self.path} is a folder with files in it; choose another name")
            remove_empty([Path(folder) for folder, _, _ in tree])

    def confirm(self, root: Path) -> None:
        """Raise if an editor that had the old file open has written to it since."""
        if any(_digest_at(temporary) not in (None, self.before) for temporary in self.temporary_files(root)):
            raise self._conflict()

    def undo(self, root: Path) -> None:
        """Put the old file back, unless someone has changed the new file since."""
        file, staging, aside = root / self.path, root / self.staging, root / self.aside
        for temporary in (staging, aside):
            if temporary.is_file() and file.is_file() and temporary.samefile(file):
                temporary.unlink()  # `place` was cut off between its link and its unlink
        if self.after and _digest_at(staging) != self.after and _digest_at(file) == self.after:
            self._withdraw(file, staging)
        remove_empty(list(file.parents[: self.new_folders]))
        if os.path.lexists(aside):
            with suppress(FileExistsError, NotADirectoryError):
                file.parent.mkdir(parents=True, exist_ok=True)
                place(aside, file)

    def _withdraw(self, file: Path, staging: Path) -> None:
        """Remove the new file. If an editor has just replaced it, keep the editor's version."""
        if os.path.lexists(staging):
            exchange(staging, file)
            if _digest_at(staging) != self.after:
                exchange(staging, file)
        else:
            when_free(file.rename, staging)
            if _digest_at(staging) != self.after:
                place(staging, file)

    def rescue(self, root: Path, *, before_is_safe: bool) -> None:
        """Keep displaced text that exists nowhere else, as a conflict copy that `vault check` reports."""
        expendable = (None, self.after, self.before if before_is_safe else None)
        for temporary in self.temporary_files(root):
            if _digest_at(temporary) not in expendable:
                file = root / self.path
                mark = f"sync-conflict-{time.strftime('%Y%m%d-%H%M%S')}-{temporary.stem[-7:].upper()}"
                when_free(temporary.rename, temporary.with_name(f"{file.stem[:48]}.{mark}{file.suffix[:16]}"))

    def clear(self, root: Path) -> None:
        for temporary in self.temporary_files(root):
            remove(temporary)

    def folders(self) -> set[str]:
        """Return the folders whose entries this swap changes."""
        return {folder_of(self.staging), *[*folders_above(self.path), ""][: self.new_folders + 1]}

    def temporary_files(self, root: Path) -> list[Path]:
        """Return those of the two temporary files that exist. Either may hold the displaced file."""
        return [root / name for name in (self.staging, self.aside) if os.path.lexists(f"{root}/{name}")]

    def _conflict(self) -> ConflictError:
        return ConflictError(f"{self.path} changed after it was read, and keeps its newer text; try again")


def plan_swaps(root: Path, edits: list[Edit]) -> dict[Swap, Edit]:
    """Return the swaps in the order in which to make them. Deletions come first, since they free names."""
    touched = {edit.path for edit in edits}
    is_there = cache(lambda folder: (root / folder).is_dir())
    swaps = {}
    for edit in sorted(edits, key=lambda edit: edit.after is not None):
        folders, home = list(folders_above(edit.path)), ""
        # Staging files stay as near as they can, but out of any folder that becomes a file.
        for folder in reversed(folders):
            if folder in touched or not is_there(folder):
                break
            home = f"{folder}/"
        digests, new_folders = (
            (_digest(edit.before), _digest(edit.after)),
            sum(not is_there(f) for f in folders),
        )
        swaps[Swap(edit.path, *digests, home + staging_name(), home + staging_name(), new_folders)] = edit
    return swaps


def recase_folders(root: Path, swaps: Sequence[Swap]) -> None:
    """Rename the folders that were moved to another letter case. A disk that ignores case kept the old."""
    entered = {folder for swap in swaps if swap.after for folder in folders_above(swap.path)}
    left = {folder for swap in swaps for folder in folders_above(swap.path)} - entered
    recased = set(map(fold, left))
    for folder in sorted(folder for folder in entered if fold(folder) in recased):
        with suppress(OSError):  # the commit stands, and git takes the folder for the same
            if (old := Spellings(root).of(folder)) != folder:
                when_free((root / old).rename, root / folder)


def _digest(data: bytes | None) -> str | None:
    return None if data is None else digest_of(data)


def _digest_at(file: Path) -> str | None:
    try:
        return when_free(file_digest, file) if stat.S_ISREG(file.lstat().st_mode) else "not a file"
    except (FileNotFoundError, NotADirectoryError):
        return None
