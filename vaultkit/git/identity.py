"""Trailers by which a transaction is recognised after a rebase, an amend or a cherry-pick, and in a clone."""

import hashlib
import os
import zlib
from collections.abc import Callable, Iterable, Sequence
from typing import NamedTuple

from vaultkit.git import LOG, Repository, run_git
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
    """The trailers that identify a new transaction."""
    trailers = {ID: os.urandom(8).hex(), CHECKSUM: checksum(changes, read_blob)}
    return trailers | {OUTSIDE_GIT: "true"} if outside_git else trailers


def checksum(changes: Iterable[BlobChange], read_blob: Callable[[str], bytes]) -> str:
    """A checksum of the paths that change, and of the lines that are added and removed.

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


class Identified(NamedTuple):
    commit: str
    identity: str
    is_unique: bool  # whether the identity is a `Vault-Id`
    message: str


def identify(commit: str, author_time: str, message: str) -> Identified:
    """A commit's `Vault-Id` or else a hash of what a rebase keeps: its author time and message."""
    if stated := _STATED_ID.search(message):
        return Identified(commit, stated[1], True, message)
    digest = hashlib.sha256(f"{author_time} {message.strip()}".encode()).hexdigest()
    return Identified(commit, digest[:16], False, message)


def identified(repo: Repository, revisions: Sequence[str], *, walk: bool = True) -> list[Identified]:
    """Those of the commits that git has and, with `walk`, all their ancestors, newest first."""
    if not revisions:
        return []
    options = ("--topo-order" if walk else "--no-walk", "--ignore-missing", "--format=%H %at %B", "--stdin")
    found = run_git(repo.root, *LOG, *options, stdin="".join(f"{one}\n" for one in revisions).encode())
    return [identify(*record.split(" ", 2)) for record in found.decode(errors="replace").split("\0")[:-1]]
