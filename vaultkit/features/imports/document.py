"""The document that every imported source is converted to. It is plain data, submitted as JSON."""

import datetime
import math
from collections.abc import Mapping, Sequence
from types import MappingProxyType
from typing import Any, NamedTuple

from vaultkit.markdown.origins import KEYS, MESSAGES
from vaultkit.markdown.secrets import redact
from vaultkit.schema import FLAG, OBJECT, TEXT, TEXTS, listing, record

REDACTED = "what looked like a secret now reads [secret]"
# Properties in which a page tells of its own trust and upkeep. Those from elsewhere mean nothing here.
UNTRUSTED = (
    *("agent", "imported_by", "source_status", "last_verified", "completeness"),
    *("promoted_from", "promoted_date", KEYS, MESSAGES, "source_vault", "source_path"),
)


class Person(NamedTuple):
    """A participant of a thread."""

    name: str
    handle: str  # such as `slack:U01`, by which the machine's config may know them


class Message(NamedTuple):
    """One message of a mail or chat thread."""

    key: str
    author: str
    handle: str
    time: str  # `2026-02-26 09:30` in UTC, or empty
    text: str
    attachments: Sequence[str] = ()  # their names


class ImportedDocument(NamedTuple):
    """A web page, file, thread or other vault's page, ready to be written as a draft."""

    keys: Sequence[str]  # two documents that share one are the same thing
    title: str
    source: str
    text: str = ""
    url: str = ""
    date: str = ""
    description: str = ""
    fetched: bool = False  # whether the text really came from `url`
    private: bool = False
    messages: Sequence[Message] = ()  # of a thread, oldest first
    participants: Sequence[Person] = ()  # of a thread, who may have written nothing
    raw: Mapping[str, Any] = MappingProxyType({})  # replies, by the resolver that gave each
    name: str = ""  # the file name of a page from another vault, whose text has its title and live links
    wikilinks: bool = False  # whether those in its text were written as links, and stay so
    properties: Mapping[str, Any] = MappingProxyType({})
    cited: bool = False  # wanted as evidence, so a page that only names its URL does not hold it
    notes: Sequence[str] = ()  # what reading it left out or assumed; told to the importer, and not submitted

    @property
    def version(self) -> str:
        """A key that changes when a thread gets a new message."""
        return self.messages[-1].key if self.messages else self.keys[0]

    def as_json(self) -> dict[str, Any]:
        """Return it as JSON with secrets redacted, so that none is stored or blocks a commit."""
        whole = self._asdict() | {"messages": [message._asdict() for message in self.messages], "notes": ()}
        return {field: _redacted(value) for field, value in whole.items() if value or field in REQUIRED}

    @classmethod
    def from_json(cls, given: Mapping[str, Any]) -> "ImportedDocument":
        messages = [Message(**one) for one in given.get("messages", ())]
        people = [Person(*one) for one in given.get("participants", ())]
        return cls(**{**given, "messages": messages, "participants": people})


REQUIRED = {"keys": listing(TEXT, minItems=1), "title": TEXT, "source": TEXT}

_MESSAGE = record(dict.fromkeys(Message._fields, TEXT) | {"attachments": TEXTS})
SCHEMA = record(
    REQUIRED,
    dict.fromkeys(("text", "url", "date", "description", "name"), TEXT)
    | {"messages": listing(_MESSAGE), "participants": listing(TEXTS)}
    | {
        "fetched": FLAG,
        "cited": FLAG,
        "wikilinks": FLAG,
        "private": FLAG,
        "raw": OBJECT,
        "properties": OBJECT,
    },
)


def message_time(time: datetime.datetime) -> str:
    """Format a message's time in UTC. One without a zone is taken as UTC."""
    return f"{time.astimezone(datetime.UTC) if time.tzinfo else time:%Y-%m-%d %H:%M}"


def without_secrets(text: str) -> str:
    """Redact secrets, also those that a conversion to markdown has escaped, as in `ghp\\_…`."""
    lines = ((line, line.replace("\\_", "_")) for line in redact(text).split("\n"))
    return "\n".join(redact(bare) if bare != line and redact(bare) != bare else line for line, bare in lines)


def _redacted(value: Any) -> Any:
    if isinstance(value, str):
        return without_secrets(value.encode(errors="replace").decode())
    if isinstance(value, Mapping):
        return {key: _redacted(item) for key, item in value.items()}
    if isinstance(value, float) and not math.isfinite(value):  # YAML has these, and JSON does not
        return str(value)
    return [_redacted(item) for item in value] if isinstance(value, list | tuple) else value
