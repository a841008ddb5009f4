"""Reading a source: its day, who attended, and its sentences, each with the section that it stands in."""

import re
from collections.abc import Iterator
from datetime import date
from typing import NamedTuple

from vaultkit.evidence.remarks import Remark, read_remarks
from vaultkit.features.absorb import cues
from vaultkit.markdown import fields
from vaultkit.markdown.dates import dates_in, read_date
from vaultkit.markdown.editing.sources import source_items
from vaultkit.markdown.model import Page
from vaultkit.markdown.origins import MESSAGES
from vaultkit.markdown.paths import stem_of
from vaultkit.markdown.periods import page_day
from vaultkit.markdown.source_kinds import is_clip
from vaultkit.markdown.turns import ATTENDEE_LABELS, DATE_LABELS

_ATTENDEE_KEYS = ("attendees", "participants", "people", "present", "with", "speakers", "guests")
_ABSENT = "absent|apologies|regrets|invited|cc|bcc|to|from|subject|agenda|location|where|tags"
_DATE_FIELD = re.compile(rf"(?i)(?:{DATE_LABELS}|(?:meeting )?day)\s*[:：]+\s*(.+)")
_ATTENDEE_FIELD = re.compile(
    rf"(?i)\W*(?:{ATTENDEE_LABELS}|people|with|who)(?: \(\d+\))?[*_ ]*(?:[:：]+[*_ ]*(.*))?"
)
_NOTES_FILE = re.compile(r"(?i)file .*\.(?:te?xt|md|markdown|docx)")  # the `source` of imported notes
_OTHER_FIELD = re.compile(rf"(?i)(?:{_ABSENT})\s*(?:[:：].*)?")
_ITEM = re.compile(r"([ \t>]*)(?:[-*+]|\d{1,9}[.)])[ \t]+(\[.\][ \t])?")
_NAME_IN_LIST = re.compile(r"(?:\[\[[^\]]*\]\]|\[[^\]]*\]\([^)]*\)|\([^()]*\)|(?! and | & )[^,;、，])+")
# What follows is somebody else's mail, or a signature.
_END_OF_MESSAGE = re.compile(
    r"(?i)>[ \\*_]*(?:[-\\ ]*(?:original|forwarded) message|from:"
    r"|(?:--|(?:best|kind|warm)(?: regards| wishes)?,?|regards,?"
    r"|cheers,|(?:many )?thanks,|sincerely,?)[\s\\]*$)"
)
_PARAGRAPH = 7  # its depth, below the six levels of headings
_PERSONAL = re.compile(r"\b(?:I|[Mm]y|[Yy]ou)\b")


class Statement(NamedTuple):
    """A sentence of the source, with its setting."""

    remark: Remark
    day: date
    section: str  # the nearest heading, line that leads in to its list, or list item above its own
    outer: str  # the one around that
    is_listed: bool
    has_box: bool

    @property
    def is_spoken(self) -> bool:
        """Whether it is a speaker's own words. In a list, `Mina: …` is a note about her."""
        turn = self.remark.turn
        return bool(turn and (not self.is_listed or turn.time or _PERSONAL.search(self.remark.text)))


class Meeting(NamedTuple):
    """A meeting note, transcript, thread or clip."""

    path: str
    day: date
    is_dated: bool  # if not, `day` is only when it was saved
    is_clip: bool  # nobody in it speaks to the owner, so it holds no task or decision
    is_unedited: bool  # speech with all its stumbles
    attendees: list[str]  # as written, perhaps as links
    statements: list[Statement]


