"""The JSON replies to agents and their schemas. A reply is cut to fit a model's context."""

import json
from collections.abc import Iterable, Mapping, Sequence
from datetime import datetime
from types import NoneType, UnionType
from typing import Any, Literal, Union, get_args, get_origin, get_type_hints

from vaultkit.agents.request import Receipt
from vaultkit.errors import Finding
from vaultkit.schema import INTEGER, OBJECT, TEXT, Json, listing
from vaultkit.serialize import as_json
from vaultkit.writer.revisions import partial_revision

MAX_CHARACTERS = 24_000  # of a text, or of a list as JSON
MAX_FIELD = 2_000  # of one field of a list's item

_JSON_TYPES = {str: "string", datetime: "string", bool: "boolean", int: "integer", float: "number"}


def reply_of(**fields: Json) -> Json:
    """Return the schema of a reply that has these fields, and perhaps more."""
    return {"type": "object", "properties": fields, "required": [*fields]}


def shape_of(kind: Any, **more: Json) -> Json:
    """Return the schema of what `as_json` makes of a type. A record gets `more` fields."""
    origin, arguments = get_origin(kind) or kind, get_args(kind)
    if hasattr(kind, "_fields"):
        types = get_type_hints(kind)
        return reply_of(**{key.removesuffix("_"): shape_of(one) for key, one in types.items()} | more)
    if origin in (Union, UnionType):
        return _nullable(shape_of(arguments[0])) if arguments[1:] == (NoneType,) else {}
    if origin is Literal:
        return {"enum": [*arguments]}
    if origin in (list, Sequence) or (origin is tuple and arguments[1:] == (...,)):
        return listing(shape_of(arguments[0]))
    if origin in (dict, Mapping):
        return OBJECT
    return {"type": _JSON_TYPES[kind]} if kind in _JSON_TYPES else {}


def list_of(kind: Any) -> Json:
    """Return the schema of what `fitting` makes of some records: a long list or object in one is null."""
    fields = shape_of(kind)["properties"].items()
    large = {key: _nullable(field) for key, field in fields if field.get("type") in ("array", "object")}
    return listing(shape_of(kind, **large))


def _nullable(schema: Json) -> Json:
    return {**schema, "type": [schema["type"], "null"]} if "type" in schema else {}


NEXT = _nullable(INTEGER)
RECEIPT = shape_of(Receipt, note=TEXT)
ERROR = reply_of(error=TEXT, code=TEXT, findings=list_of(Finding))


def receipt_reply(receipt: Receipt) -> Json:
    """Return the reply to a write, with a note that tells a model what to do next."""
    return receipt._asdict() | {
        "changed": fitting(receipt.changed),
        "findings": worst(receipt.findings),
        "note": receipt.note,
    }


def _size(value: object) -> int:
    return len(json.dumps(value, ensure_ascii=False))


def _clipped(value: Any) -> Any:
    if isinstance(value, str):
        return value if len(value) <= MAX_FIELD else f"{value[:MAX_FIELD]}…"
    return value if _size(value) <= MAX_FIELD else None


def fitting(items: Iterable[object]) -> list[Any]:
    """Return as many of the first items as fit in a reply, and at least one."""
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
    """Return the findings that fit in a reply, errors first."""
    return fitting(sorted(findings, key=lambda finding: finding.severity != "error"))


def _next(end: int, total: int) -> Json:
    return {"next_offset": end if end < total else None}


def part_of_list(key: str, items: Sequence[object], offset: int, limit: int) -> dict[str, Any]:
    """Return one page of a list under `key`, with the total and the next offset."""
    shown = fitting(items[offset : offset + limit])
    return {key: shown, "total": len(items), **_next(offset + len(shown), len(items))}


def part_of_text(record: object, offset: int) -> Json:
    """Return a record with one part of its text, and the next offset.

    A part's revision covers only what has been read so far. The last part's covers the whole text.
    """
    whole: dict[str, Any] = as_json(record)
    text, line, end = whole["text"], whole.get("line", 1), offset + MAX_CHARACTERS
    start = 0 if offset in range(0, len(text), MAX_CHARACTERS) else offset  # as when parts are read in turn
    if start or end < len(text):
        first = line + text.count("\n", 0, start - 1) + 1 if start else line
        last = line + (text.count("\n", 0, end) - 1 if end < len(text) else text.count("\n"))
        whole["revision"] = partial_revision(whole["revision"], first, last)
    return {**whole, "text": text[offset:end], **_next(end, len(text))}
