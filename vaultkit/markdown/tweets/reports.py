"""Finding the sentences in a page that report a tweet without citing it."""

import re
from collections.abc import Iterator
from typing import NamedTuple

from vaultkit.markdown.reading.body import Body
from vaultkit.markdown.reading.claims import STATUS_URL, reports_tweet
from vaultkit.markdown.reading.markdown import Document, Lines, Span, mask_spans, within
from vaultkit.markdown.reading.outline import ABBREVIATION, BLOCK_ID, TAG, words
from vaultkit.markdown.reading.passages import Passage, between, citations
from vaultkit.markdown.reading.timeline import written_date

FIRST_LINK = 0xE000  # the private-use character that stands for a passage's first link
NEARBY = 300  # bytes
MAX_PART = 20_000  # bytes of one paragraph that are read

_STOP = re.compile(r"[\"“”「」\n]|[.!?。！？]+")
_OWN_CITATION = re.compile(rb" \[Source: \[X/@[^\]\n]+\]\(https://x\.com/\w+/status/\d+\)\]")
_ENTRY_DATE = re.compile(r"^[^|]{1,200}\| ?")


class Wikilink(NamedTuple):
    """A wikilink's target and display text."""

    target: str
    label: str


class TweetReference(NamedTuple):
    """A sentence that reports a tweet, with its position and context."""

    line: int
    passage_line: int  # where a waiver counts
    end: int  # where its citation belongs
    sentence: str  # in this and in `lead`, the nth of `links` stands as the character FIRST_LINK + n
    lead: str  # what the paragraph says before it
    links: tuple[Wikilink, ...]
    date: str  # of its timeline entry
    nearby: tuple[str, ...]  # the link targets and @mentions just above its paragraph
    written: str  # the sentence with its markup

    def spelled(self, text: str) -> str:
        """Replace the link placeholders in text by the links' display text."""
        return text.translate({FIRST_LINK + at: link.label for at, link in enumerate(self.links)})

    def links_in(self, text: str) -> list[Wikilink]:
        return [link for at, link in enumerate(self.links) if chr(FIRST_LINK + at) in text]


def references(body: Body) -> Iterator[TweetReference]:
    """Yield each sentence that reports a tweet without citing it, also in a list that cites other tweets."""
    document, claims = body.document, body.claims()
    bare = {passage.start for passage in claims.bare_tweets()}
    if not bare and b"[Source: [X/@" not in document.data:
        return
    marks = [mark.span() for pattern in (TAG, BLOCK_ID) for mark in pattern.finditer(document.plain)]
    shadow, lines = mask_spans(document.shown, citations(document) + marks), Lines(document.data)
    for passage in claims.passages:
        addresses = len(STATUS_URL.findall(document.visible, passage.start, passage.end))
        if addresses or passage.start in bare:
            found = [
                one for part in passage.parts for one in _in_part(document, shadow, passage, part, lines)
            ]
            uncited = [one for one in found if not _OWN_CITATION.match(document.data, one.end)]
            if addresses == len(found) - len(uncited):
                yield from uncited


def _in_part(
    document: Document, shadow: bytes, passage: Passage, part: Span, lines: Lines
) -> Iterator[TweetReference]:
    first, last = part
    if last - first > MAX_PART or not reports_tweet(document.plain[first:last]):
        return
    spans = between(document.wikilinks, first, last)
    links = tuple(_named(document.data[start + 2 : end - 2].decode()) for start, end in spans)
    is_entry = passage.what == "timeline entry"
    date = written_date(document, passage.block._replace(start=passage.start)) if is_entry else ""
    nearby = () if is_entry else _nearby(document, shadow, first)

    def text(start: int, end: int) -> str:
        read = bytearray(shadow[start:end])
        for number, (opens, closes) in enumerate(spans):
            if start <= opens < end and shadow[opens]:
                stand_in = chr(FIRST_LINK + number).encode()
                read[opens - start : closes - start] = stand_in.ljust(closes - opens, b"\0")
        said = words(bytes(read))
        return _ENTRY_DATE.sub("", said) if date and start == passage.start else said

    for start, end in _sentences(document, shadow, first, last):
        if reports_tweet(document.plain[start:end]):
            opening = end - len(shadow[start:end].lstrip(b" \0\n\v"))
            where = lines.at(opening), lines.at(passage.start), _after(document, shadow, end, last)
            written = document.data[start : where[2]].decode(errors="replace")
            yield TweetReference(*where, text(start, end), text(first, start), links, date, nearby, written)


