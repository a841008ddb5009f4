"""What an agent's text and properties may not bring into a page, and the warnings that say what was done."""

from collections.abc import Callable
from functools import partial

from vaultkit.pages import fields
from vaultkit.pages.editing.defusing import Defused, defuse
from vaultkit.pages.editing.drafting import with_newlines
from vaultkit.pages.editing.inert import defused_value
from vaultkit.pages.editing.layout import with_same_parts
from vaultkit.pages.editing.properties import compose
from vaultkit.pages.model import Value
from vaultkit.pages.reading.body import why_not_text
from vaultkit.pages.reading.frontmatter import read_frontmatter
from vaultkit.writer.reporting import warn
from vaultkit.writer.workspace import Workspace

_STAMPS = (
    *("agent", "last-verified", "source-status", "completeness"),
    *("imported-by", "import-id", "import-messages"),
)
_AS_CODE = "to show it, put it in a code block; only the owner can make it run or load"


def harmless(work: Workspace, path: str, text: str) -> str:
    """New Markdown for a page: the owner's as it is, and an agent's defused."""
    if work.actor.is_owner:
        return with_newlines(text)
    return _reported(work, path, defuse(with_newlines(text).encode())).decode()


def defuse_page(work: Workspace, path: str, old: bytes = b"") -> None:
    """Defuse what an agent has just added to the body of a page, which was `old` before."""
    data = work.content(path)
    if not (work.actor.is_owner or why_not_text(data)):
        start = read_frontmatter(data).body_start
        body = _reported(work, path, defuse(data[start:], old[read_frontmatter(old).body_start :]))
        work.edit(path, lambda _: data[:start] + body)


def edit_text(work: Workspace, path: str, change: Callable[[bytes], bytes]) -> None:
    """Edit a page's text and defuse it. HTML that is made text may lay a forged timeline bare."""
    old = work.content(path)
    work.edit(path, change)
    defuse_page(work, path, old)
    work.edit(path, partial(with_same_parts, old))


def _reported(work: Workspace, path: str, defused: Defused) -> bytes:
    """One warning for each kind of change, where it first occurs."""
    lines = defused.data.split(b"\n")
    for what in dict.fromkeys(what for _, what in defused.changes):
        first, *others = (line for line, other in defused.changes if other == what)
        message = f"{what}, here and on {len(others)} more of the lines" if others else what
        warn(work, path, "defused", message, _AS_CODE, lines[first - 1])
    return defused.data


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
