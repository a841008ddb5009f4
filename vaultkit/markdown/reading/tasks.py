"""Reading tasks: list items with a box, and the fields that the Tasks plugin and Dataview write in them."""

import re
from collections.abc import Iterator
from datetime import date
from typing import NamedTuple

from vaultkit.markdown.dates import read_date
from vaultkit.markdown.model import Checkbox
from vaultkit.markdown.patterns import lazy_pattern
from vaultkit.markdown.reading.body import Body
from vaultkit.markdown.reading.markdown import Lines, within

_BOX = lazy_pattern(
    rb"\s*(?:[-*+]|\d+[.)])[ \t]+\[([^\n\]\x80-\xff]|[\xc2-\xf4][\x80-\xbf]+)\](?=[ \t])([^\r\n]*)"
)
_COMMENT = lazy_pattern(r" ?(?:\x03+|<!--.{0,1000}?-->)")  # `visible` has \x03 for a %% comment

_EMOJI = {
    **dict.fromkeys("📅📆🗓", "due"),
    **dict.fromkeys("⏳⌛", "scheduled"),
    "🛫": "start",
    "➕": "created",
    "✅": "completion",
    "❌": "cancelled",
    "🔁": "repeat",
    "🆔": "id",
    "⛔": "dependson",
    "🏁": "oncompletion",
}
_DATE = r"(?:\[\[)?\d{4}[-/.]\d\d?[-/.]\d\d?(?:\]\])?"
_FIELD = lazy_pattern(
    r"`[^`]*`|%%.*?%%"  # code and comments hold no field
    r"|\[(\w[\w -]{0,40}):: *+((?:\[\[[^\[\]]*\]\]|[^\[\]])*+)\]"
    r"|\((\w[\w -]{0,40}):: *+([^()]*+)\)"
    rf"|\b([Dd]ue):: *+({_DATE})"
    rf"|([📅📆🗓⏳⌛🛫➕✅❌])\ufe0f?\s*+({_DATE})"
    r"|(🔁)\ufe0f? *+([A-Za-z0-9,! ]*[A-Za-z0-9])"
    r"|([🆔⛔🏁])\ufe0f? *+([\w-]+(?: *, *[\w-]+)*)"
)


class Field(NamedTuple):
    """A date or another field in a task's text."""

    name: str  # Dataview's, in lower case
    value: str
    span: tuple[int, int]
    value_span: tuple[int, int]

    @property
    def day(self) -> date | None:
        return read_date(self.value)


def checkboxes(body: Body) -> Iterator[tuple[Checkbox, int]]:
    """Yield each box of the page's own text, with the offset of its status. Code and comments have none."""
    document = body.document
    lines = Lines(document.data)
    for block in document.blocks:
        box = _BOX.match(document.visible, block.start) if block.kind == "Item" else None
        if box and not within(body.generated, at := box.start(1)):
            text = _COMMENT.sub("", box[2].decode()).strip()
            if text and b"<!-- tick " not in box[2]:  # templates leave empty boxes, and a review's is no task
                yield Checkbox(lines.at(at), box[1].decode(), text), at


def task_fields(text: str) -> Iterator[Field]:
    """Yield the fields in a task's text, whether they are written with an emoji or as `[key:: value]`."""
    for match in _FIELD.finditer(text):
        if last := match.lastindex:
            name = _EMOJI.get(match[last - 1]) or match[last - 1].strip().lower()
            yield Field(name, match[last].strip(), match.span(), match.span(last))


def task_field(text: str, name: str) -> Field | None:
    """Return a task's first field of this name."""
    return next((field for field in task_fields(text) if field.name == name), None)


def description(text: str) -> str:
    """Return a task's text without its fields, tags and block id."""
    return re.sub(r"(?<!\S)(?:#\S+|\^[A-Za-z0-9-]+$)", "", _FIELD.sub(_code_only, text))


def _code_only(field: re.Match[str]) -> str:
    return " " if field.lastindex else field[0]
