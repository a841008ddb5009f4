"""Types for the fields of operations: each is a Python type annotated with its JSON Schema."""

import datetime
from collections.abc import Iterable, Mapping
from dataclasses import dataclass
from types import UnionType
from typing import Annotated, Any, Union, get_args, get_origin

from vaultkit.markdown.editing.sources import Source
from vaultkit.schema import FLAG, INTEGER, TEXT, WORDS, Json, described, listing, record

DEFINITIONS: dict[str, Json] = {}  # the `$defs` that operations share


@dataclass(eq=False)
class Schema:
    """A JSON Schema as `Annotated` metadata, which has to be hashable."""

    json: Json


def schema_of(annotation: Any) -> Json:
    """Return the JSON Schema of an annotated type, a plain type, `X | None` or `Iterable[X]`."""
    origin, arguments = get_origin(annotation), get_args(annotation)
    if origin is Annotated:
        return dict(arguments[1].json)
    if origin in (Union, UnionType):
        return schema_of(arguments[0])
    if origin is Iterable:
        return listing(schema_of(arguments[0]))
    return {str: TEXT, bool: FLAG, int: INTEGER, object: {}}[annotation]


def _shared(name: str, schema: Json, description: str = "") -> Schema:
    DEFINITIONS[name] = described(schema, description) if description else schema
    return Schema({"$ref": f"#/$defs/{name}"})


Text = Annotated[str, _shared("text", WORDS)]
PageName = Annotated[
    str, _shared("page", WORDS, "A path in the vault, or anything that a wikilink would resolve.")
]
Date = Annotated[str | datetime.date, _shared("date", TEXT, "YYYY-MM-DD.")]
Revision = Annotated[
    str | None, _shared("revision", TEXT, "The page's revision as it was read. A stale one is a conflict.")
]

_VERIFIED = described(FLAG, "False marks the URL unverified. An agent's URLs always are.")
_SOURCE = record(
    {},
    {
        "label": described(TEXT, "Such as `meeting`. It is needed unless there is a `page` or `url`."),
        "date": schema_of(Date),
        "url": TEXT,
        "verified": _VERIFIED,
        "page": described(WORDS, "The page or attachment that says it, such as `paper.pdf#page=3`."),
        "quote": described(WORDS, "Words that stand in that page. The write is refused if they don't."),
    },
)
Cited = Annotated[Source | Mapping[str, Any], _shared("source", _SOURCE)]

_PARAGRAPH = described(
    record({"text": schema_of(Text)}, {"sources": schema_of(Iterable[Cited])}),
    "Markdown. New HTML, scripts and citations become plain text. "
    "In a durable page it needs sources, unless the page has it already.",
    type=["object", "string"],
    pattern=WORDS["pattern"],
)
Paragraph = Annotated[str | Mapping[str, Any], _shared("paragraph", _PARAGRAPH)]
