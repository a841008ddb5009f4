"""Tells which speakers a question names, and which passages are by them or about them."""

import re
from collections import Counter
from collections.abc import Sequence
from itertools import pairwise

from vaultkit.search.passages import Quotable
from vaultkit.search.question import Question
from vaultkit.search.words import folded, tokens

SECOND = 0.6  # how surely a question is about a speaker whom it names after another

_ADDRESSED = re.compile(r"\w+(?=[,.!?:]| [-–—]|$)")
_CAPITALIZED = re.compile(r"(?<=[^\W\dA-Z] |, )[\"“']?([A-ZÀ-ÞА-Я]\w+)")


class Speakers:
    """The speakers of some pages. A label that opens only one line of its page is none."""

    def __init__(self, question: Question, pages: Sequence[Sequence[Quotable]]) -> None:
        counts = (Counter({one.line: one.speaker for one in page}.values()) for page in pages)
        names = {name: tokens(name) for own in counts for name, count in own.items() if name and count > 1}
        # A question in a script without spaces has pairs of characters for words.
        self._parts = {name: {*words, *map(" ".join, pairwise(words))} for name, words in names.items()}
        self._all_parts = {part for parts in self._parts.values() for part in parts}
        asked = (word.text for word in question.words if word.text in self._all_parts)
        self.named = [word for word in asked if not _is_plain_word(word, question.text, pages)]
        shared = {name: own for name, parts in self._parts.items() if (own := parts.intersection(self.named))}
        self._subjects = {
            name: 1 if self.named[0] in own else SECOND
            for name, own in shared.items()
            if not any(own < other for other in shared.values())  # "Mina Sato" does not name Mina Ito
        }

    def is_turn(self, passage: Quotable) -> bool:
        return passage.speaker in self._parts

    def about(self, passage: Quotable, title: str) -> float:
        """Return how surely a passage is by or about whom the question names. Addressing them is neither."""
        if passage.speaker in self._subjects or not self._subjects:
            return self._subjects.get(passage.speaker, 0)
        text = passage.text
        said = _spaced(
            _ADDRESSED.sub("", text) if self.is_turn(passage) else f"{title} {passage.above} {text}"
        )
        meant = ((sure, self._parts[name].intersection(self.named)) for name, sure in self._subjects.items())
        return max(sure * any(f" {part} " in said for part in parts) for sure, parts in meant)

    def named_in(self, passage: Quotable, title: str) -> list[str]:
        """Return those of the question's names that a passage, its speaker or what is above it has."""
        said = _spaced(f"{title} {passage.above} {passage.speaker} {passage.text}") if self.named else ""
        return [word for word in self.named if f" {word} " in said]

    def names_another(self, passage: Quotable) -> bool:
        """Whether a passage has a capital inside a sentence, other than in a speaker's name or nickname."""
        found = map(folded, _CAPITALIZED.findall(passage.text))
        return any(not any(part.startswith(word) for part in self._all_parts) for word in found)


def _spaced(text: str) -> str:
    return f" {' '.join(tokens(text))} "


def _is_plain_word(word: str, question: str, pages: Sequence[Sequence[Quotable]]) -> bool:
    """Whether the question and the pages both have a word in lower case, as "project" of Project Manager."""
    written = re.compile(rf"(?<![\w/\[@-]){re.escape(word)}(?![\w@-])")
    texts = (one.text for page in pages for one in page if not one.speaker.islower())
    return word.islower() and bool(written.search(question)) and any(map(written.search, texts))
