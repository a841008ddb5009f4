"""Cursors of the change feed: what a reader has been told, as a string that it passes back."""

import hashlib
import json
import re
import time
import zlib
from collections.abc import Mapping
from contextlib import suppress
from pathlib import Path
from typing import NamedTuple

from vaultkit.disk.atomic import overwrite
from vaultkit.errors import VaultError

MAX_LENGTH = 1200  # a longer cursor is kept in the cache, and the reader gets its digest
KEPT_DAYS = 30

_WHOLE, _DIGEST = "c1.", "c1-"


class Position(NamedTuple):
    """A place in the feed. The reader knows a commit's history, and files that differed from that commit."""

    commit: str  # empty if the reader starts from a time, or there was no commit
    files: Mapping[str, str]  # blob ids by path; empty for a file that was absent
    since: float | None = None  # the time that the reader starts from
    target: str = ""  # in a reply that was cut short among commits: HEAD at the time,
    last: str = ""  # and the last change that was told, as COMMIT:PATH


def is_cursor(text: str) -> bool:
    return text.startswith((_WHOLE, _DIGEST))


def encode(position: Position, folder: Path) -> str:
    """Return the cursor of a position. `folder` keeps those that are too long to pass around."""
    packed = zlib.compress(json.dumps(position, sort_keys=True).encode())
    cursor = _WHOLE + packed.hex()  # which no Markdown or URL changes
    if len(cursor) <= MAX_LENGTH:
        return cursor
    name = _DIGEST + hashlib.sha256(packed).hexdigest()[:32]
    overwrite(folder / name, cursor.encode(), 0o600)
    for file in folder.glob(f"{_DIGEST}*"):
        with suppress(FileNotFoundError):  # another reader removed it
            if file.stat().st_mtime < time.time() - KEPT_DAYS * 86400:
                file.unlink()
    return name


def decode(cursor: str, folder: Path) -> Position:
    """Return the position that a cursor stands for."""
    with suppress(ValueError, zlib.error, FileNotFoundError, RecursionError):
        if re.fullmatch(rf"{_DIGEST}[0-9a-f]{{32}}", cursor):
            cursor = (folder / cursor).read_text()
        elif len(cursor) > MAX_LENGTH:
            raise unknown_cursor()
        match json.loads(zlib.decompress(bytes.fromhex(cursor.removeprefix(_WHOLE)))):
            case [str(commit), dict(files), float() | None as since, str(target), str(last)]:
                ids = (commit, target, *files.values())
                if all(isinstance(one, str) and re.fullmatch("[0-9a-f]*", one) for one in ids):
                    return Position(commit, files, since, target, last)
    raise unknown_cursor()


def unknown_cursor() -> VaultError:
    return VaultError(
        "that cursor is damaged, has expired or is another vault's; start again from a time, such as 7d",
        code="unknown-cursor",
    )
