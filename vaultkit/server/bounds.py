"""Replies that fit in a model's context, however large the vault or the page."""

import json
from collections.abc import Iterable, Sequence
from typing import Any

from vaultkit.errors import Finding
from vaultkit.serialize import as_json
from vaultkit.writer.revisions import partial_revision

MAX_CHARACTERS = 24_000  # of a text, or of a list as JSON
MAX_FIELD = 2_000  # of one field of a list's item

Json = dict[str, Any]


def _size(value: object) -> int:
    return len(json.dumps(value, ensure_ascii=False))


def _clipped(value: Any) -> Any:
    if isinstance(value, str):
        return value if len(value) <= MAX_FIELD else f"{value[:MAX_FIELD]}…"
    return value if _size(value) <= MAX_FIELD else None


def fitting(items: Iterable[object]) -> list[Any]:
    """As many of the first items as fit, and at least one."""
    kept: list[Any] = []
    room = MAX_CHARACTERS
    for item in map(as_json, items):
        short = {key: _clipped(value) for key, value in item.items()} if isinstance(item, dict) else item
        room -= _size(short)
        if kept and room < 0:
            break
        kept.append(short)
    return kept


def worst(findings: Iterable[Finding]) -> list[Any]:
    return fitting(sorted(findings, key=lambda finding: finding.severity != "error"))


def _next(end: int, total: int) -> Json:
    return {"next_offset": end if end < total else None}


def part_of_list(key: str, items: Sequence[object], offset: int, limit: int) -> Json:
    shown = fitting(items[offset : offset + limit])
    return {key: shown, "total": len(items), **_next(offset + len(shown), len(items))}


def part_of_text(record: object, offset: int) -> Json:
    """A part's revision covers only what has been read so far. That of the last is the whole text's."""
    whole: Json = as_json(record)
    text, line, end = whole["text"], whole.get("line", 1), offset + MAX_CHARACTERS
    start = 0 if offset in range(0, len(text), MAX_CHARACTERS) else offset  # as when parts are read in turn
    if start or end < len(text):
        first = line + text.count("\n", 0, start - 1) + 1 if start else line
        last = line + (text.count("\n", 0, end) - 1 if end < len(text) else text.count("\n"))
        whole["revision"] = partial_revision(whole["revision"], first, last)
    return whole | {"text": text[offset:end], **_next(end, len(text))}
