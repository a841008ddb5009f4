"""What given text and properties may not bring into a page, and the warnings that say what was done."""

from collections.abc import Collection

from vaultkit.markdown import fields
from vaultkit.markdown.editing.defusing import Trust, defuse
from vaultkit.markdown.editing.inert import defused_value
from vaultkit.markdown.editing.properties import compose
from vaultkit.markdown.model import Value
from vaultkit.markdown.reading.body import why_not_text
from vaultkit.markdown.reading.frontmatter import read_frontmatter
from vaultkit.writer.changeset import Workspace
from vaultkit.writer.reporting import warn

_STAMPS = (
    *("agent", "last-verified", "source-status", "completeness"),
    *("imported-by", "import-id", "import-messages"),
)
_AS_CODE = "to show it, put it in a code block; to make it work, the owner must type it into the page"


def harmless(
    work: Workspace, path: str, new: bytes, old: bytes = b"", citations: Collection[str] | None = None
) -> bytes:
    """The text, with what it has gained defused. There is one warning for each kind of change."""
    data, changes = defuse(new, old, Trust(addresses=work.actor.is_owner, citations=citations))
    lines = data.split(b"\n")
    for what in dict.fromkeys(what for _, what in changes):
        first, *others = (line for line, other in changes if other == what)
        message = f"{what}, here and on {len(others)} more of the lines" if others else what
        warn(work, path, "defused", message, _AS_CODE, lines[first - 1])
    return data


def defuse_body(work: Workspace, path: str, old: bytes, citations: Collection[str] | None = None) -> None:
    """Defuse what has just been added to the body of a page, which was `old` before."""
    if not why_not_text(data := work.content(path)):
        start = read_frontmatter(data).body_start
        body = harmless(work, path, data[start:], old[read_frontmatter(old).body_start :], citations)
        work.edit(path, lambda _: data[:start] + body)


def defuse_page(work: Workspace, path: str, old: bytes = b"") -> None:
    """A draft, an observation or a state. The owner's own is stored as it is."""
    if not work.actor.is_owner:
        defuse_body(work, path, old)


def harmless_value(work: Workspace, path: str, value: Value) -> Value:
    """A property's name or value, with no command or vault marker in it."""
    if (safe := defused_value(value)) != value:
        message = "a zero-width space was put into a command or a vault marker in a property"
        warn(work, path, "defused", message, "leave it out")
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


def defuse_draft(work: Workspace, path: str) -> None:
    """Defuse an agent's new draft, stamp it with the agent's name, and take out what vouches for it."""
    if work.actor.is_owner:
        return
    data = work.content(path)
    block, kept = read_frontmatter(data), dict[str, Value]()
    for key, value in block.properties.items():
        if not vouches_for_draft(key, value) or (key, value) == ("agent", work.actor.label):
            kept[str(harmless_value(work, path, key))] = harmless_value(work, path, value)
        else:
            message = f"the property `{key[:64]}` was left out: an agent cannot vouch for a page"
            warn(work, path, "left-out", message, "leave it to vaultkit and the owner")
    if "status" not in map(fields.as_word, kept):
        kept["status"] = "draft"
    work.write(path, compose(kept | {"agent": work.actor.label}, data[block.body_start :].decode()))
    defuse_page(work, path)
