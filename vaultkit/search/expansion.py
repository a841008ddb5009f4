"""Adds to a query the stems and compounds that its words have in the index.

A query is too short to show its language, so each word is looked up in every language that the pages have.
"""

import math
from collections.abc import Iterator

from vaultkit.search.index import TextIndex
from vaultkit.search.languages import script_of
from vaultkit.search.query import ENDING, SHORTEST_STEM, WEAK, Query, Term
from vaultkit.search.stems import ending_tokens, stem_tokens
from vaultkit.search.words import folded, spelled

STEM = 0.7  # the share of a word's weight that goes to its stem; the rest is for the form that was typed
FOREIGN = 0.9  # of the pages with a word; if so many have its stem, it is not an English word


def expanded(index: TextIndex, query: Query, pages: int) -> list[Term]:
    """Return the terms to look up in an index of so many pages."""
    labels = index.languages()
    spellings = {folded(word): word for word in spelled(query.text) if labels and script_of(word[0])}
    terms: list[Term] = []
    for term in query.terms:
        word = not term.prefix and spellings.get(term.words)
        terms += _forms(index, term, word, labels, pages) if word else [term]
    return list(dict.fromkeys(terms))


def _forms(index: TextIndex, term: Term, word: str, labels: list[str], pages: int) -> Iterator[Term]:
    """Yield the terms that stand for one word."""
    stems = {label: _counted(index, term, stem_tokens(word, label)) for label in labels}
    found = [stem for group in stems.values() for stem in group]
    having, stemmed = index.count(term, *found), index.count(*found)
    if stems.get("vi") and not word.isascii():  # with other accents, it is another word
        having = stemmed
    is_foreign = bool(found) and stemmed >= FOREIGN * having
    yield term._replace(weight=1 - STEM) if is_foreign else term
    if is_foreign and term.words.isalpha() and len(term.words) > SHORTEST_STEM + ENDING:
        yield Term(term.words[:SHORTEST_STEM], WEAK, prefix=True, finds=False)  # words of its family
    ends = {token: end for label in labels for token, end in ending_tokens(word, label).items()}
    groups = [(group, STEM if is_foreign else WEAK) for group in stems.values()]
    for group, weight in [*groups, (_counted(index, term._replace(prefix=True), ends), WEAK)]:
        for form, count in group.items():
            # A word must not count as rare because few pages have it in this language or form.
            share = min(_idf(having, pages) / _idf(count, pages), 1) / len(group)
            yield form._replace(weight=round(weight * share, 1))  # each weight costs a query


def _counted(index: TextIndex, term: Term, tokens: dict[str, str]) -> dict[Term, int]:
    """Return a term for each of the tokens that the index has, with its number of pages."""
    forms = (term._replace(words=token, stem=stem) for token, stem in tokens.items())
    return {form: count for form in forms if (count := index.count(form))}


def _idf(count: int, pages: int) -> float:
    """Return the weight that FTS5 gives to a term in so many pages."""
    return max(math.log((max(pages - count, 0) + 0.5) / (count + 0.5)), 1e-6)