def _nearby(document: Document, shadow: bytes, end: int) -> tuple[str, ...]:
    """Return the link targets and @mentions just above an offset, but not above a heading."""
    start = max(end - NEARBY, 0)
    start = max(start, document.visible.rfind(b"\n#", start, end))
    spans = between(document.wikilinks, start, end)
    targets = [_named(document.data[opens + 2 : closes - 2].decode()).target for opens, closes in spans]
    return (*targets, *(name.decode() for name in re.findall(rb"(?<![\w/])@\w+", shadow[start:end])))


def _named(wikilink: str) -> Wikilink:
    destination, _, label = wikilink.partition("|")
    target = destination.removesuffix("\\").partition("#")[0].strip()
    return Wikilink(target, label.strip() or target.rpartition("/")[2])


def _sentences(document: Document, shadow: bytes, first: int, last: int) -> Iterator[Span]:
    """Yield the spans of sentences. None ends inside a quotation, a link or code."""
    text = shadow[first:last].decode()
    start, quoting = first, False
    for stop in _STOP.finditer(text):
        end = first + len(text[: stop.end()].encode())
        if stop[0] == "\n":
            end, quoting, ends = first + len(shadow[first : end - 1].rstrip(b" \0\v\n")), False, True
        elif within(document.verbatim, end - 1) or document.plain[end - 1] != shadow[end - 1]:
            continue
        else:
            if stop[0] in '"“”「」':
                quoting = not quoting if stop[0] == '"' else stop[0] in "“「"
            ends = not quoting and _ends_sentence(text, stop)
        if ends and end > start:
            yield start, end
            start = end
    if (end := first + len(shadow[first:last].rstrip(b" \0\v\n"))) > start:
        yield start, end


def _ends_sentence(text: str, stop: re.Match[str]) -> bool:
    if stop[0][-1] in "。！？":
        return True
    is_stop = stop[0][-1] in ".!?" or text.endswith((".", "!", "?"), 0, stop.start())
    following = re.match(r"\0*+[ \v][ \v\0]*+(.)", text[stop.end() :])
    if not is_stop or not following or following[1].islower() or following[1] == "(":
        return False
    before = text[: stop.start()].replace("\0", "").replace("\v", " ")
    if stop[0] != ".":  # in `"Yes!" Ann tweeted`, the quotation is part of the sentence
        return not re.fullmatch(r"(?:.*[.!?] )?\s*[\"“][^\"”]*", before) or stop[0][-1] in ".!?"
    is_month = re.search(r"\b(?:Jan|Feb|Mar|Apr|Aug|Sept?|Oct|Nov|Dec)$", before)
    return not is_month and (before.endswith(" on X") or not ABBREVIATION.search(before))


def _after(document: Document, shadow: bytes, end: int, last: int) -> int:
    """Return the offset past the markup that closes with a sentence, such as emphasis or a link's URL."""
    closing = re.compile(rb"\0*").match(shadow, end, last)
    at = closing.end() if closing else end
    if at < last and not shadow[at : at + 1].isspace():
        at = end
    at = end + len(document.data[end:at].rstrip(b" \t\r\\"))
    at = own.start() if (own := _OWN_CITATION.search(document.data, end, at)) else at
    return max([at, *(link.end for link in document.markdown_links if link.start < at < link.end)])