def read_meeting(path: str, page: Page, text: str, saved: date) -> Meeting:
    """Read a source. `saved` stands in for a day that it doesn't state."""
    lines, remarks = text.split("\n"), read_remarks(text)
    is_notes = is_clip(page) and bool(_NOTES_FILE.fullmatch(fields.text(page, "source")))
    stated = _stated_day(path, page, remarks, is_notes)
    day = stated or page_day(path, page) or saved
    attendees = [
        name
        for key in _ATTENDEE_KEYS
        for item in source_items(fields.value(page, key))
        for name in _names_in(item)
    ]
    statements, is_thread = [], fields.has(page, MESSAGES)
    for one in _statements(page, lines, list(_own_words(remarks, lines) if is_thread else remarks), day):
        remark = one.remark
        if (listed := _ATTENDEE_FIELD.fullmatch(remark.quote)) and not remark.turn:
            attendees += _names_in(listed[1] or "")
        elif _ATTENDEE_FIELD.fullmatch(one.section) and len(remark.text.split()) <= 30 and not is_thread:
            attendees += _names_in(remark.speaker or remark.quote)
        elif not any(
            map(_OTHER_FIELD.fullmatch, (remark.text, one.section * (one.section.lower() != "agenda")))
        ):
            statements.append(one)
    is_unedited = cues.is_unedited([one.remark.text for one in statements if one.is_spoken])
    return Meeting(
        path, day, bool(stated), is_clip(page) and not is_notes, is_unedited, attendees, statements
    )


def _stated_day(path: str, page: Page, remarks: list[Remark], is_notes: bool) -> date | None:
    """Return the day in `date`, the file name, the title, a line such as `Date: …`, or another property."""
    lines = (found[1] for one in remarks[:20] if (found := _DATE_FIELD.fullmatch(one.text)))
    opening = [one.text for one in remarks[:3] if read_date(one.text)]
    named = [stem_of(path), fields.stated_title(path, page), *lines, *opening]
    if is_notes and not fields.has(page, "date"):  # its `source_date` may be the day of the import
        return _day_in([fields.text(page, "source"), *named])
    if fields.has(page, "date") or fields.has(page, "source_date") or is_clip(page):
        return page_day(path, page) or _day_in(named)
    return _day_in(named) or page_day(path, page)


def _day_in(texts: list[str]) -> date | None:
    days = (read_date(one) for text in texts for one in (text, *dates_in(text)))
    return next(filter(None, days), None)


def _names_in(listed: str) -> list[str]:
    parts = (re.sub(r"^(?:and|&) ", "", part.strip(" .*_")) for part in _NAME_IN_LIST.findall(listed))
    return list(filter(None, parts))


def _own_words(remarks: list[Remark], lines: list[str]) -> Iterator[Remark]:
    """Return what the authors of a thread's messages wrote, without the earlier mail that they quote."""
    cut, is_over = set(), False
    for number, line in enumerate(lines, 1):
        is_over = line.startswith(">") and (is_over or bool(_END_OF_MESSAGE.match(line)))
        if is_over or line.rstrip().endswith("wrote:"):
            cut.add(number)
    return (remark for remark in remarks if remark.turn and remark.line not in cut)


def _statements(page: Page, lines: list[str], remarks: list[Remark], day: date) -> Iterator[Statement]:
    levels, code = {one.line: one.level for one in page.headings}, _code_lines(lines)
    around: list[tuple[int, str]] = []  # the headings, lead-in and list items above, each with its depth
    for remark in (one for one in remarks if one.line not in code):
        line, item = lines[remark.line - 1], _ITEM.match(lines[remark.line - 1])
        is_label = remark.text.endswith((":", "：")) or bool(re.fullmatch(r"\*\*[^*]+\*\*\s*", line))
        if item:
            depth = _PARAGRAPH + 1 + len(item[1].expandtabs(4))
        else:  # an indented line continues its item
            depth = levels.get(remark.line) or (
                _PARAGRAPH if line[:1].strip() or not around else around[-1][0]
            )
        around = [one for one in around if one[0] < depth]
        outer, section = ["", "", *(text for _, text in around)][-2:]
        if item or is_label or remark.line in levels:
            around.append((depth, remark.text.rstrip(":：")))
        if not is_label and remark.line not in levels:
            sent = read_date(remark.turn.time) if remark.turn and "-" in remark.turn.time else None
            yield Statement(remark, sent or day, section, outer, bool(item), bool(item and item[2]))


def _code_lines(lines: list[str]) -> set[int]:
    found, is_code = set(), False
    for number, line in enumerate(lines, 1):
        if is_code := is_code ^ bool(re.match(r"[ \t>]*(?:```(?!.*[^`]`)|~~~)", line)):
            found.add(number)
    return found
