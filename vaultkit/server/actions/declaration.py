"""The Action class, and the parts that the schemas of its arguments share."""

from collections.abc import Callable
from typing import Literal, NamedTuple

from vaultkit.schema import INTEGER, Json, described, record, validate
from vaultkit.server.replies import RECEIPT
from vaultkit.vault import Vault

MAX_TITLE = 500  # characters

PAGE = "A path, any name that a wikilink would resolve, or daily:today."
OFFSET = described(INTEGER, "The last reply's next_offset.", default=0, minimum=0)


class Caller(NamedTuple):
    """The context of a request: the vault, the agent and its channel."""

    vault: Vault
    agent: str
    channel: str


class Action(NamedTuple):
    """Something that agents can request, as an MCP tool and an HTTP route."""

    description: str  # for a model or a programmer
    schema: Json  # of the arguments
    answer: Callable[..., Json]  # takes the Caller and the arguments
    returns: Json = RECEIPT  # the schema of the reply
    kind: Literal["read", "write", "fetch"] = "read"
    command: str = ""  # its twin in the terminal, for the manual
    bounds: str = ""  # on the size of its reply, for the manual
    tool: bool = True  # whether MCP offers it
    route: str = ""  # its HTTP path, unless that is its name
    check: Callable[[Json], Json] | None = None  # validates the arguments in place of `schema`
    destructive: bool = False  # whether it can remove text

    def arguments(self, given: Json) -> Json:
        """Validate a call's arguments and add the defaults. Models send null for what they leave out."""
        found = {key: value for key, value in given.items() if value is not None}
        if self.check:
            return self.check(found)
        fields = self.schema["properties"]
        validate(found, self.schema, "request", f"correct it (fields: {', '.join(fields) or 'none'})")
        whole = {key: int(value) for key, value in found.items() if isinstance(value, float)}  # 5.0 is valid
        found = {key: field["default"] for key, field in fields.items() if "default" in field} | found | whole
        return {key: found[key] for key in fields if key in found}  # a draft's properties keep this order


def takes(*required: str, **fields: Json) -> Json:
    """Return the schema of arguments with these fields."""
    return record({}, fields) | {"required": [*required]}


def count(description: str, default: int, most: int) -> Json:
    """Return the schema of a whole number from 1 to `most`."""
    return described(INTEGER, description, default=default, minimum=1, maximum=most)
