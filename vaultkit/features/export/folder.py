"""Export to a folder: write and remove files until it matches the shareable pages.

A file is in the manifest before it is written, and until it has been removed. So whenever a run is killed,
the next one knows all that it must take away.
"""

import hashlib
import json
import os
from collections.abc import Mapping
from pathlib import Path
from typing import NamedTuple

from vaultkit.config import EXPORT_FORMAT, EXPORT_MANIFEST
from vaultkit.disk.atomic import check_writable, remove, remove_empty, replace, sync_folder, write_new
from vaultkit.disk.spelling import Spellings
from vaultkit.errors import RefusedError, VaultError
from vaultkit.markdown.paths import folder_of, is_hidden, is_markdown

READ_ONLY = 0o444

_STAGING = ".vaultkit-export.tmp"
_STRANDED = "an earlier copy stays, behind a symbolic link or in a git repository; delete it there"


class Changes(NamedTuple):
    """What an export wrote, removed and failed on."""

    written: list[str]
    removed: list[str]
    failed: dict[str, str]  # each with the cause


class Folder:
    """An export's destination folder, which must be empty or this vault's earlier export."""

    def __init__(self, out: Path, root: Path) -> None:
        self._out = out = Path(os.path.realpath(out.expanduser()))
        # The id tells two vaults of one name apart.
        self._owner = {"vault": root.name, "id": _digest(os.fsencode(root))[:16]}
        if _holds(root, out) or _holds(out, root):
            raise RefusedError(f"{out} is inside the vault, or holds it; export to a folder apart from it")
        self._listed = self._read_manifest()

    def takes(self, path: str) -> bool:
        return True

    def update(self, files: Mapping[str, bytes], *, dry_run: bool) -> Changes:
        self._listed = self._read_manifest()  # another run may have come between
        folders = set(filter(self._is_plain, {folder_of(path) for path in (*files, *self._listed)}))
        kept = {
            path
            for path in self._listed & files.keys()
            if folder_of(path) in folders and self._has(path, files[path])
        }
        gone = sorted(filter(self._is_reachable, self._listed - files.keys()))
        stranded = set(filter(self._is_stranded, self._listed - kept))
        removed = [path for path in gone if self._is_file(path)]
        if not dry_run:
            self._out.mkdir(parents=True, exist_ok=True)
            remove(self._out / _STAGING)
            self._remove(gone)
        failed = {
            path: "something that the export did not write is in its place; move that away"
            for path in files
            if path not in kept and not self._is_free(path)
        } | dict.fromkeys(sorted(stranded), _STRANDED)
        ours = {path: data for path, data in files.items() if path not in failed}
        written = [path for path, data in ours.items() if path not in kept and not self._has(path, data)]
        if not dry_run:
            self._write_manifest(dict.fromkeys(sorted(stranded), b"") | ours)
            for path in written:
                self._place(path, ours[path])
        return Changes(written, removed, failed)

    def _read_manifest(self) -> set[str]:
        names = set(os.listdir(self._out)) - {_STAGING, ".DS_Store"} if self._out.exists() else set()
        if not names:
            return set()
        if EXPORT_MANIFEST not in names:
            raise RefusedError(f"{self._out} holds files and is not an export; name a new or empty folder")
        file, again = self._out / EXPORT_MANIFEST, "delete the folder and export again, or name another"
        try:
            manifest = json.loads(file.read_bytes()) if self._is_file(EXPORT_MANIFEST) else None
        except (ValueError, RecursionError):
            manifest = None
        if not isinstance(manifest, dict) or not isinstance(manifest.get("files"), dict):
            raise RefusedError(f"{file} is damaged, so the export's own files are not known; {again}")
        if manifest.get("format") != EXPORT_FORMAT:
            raise RefusedError(
                f"{file} is not of format {EXPORT_FORMAT}; a newer format needs a newer vaultkit"
            )
        if manifest.get("id") != self._owner["id"]:
            raise RefusedError(f"{self._out} is the export of another vault, or this one has moved; {again}")
        return set(manifest["files"])

    def _is_page(self, path: str) -> bool:
        return is_markdown(path) and not is_hidden(path) and (self._out / path).is_relative_to(self._out)

    def _is_plain(self, path: str) -> bool:
        """Return whether the path passes through no symbolic link and no git repository."""
        try:
            if path:
                check_writable(self._out, path)
        except (VaultError, ValueError, OSError):
            return False
        return True

    def _is_reachable(self, path: str) -> bool:
        return self._is_page(path) and self._is_plain(path)

    def _is_stranded(self, path: str) -> bool:
        """Return whether an exported page remains behind a symlink or in a repository, out of reach."""
        return self._is_page(path) and not self._is_plain(path) and os.path.isfile(self._out / path)

    def _is_file(self, path: str) -> bool:
        file = os.path.join(self._out, path)
        return os.path.isfile(file) and not os.path.islink(file)

    def _is_free(self, path: str) -> bool:
        file = self._out / path
        if not self._is_reachable(path):
            return False
        if os.path.lexists(file):
            is_ours = path in self._listed or Spellings(self._out).of(path) in self._listed
            return is_ours and self._is_file(path)
        return next(filter(os.path.lexists, file.parents)).is_dir()

    def _has(self, path: str, data: bytes) -> bool:
        file = self._out / path
        return self._is_file(path) and file.stat().st_size == len(data) and file.read_bytes() == data

    def _remove(self, paths: list[str]) -> None:
        for path in filter(self._is_file, paths):
            remove(self._out / path)
        folders = {self._out / folder for path in paths for folder in Path(path).parents}
        remove_empty(sorted(folders - {self._out}, reverse=True))
        for folder in filter(os.path.isdir, folders):
            sync_folder(folder)

    def _write_manifest(self, files: Mapping[str, bytes]) -> None:
        hashes = {path: _digest(data) for path, data in files.items()}
        data = (
            json.dumps({"format": EXPORT_FORMAT, **self._owner, "files": hashes}, indent=1).encode() + b"\n"
        )
        if not self._has(EXPORT_MANIFEST, data):
            write_new(self._out / _STAGING, data, READ_ONLY)
            self._publish(EXPORT_MANIFEST)
            sync_folder(self._out)

    def _place(self, path: str, data: bytes) -> None:
        """Write a page without flushing it. After a crash, the next run compares its bytes."""
        (self._out / path).parent.mkdir(parents=True, exist_ok=True)
        with open(
            self._out / _STAGING, "xb", opener=lambda name, flags: os.open(name, flags, READ_ONLY)
        ) as file:
            file.write(data)
        self._publish(path)

    def _publish(self, path: str) -> None:
        replace(self._out / _STAGING, self._out / path)


def _digest(data: bytes) -> str:
    return hashlib.sha256(data).hexdigest()


def _holds(outer: Path, inner: Path) -> bool:
    """Return whether one folder is or contains another, by identity, since a disk may ignore case."""
    return outer.exists() and any(one.exists() and one.samefile(outer) for one in (inner, *inner.parents))
