"""Adapt a caller's JSON Schema to the subset that a model's provider accepts.

What a provider can't enforce is described to the model in words. The answer is then checked against
the caller's own schema, so nothing here can let a wrong one through.
"""

import re
from collections.abc import Collection, Mapping
from typing import Any, NamedTuple

from vaultkit.resolvers.builtin.references import DEFINITION, each_part, with_plain_references
from vaultkit.resolvers.contract import compact_json
from vaultkit.schema import Json, record, validation_error

WRAPPER = "answer"  # providers want an object at the top

_SHAPE = ("type", "properties", "required", "items", "anyOf", "enum", "const", "$ref", "$defs", "description")
_UNSAID = ("additionalProperties", "$schema", "$comment")
# A fence inside one of the JSON's strings does not close the block.
_FENCED = re.compile(
    r'(?is)(`{3,}+|~{3,}+)[ \t]*+(?:js\w*+|javascript)?(?P<code>(?:"(?:[^"\\]|\\.)*+"|(?!\1)[^"])*+)\1'
)


class Dialect(NamedTuple):
    """The subset of JSON Schema that one provider enforces."""

    bounds: Collection[str] = ()  # the keywords that it enforces, beside those that give a value its shape
    requires_all: bool = False  # whether a property can be left out only by being null

    def sent(self, schema: Json) -> dict[str, Any]:
        """Return the schema to send to the provider."""
        if _is_object(schema := with_plain_references(schema)):
            return self._adapted(schema)
        inner = self._adapted(schema)
        shared = {"$defs": inner.pop("$defs")} if "$defs" in inner else {}
        return record({WRAPPER: inner}) | shared

    def received(self, value: Any, schema: Json) -> Any:
        """Convert an answer that fits the adapted schema into one that fits the caller's schema."""
        schema = with_plain_references(schema)
        if not _is_object(schema) and isinstance(value, dict) and list(value) == [WRAPPER]:
            value = value[WRAPPER]
        return _without_fillers(value, schema, schema) if self.requires_all else value

    def _adapted(self, schema: Json) -> dict[str, Any]:
        given = {"anyOf" if key == "oneOf" else key: value for key, value in schema.items()}
        kept = {key: value for key, value in given.items() if key in _SHAPE or key in self.bounds}
        if rest := {key: value for key, value in given.items() if key not in kept and key not in _UNSAID}:
            kept["description"] = f"{kept.get('description', '')} {compact_json(rest)}".strip()
        kept |= each_part(kept, self._adapted)
        if "properties" in kept or kept.get("type") == "object":
            kept |= self._closed(kept.get("properties", {}), kept.get("required", []))
        return kept

    def _closed(self, properties: Json, required: Collection[str]) -> dict[str, Any]:
        if self.requires_all:
            properties = {
                name: own if name in required else {"anyOf": [own, {"type": "null"}]}
                for name, own in properties.items()
            }
        named = [name for name in properties if self.requires_all or name in required]
        return {"properties": properties, "required": named, "additionalProperties": False}


def json_text(answer: str) -> str:
    """Return the JSON in a model's answer, without the thoughts before it or a code fence around it."""
    if (answer := answer.strip()).startswith(("{", '["', "[{", '"')):  # its strings may hold either
        return answer
    _, thought, rest = answer.partition("</think>")
    if thought and not _FENCED.match(answer):
        return json_text(rest)
    return fenced["code"] if (fenced := _FENCED.search(answer)) else answer


def _is_object(schema: Json) -> bool:
    return schema.get("type") == "object"


def _without_fillers(value: Any, schema: Any, top: Json) -> Any:
    """Drop each null that stands for an optional property which was left out."""
    if not isinstance(schema, Mapping) or not isinstance(value, dict | list):
        return value
    shared = {"$defs": top.get("$defs", {})}
    if reference := schema.get("$ref"):
        return _without_fillers(value, top["$defs"][reference.removeprefix(DEFINITION)], top)
    for option in [*schema.get("anyOf", ()), *schema.get("oneOf", ())]:
        if not validation_error(tried := _without_fillers(value, option, top), {"allOf": [option], **shared}):
            return tried
    if isinstance(value, list):
        return [_without_fillers(item, schema.get("items"), top) for item in value]
    properties, required = schema.get("properties", {}), schema.get("required", ())
    return {
        name: _without_fillers(item, properties.get(name), top)
        for name, item in value.items()
        if item is not None or name in required or name not in properties
    }
