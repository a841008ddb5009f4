"""Search results, and the choice of the snippet that shows why a page matched."""

import re
from bisect import bisect
from collections.abc import Iterator, Mapping, Sequence
from typing import NamedTuple

from vaultkit.markdown import fields
from vaultkit.markdown.fields import is_retired
from vaultkit.markdown.model import Page
from vaultkit.markdown.paths import is_pdf
from vaultkit.markdown.reading.markdown import Span
from vaultkit.markdown.secrets import redact
from vaultkit.search.query import Term
from vaultkit.search.sections import SECTION_BYTES, TextSection, readable
from vaultkit.search.words import indexed, tokens

SNIPPET_LENGTH = 200
DESCRIPTION_LENGTH = 400

_LINE = re.compile(rb"[^\n]+")


class PageEvidence(NamedTuple):
    """How well a page is evidenced."""

    claims: int = 0  # paragraphs, lists and timeline entries that state facts
    cited: int = 0
    traced: int = 0  # to a source that can be checked
    verdicts: dict[str, int] | None = None  # of its sentences; None unless judged since the last change

    def __str__(self) -> str:
        if self.verdicts and set(self.verdicts) != {"no-source"}:
            return ", ".join(f"{count} {verdict}" for verdict, count in self.verdicts.items())
        return f"{self.traced} of {self.claims} traced" if self.cited else ""


class Hit(NamedTuple):
    """One search result."""

    path: str
    title: str
    description: str  # or else the first sentence
    score: float  # comparable only within one search
    snippet: str
    line: int  # the snippet's
    confidence: float | None  # None if it was never verified
    retired: bool  # superseded or archived
    evidence: PageEvidence = PageEvidence()
    page: int | None = None  # the snippet's, in a PDF


class RankedPage(NamedTuple):
    """A result with its content and section scores, redacted for the caller."""

    path: str
    page: Page
    data: bytes  # without generated text
    score: float
    sections: list[TextSection]
    section_scores: Mapping[int, float]
    cosines: Mapping[int, float]  # of its sections, in a search by meaning
    confidence: float | None
    terms: Sequence[Term]  # that were looked up
    evidence: PageEvidence = PageEvidence()

    @property
    def title(self) -> str:
        return _one_line(fields.title(self.path, self.page))

    @property
    def description(self) -> str:
        return _one_line(fields.text(self.page, "description") or self.page.first_sentence)

    def best_sections(self) -> list[int]:
        """Return the numbers of the sections below the properties, best first."""
        return sorted(range(1, len(self.sections)), key=lambda number: -self.section_scores.get(number, 0))

    def best_text(self) -> str:
        """Return the Markdown of the best section."""
        spans = (self.sections[number][:2] for number in self.best_sections()[:1])
        return "".join(self.data[start:end].decode(errors="ignore") for start, end in spans)

    def section_at(self, offset: int) -> int:
        """Return the number of the last section that starts by an offset."""
        return max(bisect(self.sections, (offset + 1,)) - 1, 0)

    def hit(self) -> Hit:
        """Return the public result, with its snippet."""
        line, snippet = self._snippet(_needles(self.terms))
        status = self.confidence, is_retired(self.page), self.evidence
        page = self.pdf_page(line)
        return Hit(self.path, self.title, self.description, self.score, snippet, line, *status, page)

    def pdf_page(self, line: int) -> int | None:
        """Return the page of a PDF that has this line of its text, and None for a note."""
        return self.data.split(b"\n")[:line].count(b"\f") + 1 if is_pdf(self.path) else None

    def _snippet(self, needles: Mapping[str, float]) -> tuple[int, str]:
        """Return a line with query words, preferably from the best section, or else the first line."""
        best = [self.sections[number][:2] for number in self.best_sections()[:1]]
        start = self.sections[0].end if self.sections else 0
        for shown in (readable, str):  # words that a reader sees, before those in a link's address
            for span in (*best, (start, len(self.data)), (0, start)):
                if _match_weight(shown(self.data[slice(*span)].decode(errors="ignore")), needles):
                    return self._best_line(span, needles)
        return self._best_line(best[0] if best else (0, len(self.data)), {})

    def _best_line(self, span: Span, needles: Mapping[str, float]) -> tuple[int, str]:
        def merit(window: tuple[int, str]) -> tuple[float, float, bool]:
            plain, worth = readable(window[1]), _match_weight(window[1], needles)
            as_read = _match_weight(plain, needles) if worth and plain != window[1] else worth
            return as_read, worth, any(map(str.isalnum, plain))

        # A long page has few lines with a word of the query, and only those can win.
        windows, starts = list(_windows(self.data, span)), {needle.split()[0] for needle in needles}
        likely = [one for one in windows if any(map(indexed(one[1]).__contains__, starts))]
        at, text = max(
            [one for one in likely if _match_weight(one[1], needles)] or windows, key=merit, default=(0, "")
        )
        text = redact(text)
        plain = readable(text)
        in_markup = _match_weight(text, needles) and not _match_weight(
            plain, needles
        )  # such as a link's address
        shown = " ".join(text.split()) if in_markup else plain
        return self.data.count(b"\n", 0, at) + 1, _shortened(shown, needles)


