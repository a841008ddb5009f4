"""The `set_compiled_truth` operation: rewrite a page's text, keep what was not read, report what is lost."""

import re
from collections import Counter
from collections.abc import Iterable, Iterator, Mapping, Sequence
from functools import partial
from itertools import groupby
from typing import Annotated, Any

from vaultkit.errors import RefusedError
from vaultkit.markdown.editing.layout import layout, preserved_spans, replace_section, replace_truth
from vaultkit.markdown.editing.paragraphs import Chunk, chunks, with_newlines
from vaultkit.markdown.reading.body import read_body
from vaultkit.markdown.reading.frontmatter import read_frontmatter
from vaultkit.markdown.reading.markdown import Lines, read_markdown, within
from vaultkit.schema import TEXT, Json
from vaultkit.wording import shortened
from vaultkit.writer.changeset import Changeset
from vaultkit.writer.operations.declaration import Operation
from vaultkit.writer.operations.field_types import PageName, Paragraph, Revision, Schema, schema_of
from vaultkit.writer.operations.rights import editable
from vaultkit.writer.operations.text_builder import TextBuilder
from vaultkit.writer.reporting import warn
from vaultkit.writer.revisions import RevisionText, text_at_revision

REWORDED = 60  # percent of likeness from which a new sentence is an old one in other words
QUOTED_CHARACTERS = 60
MOST_COMPARED = 250_000  # pairs of sentences


_SECTION = {
    "type": "object",
    "properties": {"heading": TEXT, "paragraphs": schema_of(Iterable[Paragraph])},
    "additionalProperties": False,
}
Section = Annotated[Mapping[str, Any], Schema(_SECTION)]


def _replaced_part(given: Json) -> str:
    return f"text {given.get('revision', '').partition(':')[2]}"  # one section's lines, or all


def _set_compiled_truth(
    changeset: Changeset, page: PageName, sections: Iterable[Section], *, revision: Revision = None
) -> str:
    """Replace all that a page says now: give back what should stay. Its properties, title, Related section
    and timeline stay. With the revision from reading one section, it replaces that section.
    """
    _rewrite(
        changeset,
        page,
        list(sections),
        None if revision is None else text_at_revision(changeset, page, revision),
    )
    return page


def _rewrite(changeset: Changeset, path: str, sections: Sequence[Json], seen: RevisionText | None) -> None:
    before, builder = changeset.content(path), TextBuilder(changeset, path)
    old, fixed = _chunks(before), _preserved(before)
    text = builder.body(_without_properties(sections, before), old, fixed)
    if old and text == with_newlines(before[old[0].start : old[-1].end].decode()).removesuffix("\n"):
        return
    text = _without_surroundings(text, before, old)
    if seen and not {chunk.text for chunk in _unread(seen)} <= {one.text for one in _chunks_of(text)}:
        builder.edit(partial(_replace_seen, text=text, seen=seen))
    else:
        builder.edit(partial(replace_truth, text=text))
    for loss in _losses(old, _chunks(changeset.content(path))):
        hint = "give it back with the rest if it should stay"
        warn(changeset, path, "dropped", f"the rewrite removed {loss}", hint)


def _chunks(page: bytes) -> list[Chunk]:
    body = read_body(page)
    return chunks(body.document, body.frontmatter.body_start)


def _chunks_of(text: str) -> list[Chunk]:
    return chunks(read_markdown(text.encode()))


def _preserved(page: bytes) -> list[Chunk]:
    """Return what a rewrite leaves alone: the title, `## Related`, the timeline and generated text."""
    spans = preserved_spans(page)
    return [chunk for chunk in _chunks(page) if within(spans, chunk.start)]


def _without_properties(sections: Sequence[Json], page: bytes) -> Sequence[Json]:
    """Strip the page's own frontmatter from the sections: a caller may send the whole page back."""
    if not (sections and sections[0].get("paragraphs")):
        return sections
    first, *others = sections[0]["paragraphs"]
    first = {"text": first} if isinstance(first, str) else first
    given = read_frontmatter(data := first["text"].encode())
    if not given.properties or sections[0].get("heading"):
        return sections
    if given.properties != read_frontmatter(page).properties:
        raise RefusedError(
            "the text opens with other properties than the page's; use `set_frontmatter_field`"
        )
    text = data[given.body_start :].decode()
    return [{**sections[0], "paragraphs": [{**first, "text": text}, *others]}, *sections[1:]]


