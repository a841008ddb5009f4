"""An agent's request, its fingerprint, and the receipt that answers it."""

import hashlib
import json
from collections.abc import Mapping
from typing import Any, Literal, NamedTuple

from vaultkit.checks.daily import with_fixed_day
from vaultkit.errors import Finding, VaultError
from vaultkit.markdown.paths import fold

_NOTES = {
    "done": "Done.",
    "repeated": "This was carried out before, so nothing was done now. Do not send it again.",
    "undone": "This was carried out before, but its change is gone, and stays so. Do not send it again.",
    "waiting": "Nothing has changed yet: the owner has to approve this. It is kept, so do not send it again.",
}


class Request(NamedTuple):
    """What an agent asks for, in the same form for every channel."""

    agent: str
    action: str
    payload: Mapping[str, Any]
    channel: str  # used only in the audit log
    fingerprint: str  # the SHA-256 of agent, action and payload


class Receipt(NamedTuple):
    """The answer to a write request.

    `repeated` and `undone` mean that the same request was carried out before, and nothing was done now.
    With `undone`, its change has been reverted, overwritten or discarded since.
    """

    status: Literal["done", "repeated", "undone", "waiting"]
    fingerprint: str
    commit: str | None = None
    changed: tuple[str, ...] = ()
    findings: tuple[Finding, ...] = ()

    @property
    def note(self) -> str:
        """What the status means, and what to do next."""
        is_idle = self.status == "done" and not self.changed
        return "There was nothing to change." if is_idle else _NOTES[self.status]


class Decided(NamedTuple):
    """What became of a request that waited."""

    fingerprint: str
    agent: str
    action: str
    status: str  # approved, rejected or replaced; undone, once an approved one is taken back
    reason: str
    time: str
    commit: str | None
    pages: tuple[str, ...]


def new_request(agent: str, action: str, payload: Mapping[str, Any], channel: str) -> Request:
    """Build a request. Neither the order of keys nor an empty field changes its fingerprint."""
    given = {key: value for key, value in payload.items() if value not in (None, "", [], {}, ())}
    try:
        given = json.loads(json.dumps(given, allow_nan=False))  # as it will read when it has been stored
        if action == "apply" and isinstance(given.get("ops"), list):
            given["ops"] = list(map(_with_fixed_days, given["ops"]))
        text = json.dumps([fold(agent.strip()), action, given], sort_keys=True, ensure_ascii=False)
        return Request(agent.strip(), action, given, channel, hashlib.sha256(text.encode()).hexdigest())
    except (TypeError, ValueError, RecursionError) as error:
        raise VaultError(f"the request cannot be read as JSON: {error}") from None


def _with_fixed_days(operation: object) -> object:
    """Put dates for `daily:today` and the like: a request may be approved, or sent again, on another day."""
    if not isinstance(operation, dict):
        return operation
    names = (key for key in ("page", "path", "from", "to") if isinstance(operation.get(key), str))
    return operation | {key: with_fixed_day(operation[key]) for key in names}
