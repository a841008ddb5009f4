"""What given text and properties may not bring into a page, and the warnings that say what was done."""

from collections.abc import Collection

from vaultkit.markdown import fields
from vaultkit.markdown.editing.defusing import Trust, defuse
from vaultkit.markdown.editing.inert import defused_value
from vaultkit.markdown.editing.properties import compose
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


def harmless(
    changeset: Changeset, path: str, new: bytes, old: bytes = b"", citations: Collection[str] | None = None
) -> bytes:
    """The text, with what it has gained defused. There is one warning for each kind of change."""
    data, changes = defuse(new, old, Trust(addresses=changeset.actor.is_owner, citations=citations))
    lines = data.split(b"\n")
    for what in dict.fromkeys(what for _, what in changes):
        first, *others = (line for line, other in changes if other == what)
        message = f"{what}, here and on {len(others)} more of the lines" if others else what
        warn(changeset, path, "defused", message, _AS_CODE, lines[first - 1])
    return data


def defuse_body(
    changeset: Changeset, path: str, old: bytes, citations: Collection[str] | None = None
) -> None:
    """Defuse what has just been added to the body of a page, which was `old` before."""
    if not why_not_text(data := changeset.content(path)):
        start = read_frontmatter(data).body_start
        body = harmless(changeset, path, data[start:], old[read_frontmatter(old).body_start :], citations)
        changeset.edit(path, lambda _: data[:start] + body)


def defuse_page(changeset: Changeset, path: str, old: bytes = b"") -> None:
    """A draft, an observation or a state. The owner's own is stored as it is."""
    if not changeset.actor.is_owner:
        defuse_body(changeset, path, old)


def harmless_value(changeset: Changeset, path: str, value: Value) -> Value:
    """A property's name or value, with no command or vault marker in it."""
    if (safe := defused_value(value)) != value:
        message = "a zero-width space was put into a command or a vault marker in a property"
        warn(changeset, path, "defused", message, "leave it out")
    return safe


def is_stamp(key: str) -> bool:
    """Whether a property says who wrote a page or how far it can be believed, also once it is set aside."""
    word = fields.as_word(key)
    while word.startswith(("merged-", "original-")):
        word = word.partition("-")[2]
    return word in _STAMPS or word.startswith("promoted-")


def vouches_for_draft(key: str, value: Value) -> bool:
    statuses = value if isinstance(value, list) else [value]
    is_final = any(fields.as_word(str(one)) == "final" for one in statuses)
    return is_stamp(key) or (fields.as_word(key) == "status" and is_final)


def defuse_draft(changeset: Changeset, path: str) -> None:
    """Defuse an agent's new draft, stamp it with the agent's name, and take out what vouches for it."""
    if changeset.actor.is_owner:
        return
    data = changeset.content(path)
    block, kept = read_frontmatter(data), dict[str, Value]()
    for key, value in block.properties.items():
        if not vouches_for_draft(key, value) or (key, value) == ("agent", changeset.actor.label):
            kept[str(harmless_value(changeset, path, key))] = harmless_value(changeset, path, value)
        else:
            message = f"the property `{key[:64]}` was left out: an agent cannot vouch for a page"
            warn(changeset, path, "left-out", message, "leave it to vaultkit and the owner")
    if "status" not in map(fields.as_word, kept):
        kept["status"] = "draft"
    changeset.write(path, compose(kept | {"agent": changeset.actor.label}, data[block.body_start :].decode()))
    defuse_page(changeset, path)
