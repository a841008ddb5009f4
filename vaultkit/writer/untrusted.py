"""Sanitizing untrusted text and properties, so that nothing in them runs, loads or forges provenance."""

from collections.abc import Collection
from functools import partial

from vaultkit.markdown import fields
from vaultkit.markdown.editing.escaping import sanitize_value
from vaultkit.markdown.editing.properties import compose, unset_property
from vaultkit.markdown.editing.sanitizing import SanitizeOptions, sanitize
from vaultkit.markdown.model import Value
from vaultkit.markdown.reading.body import why_not_text
from vaultkit.markdown.reading.frontmatter import read_frontmatter
from vaultkit.writer.changeset import Changeset
from vaultkit.writer.reporting import warn

_STAMPS = (
    *("agent", "last-verified", "source-status", "completeness"),
    *("imported-by", "import-id", "import-messages"),
)
_AS_CODE = "to show it, put it in a code block; to make it work, the owner must type it into the page"


def sanitize_text(
    changeset: Changeset, path: str, new: bytes, old: bytes = b"", citations: Collection[str] | None = None
) -> bytes:
    """Return `new` with what it adds to `old` sanitized. Adds one warning for each kind of change."""
    data, changes = sanitize(
        new, old, SanitizeOptions(addresses=changeset.actor.is_owner, citations=citations)
    )
    lines = data.split(b"\n")
    for what in dict.fromkeys(what for _, what in changes):
        first, *others = (line for line, other in changes if other == what)
        message = f"{what}, here and on {len(others)} more of the lines" if others else what
        warn(changeset, path, "defused", message, _AS_CODE, lines[first - 1])
    return data


def sanitize_body(
    changeset: Changeset, path: str, old: bytes, citations: Collection[str] | None = None
) -> None:
    """Sanitize what has just been added to the body of a page, which was `old` before."""
    if not why_not_text(data := changeset.content(path)):
        start = read_frontmatter(data).body_start
        body = sanitize_text(
            changeset, path, data[start:], old[read_frontmatter(old).body_start :], citations
        )
        changeset.edit(path, lambda _: data[:start] + body)


def sanitize_page(changeset: Changeset, path: str, old: bytes = b"") -> None:
    """Sanitize an agent's draft, observation or state page. The owner's is stored as it is."""
    if not changeset.actor.is_owner:
        sanitize_body(changeset, path, old)


def sanitize_property(changeset: Changeset, path: str, value: Value) -> Value:
    """Return a property's name or value with its commands and vault markers disabled."""
    if (safe := sanitize_value(value)) != value:
        message = "a zero-width space was put into a command or a vault marker in a property"
        warn(changeset, path, "defused", message, "leave it out")
    return safe


def is_provenance_key(key: str) -> bool:
    """Whether a property records a page's author or trust, also with `merged_` or `original_` in front."""
    word = fields.as_word(key)
    while word.startswith(("merged-", "original-")):
        word = word.partition("-")[2]
    return word in _STAMPS or word.startswith("promoted-")


def vouches_for_draft(key: str, value: Value) -> bool:
    """Whether a property would make a draft look trusted: provenance, or a final status."""
    statuses = value if isinstance(value, list) else [value]
    is_final = any(fields.as_word(str(one)) == "final" for one in statuses)
    return is_provenance_key(key) or (fields.as_word(key) == "status" and is_final)


def sanitize_frontmatter(changeset: Changeset, path: str) -> None:
    """Defuse the properties of an agent's new note, and remove provenance. The rest stays as written."""
    if changeset.actor.is_owner:
        return
    for key, value in changeset.view.page(path).properties.items():
        if is_provenance_key(key) or sanitize_value(key) != key:
            changeset.edit(path, partial(unset_property, key=key))
            _warn_left_out(changeset, path, key)
        else:
            changeset.set_property(path, key, sanitize_property(changeset, path, value))
    # What is left to defuse stands in YAML's comments.
    changeset.edit(path, lambda data: str(sanitize_property(changeset, path, data.decode())).encode())


def _warn_left_out(changeset: Changeset, path: str, key: str) -> None:
    message = f"the property `{key[:64]}` was left out: an agent cannot vouch for a page"
    warn(changeset, path, "left-out", message, "leave it to vaultkit and the owner")


def sanitize_draft(changeset: Changeset, path: str) -> None:
    """Sanitize an agent's new draft, set `agent`, and remove properties that would make it look trusted."""
    if changeset.actor.is_owner:
        return
    data = changeset.content(path)
    block, kept = read_frontmatter(data), dict[str, Value]()
    for key, value in block.properties.items():
        if not vouches_for_draft(key, value) or (key, value) == ("agent", changeset.actor.label):
            kept[str(sanitize_property(changeset, path, key))] = sanitize_property(changeset, path, value)
        else:
            _warn_left_out(changeset, path, key)
    if "status" not in map(fields.as_word, kept):
        kept["status"] = "draft"
    changeset.write(path, compose(kept | {"agent": changeset.actor.label}, data[block.body_start :].decode()))
    sanitize_page(changeset, path)
