"""A revision names the text that a caller read: a page's blob id, with the lines if it saw only some."""

import re
from typing import NamedTuple

from vaultkit.disk.files import blob_id
from vaultkit.errors import ConflictError
from vaultkit.writer.changeset import Changeset


class SeenText(NamedTuple):
    data: bytes  # the whole page as it was then
    lines: range | None  # None for all of them


def partial_revision(revision: str, first: int, last: int) -> str:
    """A revision for these lines alone."""
    return f"{revision.partition(':')[0]}:{first}-{last}"


def seen_with(changeset: Changeset, path: str, revision: str) -> SeenText:
    """What was read. It must be the page as the transaction found it, or as it has it now."""
    named = re.fullmatch(r"(\w+)(?::([0-9]{1,9})-([0-9]{1,9}))?", revision)
    for data in (changeset.read(path), changeset.original(changeset.origins.get(path, path))):
        if named and data is not None and blob_id(data) == named[1]:
            return SeenText(data, range(int(named[2]), int(named[3]) + 1) if named[2] else None)
    raise ConflictError(f"{path} has changed since that revision; read it again, and then retry")
