"""Decides which of the passages near a question answer it. If none does, the vault doesn't say."""

import re
from collections.abc import Callable, Iterator, Sequence
from datetime import date
from itertools import filterfalse
from math import fsum

from vaultkit.evidence.names import find_names, is_form_of
from vaultkit.evidence.sentences import split_sentences
from vaultkit.evidence.terms import language_of, read_terms
from vaultkit.features.answers.credits import is_labels
from vaultkit.features.answers.excerpts import Excerpt
from vaultkit.features.answers.wanted import wanted_by
from vaultkit.markdown import fields
from vaultkit.markdown.english import SHORT_HONORIFICS, is_past
from vaultkit.markdown.paths import folder_of
from vaultkit.search.results import RankedPage
from vaultkit.search.retrieval import Passage, Retrieval
from vaultkit.search.sections import readable
from vaultkit.search.stems import english_stems
from vaultkit.search.words import tokens

ENOUGH = 0.36  # of a question's topic, by weight
DECIDING = 3  # an answer must be among this many of the best passages
CONSIDERED = 12
BESIDE = 0.6  # the worth of a word that is only beside or above a passage
LIGHT = 0.3  # the weight of a word that an answer need not repeat, such as "instrument" after "which"
MISSING_NAMES = 0.5  # what a passage loses for lacking all of the names, and in proportion for some
OF_THE_DAYS = 0.15  # what it gains for being of the days in question
AS_GOOD = 0.9  # of the best passage's merit
COMMON = 1.1  # the rarity of a word that half of the pages have
AROUND = 600  # bytes before and after a passage in which a name is close by

_KIND = re.compile(r"(?i)\b(?:what|which|how(?: many| much)?) (?:(?:kind|type|sort)s? of )?(\w+)")
_LISTING = re.compile(r"[^\W\d], | & ")
_LINKED_ITEM = re.compile(r"(?i)[-*+] (?!.*\b(?:s?he|they|his|her|their)\b).*(?:\[\[|\]\()")
_TWO_WORDS = re.compile(r"\b(?=(\w+) (\w+))")
_EMPTY = frozenset(tokens(f"tell remind remember recall know explain describe {' '.join(SHORT_HONORIFICS)}"))
_LIGHT = frozenset(tokens("decide decided agree agreed discuss discussed told think called date"))
_I, _YOU = frozenset(["i", "my", "me"]), frozenset(["you", "your"])


def answering(question: str, found: Retrieval, read: Callable[[Passage], Excerpt]) -> list[Passage]:
    """Return the passages that answer a question about equally well, with the one to lead first."""
    asked = _Asked(question, found)
    passages = list(dict.fromkeys([*asked.definitions(), *found.passages]))
    merits = [(asked.merit(one), one) for one in passages[:CONSIDERED]]
    merits = [(merit, one) for merit, one in merits if merit < ENOUGH or asked.is_given(one, read(one))]
    best = next((merit for merit, _ in merits[:DECIDING] if merit >= ENOUGH), None)
    if best is None or asked.is_told_of_another(passages[:CONSIDERED]):
        return []
    good = [one for merit, one in merits if merit >= max(ENOUGH, AS_GOOD * best)]
    is_of_the_past = any(map(is_past, tokens(question)[:3]))
    if asked.own_words(good[0]) and not (found.periods or is_of_the_past):
        same = [one for one in good if read(one).day and asked.own_words(one) >= asked.own_words(good[0])]
        lead = max([good[0], *same], key=lambda one: (not one.retired, read(one).day or date.max))
        good.sort(key=lambda one: one is not lead)  # it may have changed, so the newest leads
    return good


def _is_of_the_speaker(words: set[str]) -> bool:
    """Whether a sentence may tell of its speaker, unlike "your pots are lovely" or a question."""
    return bool(words & _I) or words.isdisjoint([*_YOU, "?"])


