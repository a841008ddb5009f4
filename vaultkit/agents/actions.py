"""The writes that can be asked for: what each takes, and the library call that it makes."""

from collections.abc import Callable, Mapping
from typing import Any, NamedTuple

from vaultkit.agents import state
from vaultkit.agents.holds import warn_of_holds
from vaultkit.agents.request import Request
from vaultkit.errors import VaultError
from vaultkit.features.imports import document
from vaultkit.features.intake import adding
from vaultkit.features.intake.observations import observe
from vaultkit.writer.brain import BrainWriter
from vaultkit.writer.changeset import Result
from vaultkit.writer.manager import TransactionManager
from vaultkit.writer.requests import validate

Payload = Mapping[str, Any]


class Action(NamedTuple):
    schema: Payload
    run: Callable[[TransactionManager, str, Payload], Result]


def _add(manager: TransactionManager, agent: str, given: Payload) -> Result:
    title, text, properties = given.get("title", ""), given.get("text", ""), given.get("properties", {})
    return adding.add(manager, title, text, properties, agent=agent, force=given.get("force", False))


def _observe(manager: TransactionManager, agent: str, given: Payload) -> Result:
    return observe(
        manager, given.get("text", ""), given.get("category", "gap"), given.get("involves", ()), agent=agent
    )


def _apply(manager: TransactionManager, agent: str, given: Payload) -> Result:
    request = {"ops": [], **given}  # an envelope has no empty field
    return BrainWriter(manager, warn_of_holds).apply(request, agent=agent)


def _save_state(manager: TransactionManager, agent: str, given: Payload) -> Result:
    return state.save_state(manager, agent, given.get("text", ""), given.get("status"), given.get("revision"))


def _import(manager: TransactionManager, agent: str, given: Payload) -> Result:
    """Only vaultkit's own normalizers build this payload. No surface may pass a caller's on."""
    from vaultkit.features.imports.writing import write

    documents = [document.ImportedDocument.from_json(one) for one in given.get("documents", ())]
    return write(manager, agent, documents, by_owner=given.get("by_owner", False))


def _fields(**schemas: Payload) -> Payload:
    return {"properties": schemas, "additionalProperties": False}


_TEXT = {"type": "string"}

WRITES: Mapping[str, Action] = {
    "add": Action(
        _fields(title=_TEXT, text=_TEXT, properties={"type": "object"}, force={"type": "boolean"}), _add
    ),
    "observe": Action(
        _fields(text=_TEXT, category=_TEXT, involves={"type": "array", "items": _TEXT}), _observe
    ),
    "apply": Action({}, _apply),  # which checks its own request
    "save_state": Action(_fields(text=_TEXT, status=_TEXT, revision=_TEXT), _save_state),
    "import": Action(
        _fields(
            documents={"type": "array", "items": document.SCHEMA}, by_owner={"type": "boolean"}, after=_TEXT
        ),
        _import,
    ),
}


def perform(manager: TransactionManager, envelope: Request) -> Result:
    if (action := WRITES.get(envelope.action)) is None:
        raise VaultError(f"`{envelope.action}` writes nothing; use one of: {', '.join(WRITES)}")
    validate(envelope.payload, action.schema, envelope.action)
    return action.run(manager, envelope.agent, envelope.payload)
