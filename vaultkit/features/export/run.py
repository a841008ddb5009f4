"""Run an export: select and clean the shareable pages, then update the destination."""

from collections.abc import Mapping
from pathlib import Path
from typing import NamedTuple, Protocol

from filelock import FileLock, Timeout

from vaultkit.checks.overlay import Overlay
from vaultkit.disk.files import blob_id, read_page
from vaultkit.errors import VaultError
from vaultkit.features.export.config import allowed_properties
from vaultkit.features.export.folder import Changes
from vaultkit.features.export.projection import PRIVATE, Projection, cache_in, project
from vaultkit.git.commit.locks import WRITER_TIMEOUT
from vaultkit.markdown.model import Page
from vaultkit.markdown.parse import parse
from vaultkit.storage import Storage
from vaultkit.writer.manager import TransactionManager


class Destination(Protocol):
    """Where an export goes: a folder or an Onyx connector."""

    def takes(self, path: str) -> bool: ...

    def update(self, files: Mapping[str, bytes], *, dry_run: bool) -> Changes: ...


class Exported(NamedTuple):
    """The result of an export."""

    included: list[str]
    excluded: int
    written: list[str]
    removed: list[str]
    withheld: dict[str, str]  # durable pages that are left out though they are not private, and why
    failed: dict[str, str]


def export(manager: TransactionManager, destination: Destination) -> Exported:
    """Export the vault. A lock keeps an older snapshot from overwriting a newer one."""
    lock = manager.storage.index.file.with_suffix(".export-lock")
    try:
        with FileLock(lock, timeout=WRITER_TIMEOUT):
            found = _projection(manager.storage)
            files = {path: data for path, data in found.files.items() if destination.takes(path)}
            written, removed, failed = destination.update(files, dry_run=manager.dry_run)
    except Timeout:
        raise VaultError("another export of this vault is running; let it finish, then try again") from None
    withheld = {path: reason for path, reason in sorted(found.withheld.items()) if reason != PRIVATE}
    included = [path for path in files if path not in failed]
    excluded = len({*found.pages} - {*included})
    return Exported(included, excluded, written, removed, withheld, failed)


def _projection(storage: Storage) -> Projection:
    """Project the vault on disk. A page saved since it was indexed is judged by the bytes read."""
    allowed, disk = allowed_properties(storage.root), storage.disk()
    contents = {
        path: data for path in disk.pages("durable") if (data := _read(storage.root, path)) is not None
    }
    saved: dict[str, Page | None] = {
        path: parse(data) for path, data in contents.items() if blob_id(data) != disk.key(path)
    }
    with cache_in(storage.index.file.with_suffix(".export"), sorted(allowed)) as cache:
        return project(Overlay(disk, saved), contents, allowed, cache)


def _read(root: Path, path: str) -> bytes | None:
    try:
        return read_page(root, path)
    except (FileNotFoundError, PermissionError):
        return None
