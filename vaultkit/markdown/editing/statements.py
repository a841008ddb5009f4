"""Comparing what a page states before and after an edit, and citing what is new."""

import re
from bisect import bisect_left
from collections import defaultdict
from collections.abc import Iterator, Sequence
from typing import NamedTuple

from vaultkit.markdown.editing.citations import LINE_END, below_block_id
from vaultkit.markdown.editing.layout import insert_block
from vaultkit.markdown.editing.paragraphs import LEAD_IN, Chunk, chunks
from vaultkit.markdown.paths import fold, without_md
from vaultkit.markdown.patterns import lazy_pattern
from vaultkit.markdown.reading.body import Body, read_body
from vaultkit.markdown.reading.markdown import Document, read_markdown, start_of_line, within
from vaultkit.markdown.reading.outline import display_text
from vaultkit.markdown.reading.passages import (
    TASK,
    between,
    citations,
    has_words,
    sentences,
    source_marks,
    statements,
    states_facts,
)
from vaultkit.markdown.splice import Splice, apply_splices

_UNSTATED = ("", "Heading", "Rule", "FootnoteDefinition")
_TOKEN = lazy_pattern(r"\d+(?:[.,:]\d+)*|\w+|-(?=\d)|[^\s.,;:!\"'“”‘’()–—、。「」-]")
# Plugins read these only at the end of a task, so a citation goes before them.
_TASK_FIELD = lazy_pattern(r"[ \t]+(?:[📅📆🗓⏳⌛🛫➕✅❌🔁🔺⏫🔼🔽⏬🆔⛔🏁]|[\[(]\w+::)")
_FORMULA = lazy_pattern(r"\s*\$\$(?:[^$]|\$(?!\$))*+\$\$\s*")
_FIELD_LINE = lazy_pattern(rb"(?m)^[^\[(\n]*::[^\n]*\Z")


class Statement(NamedTuple):
    """A paragraph, list item, table row or cited code or formula, with the citations that vouch for it."""

    start: int
    end: int
    text: bytes
    cited: frozenset[bytes]
    is_fact: bool  # it says enough to need a source
    chunk: Chunk


def _statements(body: Body) -> Iterator[Statement]:
    """Yield a page's statements from the last to the first, since a citation covers what is above it."""
    document, data = body.document, body.document.data
    cited = citations(document)
    said = statements(document, cited)
    for_section = for_block = frozenset[bytes]()
    for chunk in reversed(chunks(document, body.frontmatter.body_start)):
        inside = frozenset(data[slice(*span)] for span in between(cited, chunk.start, chunk.end))
        if chunk.kind == "Heading":
            for_section = for_block = frozenset()
        elif _is_verbatim(chunk) and not within(body.generated, chunk.start):
            if vouching := for_block or for_section:
                yield Statement(chunk.start, chunk.end, chunk.text.encode(), vouching, False, chunk)
            for_block = frozenset()
        elif chunk.kind in _UNSTATED or within(body.generated, chunk.start):
            continue
        elif inside and chunk.text.startswith(LEAD_IN) and chunk.text.endswith("]"):
            for_block = inside
        elif inside and not has_words(said[chunk.start : chunk.end]):
            for_section = inside
        else:
            for run in reversed([*re.finditer(rb"[^\n]+", document.shown[chunk.start : chunk.end])]):
                start, end = chunk.start + run.start(), chunk.start + run.end()
                if has_words(run[0]):
                    own = frozenset(data[slice(*span)] for span in between(cited, start, end))
                    is_task = TASK.match(data[start:end].lstrip(b"> \t"))
                    vouching = own or (frozenset() if is_task else for_block or for_section)
                    is_fact = not is_task and states_facts(said[start:end])
                    yield Statement(start, end, data[start:end].strip(), vouching, is_fact, chunk)
            for_block = frozenset()


def _is_verbatim(chunk: Chunk) -> bool:
    return chunk.kind == "CodeBlock" or bool(_FORMULA.fullmatch(chunk.text))


def _targets(document: Document, statements: Sequence[Statement]) -> list[set[str]]:
    """Return where the links in each statement lead, but for those in citations."""
    found = {(link.start, link.end): link.destination for link in document.markdown_links}
    found |= {(start, end): document.data[start + 2 : end - 2].decode() for start, end in document.wikilinks}
    cited = citations(document)
    links = sorted(span for span in found if not within(cited, span[0]))
    names = {span: fold(without_md(re.split(r"\\?\||#", found[span])[0].strip())) for span in links}
    return [{names[span] for span in between(links, one.start, one.end)} for one in statements]


def _sentences(statement: Statement) -> Iterator[list[str]]:
    """Yield the words of each sentence, without markup and punctuation."""
    if _is_verbatim(statement.chunk):
        yield [" ".join(statement.chunk.text.split())]
        return
    document = read_markdown(text := statement.text.replace(b"~~", b" ~ "))  # striking out changes the sense
    for sentence in sentences(display_text(document, 0, len(text), source_marks(document))):
        if words := _TOKEN.findall(sentence):
            yield words


