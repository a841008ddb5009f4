"""Finding the passages that need a source, and the citations that cover them."""

import re
import string
from bisect import bisect_left
from collections.abc import Iterator, Sequence
from functools import cached_property
from itertools import pairwise, takewhile

from vaultkit.markdown.model import CitedClaim, SourceCoverage
from vaultkit.markdown.patterns import lazy_pattern
from vaultkit.markdown.reading.credits import credits
from vaultkit.markdown.reading.markdown import Block, Document, Lines, Span, end_of_line, within
from vaultkit.markdown.reading.outline import display_text, first_sentence
from vaultkit.markdown.reading.passages import (
    Passage,
    between,
    citations,
    has_words,
    key_of,
    passages,
    source_marks,
    statements,
    states_facts,
)
from vaultkit.markdown.reading.references import References
from vaultkit.markdown.reading.scholarly import bibliography, numbered_entries, scholarly_citations

TWEET = lazy_pattern(
    r"\b(?:re)?tweeted\b|\btweets\s+that\b|\b(?:in|per|to)\s+(?:an?|his|her|their|one)\s+(?:\w+\s+)?tweet\b"
    r"|\b(?:posted|wrote|said|announced)\s+on\s+(?:twitter|x)(?![\w-])|ツイート(?:し|で|によ)".encode()
)
_NO_TWEET = lazy_pattern(
    r"(?:\b(?:never|not|nobody|no one|\w*birds?|sparrows?|robins?|wrens?|finch(?:es)?|chicks?"
    r"|canar(?:y|ies))|n't|n’t)"
    r"\s+(?:(?:ever|yet|once|even|ha[sd]|have|been)\s+)*(?:re)?tweeted"
    r"|\b(?:fits?|characters|allowed)\s+(?:in|per)\s+(?:an?|one)\s+(?:single\s+)?tweet"
    r"|\bon\s+x(?:\.\d|\s+(?:axis|chromosom|factor|inactiv|ray))|ツイートし(?:て)?(?:い)?(?:ない|なかった|ません)".encode()
)
_POINTS_BACK = lazy_pattern(rb"tweeted\s+(?:this|it|so|the above|that\s*[.,])|\babove\b")
STATUS_URL = lazy_pattern(
    rb"(?<![\w-])(?:(?:x|(?:[fv]x)?twitter|fixupx|fixvx|xcancel)\.com|nitter\.[\w.]+)/(?:#!/)?(?:\w+|i/web)"
    rb"/status(?:es)?/\d",
    re.IGNORECASE,
)
_HEARSAY = lazy_pattern(rb"\A\[[^:]{6,11}:\s*\[?via\s|,\s*unverified\s*\]\Z", re.IGNORECASE)
_ADDRESS = lazy_pattern(rb"https?://[^\s<>()\[\]]+", re.IGNORECASE)
_LABEL = lazy_pattern(rb"\[([^\[\]\n]+)\]")

MAX_SECTION_CITATIONS = 20  # that are followed; each applies to every claim above it
MAX_EXHIBITS = 3  # blocks beside a reported tweet that may hold its URL: a citation, a quotation, a credit

# Limits for finding repeated blocks. A phrase is a pair of words.
MIN_BYTES = 50
MIN_PHRASES = 5
MAX_NEW = 0.35  # a block with no greater share of new phrases is a repeat

# Digits go, so that a new date makes no new block. Text without spaces is cut at bytes that it often has:
# those of its punctuation, and the last of の, は, を and 的.
_BREAKS = b"\0\1\2\3" + (string.punctuation + string.digits).encode() + b"\x80\xef\xae\xaf\x92\x84"
_WORDS = bytes.maketrans(
    string.ascii_uppercase.encode() + _BREAKS, string.ascii_lowercase.encode() + b" " * len(_BREAKS)
)


def reports_tweet(text: bytes) -> bool:
    """Whether text says what someone tweeted. Birdsong doesn't, nor does a tweet that was never sent."""
    return bool(TWEET.search(text := text.lower()) and TWEET.search(_NO_TWEET.sub(b"", text)))


