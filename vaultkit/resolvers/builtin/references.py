"""Rewrite a JSON Schema's references into the one form that every model provider reads."""

from collections.abc import Callable
from typing import Any

from vaultkit.resolvers.errors import ResolverError
from vaultkit.schema import Json

DEFINITION = "#/$defs/"

_NAMING = ("$ref", "allOf", "$defs", "definitions", "$id", "$anchor")


def with_plain_references(schema: Json) -> dict[str, Any]:
    """Return the schema without `allOf`, and with each `$ref` standing alone and naming one of its `$defs`.

    A reference may lead anywhere in the given schema. Its sibling keywords are merged into the definition.
    """
    from referencing import Registry
    from referencing.exceptions import Unresolvable
    from referencing.jsonschema import DRAFT202012

    resolver = Registry[Any]().resolver_with_root(DRAFT202012.create_resource(schema))
    names: dict[int, str] = {}  # by the identity of the part, so that a recursive schema ends
    definitions: dict[str, Any] = {}

    def merged(part: Any) -> dict[str, Any]:
        if isinstance(part, bool):
            return {}
        bases = [resolver.lookup(part["$ref"]).contents] if "$ref" in part else []
        own = {key: value for key, value in part.items() if key not in _NAMING}
        return _union([*map(merged, [*bases, *part.get("allOf", ())]), own])

    def expanded(part: Any) -> dict[str, Any]:
        whole = merged(part)
        return whole | each_part(whole, rewritten)

    def rewritten(part: Any) -> dict[str, Any]:
        if isinstance(part, bool) or not part.keys() & {"$ref", "allOf"}:
            return expanded(part)
        target = resolver.lookup(part["$ref"]).contents if part.keys() == {"$ref"} else part
        if id(target) not in names:
            name = names[id(target)] = f"part{len(names) + 1}"
            definitions[name] = expanded(target)
        return {"$ref": DEFINITION + names[id(target)]}

    try:
        return expanded(schema) | ({"$defs": definitions} if definitions else {})
    except Unresolvable as error:
        raise ResolverError(f"`schema` has a $ref that is not in it ({error.ref[:80]}); correct it") from None
    except RecursionError:
        raise ResolverError("`schema` refers to itself without end; correct it") from None


def each_part(schema: Json, change: Callable[[Any], Any]) -> dict[str, Any]:
    """Return the keywords that hold subschemas, with each subschema changed."""
    parts: dict[str, Any] = {}
    for key, held in schema.items():
        if key in ("properties", "$defs"):
            parts[key] = {name: change(own) for name, own in held.items()}
        elif key in ("anyOf", "oneOf", "prefixItems"):
            parts[key] = list(map(change, held))
        elif key == "items":
            parts[key] = change(held)
    return parts


def _union(schemas: list[dict[str, Any]]) -> dict[str, Any]:
    """Merge schemas. Properties add up, and otherwise the later keyword wins."""
    whole = {key: value for one in schemas for key, value in one.items()}
    if "properties" in whole:
        whole["properties"] = {
            name: own for one in schemas for name, own in one.get("properties", {}).items()
        }
    if "required" in whole:
        whole["required"] = [*dict.fromkeys(name for one in schemas for name in one.get("required", ()))]
    return whole