def _letters(words: Sequence[str]) -> tuple[frozenset[str], ...]:
    """Return a key that a sentence shares with its typing slips."""
    return tuple(frozenset(word.lower()) for word in words)


def _is_same_word(old: str, new: str) -> bool:
    """Whether words of the same `_letters` differ only in case, or by a slip as in `teh` or `occured`."""
    from rapidfuzz.distance import OSA

    may_slip = all(word.isascii() and word.isalpha() and word.islower() and word[2:] for word in (old, new))
    return old.lower() == new.lower() or (may_slip and OSA.distance(old, new) == 1)


def new_statements(old: bytes, new: bytes) -> list[Statement]:
    """Return the statements with a sentence that `old` lacks, or had under other citations, in order.

    The same words say something new if a link in them leads elsewhere than it did, or to a new web address.
    """
    old_body, new_body = read_body(old), read_body(new)
    before, after = list(_statements(old_body)), list(_statements(new_body))
    had, has = ({(one.text, one.cited) for one in page} for page in (before, after))
    old_citations = {citation for one in before for citation in one.cited}
    gone = defaultdict(list)
    removed = [one for one in before if (one.text, one.cited) not in has]
    for statement in removed:
        for words in _sentences(statement):
            gone[_letters(words)].append((words, statement.cited))

    def was_said(words: Sequence[str], cited: frozenset[bytes]) -> bool:
        return any(
            cited & old_citations <= old_cited and all(map(_is_same_word, old_words, words))
            for old_words, old_cited in gone[_letters(words)]
        )

    changed = [one for one in reversed(after) if (one.text, one.cited) not in had]
    old_targets = set[str]().union(*_targets(old_body.document, removed))
    new_targets = _targets(new_body.document, changed)
    lost_a_link = bool(old_targets.difference(*new_targets))
    return [
        one
        for one, targets in zip(changed, new_targets, strict=True)
        if any(lost_a_link or "://" in target for target in targets - old_targets)
        or not all(was_said(words, one.cited) for words in _sentences(one))
    ]


def changed_footnotes(old: bytes, new: bytes) -> bool:
    """Whether a footnote that both pages define has other words in the new one."""
    before, after = (
        dict(one.text.split(":", 1) for one in chunks(document) if one.kind == "FootnoteDefinition")
        for document in (read_body(old).document, read_body(new).document)
    )
    return any(before[name].split() != after[name].split() for name in before.keys() & after.keys())


def cite_changes(old: bytes, new: bytes, sources: Sequence[str]) -> bytes:
    """Cite what an edit wrote: at the end of each paragraph or list item, and below any other block."""
    body, before = read_body(new), read_body(old)
    own = list(_statements(body))[::-1]
    had = {one.text for one in _statements(before)}
    changed = {one.start for one in new_statements(old, new)} or {
        one.start for one in own if one.text not in had
    }
    texts, starts = {chunk.text for chunk in chunks(before.document)}, [one.start for one in own]
    splices: list[Splice] = []
    is_below_uncited = False  # then a citation on a line of its own would cover that text too
    for chunk in chunks(body.document, body.frontmatter.body_start):
        inside = own[bisect_left(starts, chunk.start) : bisect_left(starts, chunk.end)]
        fresh = [one for one in inside if one.start in changed]
        is_whole = fresh == inside and not is_below_uncited
        is_prose = chunk.kind == "Paragraph" and not _FIELD_LINE.search(chunk.text.encode())
        if fresh and (is_prose or (chunk.kind == "List" and not (is_whole and fresh[1:]))):
            splices += (_inline(new, one, sources) for one in fresh)
        elif fresh or (chunk.kind == "CodeBlock" and chunk.text not in texts):
            at, line = below_block_id(body.document, chunk.end), " ".join(sources)
            if not new[at:].lstrip().removeprefix(LEAD_IN.encode()).startswith(line.encode()):
                splices.append(Splice(at, at, insert_block(new, at, line if is_whole else LEAD_IN + line)))
        if chunk.kind == "Heading":
            is_below_uncited = False
        is_below_uncited |= any(one.start not in changed and not one.cited for one in inside)
    return apply_splices(new, splices)


def _inline(data: bytes, statement: Statement, sources: Sequence[str]) -> Splice:
    start = start_of_line(data, statement.end)
    ending = LINE_END.search(data, start, statement.end)
    line = data[start : ending.start() if ending else statement.end].decode()
    if TASK.match(statement.text) and (field := _TASK_FIELD.search(line)):
        line = line[: field.start()]
    at = start + len(line.encode())
    lacking = (f" {source}".encode() for source in sources if source.encode() not in statement.text)
    return Splice(at, at, b"".join(lacking))
