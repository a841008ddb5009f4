"""A quote as a reader takes it: its sentences without markup, who says them, and of which day."""

import re
from collections.abc import Collection
from datetime import date
from functools import cached_property

from vaultkit.checks.view import View
from vaultkit.evidence.sentences import split_sentences
from vaultkit.evidence.terms import read_terms
from vaultkit.features.answers.answer import Quote
from vaultkit.features.answers.wanted import Wanted
from vaultkit.markdown import fields
from vaultkit.markdown.periods import read_period
from vaultkit.markdown.secrets import redact
from vaultkit.markdown.turns import read_turn
from vaultkit.search.sections import readable
from vaultkit.search.stems import english_stems
from vaultkit.search.words import tokens

SHORT = 300  # characters of an answer that is taken from one passage

_ENTRY = re.compile(r"(?:[-*+] +)?(?:\*\*(\d{4}(?:-\d\d){0,2})\*\*|(\d{4}-\d\d-\d\d))[ \t]*[|:–—-]?[ \t]*")
_CITED_DAY = re.compile(r"\[Source:[^\n]*?, (\d{4}-\d\d-\d\d)")
_AROUND_ITEM = re.compile(r'^\[\]$|^(?:-(?: +|$))?(?:\[?")?|"\]?$')
_UNSAID = re.compile(r"~~.*?~~|(?<!\S)\^[\w-]+$", re.DOTALL)  # what is struck out, and a block id


class Excerpt:
    """A quote with what its page says around it. `view` must be the caller's."""

    def __init__(self, view: View, quote: Quote, speaker: str = "") -> None:
        page, entry = view.page(quote.path), _ENTRY.match(quote.quote)
        self.title = redact(fields.title(quote.path, page))
        self.is_entry = bool(entry or fields.temporal_kind(quote.path, page))
        self.is_of_a_thing = fields.has(page, "type") and not fields.temporal_kind(quote.path, page)
        dated = entry or (None if self.is_entry else _CITED_DAY.search(quote.quote))
        written = dated[dated.lastindex or 0] if dated else quote.date
        self.quote = quote._replace(date=written, retired=fields.is_retired(page))
        markdown = _UNSAID.sub("", quote.quote[entry.end() if entry else 0 :])
        self.is_property = quote.line in page.property_lines.values()
        if self.is_property:
            markdown = _in_one_line(markdown)
        turn = read_turn(markdown.replace("\n", " "))
        # A label such as "Rent:" is part of what is said.
        is_spoken = turn and (turn.speaker == speaker or turn.time or turn.text.startswith("“"))
        self.speaker, self._markdown = (
            (turn.speaker, turn.text) if turn and is_spoken else (speaker, markdown)
        )

    @property
    def day(self) -> date | None:
        period = read_period(self.quote.date or "")
        return period.first if period else None

    @cached_property
    def sentences(self) -> list[str]:
        if self.is_property:
            return [] if self._markdown.endswith(":") else [readable(self._markdown)]
        found = [sentence.text for sentence in split_sentences(self._markdown)] or [readable(self._markdown)]
        return [" ".join(text.split()) for text in found if text]

    def repeats(self, other: "Excerpt") -> bool:
        """Whether one has all the words of the other in a row, as a turn has those of an entry from it."""
        texts = (" ".join(one.sentences) for one in (self, other))
        part, whole = sorted((f" {' '.join(tokens(text))} " for text in texts), key=len)
        return part in whole and len({self.speaker, other.speaker} - {""}) < 2

    def closest(self, words: Collection[str]) -> list[str]:
        """Return the sentences that have the most of some words. One that asks is none."""
        wanted = set(english_stems(tokens(" ".join(words))))
        stating = [text for text in self.sentences if not text.endswith(("?", "？"))]
        counts = {text: len(wanted.intersection(english_stems(tokens(text)))) for text in stating}
        return [text for text, count in counts.items() if count == max(counts.values())]

    def counts(self, words: Collection[str]) -> bool:
        """Whether a sentence closest to some words has a number that is no date."""
        amounts = (term.amount for text in self.closest(words) for term in read_terms(text, "en"))
        return any(one and not one.tells_when for one in amounts)

    def giving(self, wanted: Wanted, words: Collection[str]) -> list[str]:
        """Return the sentences with what is wanted, among those that have one of some words or follow one."""
        stems = set(english_stems(tokens(" ".join(words))))
        has = [not stems.isdisjoint(english_stems(tokens(text))) for text in self.sentences]
        near = (
            text for at, text in enumerate(self.sentences) if any(has[at - 1 : at]) or has[at] == any(has)
        )
        return list(filter(wanted.is_in, near))

    def gist(self, words: Collection[str], wanted: Wanted | None = None) -> str:
        """Return a few sentences from the closest on, or a short turn whole, with the date of an event."""
        kept = self.sentences or [self.quote.quote]
        if not self.speaker or len(" ".join(kept)) > SHORT:
            first = kept.index(next(iter(self.closest(words)), kept[0]))
            giving = [kept.index(text) for text in self.giving(wanted, words)] if wanted else []
            kept = kept[min(giving) if giving and max(giving) < first else first :]
        while kept[1:] and len(" ".join(kept)) > SHORT:
            kept = kept[:-1]
        is_event = self.quote.date and (self.is_entry or self.speaker)
        labels = f" ({self.quote.date})" * bool(is_event) + " [no longer current]" * self.quote.retired
        return self._attributed(kept) + labels

    @property
    def text(self) -> str:
        """All its sentences, after the name of any speaker."""
        return self._attributed(self.sentences)

    def _attributed(self, sentences: list[str]) -> str:
        return f"{self.speaker}: " * bool(self.speaker) + " ".join(sentences)


def _in_one_line(written: str) -> str:
    """Return a property as "key: one, two", without the marks of YAML."""
    key, colon, value = written.partition(":")
    items = (_AROUND_ITEM.sub("", item.strip()) for item in re.split(r'\n|(?<="), *(?=")', value))
    return f"{key}{colon} {', '.join(filter(None, items))}".strip()
