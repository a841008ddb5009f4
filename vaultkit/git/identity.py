"""Trailers that identify a transaction after a rebase, an amend or a cherry-pick, and in a clone."""

import hashlib
import os
import zlib
from collections.abc import Callable, Iterable

from vaultkit.git.log import LogRecord
from vaultkit.markdown.paths import holds_links
from vaultkit.markdown.patterns import lazy_pattern

ID = "Vault-Id"  # random, so that it says nothing about the content
CHECKSUM = "Vault-Checksum"  # of the commit's own diff
OUTSIDE_GIT = "Vault-Outside-Git"  # the transaction also changed files that git ignores

_STATED_ID = lazy_pattern(rf"(?m)^{ID}: ([0-9a-f]{{16}})\s*$")

BlobChange = tuple[str, str | None, str | None]  # a path in the vault, with its old and its new blob id


def new_trailers(
    changes: Iterable[BlobChange], read_blob: Callable[[str], bytes], *, outside_git: bool
) -> dict[str, str]:
    """Return the trailers that identify a new transaction."""
    trailers = {ID: os.urandom(8).hex(), CHECKSUM: checksum(changes, read_blob)}
    return trailers | {OUTSIDE_GIT: "true"} if outside_git else trailers


def checksum(changes: Iterable[BlobChange], read_blob: Callable[[str], bytes]) -> str:
    """Return a checksum of the changed paths, and of the added and removed lines.

    Lines that both sides have cancel out, so a rebase keeps the checksum, while an amend or a squash
    that brings in other edits does not. An attachment counts as one line: its blob id.
    """

    def line_sum(path: str, blob: str | None) -> int:
        if blob is None:
            return 0
        return sum(map(zlib.crc32, read_blob(blob).splitlines() if holds_links(path) else [blob.encode()]))

    total = sum(
        zlib.crc32(os.fsencode(path)) + line_sum(path, new) - line_sum(path, old)
        for path, old, new in changes
        if old != new
    )
    return f"{total % 2**32:08x}"


def identify(record: LogRecord) -> tuple[str, bool]:
    """Return a commit's identity, which a rebase keeps, and whether that is unique.

    It is the `Vault-Id`, which is unique, or else a hash of the author time and the message.
    """
    if stated := _STATED_ID.search(record.message):
        return stated[1], True
    return hashlib.sha256(f"{record.author_time} {record.message.strip()}".encode()).hexdigest()[:16], False