def status_label(confidence: float | None, retired: bool, evidence: PageEvidence) -> str:
    """Return the suffix that marks a page as retired, or gives its confidence and evidence."""
    if retired:
        return " [no longer current]"
    labels = "" if confidence is None else f"confidence {confidence:.2f}", str(evidence)
    return "".join(f" [{label}]" for label in labels if label)


def _one_line(text: str) -> str:
    text = " ".join(redact(text).split())
    return text if len(text) <= DESCRIPTION_LENGTH else f"{text[:DESCRIPTION_LENGTH]}…"


def _needles(terms: Sequence[Term]) -> dict[str, float]:
    """Return the strings to look for in a line, with weights. A longer term tends to be rarer."""
    words = [term for term in terms if not term.stem]
    whole = {f" {term.words}{' ' * (not term.prefix)}": term.weight * len(term.words) for term in words}
    # A stem that is looked up by prefix is the end of a compound.
    stems = [f"{' ' * (not term.prefix)}{term.stem}" for term in terms if term.stem[2:]]
    # FTS5 stems English, so `bowl` and `bowls` must show each other.
    stems += [f" {term.words.removesuffix('s')}" for term in words if term.words.isalpha() and term.words[3:]]
    return dict.fromkeys(stems, 1.0) | whole


def _match_weight(text: str, needles: Mapping[str, float]) -> float:
    words = f" {' '.join(tokens(text))} "
    return sum(weight for needle, weight in needles.items() if needle in words)


def _windows(data: bytes, span: Span) -> Iterator[tuple[int, str]]:
    """Yield each line with its offset, and a long line in overlapping parts."""
    for line in _LINE.finditer(data, *span):
        text = line[0].decode(errors="ignore").replace("\0", "").removeprefix("\ufeff")
        for at in range(0, max(len(text) - SECTION_BYTES, 1), SECTION_BYTES):
            yield line.start(), text[at : at + 2 * SECTION_BYTES]


def _shortened(text: str, needles: Mapping[str, float]) -> str:
    if len(text) <= SNIPPET_LENGTH:
        return text
    step = SNIPPET_LENGTH // 4
    starts = [0, *(text.find(" ", at, at + step) + 1 or at for at in range(step, len(text), step))]
    start = max(starts, key=lambda at: _match_weight(text[at : at + SNIPPET_LENGTH - step], needles))
    end = start + SNIPPET_LENGTH
    if end < len(text) and (space := text.rfind(" ", end - step, end)) > 0:
        end = space
    return f"{'…' * (start > 0)}{text[start:end]}{'…' * (end < len(text))}"
