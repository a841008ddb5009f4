"""The operations that edit the text of any note in place."""

from collections.abc import Iterable
from typing import Annotated

from vaultkit.errors import RefusedError
from vaultkit.markdown.editing.in_place import (
    above_related,
    appending,
    nearest_places,
    occurrences,
    quote_places,
    replacing,
    section_number,
    section_text,
    setting,
    without_heading,
)
from vaultkit.markdown.editing.layout import layout
from vaultkit.markdown.reading.body import read_body
from vaultkit.markdown.reading.markdown import Lines, Span
from vaultkit.markdown.resolve import heading_key
from vaultkit.markdown.splice import Splice
from vaultkit.schema import TEXT, Json, described
from vaultkit.writer.changeset import Changeset
from vaultkit.writer.operations.declaration import Operation
from vaultkit.writer.operations.field_types import Cited, PageName, Revision, Schema, Text
from vaultkit.writer.operations.rights import editable, require_revision, writable
from vaultkit.writer.operations.text_edit import TextEdit
from vaultkit.writer.reporting import warn
from vaultkit.writer.revisions import text_at_revision

Old = Annotated[
    str, Schema(described(TEXT, "The exact text, with enough around it to be unique.", minLength=1))
]


def _replace_text(
    changeset: Changeset,
    page: PageName,
    old: Old,
    new: str,
    sources: Iterable[Cited] = (),
    *,
    revision: Revision = None,
) -> str:
    """Replace the one place where `old` stands. With none or several it refuses, and shows the nearest."""
    edit = TextEdit(changeset, page, sources)
    edit.apply(lambda data: replacing(data, _only_place(edit, data, old), new))
    return page


def _only_place(edit: TextEdit, data: bytes, old: str) -> Span:
    """Return where `old` stands. A refusal is built only from what the caller may see."""
    found = occurrences(data, old, [*read_body(data).generated, *edit.hidden])
    if len(found) == 1:
        return found[0]
    shown = edit.shown()
    if found:
        places = quote_places(shown, occurrences(shown, old, read_body(shown).generated))
        raise RefusedError(
            f"that text stands in {len(found):,} places; add the words around the one that you mean:{places}",
            code="several-matches",
        )
    if occurrences(shown, old, read_body(shown).generated):
        raise edit.hidden_link_error()
    if occurrences(shown, old):
        raise RefusedError("that text is generated, and would be written again; change what it is made from")
    places = quote_places(shown, nearest_places(shown, old))
    advice = f"the nearest is:{places}" if places else "nothing is like it, so read the page again"
    raise RefusedError(f"that text is not in the page; {advice}", code="no-match")


def _mendable(changeset: Changeset, name: str, revision: str | None) -> str:
    """Like `editable`, but the owner may also mend a page whose properties can't be read."""
    try:
        return editable(changeset, name, revision)
    except RefusedError as refusal:
        if refusal.code != "unreadable" or not changeset.actor.is_owner:
            raise
        return writable(changeset, name, revision)


replace_text = Operation(_replace_text, rights=_mendable, sets=lambda given: f"text {given['old']}")


def _append_text(
    changeset: Changeset,
    page: PageName,
    text: Text,
    heading: Text | None = None,
    sources: Iterable[Cited] = (),
    *,
    revision: Revision = None,
) -> str:
    """Add Markdown at the end of a page's text, or of one section. It goes above the timeline and generated
    regions. List items and table rows continue the list or table there.
    """
    edit = TextEdit(changeset, page, sources)

    def plan(data: bytes) -> Splice:
        span = section_text(data, _section(edit, data, heading)) if heading else layout(data).truth
        return appending(data, above_related(data, span) if edit.is_durable else span, text)

    edit.apply(plan)
    return page


append_text = Operation(_append_text, rights=editable)


def _section(edit: TextEdit, data: bytes, heading: str) -> int:
    """Return the number of the section that a heading names, as the caller sees the headings."""
    shown = edit.shown()
    seen = layout(shown).sections[section_number(shown, heading)]
    line, lines = Lines(shown).at(seen.start), Lines(data)  # redaction keeps the lines
    for number, section in enumerate(layout(data).sections):
        if lines.at(section.start) == line:
            return number
    raise edit.hidden_link_error()


def _set_section(
    changeset: Changeset,
    page: PageName,
    heading: Text,
    text: str,
    sources: Iterable[Cited] = (),
    *,
    revision: Revision = None,
) -> str:
    """Replace the text of one section, with its subsections. The heading stays. An agent passes the
    `revision` from reading the page or that section.
    """
    require_revision(changeset, page, revision)
    edit, before = TextEdit(changeset, page, sources), layout(changeset.content(page)).sections

    def plan(data: bytes) -> Splice:
        number = _section(edit, data, heading)
        span = above_related(data, section_text(data, number))
        if revision is not None:
            _require_read(changeset, page, revision, data[slice(*span)])
        return setting(data, span, without_heading(text, before[number]))

    edit.apply(plan)
    kept = {one.text for one in layout(changeset.content(page)).sections}
    for gone in (one.text for one in before if one.text not in kept):
        message = f"the subsection {gone!r} was replaced too"
        warn(changeset, page, "dropped", message, "give it back with the rest if it should stay")
    return page


def _require_read(changeset: Changeset, path: str, revision: str, text: bytes) -> None:
    """Refuse to replace text outside the lines that a partial revision stands for."""
    data, lines = text_at_revision(changeset, path, revision)
    if lines and text.strip() not in b"\n".join(data.split(b"\n")[lines.start - 1 : lines.stop - 1]):
        raise RefusedError("that revision is for another part of the page; read this section first")


def _section_part(given: Json) -> str:
    return f"section {heading_key(given['heading'])}"


set_section = Operation(_set_section, rights=editable, sets=_section_part)
