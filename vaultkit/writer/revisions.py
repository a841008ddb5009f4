"""Revisions, for optimistic locking: a page's blob id, plus a line range if the caller read only a part."""

import re
from typing import NamedTuple

from vaultkit.disk.files import blob_id
from vaultkit.errors import ConflictError
from vaultkit.writer.changeset import Changeset


class RevisionText(NamedTuple):
    """The text that a revision stands for."""

    data: bytes  # the whole page as it was then
    lines: range | None  # None for all of them


def partial_revision(revision: str, first: int, last: int) -> str:
    return f"{revision.partition(':')[0]}:{first}-{last}"


def text_at_revision(changeset: Changeset, path: str, revision: str) -> RevisionText:
    """Return the text that a revision stands for.

    Raise ConflictError unless that is the page as the transaction found it, or as it has it now.
    """
    named = re.fullmatch(r"(\w+)(?::([0-9]{1,9})-([0-9]{1,9}))?", revision)
    for data in (changeset.read(path), changeset.original(changeset.origins.get(path, path))):
        if named and data is not None and blob_id(data) == named[1]:
            return RevisionText(data, range(int(named[2]), int(named[3]) + 1) if named[2] else None)
    raise ConflictError(f"{path} has changed since that revision; read it again, and then retry")
