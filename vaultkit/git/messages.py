"""Composing and parsing commit messages, so that users' text can't forge a trailer."""

import hashlib
import json
import os
import re
from collections.abc import Iterable, Mapping

from vaultkit.markdown.patterns import lazy_pattern

OPERATION = "Vault-Op"
AGENT = "Vault-Agent"
MOVED = "Vault-Moved"  # ["from", "to"], once for each move
FOLDER = "Vault-Folder"  # the vault of an empty commit, when it is below the root of the work tree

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
