"""File edits, and the undo records in `kept/` for the edits that git's objects don't hold."""

import stat
import zlib
from collections.abc import Iterable, Mapping, Sequence
from pathlib import Path
from types import MappingProxyType
from typing import Any, NamedTuple

from vaultkit.disk.atomic import overwrite
from vaultkit.disk.formats import decode_record, encode_record
from vaultkit.disk.large import LargeFile
from vaultkit.errors import VaultError
from vaultkit.git import Repository

FORMAT = 1


class Edit(NamedTuple):
    """A file's bytes in the work tree, before and after. None means that it is absent."""

    path: str
    before: bytes | None
    after: bytes | None
    origin: str | None = None  # where it was moved from; that path has an Edit of its own


class Effect(NamedTuple):
    """The kind of an edit, without its bytes."""

    verb: str  # added, removed or changed
    origin: str | None = None


def effect(edit: Edit) -> Effect:
    return Effect(
        "added" if edit.before is None else "removed" if edit.after is None else "changed", edit.origin
    )


class Step(NamedTuple):
    """One transaction, which becomes one commit."""

    edits: Sequence[Edit]
    message: str
    trailers: Mapping[str, str]
    modes: Mapping[str, int] = MappingProxyType({})  # permission bits, for files that get new ones
    merged: Mapping[str, str] = MappingProxyType({})  # files whose text went into another, with that file
    private: frozenset[str] = frozenset()  # those of all these paths that are private, before or after


def followed_by(earlier: Mapping[str, Edit], edits: Iterable[Edit]) -> dict[str, Edit]:
    """Combine earlier edits with later ones into one net edit per path."""
    total = dict(earlier)
    for edit in edits:
        moved = earlier.get(edit.origin or edit.path)
        origin = (moved and moved.origin) or edit.origin
        total[edit.path] = earlier.get(edit.path, edit)._replace(after=edit.after, origin=origin)
    return total


class DamagedRecordError(VaultError):
    """An undo record can't be read."""


def kept_file(repo: Repository, name: str) -> Path:
    """Return the path of a transaction's undo record, given its `Vault-Id` or its commit id."""
    return kept_folder(repo) / name


def kept_folder(repo: Repository) -> Path:
    """Return the folder of undo records, which hold ignored and converted files."""
    return repo.state_dir / "kept"


def pack(repo: Repository, edits: Sequence[Edit]) -> bytes:
    """Serialize edits as an undo record. Call it while their old files are still on disk."""
    # Latin-1 gives each byte a character of its own, so any content fits into JSON.
    rows = [[edit.path, _text(edit.before), _text(edit.after), edit.origin] for edit in edits]
    for content in _large_losses(edits):
        if not (file := _large_file(repo, content.digest)).exists():
            overwrite(file, content, 0o600)
    deleted = {edit.path: repo.root / edit.path for edit in edits if edit.after is None}
    modes = {path: stat.S_IMODE(file.stat().st_mode) for path, file in deleted.items() if file.is_file()}
    return zlib.compress(encode_record(FORMAT, {"vault": repo.prefix, "edits": rows, "modes": modes}), 1)


def _large_losses(edits: Sequence[Edit]) -> set[LargeFile]:
    """Return the large content that the edits delete or replace. What they only move needs no copy."""
    before = {edit.before for edit in edits if isinstance(edit.before, LargeFile)}
    return before - {edit.after for edit in edits if isinstance(edit.after, LargeFile)}


def _large_file(repo: Repository, digest: str) -> Path:
    return kept_folder(repo) / f"large-{digest}"


def kept(repo: Repository, name: str) -> list[Edit]:
    """Return the edits in an undo record, or none if this vault has no such record."""
    rows = _record(repo, name).get("edits", [])
    edits = [Edit(path, _bytes(repo, old), _bytes(repo, new), origin) for path, old, new, origin in rows]
    for content in _large_losses(edits):
        if not content.file.exists():
            raise DamagedRecordError(f"{content.file} is missing; restore it from a backup")
    return edits


def kept_modes(repo: Repository, name: str) -> dict[str, int]:
    """Return the permission bits of the files that an undo record's edits deleted."""
    return dict(_record(repo, name).get("modes", {}))


def _record(repo: Repository, name: str) -> dict[str, Any]:
    file = kept_file(repo, name)
    try:
        record = decode_record(zlib.decompress(file.read_bytes()), FORMAT, file)
        return record if record["vault"] == repo.prefix else {}
    except FileNotFoundError:
        return {}
    except (OSError, zlib.error, KeyError) as error:
        raise DamagedRecordError(f"{file} is damaged or unreadable; restore it from a backup") from error


def _text(data: bytes | None) -> str | dict[str, str] | None:
    if isinstance(data, LargeFile):
        return {"sha256": data.digest}
    return None if data is None else data.decode("latin-1")


def _bytes(repo: Repository, text: str | dict[str, str] | None) -> bytes | None:
    if isinstance(text, dict):
        return LargeFile(_large_file(repo, text["sha256"]), text["sha256"])
    return None if text is None else text.encode("latin-1")
