"""Joining an agent's paragraphs into one text, with citations placed where they break no markup."""

import re
from bisect import bisect_left, bisect_right
from collections.abc import Sequence
from itertools import accumulate, groupby, pairwise
from typing import NamedTuple

from vaultkit.errors import RefusedError
from vaultkit.markdown.editing.citations import cite_inline
from vaultkit.markdown.patterns import lazy_pattern
from vaultkit.markdown.reading.body import read_body
from vaultkit.markdown.reading.markdown import Document, read_markdown, start_of_line

LEAD_IN = "For the block above: "  # with words before it, a citation covers no other passage

_BLOCK_ID = r"\^[A-Za-z0-9-]++"
_EMBED = r"!\[\[[^\n]*?\]\]|!\[[^\n]*?\]\([^\n]*\)"
_ONLY_BLOCK_ID = lazy_pattern(rf"\s*{_BLOCK_ID}\s*")
_NO_WORDS = lazy_pattern(
    rf"(?s)(?>\s|{_BLOCK_ID}|{_EMBED}|%%.*?%%|\$\$.*?\$\$|(?:{LEAD_IN})?\[Source:[^\n]*\]$)*+"
)
# A citation on such a line would end a block id, break a formula, or join an embed or a Dataview field.
_TAKES_NO_CITATION = lazy_pattern(rf"(?:{_BLOCK_ID}|{_EMBED}|\$\$|%%|-->|\\|::[^\n]*|\|)\s*\Z")
_STATEMENTS = ("Paragraph", "List", "Table", "BlockQuote", "HtmlBlock")


class Paragraph(NamedTuple):
    """A piece of submitted text, with its formatted citations."""

    text: str  # any Markdown, or a part of a block that goes on in the next
    citations: Sequence[str] = ()


class Chunk(NamedTuple):
    """A run of whole lines: a top-level block, or what lies between two, such as a comment."""

    kind: str
    start: int
    end: int
    text: str  # with \n for each line end but the last

    @property
    def states_something(self) -> bool:
        return self.kind in _STATEMENTS and not _NO_WORDS.fullmatch(self.text)

    @property
    def takes_citation(self) -> bool:
        """Whether a citation can be appended to its last line."""
        return self.kind == "Paragraph" and self.states_something and not _TAKES_NO_CITATION.search(self.text)


class Joined(NamedTuple):
    """The joined text, and the new statements in it that lack a source."""

    text: str
    unsourced: list[Chunk]  # the new statements that came without a source


def chunks(document: Document, start: int = 0) -> list[Chunk]:
    """Split a page's text into chunks from an offset on, leaving out blank lines."""
    data, spans = document.data, []
    for block in document.top_blocks():
        first, last = max(start, start_of_line(data, block.start)), document.end_of(block)
        if first < last:
            spans += [("", start, first), (block.kind, first, last)]
            start = last
    found = []
    for kind, first, last in [*spans, ("", start, len(data))]:
        if written := data[first:last].strip():
            at = data.index(written, first)
            first, last = start_of_line(data, at), data.find(b"\n", at + len(written), last) + 1 or last
            found.append(
                Chunk(kind, first, last, with_newlines(data[first:last].decode()).removesuffix("\n"))
            )
    return found


def with_newlines(text: str) -> str:
    """Convert line ends to LF."""
    return re.sub(r"\r\n?", "\n", text)


def is_closed(text: str) -> bool:
    """Whether text ends outside any code fence, comment or HTML block."""
    data = f"{text}\n\nx".encode()
    return [block.start for block in read_markdown(data).top_blocks()[-1:]] == [len(data) - 1]


def require_closed(text: str) -> None:
    """Refuse text that ends inside a code fence, comment or HTML block."""
    if not is_closed(text):
        raise RefusedError("the text ends inside a code fence, a comment or HTML; close it")


