"""Both ends of a call are plain JSON that fits a schema."""

import json
from typing import Any

from jsonschema import Draft202012Validator
from jsonschema.exceptions import SchemaError, best_match
from referencing import Registry
from referencing.exceptions import Unresolvable

from vaultkit.schema import Json

TEXT: Json = {"type": "string"}
WORDS: Json = {"type": "string", "pattern": r"\S"}
DATE: Json = {"type": "string", "format": "date"}


def record(required: Json, optional: Json | None = None) -> dict[str, Any]:
    """The schema of an object that has these properties and no other."""
    properties = {**required, **(optional or {})}
    return {
        "type": "object",
        "properties": properties,
        "required": [*required],
        "additionalProperties": False,
    }


def listing(item: Json, **bounds: int) -> dict[str, Any]:
    return {"type": "array", "items": item, **bounds}


def as_json(value: object) -> str:
    return json.dumps(value, allow_nan=False, separators=(",", ":"))


def schema_error(schema: Json) -> SchemaError | None:
    """Why this is no JSON Schema, if it is none."""
    try:
        Draft202012Validator.check_schema(schema)
    except SchemaError as error:
        return error
    return None


def validation_error(value: object, schema: Json) -> str | None:
    """What is wrong with a value, if anything. A `$ref` is never fetched."""
    checker = Draft202012Validator(
        schema, registry=Registry(), format_checker=Draft202012Validator.FORMAT_CHECKER
    )
    try:
        error = best_match(checker.iter_errors(value))
    except Unresolvable:
        return "the schema has a $ref that leads outside it"
    except RecursionError:
        return "the value is nested too deeply, or the schema refers to itself without end"
    except Exception:
        if not (broken := schema_error(schema)):
            raise
        return f"the schema is not valid at {broken.json_path}"
    return f"{error.json_path}: {error.message[-200:]}" if error else None