def _setting(page: RankedPage, passage: Passage) -> str:
    """Return a passage with the text that tells what it is about: its title, headings and neighbours.

    A title that lists several things doesn't tell. Nor do the neighbours of an item with a link of its own.
    """
    names, above = fields.names(page.path, page.page), passage.above
    for title in filter(_LISTING.search, [*names, *(one.text for one in page.page.headings[:1])]):
        above = above.replace(title, "")
    reach, (start, end) = 0 if _LINKED_ITEM.match(passage.quote) else AROUND, passage.span
    around = page.data[max(start - reach, 0) : end + reach].decode(errors="ignore")
    return " ".join([*filterfalse(_LISTING.search, names), above, passage.speaker, readable(around)])


class _Asked:
    """A question as the names that it is about, and the rest of its words, which are its topic."""

    def __init__(self, question: str, found: Retrieval) -> None:
        terms = read_terms(question, language := language_of(question))
        empty = _EMPTY.union(*(tokens(term.written) for term in terms if not term.is_content))
        self._found, self._words = found, {one.text: one for one in found.words if one.text not in empty}
        self._said, self._light = (
            set(tokens(question)),
            _LIGHT.union(tokens(" ".join(_KIND.findall(question)))),
        )
        self._pages, self._wanted = {one.path: one for one in found.pages}, wanted_by(question)
        self._is_english = language == "en"
        self._titles = {one.path: one.title for one in found.pages}
        self._on_page = {path: set(tokens(title)) for path, title in self._titles.items()}
        for one in found.passages:
            self._on_page[one.path].update(one.words, tokens(one.speaker))
        if question[1:].islower() or not any(map(str.islower, question.split())):
            names = self._names_in_the_vault()
        else:
            spans = find_names(terms, language)
            names = [tokens(" ".join(terms[at].written for at in span)) for span in spans]
        self._names = [own for name in names if (own := [word for word in name if word in self._words])]

    def _names_in_the_vault(self) -> list[list[str]]:
        """Return the words that titles or speakers have, and no passage in lower case."""
        passages = self._found.passages
        labels = set(tokens(" ".join([*self._titles.values(), *{one.speaker for one in passages}])))
        plain = {word for one in passages for word in re.findall(r"\w+", one.quote)}
        return [[word] for word in self._words if word in labels - plain]

    def definitions(self) -> Iterator[Passage]:
        """Yield the opening of a page whose name is all that is asked, as in "what is kintsugi?"."""
        for page in self._found.pages:
            if page.description and not self._found.periods and self._asks_only_of(page):
                own = (one for one in self._found.passages if one.path == page.path)
                body = (one for one in own if one.span[0] >= page.sections[0].end)
                yield from sorted(body, key=lambda one: (is_labels(one.quote), one.span))[:1]

    def _asks_only_of(self, page: RankedPage) -> bool:
        """Whether the question's words are a page's name, perhaps with its folder's: "the Tides plugin"."""
        sorts = {word.removesuffix("s") for word in tokens(folder_of(page.path))}
        names = (set(tokens(name)) for name in fields.names(page.path, page.page))
        return any(name <= self._words.keys() <= name | sorts for name in names if name)

    def is_given(self, passage: Passage, excerpt: Excerpt) -> bool:
        """Whether a passage has the person, time or number that is asked for, near the question's words."""
        if not (wanted := self._wanted):
            return True
        names_follow = excerpt.text.endswith(":")
        is_implied = {"time": excerpt.quote.date, "someone": excerpt.speaker or names_follow}.get(wanted.kind)
        return bool(is_implied or excerpt.giving(wanted, self._topic(passage)))

    def own_words(self, passage: Passage) -> set[str]:
        """Return the words of the topic that a passage has itself."""
        stems = english_stems(tokens(passage.quote))
        in_a_row = f" {' '.join(stems)} "
        near = {
            word: " ".join(english_stems(word.split())) for word in self._topic(passage) & {*passage.words}
        }
        return {
            word
            for word, stem in near.items()
            if f" {stem} " in in_a_row or any(is_form_of(stem, other) for other in stems)
        }

    def is_told_of_another(self, passages: Sequence[Passage]) -> bool:
        """Whether the question names one speaker, but fits best what another says of themselves."""
        names = {word for name in self._names for word in name}
        named = {one.speaker for one in passages if names.intersection(tokens(one.speaker))}
        if len(named) != 1:
            return False
        own = rival = 0.0
        for one in passages:
            if one.speaker and one.speaker not in named:
                rival = max(
                    rival, self._weight(one, lambda said: bool(said & _I and not said & (_YOU | names)))
                )
            elif not self._is_of_others(one):
                own = max(own, self._weight(one, _is_of_the_speaker if one.speaker else bool))
        return rival > own

    def _weight(self, passage: Passage, counts: Callable[[set[str]], bool]) -> float:
        """Return the weight of the topic in the sentences that count, by their words and last mark."""
        texts = (one.text for one in split_sentences(passage.quote))
        kept = " ".join(text for text in texts if counts({*tokens(text), text[-1]}))
        words = (self._words[word] for word in self.own_words(passage._replace(quote=kept)))
        return fsum(word.weight * word.rarity for word in words)

    def _topic(self, passage: Passage) -> set[str]:
        """Return the words that say what is asked: not those that name the passage's page or speaker."""
        title = tokens(self._titles[passage.path])
        subject = title if self._said.issuperset(title) else []
        return set(self._words).difference(*self._names, subject, tokens(passage.speaker))

    def merit(self, passage: Passage) -> float:
        """Return about the share of the topic that a passage has, or 0 if it is of something else."""
        named = [self._has_name(passage, name) for name in self._names]
        topic, own = self._topic(passage), self.own_words(passage)
        if (named and not any(named)) or self._is_of_others(passage) or self._is_too_little(passage):
            return 0
        if self._found.periods and not passage.is_of_the_days and (passage.day or not topic):
            return 0
        had = missing = 0.0
        for word in topic:
            weight = self._words[word].weight * self._words[word].rarity
            share = 1 if word in own else BESIDE * self._is_beside(word, passage)
            had += weight * share
            missing += weight * (1 - share) * (LIGHT if word in self._light else 1)
        penalty = MISSING_NAMES * named.count(False) / max(len(named), 1)
        return (had / (had + missing) if topic else 1) - penalty + OF_THE_DAYS * passage.is_of_the_days

    def _is_beside(self, word: str, passage: Passage) -> bool:
        """Whether a word is near a passage. The neighbours of an item with a link are about other things."""
        if word in passage.words and _LINKED_ITEM.match(passage.quote):
            setting = english_stems(tokens(_setting(self._pages[passage.path], passage)))
            return set(setting).issuperset(english_stems(word.split()))
        return word in passage.words

    def _has_name(self, passage: Passage, name: list[str]) -> bool:
        """Whether a name is in a passage, close by or above it, and not just a word with the same stem.

        A word that most pages have doesn't stand for a longer name.
        """
        telling = [word for word in name if self._words[word].rarity > COMMON] or name
        had = set(telling).intersection(passage.words)
        if not (had and self._is_english and "".join(had).isascii()):  # other languages inflect names
            return bool(had)
        near = {word.removesuffix("s") for word in tokens(_setting(self._pages[passage.path], passage))}
        return any(word.removesuffix("s") in near for word in had)

    def _is_too_little(self, passage: Passage) -> bool:
        """Whether a passage shares a single word with a longer question. A date counts as a word."""
        shared = len(self._words.keys() & passage.words) + passage.is_of_the_days
        return shared < min(max(len(self._words.keys() - _LIGHT), 1), 2)

    def _is_of_others(self, passage: Passage) -> bool:
        """Whether a page lacks one of the names, or has Mina Sato where Mina Ito was asked about."""
        on_page, text = self._on_page[passage.path], f"{self._titles[passage.path]}, {passage.quote}"
        pairs = [tokens(" ".join(pair)) for pair in _TWO_WORDS.findall(text) if all(map(str.istitle, pair))]
        return any(
            on_page.isdisjoint(name) or (name[-1] not in on_page and any(one[0] == name[0] for one in pairs))
            for name in self._names
        )
