"""Requests, checked against the one JSON Schema that Python callers, `vault apply` and agents share."""

import datetime
import json
from collections.abc import Mapping
from functools import cache
from importlib.resources import files
from pathlib import PurePath
from typing import Any

from vaultkit.errors import VaultError
from vaultkit.markdown.names import suggestion
from vaultkit.writer.operations import OPERATIONS

MAX_REQUEST_BYTES = 1024 * 1024

_SEE_SCHEMA = "see `vault apply --schema`"


@cache
def schema() -> dict[str, Any]:
    loaded: dict[str, Any] = json.loads(files(__package__).joinpath("operations.json").read_bytes())
    return loaded


def read_request(data: bytes) -> Any:
    if len(data) > MAX_REQUEST_BYTES:
        raise VaultError("the request is over 1 MB; split it")
    try:
        return json.loads(data)
    except (ValueError, RecursionError) as error:
        raise VaultError(f"the request is not valid JSON: {error}") from None


def checked_request(request: object) -> dict[str, Any]:
    """The request as plain JSON. Each operation is checked by itself, so that an error names it."""
    plain = _as_json(request)
    outer = schema() | {"properties": schema()["properties"] | {"ops": {"type": "array"}}}
    validate(plain, outer, "request", _SEE_SCHEMA)
    for number, operation in enumerate(plain["ops"]):
        checked_operation(operation, f"ops[{number}]")
    return dict(plain)


def checked_operation(operation: object, where: str = "operation") -> dict[str, Any]:
    plain = _as_json(operation)
    name = plain.get("op") if isinstance(plain, dict) else None
    if not isinstance(name, str) or name not in OPERATIONS:
        raise VaultError(f'{where} needs a known "op"; {suggestion(str(name), OPERATIONS)}')
    validate(plain, {"$defs": schema()["$defs"], **schema()["$defs"][name]}, f"{where} ({name})", _SEE_SCHEMA)
    return dict(plain)


def _as_json(value: object) -> Any:
    def spelled(other: object) -> str:
        if isinstance(other, datetime.date):
            return other.isoformat()
        if isinstance(other, PurePath):
            return other.as_posix()
        raise TypeError(f"a {type(other).__name__} is not a JSON value")

    try:
        return read_request(json.dumps(value, default=spelled, ensure_ascii=False, allow_nan=False).encode())
    except UnicodeEncodeError:
        raise VaultError("a name or a text in the request is not UTF-8; correct it") from None
    except (TypeError, ValueError, RecursionError) as error:
        raise VaultError(f"the request cannot be read as JSON: {error}") from None


def validate(value: object, part: Mapping[str, Any], where: str, hint: str = "correct it") -> None:
    from jsonschema import Draft202012Validator
    from jsonschema.exceptions import best_match

    if error := best_match(Draft202012Validator(part).iter_errors(value)):
        blank = error.validator == "pattern" and error.validator_value == r"\S"
        problem = "must not be empty" if blank else error.message[-200:]
        raise VaultError(f"{where}{error.json_path[1:]}: {problem}; {hint}")