def _without_surroundings(text: str, page: bytes, old: Sequence[Chunk]) -> str:
    """Strip the page's own title and timeline from the text, since they stay anyway."""
    (start, end), new = layout(page).truth, _chunks_of(text)
    for chunk in old:
        if chunk.start < start and new and new[0].text == chunk.text:
            del new[0]
    for chunk in reversed(old):
        if chunk.start >= end and new and new[-1].text == chunk.text:
            del new[-1]
    return text.encode()[new[0].start : new[-1].end].decode() if new else ""


def _unread(seen: RevisionText) -> list[Chunk]:
    """Return the text that a rewrite would replace, and that the caller did not read whole."""
    if seen.lines is None:
        return []
    lines, preserved = Lines(seen.data), set(_preserved(seen.data))
    own = (chunk for chunk in _chunks(seen.data) if chunk not in preserved)
    return [
        one for one in own if not (lines.at(one.start) in seen.lines and lines.at(one.end - 1) in seen.lines)
    ]


def _replace_seen(page: bytes, text: str, seen: RevisionText) -> bytes:
    """Replace only the section that was read, if the text is plainly meant to take its place."""
    unread, preserved, new = set(_unread(seen)), set(_preserved(seen.data)), _chunks_of(text)
    read = [chunk for chunk in _chunks(seen.data) if chunk not in unread and chunk not in preserved]
    end = next((one.end for one in layout(seen.data).sections if read and one.start == read[0].start), 0)
    if end and read[-1].end <= end and not any(read[0].start < one.start < end for one in unread):
        section = seen.data[read[0].start : end].rstrip()
        others = {one.text for one in unread if one.kind == "Heading"} - {one.text for one in read}
        is_meant = new and new[0].kind == "Heading" and others.isdisjoint(one.text for one in new)
        if is_meant and page.count(section) == 1:
            return replace_section(page, page.index(section), text)
    raise RefusedError(
        "that revision is for a part of the page, and the rewrite would remove text outside it. Read the "
        "whole page and pass that revision or, after reading one section, send only that, with its heading"
    )


def _losses(old: Sequence[Chunk], new: Sequence[Chunk]) -> Iterator[str]:
    """Describe the sections that are gone, and elsewhere the sentences that no new one rewords."""
    from rapidfuzz import fuzz, process

    gone = Counter(chunk.text for chunk in old) - Counter(chunk.text for chunk in new)
    known = {chunk.text for chunk in old}
    written = {part for chunk in new if chunk.text not in known for part in _sentences(chunk.text)}
    had = {part for text in gone for part in _sentences(text)}
    added = list(written - had) if len(written - had) * len(had - written) <= MOST_COMPARED else []

    def is_lost(part: str) -> bool:
        return not (
            part in written or process.extractOne(part, added, scorer=fuzz.ratio, score_cutoff=REWORDED)
        )

    for heading, section in _by_section(old):
        missing = [chunk for chunk in section if gone[chunk.text]]
        runs = [
            " ".join(run) for chunk in missing for key, run in groupby(_sentences(chunk.text), is_lost) if key
        ]
        if heading and gone[heading.text]:
            parts = (part for chunk in missing for part in _sentences(chunk.text))
            is_whole = missing == section and all(is_lost(one) or one.startswith("[Source") for one in parts)
            yield f"the {'section' if is_whole else 'heading'} {heading.text.strip('# ')!r}"
            runs = [] if is_whole else runs
        yield from (repr(shortened(run, QUOTED_CHARACTERS)) for run in runs)


def _by_section(page: Sequence[Chunk]) -> list[tuple[Chunk | None, list[Chunk]]]:
    sections: list[tuple[Chunk | None, list[Chunk]]] = [(None, [])]
    for chunk in page:
        if chunk.kind == "Heading":
            sections.append((chunk, []))
        elif chunk.kind != "Rule":
            sections[-1][1].append(chunk)
    return sections


def _sentences(text: str) -> list[str]:
    return [part.strip() for part in re.split(r"\n|(?<=[.!?]) |(?<=[。！？])", text) if part.strip()]


set_compiled_truth = Operation(
    _set_compiled_truth, rights=editable, erases=True, rescores=True, sets=_replaced_part
)
