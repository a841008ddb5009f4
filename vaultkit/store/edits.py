"""A change to one file, and the record of those changes that git's objects don't hold."""

import zlib
from collections.abc import Iterable, Mapping, Sequence
from pathlib import Path
from types import MappingProxyType
from typing import NamedTuple

from vaultkit.errors import VaultError
from vaultkit.store.formats import fields_in, stamped
from vaultkit.store.git import Repository

FORMAT = 1


class Edit(NamedTuple):
    """A file's bytes in the work tree, before and after. None means that it is absent."""

    path: str
    before: bytes | None
    after: bytes | None
    origin: str | None = None  # where it was moved from; that path has an Edit of its own


class Effect(NamedTuple):
    """What an edit does to its file, without the bytes."""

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


def followed_by(earlier: Mapping[str, Edit], edits: Iterable[Edit]) -> dict[str, Edit]:
    """By path, what the earlier edits and then these come to."""
    total = dict(earlier)
    for edit in edits:
        moved = earlier.get(edit.origin or edit.path)
        origin = (moved and moved.origin) or edit.origin
        total[edit.path] = earlier.get(edit.path, edit)._replace(after=edit.after, origin=origin)
    return total


def kept_file(repo: Repository, commit: str) -> Path:
    """Where a commit's ignored and converted files are kept, out of the reach of a push."""
    return repo.state_dir / "kept" / commit


def pack(repo: Repository, edits: Iterable[Edit]) -> bytes:
    # Latin-1 gives each byte a character of its own, so any content fits into JSON.
    rows = [[edit.path, _text(edit.before), _text(edit.after), edit.origin] for edit in edits]
    return zlib.compress(stamped(FORMAT, {"vault": repo.prefix, "edits": rows}), 1)


def kept(repo: Repository, commit: str) -> list[Edit]:
    """The edits that were kept for a commit in this vault."""
    file = kept_file(repo, commit)
    try:
        record = fields_in(zlib.decompress(file.read_bytes()), FORMAT, file)
    except FileNotFoundError:
        return []
    except (OSError, zlib.error) as error:
        raise VaultError(f"can't read {file}: {error}; restore it from a backup, or delete it") from error
    if not record:
        raise VaultError(f"{file} is damaged; restore it from a backup, or delete it")
    rows = record["edits"] if record["vault"] == repo.prefix else []
    return [Edit(path, _bytes(before), _bytes(after), origin) for path, before, after, origin in rows]


def _text(data: bytes | None) -> str | None:
    return None if data is None else data.decode("latin-1")


def _bytes(text: str | None) -> bytes | None:
    return None if text is None else text.encode("latin-1")
