"""The operations as a model is told of them: one flat schema, with a line for each operation.

Some clients strip the descriptions from a schema of over 5,000 bytes, and small models lose their way in a
union of objects. Requests are still validated against the full schema.
"""

from collections.abc import Iterable
from typing import Any

from vaultkit.errors import VaultError
from vaultkit.markdown.editing.sources import Source
from vaultkit.schema import TEXT, Json, described, listing, record
from vaultkit.server.actions.declaration import PAGE
from vaultkit.writer import requests
from vaultkit.writer.operations.table import OPERATIONS

_ANY: Json = {"description": "Any JSON."}
_EVERYDAY = ("replace_text", "append_text", "set_section", "create_note", "set_task")
_FIELDS = {
    "page": PAGE,
    "old": "Words that stand once in the page, copied exactly.",
    "new": "What takes their place.",
    "text": "Markdown.",
    "heading": "A section's heading, without #.",
    "path": "Of the new note, such as Projects/Kiln.md.",
    "task": "Words of the task.",
    "done": "True, unless you clear the box.",
    "sources": "Where you learned it. A durable page or a cited passage needs one. A `quote` is checked.",
    "revision": "From `read`. Only set_section needs it.",
}


def short_schema() -> Json:
    """Return the schema that `apply` advertises."""
    return record(
        {"ops": listing(_operation_schema(OPERATIONS))},
        {"message": described(TEXT, "For the commit. With a new one, a `repeated` request runs again.")},
    )


def edit_schema() -> Json:
    """Return the schema of `edit`: one of the everyday operations, with a word on each field."""
    schema = _operation_schema(name for name in OPERATIONS if name in _EVERYDAY)
    fields = schema["properties"]
    explained = {key: described(fields[key], words) for key, words in _FIELDS.items() if key in fields}
    return schema | {"properties": fields | explained}


def _operation_schema(names: Iterable[str]) -> dict[str, Any]:
    """Return the schema of one object that has the fields of all these operations."""
    full = {name: _definition(name) for name in names}
    lines = (
        f"{_signature(name)} {one['description'].split('. ')[0].rstrip('.')}." for name, one in full.items()
    )
    fields: dict[str, Json] = {}
    for key, field in (
        pair for one in full.values() for pair in one["properties"].items() if pair[0] != "op"
    ):
        outline = _outline(field, depth=2)
        fields[key] = outline if fields.get(key, outline) == outline else _ANY
    summary = "\n".join(["Give an operation only its own fields; ? is optional, as is `revision`.", *lines])
    return record({"op": described(TEXT, summary, enum=[*full])}, fields)


def check_request(request: Json) -> Json:
    """Validate a request against the full schema. An error describes the operation that is wrong."""
    operations = request.get("ops")
    if isinstance(operations, list):
        checked = [check_operation(one, f"ops[{number}]") for number, one in enumerate(operations)]
        request = {**request, "ops": checked}
    try:
        return requests.validate_request(request)
    except VaultError as error:
        if error.code != "invalid-request":
            raise
        raise VaultError(error.cause, code=error.code, hint="see the tool's input schema") from None


def check_operation(given: Any, where: str = "request") -> Json:
    """Validate one operation. Models send null for what they leave out, and bare words for a source."""
    name = given.get("op") if isinstance(given, dict) else None
    if isinstance(name, str) and name in OPERATIONS:
        required = _definition(name)["required"]
        given = {key: value for key, value in given.items() if value is not None or key in required}
        if isinstance(sources := given.get("sources"), str | dict | list):
            listed = sources if isinstance(sources, list) else [sources]
            given["sources"] = [_source(one) if isinstance(one, str) else one for one in listed]
    try:
        return requests.validate_operation(given, where)
    except VaultError as error:
        if error.code != "invalid-request" or not (isinstance(name, str) and name in OPERATIONS):
            raise
        hint = f"send {_signature(name)}: {_definition(name)['description']}"
        raise VaultError(error.cause, code=error.code, hint=hint) from None


def _source(words: str) -> Json:
    return {key: value for key, value in Source.typed(words)._asdict().items() if isinstance(value, str)}


def _definition(name: str) -> Json:
    found: Json = requests.schema()["$defs"][name]
    return found


def _signature(name: str) -> str:
    """Return a line such as `add_link(from, to, context?)`."""
    keys, required = _definition(name)["properties"], _definition(name)["required"]
    shown = (key if key in required else f"{key}?" for key in keys if key != "revision" or key in required)
    return f"{name}({', '.join(key for key in shown if key != 'op')})"


def _outline(schema: Json, depth: int) -> Json:
    """Return a field's type without references or constraints. Objects show their keys to this depth."""
    if "$ref" in schema:
        schema = _definition(schema["$ref"].rpartition("/")[2])
    outline = {key: schema[key] for key in ("type", "enum") if key in schema}
    if "items" in schema:
        outline["items"] = _outline(schema["items"], depth - 1)
    if "properties" in schema and depth > 0:
        outline["properties"] = {key: _outline(one, depth - 1) for key, one in schema["properties"].items()}
        outline["required"] = schema.get("required", [])
    return outline or _ANY
