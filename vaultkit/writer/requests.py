"""The JSON Schema of `apply` requests, and parsing and validating them."""

import datetime
import json
from functools import cache
from pathlib import PurePath
from typing import Any

from vaultkit.errors import VaultError
from vaultkit.markdown.names import suggestion
from vaultkit.schema import TEXT, described, listing, record, validate
from vaultkit.writer.operations.field_types import DEFINITIONS
from vaultkit.writer.operations.table import OPERATIONS

MAX_REQUEST_BYTES = 1024 * 1024

_SEE_SCHEMA = "see `vault apply --schema`"


@cache
def schema() -> dict[str, Any]:
    """Return the JSON Schema of an `apply` request."""
    ops = listing({"oneOf": [{"$ref": f"#/$defs/{name}"} for name in OPERATIONS]})
    return {
        "$schema": "https://json-schema.org/draft/2020-12/schema",
        "title": "A vaultkit transaction",
        **record({"ops": ops}, {"message": described(TEXT, "The commit's message.")}),
        "$defs": {name: declared.schema() for name, declared in OPERATIONS.items()} | DEFINITIONS,
    }


def read_request(data: bytes) -> Any:
    if len(data) > MAX_REQUEST_BYTES:
        raise VaultError("the request is over 1 MB; split it")
    try:
        return json.loads(data)
    except (ValueError, RecursionError) as error:
        raise VaultError(f"the request is not valid JSON: {error}") from None


def validate_request(request: object) -> dict[str, Any]:
    """Validate a request and return it as plain JSON. An error names the operation that is wrong."""
    plain = _as_json(request)
    outer = schema() | {"properties": schema()["properties"] | {"ops": {"type": "array"}}}
    validate(plain, outer, "request", _SEE_SCHEMA)
    for number, operation in enumerate(plain["ops"]):
        validate_operation(operation, f"ops[{number}]")
    return dict(plain)


def validate_operation(operation: object, where: str = "operation") -> dict[str, Any]:
    """Validate one operation and return it as plain JSON. `where` names it in an error."""
    plain = _as_json(operation)
    name = plain.get("op") if isinstance(plain, dict) else None
    if not isinstance(name, str) or name not in OPERATIONS:
        raise VaultError(
            f'{where} needs a known "op"; {suggestion(str(name), OPERATIONS)}', code="invalid-request"
        )
    validate(plain, {"$defs": schema()["$defs"], **schema()["$defs"][name]}, f"{where} ({name})", _SEE_SCHEMA)
    return dict(plain)


def _as_json(value: object) -> Any:
    def as_text(other: object) -> str:
        if isinstance(other, datetime.date):
            return other.isoformat()
        if isinstance(other, PurePath):
            return other.as_posix()
        raise TypeError(f"a {type(other).__name__} is not a JSON value")

    try:
        return read_request(json.dumps(value, default=as_text, ensure_ascii=False, allow_nan=False).encode())
    except UnicodeEncodeError:
        raise VaultError("a name or a text in the request is not UTF-8; correct it") from None
    except (TypeError, ValueError, RecursionError) as error:
        raise VaultError(f"the request cannot be read as JSON: {error}") from None
