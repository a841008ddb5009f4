"""The writes that an agent can request, by the names that the policy and the queue use."""

from collections.abc import Callable, Mapping
from typing import NamedTuple

from vaultkit.agents.holds import warn_of_holds
from vaultkit.agents.request import Request
from vaultkit.agents.state import save_state
from vaultkit.errors import VaultError
from vaultkit.features.imports import document
from vaultkit.features.intake import adding
from vaultkit.features.intake.observations import observe
from vaultkit.schema import FLAG, OBJECT, TEXT, TEXTS, Json, listing, record, validate
from vaultkit.writer.changeset import Result
from vaultkit.writer.manager import TransactionManager
from vaultkit.writer.transaction import BrainWriter


class Write(NamedTuple):
    """One kind of write request."""

    run: Callable[[TransactionManager, str, Json], Result]  # takes the agent and the payload
    schema: Json  # of the payload, which has no empty field
    can_wait: bool = True  # whether the policy may hold it for approval


def perform(manager: TransactionManager, request: Request) -> Result:
    """Validate the payload of a write request and carry it out. The caller has asked the policy."""
    if (write := WRITES.get(request.action)) is None:
        raise VaultError(f"`{request.action}` writes nothing; use one of: {', '.join(WRITES)}")
    validate(request.payload, write.schema, request.action)
    return write.run(manager, request.agent, request.payload)


def _add(manager: TransactionManager, agent: str, given: Json) -> Result:
    title, text, properties = given.get("title", ""), given.get("text", ""), given.get("properties", {})
    return adding.add(manager, title, text, properties, agent=agent, force=given.get("force", False))


def _observe(manager: TransactionManager, agent: str, given: Json) -> Result:
    text, category = given.get("text", ""), given.get("category", "gap")
    return observe(manager, text, category, given.get("involves", ()), agent=agent)


def _apply(manager: TransactionManager, agent: str, given: Json) -> Result:
    request = {"ops": [], **given}  # a payload has no empty field
    return BrainWriter(manager, warn_of_holds).apply(request, agent=agent)


def _absorb(manager: TransactionManager, agent: str, given: Json) -> Result:
    from vaultkit.features.absorb.run import Absorbing

    found = Absorbing(manager, agent).apply(given.get("pages", ()))
    return Result(found.commit, found.changed, found.findings)


def _save_state(manager: TransactionManager, agent: str, given: Json) -> Result:
    return save_state(manager, agent, given.get("text", ""), given.get("status"), given.get("revision"))


def _import(manager: TransactionManager, agent: str, given: Json) -> Result:
    """Write fetched documents. Only vaultkit's importers build this payload, never a remote caller."""
    from vaultkit.features.imports.writing import write

    documents = [document.ImportedDocument.from_json(one) for one in given.get("documents", ())]
    return write(manager, agent, documents, by_owner=given.get("by_owner", False))


WRITES: Mapping[str, Write] = {
    "add": Write(_add, record({}, {"title": TEXT, "text": TEXT, "properties": OBJECT, "force": FLAG})),
    "observe": Write(_observe, record({}, {"text": TEXT, "category": TEXT, "involves": TEXTS})),
    "apply": Write(_apply, OBJECT),  # the writer checks the rest
    # With the pages' revisions, absorbing a thread that has grown is a new request.
    "absorb": Write(_absorb, record({}, {"pages": TEXTS, "revisions": TEXTS})),
    # A state holds the time of its saving, so no approval would match its diff.
    "save_state": Write(
        _save_state, record({}, {"text": TEXT, "status": TEXT, "revision": TEXT}), can_wait=False
    ),
    "import": Write(
        _import, record({}, {"documents": listing(document.SCHEMA), "by_owner": FLAG, "after": TEXT})
    ),
}

# What the machine's config may say of `read`, which stands for every read, and of each write.
DECISIONS = {"read": ("allow", "deny")} | {
    name: ("allow", "approve", "deny") if write.can_wait else ("allow", "deny")
    for name, write in WRITES.items()
}
