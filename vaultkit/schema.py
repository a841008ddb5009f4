"""Helpers that build JSON Schemas, and validation against them.

jsonschema is slow to import, so only the functions that validate import it.
"""

from collections.abc import Mapping
from typing import TYPE_CHECKING, Any

from vaultkit.errors import VaultError

if TYPE_CHECKING:
    from jsonschema.exceptions import SchemaError, ValidationError

Json = Mapping[str, Any]

TEXT: Json = {"type": "string"}
WORDS: Json = {"type": "string", "pattern": r"\S"}  # a string that is not blank
DATE: Json = {"type": "string", "format": "date"}
FLAG: Json = {"type": "boolean"}
INTEGER: Json = {"type": "integer"}
OBJECT: Json = {"type": "object"}
TEXTS: Json = {"type": "array", "items": TEXT}


def record(required: Json, optional: Json | None = None) -> dict[str, Any]:
    """Return the schema of an object that has these properties and no others."""
    return {
        "type": "object",
        "properties": {**required, **(optional or {})},
        "required": [*required],
        "additionalProperties": False,
    }


def listing(item: Json, **bounds: int) -> dict[str, Any]:
    """Return the schema of an array of `item`."""
    return {"type": "array", "items": item, **bounds}


def described(schema: Json, description: str, **keywords: Any) -> dict[str, Any]:
    """Return `schema` with a description and further keywords, such as `default` or `enum`."""
    return {**schema, "description": description, **keywords}


def validate(value: object, schema: Json, where: str, hint: str = "correct it") -> None:
    """Raise VaultError if a request does not fit one of vaultkit's own schemas. `where` names the request."""
    if error := _best_error(value, schema):
        blank = error.validator == "pattern" and error.validator_value == WORDS["pattern"]
        problem = "must not be empty" if blank else error.message[-200:]
        raise VaultError(f"{where}{error.json_path[1:]}: {problem};", code="invalid-request", hint=hint)


def validation_error(value: object, schema: Json) -> str | None:
    """Return why a value does not fit a schema, or None. The schema may be a plugin's, and broken."""
    from referencing.exceptions import Unresolvable

    try:
        error = _best_error(value, schema)
    except Unresolvable:
        return "the schema has a $ref that leads outside it"
    except RecursionError:
        return "the value is nested too deeply, or the schema refers to itself without end"
    except Exception:
        if not (broken := schema_error(schema)):
            raise
        return f"the schema is not valid at {broken.json_path}"
    return f"{error.json_path}: {error.message[-200:]}" if error else None


def schema_error(schema: Json) -> "SchemaError | None":
    """Return why `schema` is not a valid JSON Schema, or None."""
    from jsonschema import Draft202012Validator, SchemaError

    try:
        Draft202012Validator.check_schema(schema)
    except SchemaError as error:
        return error
    return None


def _best_error(value: object, schema: Json) -> "ValidationError | None":
    from jsonschema import Draft202012Validator as Validator
    from jsonschema.exceptions import best_match
    from referencing import Registry

    # With an empty registry, a `$ref` is never fetched.
    validator = Validator(schema, registry=Registry(), format_checker=Validator.FORMAT_CHECKER)
    error: ValidationError | None = best_match(validator.iter_errors(value))
    return error
