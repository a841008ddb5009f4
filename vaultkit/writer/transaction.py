"""A transaction as Python callers see it."""

import datetime
from collections.abc import Iterable, Mapping
from typing import Any, TypeAlias

from vaultkit.disk.files import blob_id
from vaultkit.errors import Finding, VaultError
from vaultkit.markdown.editing.sources import Source
from vaultkit.writer.changeset import Changeset, Result
from vaultkit.writer.operations import OPERATIONS
from vaultkit.writer.requests import checked_operation
from vaultkit.writer.validation import validate_changes

Cited: TypeAlias = Source | Mapping[str, Any]
Paragraph: TypeAlias = str | Mapping[str, Any]


class Transaction:
    """Operations on an overlay. Each sees what the earlier ones did, and returns the path that it wrote."""

    def __init__(self, changeset: Changeset) -> None:
        self._changeset = changeset
        self._done: list[str] = []
        self._open = True

    @property
    def result(self) -> Result:
        """What landed, once the `with` block has ended."""
        return self._changeset.result

    def validate(self) -> list[Finding]:
        """What the transaction would introduce if it ended now."""
        with self._changeset.step(keep=False):
            return validate_changes(self._changeset)

    def revision(self, page: str) -> str:
        """The git blob id of a page's text as this transaction sees it."""
        return blob_id(self._changeset.content(self._changeset.actor.find(self._changeset.view, page)))

    def apply(self, operation: Mapping[str, Any]) -> str:
        """Run one operation, given as in a `vault apply` request."""
        if not self._open:
            raise VaultError("this transaction has ended; start another")
        given = checked_operation(_with_plain_sources(operation))
        name = given.pop("op")
        arguments = {"from_" if key == "from" else key: value for key, value in given.items()}
        with self._changeset.step():
            path = OPERATIONS[name](self._changeset, **arguments)
        self._done.append(name)
        return path

    def _run(self, name: str, **given: object) -> str:
        arguments = {
            key.rstrip("_"): value
            for key, value in given.items()
            if value is not None or key in ("value", "data")
        }
        return self.apply({"op": name, **arguments})

    def _close(self) -> str:
        """End it, and name what it did."""
        self._open = False
        return ", ".join(dict.fromkeys(self._done))

    def create_entity(
        self,
        *,
        type: str,
        title: str,
        description: str,
        paragraphs: Iterable[Paragraph] = (),
        aliases: Iterable[str] | None = None,
        tags: Iterable[str] | None = None,
        email: str | None = None,
        x_handle: str | None = None,
        disambiguator: str | None = None,
    ) -> str:
        return self._run(
            "create_entity",
            type=type,
            title=title,
            description=description,
            paragraphs=paragraphs,
            aliases=aliases,
            tags=tags,
            email=email,
            x_handle=x_handle,
            disambiguator=disambiguator,
        )

    def set_compiled_truth(
        self, page: str, sections: Iterable[Mapping[str, Any]], *, revision: str | None = None
    ) -> str:
        return self._run("set_compiled_truth", page=page, sections=sections, revision=revision)

    def append_timeline(
        self,
        page: str,
        date: str | datetime.date,
        summary: str,
        sources: Iterable[Cited] = (),
        *,
        detail: str | None = None,
        revision: str | None = None,
    ) -> str:
        return self._run(
            "append_timeline",
            page=page,
            date=date,
            summary=summary,
            sources=sources,
            detail=detail,
            revision=revision,
        )

    def set_frontmatter_field(
        self, page: str, key: str, value: object, *, revision: str | None = None
    ) -> str:
        return self._run("set_frontmatter_field", page=page, key=key, value=value, revision=revision)

    def unset_frontmatter_field(self, page: str, key: str, *, revision: str | None = None) -> str:
        return self._run("unset_frontmatter_field", page=page, key=key, revision=revision)

    def put_raw_data(self, page: str, source: str, data: object, *, revision: str | None = None) -> str:
        return self._run("put_raw_data", page=page, source=source, data=data, revision=revision)

    def add_link(
        self, from_: str, to: str, context: str | None = None, *, revision: str | None = None
    ) -> str:
        return self._run("add_link", from_=from_, to=to, context=context, revision=revision)

    def move(self, from_: str, to: str, *, revision: str | None = None) -> str:
        return self._run("move", from_=from_, to=to, revision=revision)

    def delete(self, page: str, *, revision: str | None = None) -> str:
        return self._run("delete", page=page, revision=revision)


def _with_plain_sources(value: Any, depth: int = 8) -> Any:
    """The same, with each Source as its JSON object and each iterable as a list."""
    if isinstance(value, Source):
        return {key: item for key, item in value._asdict().items() if item is not None}
    if not depth or isinstance(value, str | bytes) or not isinstance(value, Iterable):
        return value
    if isinstance(value, Mapping):
        return {key: _with_plain_sources(item, depth - 1) for key, item in value.items()}
    return [_with_plain_sources(item, depth - 1) for item in value]
