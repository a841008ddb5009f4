"""Decides which of the passages near a question answer it. If none does, the vault doesn't say."""

import re
from collections.abc import Callable, Iterator
from datetime import date

from vaultkit.evidence.names import find_names
from vaultkit.evidence.terms import language_of, read_terms
from vaultkit.relations.vocabulary import is_past
from vaultkit.search.retrieval import Passage, Retrieval
from vaultkit.search.stems import english_stems
from vaultkit.search.words import tokens

ENOUGH = 0.36  # of a question's topic, by weight
DECIDING = 3  # an answer must be among this many of the best passages
CONSIDERED = 12
BESIDE = 0.6  # the worth of a word that is only beside or above a passage
LIGHT = 0.3  # the weight of a word that an answer need not repeat, as in "which instrument" or "remind me"
MISSING_NAMES = 0.5  # what a passage loses for lacking all of the names, and in proportion for some
OF_THE_DAYS = 0.15  # what it gains for being of the days in question
AS_GOOD = 0.9  # of the best passage's merit

_KIND = re.compile(r"(?i)\b(?:what|which|how(?: many| much)?) (?:(?:kind|type|sort)s? of )?(\w+)")
_FRAMING = "decide decided agree agreed discuss discussed tell told remind remember know think called date"
_PAST = frozenset(["did", "was", "were", "had", "first", "when"])


def answering(question: str, found: Retrieval, day_of: Callable[[Passage], date | None]) -> list[Passage]:
    """Return the passages that answer a question about equally well, with the one to lead first."""
    asked = _Asked(question, found)
    passages = list(dict.fromkeys([*asked.definitions(), *found.passages]))
    merits = [(asked.merit(one), one) for one in passages[:CONSIDERED]]
    best = next((merit for merit, _ in merits[:DECIDING] if merit >= ENOUGH), None)
    if best is None:
        return []
    good = [one for merit, one in merits if merit >= max(ENOUGH, AS_GOOD * best)]
    is_of_the_past = any(word in _PAST or is_past(word) for word in tokens(question)[:3])
    if asked.own_words(good[0]) and not (found.periods or is_of_the_past):
        same = [one for one in good if day_of(one) and asked.own_words(one) >= asked.own_words(good[0])]
        lead = max([good[0], *same], key=lambda one: (not one.retired, day_of(one) or date.max))
        good.sort(key=lambda one: one is not lead)  # it may have changed, so the newest leads
    return good


class _Asked:
    """A question as the names that it is about, and the rest of its words, which are its topic."""

    def __init__(self, question: str, found: Retrieval) -> None:
        self._found, self._words = found, {word.text: word for word in found.words}
        self._said = set(tokens(question))
        self._titles = {one.path: tokens(one.title) for one in found.pages}
        self._light = set(tokens(" ".join([*_KIND.findall(question), _FRAMING])))
        self._names = [own for name in self._find_names(question) if (own := self._words.keys() & name)]
        known = {word.text for word in found.words if word.is_known}
        known.update(*(one.words for one in found.passages))
        self._names_stranger = any(map(known.isdisjoint, self._names))

    def _find_names(self, question: str) -> Iterator[list[str]]:
        """Yield the words of each name: by its capitals or, where those tell nothing, by the vault's."""
        if question[1:].islower() or not any(map(str.islower, question.split())):
            passages = self._found.passages
            labels = {word for one in passages for word in tokens(one.speaker)}.union(*self._titles.values())
            plain = {word for one in passages for word in re.findall(r"\w+", one.quote)}
            yield from ([word] for word in self._words if word in labels - plain)
            return
        terms = read_terms(question, language := language_of(question))
        for span in find_names(terms, language):
            yield tokens(" ".join(terms[at].written for at in span))

    def definitions(self) -> Iterator[Passage]:
        """Yield the first passage of a page whose title is all that is asked, as in "what is kintsugi?"."""
        for page in self._found.pages:
            if not self._found.periods and self._words.keys() == set(self._titles[page.path]):
                own = (one for one in self._found.passages if one.path == page.path)
                body = (one for one in own if one.span[0] >= page.sections[0].end)
                yield from sorted(body, key=lambda one: one.span)[:1]

    def own_words(self, passage: Passage) -> set[str]:
        """Return the words of the topic that a passage has itself."""
        stems = f" {' '.join(english_stems(tokens(passage.quote)))} "
        topic = self._topic(passage).intersection(passage.words)
        return {word for word in topic if f" {' '.join(english_stems(word.split()))} " in stems}

    def _topic(self, passage: Passage) -> set[str]:
        """Return the words that say what is asked: not those that name the passage's page or speaker."""
        title = self._titles[passage.path]
        subject = title if self._said.issuperset(title) else []
        return set(self._words).difference(*self._names, subject, tokens(passage.speaker))

    def merit(self, passage: Passage) -> float:
        """Return about the share of the topic that a passage has, or 0 if it is of another name or time."""
        named = [not name.isdisjoint(passage.words) for name in self._names]
        topic, own = self._topic(passage), self.own_words(passage)
        is_of_other_days = self._found.periods and not passage.is_of_the_days and (passage.day or not topic)
        if self._names_stranger or (named and not any(named)) or is_of_other_days:
            return 0
        had = missing = 0.0
        for word in topic:
            weight = self._words[word].weight * self._words[word].rarity
            share = 1 if word in own else BESIDE * (word in passage.words)
            had += weight * share
            missing += weight * (1 - share) * (LIGHT if word in self._light else 1)
        share = had / (had + missing) if topic else bool(passage.words or passage.is_of_the_days)
        return (
            share
            - MISSING_NAMES * named.count(False) / max(len(named), 1)
            + OF_THE_DAYS * passage.is_of_the_days
        )