def join_paragraphs(
    paragraphs: Sequence[Paragraph], old: Sequence[Chunk], fixed: Sequence[Chunk], *, is_appended: bool
) -> Joined:
    """Join paragraphs and cite them, keeping the spacing of `old`. `fixed` chunks get no citation."""
    texts = [with_newlines(one.text).removeprefix("\ufeff").encode() for one in paragraphs]
    data, starts = b"\n\n".join(texts), list(accumulate((len(text) + 2 for text in texts), initial=0))
    parts, known = chunks(read_markdown(data)), {chunk.text for chunk in old}
    if parts and parts[-1].text not in known:
        require_closed(data.decode())

    citing, sourced = _Citing(parts, known, {chunk.text for chunk in fixed}, is_appended), set[int]()
    for paragraph, (start, end) in zip(paragraphs, pairwise(starts), strict=True):
        if paragraph.citations:
            first = bisect_right(parts, start, key=lambda one: one.end)
            own = range(first, bisect_left(parts, end - 2, key=lambda one: one.start))
            citing.add(own, paragraph.citations)
            sourced.update(own)

    is_apart, text = {(one.text, two.text): two.start > one.end for one, two in pairwise(old)}, []
    for number, (one, following) in enumerate(pairwise(parts)):
        gap = data[one.end : following.start].decode()
        if number in citing.below:
            gap = "\n"
        elif starts[bisect_left(starts, one.end)] <= following.start:  # where two paragraphs meet
            gap = "\n" * is_apart.get((one.text, following.text), True)
        text += [citing.cited(number), "\n", gap]
    text += [citing.cited(len(parts) - 1)] if parts else []
    new = (one for number, one in enumerate(parts) if number not in sourced and one.text not in known)
    return Joined("".join(text), [one for one in new if one.states_something])


class _Citing:
    """Places citations: at the end of a new prose paragraph, or on a line below any other block.

    Such a line covers all above it in its section, so it is avoided below a passage that has no source.
    """

    def __init__(self, parts: Sequence[Chunk], known: set[str], fixed: set[str], is_appended: bool) -> None:
        self._parts, self._known, self._fixed, self._is_appended = parts, known, fixed, is_appended
        self._texts = [part.text for part in parts]
        self._sourced: set[int] = set()
        self._led_in: set[int] = set()
        self.below: dict[int, list[str]] = {}  # by the chunk's number

    def add(self, numbers: range, citations: Sequence[str]) -> None:
        """Cite a range of chunks. If only some of them are new, cite only those."""
        parts = self._parts
        new = {number for number in numbers if parts[number].text not in self._known}
        own = {one for one in new or numbers if parts[one].kind != "Heading"}
        own = {one for one in own if parts[one].text not in self._fixed}
        own = {one for one in own if parts[one].kind != "FootnoteDefinition"} or own
        self._sourced |= own
        for run in (list(group) for is_own, group in groupby(numbers, own.__contains__) if is_own):
            if new and all(parts[number].takes_citation for number in run):
                self._end_with(run, citations)
            elif not self._is_below_uncited(run[0]):
                self._put_below(run[-1], citations)
            elif rest := [one for one in run if not (new and self._cite_inside(one, citations))]:
                self._led_in.add(self._put_below(rest[-1], citations))

    def _is_below_uncited(self, number: int) -> bool:
        for above in reversed(range(number)):
            part = self._parts[above]
            if part.kind == "Heading" or (not part.states_something and part.text.startswith("[Source:")):
                return False
            if above not in self._sourced and _is_uncited(part.text):
                return True
        return self._is_appended

    def _end_with(self, numbers: Sequence[int], citations: Sequence[str]) -> None:
        for number in numbers:
            if lacking := [one for one in citations if one not in self._texts[number]]:
                self._texts[number] = " ".join([self._texts[number].rstrip(), *lacking])

    def _cite_inside(self, number: int, citations: Sequence[str]) -> bool:
        """Try to cite within a paragraph or list. Return whether it now has all the citations."""
        text, part = self._texts[number], self._parts[number]
        if part.takes_citation or (part.kind == "HtmlBlock" and not text.endswith("-->")):  # soon to be prose
            self._end_with([number], citations)
        elif _is_uncited(text):
            old = "\n".join(self._known).encode()
            self._texts[number] = cite_inline(text.encode(), [1], " ".join(citations), old).decode()
        return all(one in self._texts[number] for one in citations)

    def _put_below(self, number: int, citations: Sequence[str]) -> int:
        near = self._texts[number]
        for following in self._parts[number + 1 : number + 2]:
            number += bool(_ONLY_BLOCK_ID.fullmatch(following.text))  # which must stay next to its block
            near += "" if following.states_something else following.text
        if lacking := [one for one in citations if one not in near]:
            self.below[number] = [*dict.fromkeys([*self.below.get(number, ()), *lacking])]
        return number

    def cited(self, number: int) -> str:
        if number not in self.below:
            return self._texts[number]
        return f"{self._texts[number]}\n\n{LEAD_IN * (number in self._led_in)}{' '.join(self.below[number])}"


def _is_uncited(text: str) -> bool:
    return bool(read_body(text.encode()).claims().uncited())
