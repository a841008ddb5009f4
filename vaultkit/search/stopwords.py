"""Detects the stop words in a query, such as "the", "der" and "の"."""

from collections.abc import Collection, Iterable, Iterator
from functools import cache

from vaultkit.search.languages import stop_lists, stop_words
from vaultkit.search.query import Query, Term
from vaultkit.search.words import tokens, unspaced_script

LONGEST = 6  # tokens of one word, in a script that is indexed by the character


def without_stopwords(query: Query, samples: Iterable[str]) -> Query:
    """Return the query with its stop words used only for ranking, unless it has no other words.

    A query is too short to detect its language, so the candidates are English and those of the samples.
    """
    asked = tokens(query.text)
    languages = ["en", *sorted({_language(tokens(sample)) for sample in samples})]
    places = max((set(_places(asked, _words(one))) for one in languages), key=len, default=set[int]())
    content = [word for at, word in enumerate(asked) if at not in places or _is_liking(asked, at)]

    def finds(term: Term) -> bool:
        if term.prefix:
            return any(word.startswith(term.words) for word in content)
        return term in query.required or any(word in content for word in term.words.split())

    terms = [
        term._replace(finds=term.finds and finds(term))
        for term in query.terms
        if finds(term) or not term.prefix
    ]
    return query._replace(terms=terms) if content else query


def _is_liking(words: list[str], at: int) -> bool:
    """Whether a word is the verb "like", as in "what does Mina like?", but not "what does it look like?"."""
    is_asked = words[at] == "like" and not {"do", "does", "did"}.isdisjoint(words[:at])
    return is_asked and words[at - 1] not in ("look", "sound", "feel", "seem", "taste", "smell")


def _language(text: list[str]) -> str:
    """Return the language whose stop words make up most of a text."""
    found = {" ".join(text[start:end]) for start, end in _spans(text)}
    return max(_languages(), key=lambda language: sum(map(len, found & _words(language))))


def _places(text: list[str], words: Collection[str]) -> Iterator[int]:
    for start, end in _spans(text):
        if " ".join(text[start:end]) in words:
            yield from range(start, end)


def _spans(text: list[str]) -> Iterator[tuple[int, int]]:
    """Yield each run of tokens that could be one word."""
    for start, token in enumerate(text):
        most = LONGEST if unspaced_script(token[0]) else 1
        yield from ((start, end) for end in range(start + 1, min(start + most, len(text)) + 1))


@cache
def _languages() -> list[str]:
    return sorted(stop_lists(), key=lambda language: (language != "en", language))


@cache
def _words(language: str) -> frozenset[str]:
    """Return a language's stop words, normalized as in the index."""
    return frozenset(" ".join(tokens(word)) for word in stop_words(language))