class Claims:
    """The factual passages of one page, and their citations."""

    def __init__(self, document: Document, generated: Sequence[Span], timeline: Span | None) -> None:
        self._document = document
        self._generated = generated
        self._cited = citations(document)
        self._said = statements(document, self._cited)
        self.passages = list(passages(document, generated, timeline))
        self._credits = set(credits(document, self.passages))
        self._factual = dict.fromkeys(self._credits, False)
        self._claims = list(filter(self.states_facts, self.passages))

    def is_citation(self, passage: Passage) -> bool:
        """Whether a passage is a citation that stands alone."""
        start, end = passage.start, passage.end
        return bool(between(self._cited, start, end)) and not has_words(self._said[start:end])

    def states_facts(self, passage: Passage) -> bool:
        return any(map(self._is_factual, passage.parts))

    def _covers_section(self, passage: Passage) -> bool:
        """Whether a passage is a citation for all that stands above it in its section."""
        return self.is_citation(passage) and self._credits.isdisjoint(passage.parts)

    def factual_parts(self, passage: Passage) -> list[Span]:
        return list(filter(self._is_factual, passage.parts))

    def key(self, passage: Passage) -> str:
        """Return a passage's words without its tasks and quotations, to identify it across edits."""
        return key_of(b"\n".join(self._said[start:end] for start, end in passage.parts))

    def facts(self, passage: Passage) -> list[Span]:
        """Return the spans of a passage that state facts, each up to its last word or link."""
        parts = self.factual_parts(passage)
        return [(start, start + len(self._said[start:end].rstrip(b"\0\n\v\r\t "))) for start, end in parts]

    def uncited(self) -> list[Passage]:
        return self._uncovered(self._cited) if self._cited else self._claims

    def evidence(self) -> tuple[SourceCoverage, tuple[CitedClaim, ...]]:
        """Count the page's claims, sources, timeline entries and repetitions.

        Only the vault can tell whether the other cited claims are traced, so they are returned too.
        """
        data, claims = self._document.data, self._claims
        hearsay = [span for span in self._cited if _HEARSAY.search(data[slice(*span)])]
        notes = self._footnotes() if self._cited else []
        unchecked = {span for span in notes if between(hearsay, *span)}
        marks = {data[slice(*span)].partition(b":")[0].lower() for span in unchecked}
        marks |= {data[slice(*span)].lower() for span in hearsay}
        own = (span for span in self._cited if not within(self._generated, span[0]))
        first_hand = [span for span in own if data[slice(*span)].lower() not in marks]
        sources = [*first_hand, *(span for span in notes if span not in unchecked)] if first_hand else []
        outside = set(filter(self._leads_outside, first_hand))
        untraced = self._uncovered(sorted(outside)) if outside else claims
        lines, covering = Lines(data), self._covering() if untraced and self._cited else {}
        cited = tuple(
            CitedClaim(lines.at(one.start), self.references.of_all(covering[one.start]))
            for one in untraced
            if one.start in covering
        )
        counts = SourceCoverage(
            len(claims),
            len(claims) - len(untraced),
            lines.at(untraced[0].start) if untraced else 0,
            len({url for span in sources for url in _ADDRESS.findall(data, *span)}),
            sum(passage.what == "timeline entry" for passage in self.passages),
            *_count_repeats(self._said, [part for passage in claims for part in passage.parts]),
        )
        return counts, cited

    def _leads_outside(self, citation: Span) -> bool:
        """Whether a citation, or its footnote, has a URL or names a published work."""
        return any(
            between(self._works, *span) or any(isinstance(one, str) for one in self.references.within(span))
            for span in self.references.spans(citation)
        )

    @cached_property
    def _works(self) -> list[Span]:
        return scholarly_citations(self._document)

    @cached_property
    def references(self) -> References:
        return References(self._document)

    def _covering(self) -> dict[int, list[Span]]:
        """Return the citations of each cited passage, by its start: its own, and then its section's."""
        below = self.section_citations()
        found = {
            one.start: between(self._cited, one.start, one.end) + below[one.start] for one in self._claims
        }
        return {start: spans for start, spans in found.items() if spans}

    def section_citations(self) -> dict[int, list[Span]]:
        """Return, by each passage's start, the next citations that stand alone in its section."""
        found, below, section, is_adjacent = {}, list[Span](), None, False
        for passage in reversed(self.passages):
            below, section = below if passage.section == section else [], passage.section
            if covers := self._covers_section(passage):
                below = between(self._cited, passage.start, passage.end) + (below if is_adjacent else [])
                del below[MAX_SECTION_CITATIONS:]
            found[passage.start], is_adjacent = below, covers
        return found

    def _uncovered(self, cited: list[Span]) -> list[Passage]:
        found, covered = [], None
        for passage in reversed(self.passages):
            if between(cited, passage.start, passage.end):
                covered = passage.section if self._covers_section(passage) else covered
            elif passage.section != covered and self.states_facts(passage):
                found.append(passage)
        return found[::-1]

    def bare_tweets(self) -> list[Passage]:
        """Return the passages that report a tweet without its URL."""
        said = self._said.lower()
        if not any(clue in said for clue in (b"tweet", b" on twitter", b" on x", "ツイート".encode())):
            return []
        found, covered, labels = [], None, set(self._labels_of_tweets())

        def links_tweet(start: int, end: int) -> bool:
            written = self._document.visible[start:end]
            return bool(STATUS_URL.search(written) or labels.intersection(_LABEL.findall(written.lower())))

        for passage in reversed(self.passages):
            if links_tweet(passage.start, passage.end):
                covered = passage.section if self.is_citation(passage) else covered
            elif (
                passage.section != covered
                and any(reports_tweet(said[start:end]) for start, end in passage.parts)
                and not any(links_tweet(block.start, block.end) for block in self._shown_beside(passage))
            ):
                found.append(passage)
        return found[::-1]

    def _shown_beside(self, passage: Passage) -> Iterator[Block]:
        """Yield the quotations, embeds and links that a passage introduces, or points back to."""
        if passage.what == "timeline entry":
            return
        blocks, said = self._top_blocks, self._said[passage.start : passage.end]
        at = bisect_left(blocks, passage.start, key=lambda block: block.start)
        if said.rstrip(b"\0\v\n ").endswith((b":", "：".encode())):
            yield from blocks[at + 1 : at + 2]
        yield from takewhile(self._is_exhibit, blocks[at + 1 : at + 1 + MAX_EXHIBITS])
        if _POINTS_BACK.search(said.lower()):
            yield from takewhile(self._is_exhibit, reversed(blocks[max(0, at - MAX_EXHIBITS) : at]))

    def _is_exhibit(self, block: Block) -> bool:
        """Whether a block shows or credits something, and says nothing of its own."""
        if block.kind in ("Paragraph", "List"):
            span = block.start, block.end
            return not self._is_factual(span) and not reports_tweet(self._said[slice(*span)])
        return block.kind in ("BlockQuote", "HtmlBlock", "CodeBlock")

    @cached_property
    def _top_blocks(self) -> list[Block]:
        return self._document.top_blocks()

    def first_sentence(self) -> str:
        """Return the first sentence of the first factual paragraph, or else of the first such item."""
        for passage in sorted(self.passages, key=lambda passage: passage.what != "paragraph"):
            if part := next(filter(self._is_factual, passage.parts), None):
                # An author and year in the running text are part of the sentence.
                plain = self._document.plain
                asides = [span for span in between(self._cited, *part) if plain[span[0]] in b"[\\"]
                marks = source_marks(self._document) if self._cited else []
                return first_sentence(display_text(self._document, *part, marks + asides))
        return ""

    def _is_factual(self, part: Span) -> bool:
        if part not in self._factual:
            self._factual[part] = states_facts(self._said[slice(*part)])
        return self._factual[part]

    def _footnotes(self) -> list[Span]:
        return [(one.start, one.end) for one in self._document.blocks if one.kind == "FootnoteDefinition"]

    def _labels_of_tweets(self) -> Iterator[bytes]:
        """Yield the labels of the footnotes and references that hold a tweet's URL."""
        document = self._document
        for number, start in numbered_entries(document, bibliography(document)).items():
            if STATUS_URL.search(document.visible, start, end_of_line(document.visible, start)):
                yield number
        for start, end in [*self._footnotes(), *document.definitions().values()]:
            label = _LABEL.search(document.visible, start, end)
            if label and STATUS_URL.search(document.visible, start, end):
                yield label[1].lower()


def _count_repeats(text: bytes, blocks: Sequence[Span]) -> tuple[int, int]:
    """Return how many blocks are long enough to compare, and how many repeat earlier word pairs."""
    long = [text[start:end] for start, end in blocks if end - start >= MIN_BYTES]
    if len(long) < 2:
        return len(long), 0
    seen: set[tuple[bytes, bytes]] = set()
    judged = repeats = 0
    for block in long:
        words = block.translate(_WORDS).split()
        if (phrases := len(words) - 1) >= MIN_PHRASES:
            known = len(seen)
            seen.update(pairwise(words))
            judged += 1
            repeats += len(seen) - known <= phrases * MAX_NEW
    return judged, repeats
