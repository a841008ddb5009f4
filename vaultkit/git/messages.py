"""Commit messages: their text, and the trailers that identify a transaction and that text can't forge."""

import hashlib
import json
import os
import re
import zlib
from collections.abc import Callable, Iterable, Mapping

from vaultkit.markdown.paths import holds_links
from vaultkit.markdown.patterns import lazy_pattern

FIRST_MESSAGE = "Start the vault"  # of the commit with which `init` starts a repository

OPERATION = "Vault-Op"
AGENT = "Vault-Agent"
REVIEWED = "Vault-Reviewed"  # the owner accepted what an agent wrote
ABSORBED = "Vault-Absorbed"  # {"path": blob id}, for each shared source that was absorbed whole
MOVED = "Vault-Moved"  # ["from", "to"], once for each move
FOLDER = "Vault-Folder"  # the vault of an empty commit, when it is below the root of the work tree
ID = "Vault-Id"  # random, so that it says nothing about the content
CHECKSUM = "Vault-Checksum"  # of the commit's own diff
OUTSIDE_GIT = "Vault-Outside-Git"  # the transaction also changed files that git ignores

_STATED_ID = lazy_pattern(rf"(?m)^{ID}: ([0-9a-f]{{16}})\s*$")

BlobChange = tuple[str, str | None, str | None]  # a path in the vault, with its old and its new blob id

_UNPRINTABLE = lazy_pattern("[\0-\x1f\x7f-\x9f\u2028-\u202e\u2066-\u2069\ud800-\udfff]")
_KEY = lazy_pattern(r"[A-Za-z][A-Za-z0-9-]*")
_MEANS_SOMETHING = lazy_pattern(r"vault-[\w-]+\s*:|---|# -", re.IGNORECASE)


def compose(message: str, trailers: Mapping[str, str], moves: Iterable[tuple[str, str]] = ()) -> str:
    """Return a commit message with trailers.

    The body is indented, so that neither git nor `parse` takes a line of it for a trailer or a divider.
    """
    subject, *body = [_one_line(line) for line in message.strip().splitlines()] or [""]
    if _MEANS_SOMETHING.match(subject):
        subject = f'"{subject}"'
    for key in trailers:
        if not _KEY.fullmatch(key):
            raise ValueError(f"{key!r} can't be the name of a trailer")
    lines = [f"{key}: {_one_line(value)}" for key, value in trailers.items()]
    lines += [f"{MOVED}: {quoted(move)}" for move in moves]
    indented = "\n".join(f"  {line}".rstrip() for line in body).strip("\n")
    return "\n\n".join(filter(None, [subject or "Change the vault", indented, "\n".join(lines)])) + "\n"


def quoted(value: object) -> str:
    """Return JSON that is safe as a trailer's value, whatever characters a file name has."""
    return _UNPRINTABLE.sub(lambda found: f"\\u{ord(found[0]):04x}", json.dumps(value, ensure_ascii=False))


def absorbed_in(trailers: Mapping[str, str]) -> dict[str, str]:
    """Return the blob id of each source that a commit absorbed, by its path."""
    try:
        return {path: str(blob) for path, blob in json.loads(trailers.get(ABSORBED, "{}")).items()}
    except (ValueError, AttributeError, RecursionError):  # anybody can write a commit message
        return {}


def path_digest(path: str) -> str:
    """Return the hash that replaces a private path in a trailer. The commit's diff has the real path."""
    return f"#{hashlib.sha256(os.fsencode(path)).hexdigest()[:16]}"


def parse(message: str) -> tuple[str, dict[str, str], dict[str, str]]:
    """Return a message's subject, its trailers, and the old path of each file that it says was moved."""
    paragraphs = message.replace("\r\n", "\n").strip().split("\n\n")
    trailers: dict[str, str] = {}
    origins: dict[str, str] = {}
    for line in paragraphs[-1].split("\n") if len(paragraphs) > 1 else ():
        key, colon, value = line.partition(": ")
        if key == MOVED:
            origins |= _origin(value)
        elif colon and _KEY.fullmatch(key):
            trailers[key] = _one_line(value)
    return _one_line(paragraphs[0].partition("\n")[0]), trailers, origins


def trailer_blocks(message: str, trailer: str) -> list[dict[str, str]]:
    """Return each paragraph of trailers that has this one, last first. A squash leaves several."""
    _, *paragraphs = message.replace("\r\n", "\n").strip().split("\n\n")
    blocks = (parse(f"Subject\n\n{one}")[1] for one in reversed(paragraphs) if f"{trailer}: " in one)
    return [block for block in blocks if trailer in block]


def _origin(value: str) -> dict[str, str]:
    try:
        match json.loads(value):
            case [str(origin), str(path)]:
                return {path: origin}
    except (ValueError, RecursionError):
        pass
    return {}


def _one_line(text: str) -> str:
    return _UNPRINTABLE.sub(" ", text).strip()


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


def identify(author_time: str, message: str) -> tuple[str, bool]:
    """Return a commit's identity, which a rebase keeps, and whether that is unique.

    It is the `Vault-Id`, which is unique, or else a hash of the author time and the message.
    """
    if stated := _STATED_ID.search(message):
        return stated[1], True
    return hashlib.sha256(f"{author_time} {message.strip()}".encode()).hexdigest()[:16], False
