"""Finds the names in a sentence, and whether a source mentions them in some form."""

import re
from collections.abc import Iterator, Sequence
from functools import lru_cache
from itertools import groupby

from rapidfuzz.distance import OSA, Prefix

from vaultkit.evidence.source import Source
from vaultkit.evidence.terms import Term
from vaultkit.markdown.english import HONORIFICS

# On wordfreq's Zipf scale, where 3 is once in a million words and 4 is ten times that.
RARE = 3.7
AS_FREQUENT = 0.8

_UNRELATED_LANGUAGES = ("fi", "fr", "en")
_ORDINARY_ENDING = re.compile(
    r"..(?:ing|[^r]ed|[^ilr]ly|ally|[st]ion|ment|ness|ity|[ae]nce|ous|ive|ical|ble|ism)s?$"
)
_HONORIFICS = {"st", *map(str.lower, HONORIFICS)}


def find_names(terms: Sequence[Term], language: str) -> Iterator[range]:
    """Yield the positions of each run of terms that is a name."""
    marked = [(at, _is_capitalized(term) or _has_honorific(terms, at)) for at, term in enumerate(terms)]
    for (is_name, _), run in groupby(marked, lambda pair: (pair[1], terms[pair[0]].clause)):
        places = [at for at, _ in run]
        if is_name and places[0] == 0 and _is_ordinary(terms[0].written, language):
            del places[0]
        if is_name and places and not (language == "de" and len(places) == 1 and _is_noun(terms, places[0])):
            yield range(places[0], places[-1] + 1)


def _is_capitalized(term: Term) -> bool:
    word = term.written
    is_cased = word[1:] != "" and not word.islower() and word.lower() != word
    is_code = word.isascii() and bool(re.search(r"[\d@/]", word))  # x86, 1.2.3, an address
    return term.is_content and not term.amount and (is_cased or is_code) and term.key not in _HONORIFICS


def _has_honorific(terms: Sequence[Term], at: int) -> bool:
    """Whether a term is a Japanese name, as 田中 is in 田中さん and 田中氏."""
    following = "".join(term.key for term in terms[at + 1 : at + 3])
    return terms[at].is_content and len(terms[at].key) > 1 and (following == "さん" or "氏" in following[:2])


def _is_noun(terms: Sequence[Term], at: int) -> bool:
    """Whether a German word with a capital may be an ordinary noun: only a name does without an article."""
    return at > 0 and terms[at - 1].key not in ("in", "aus", "nach", "von", "bei")


@lru_cache(maxsize=4096)
def _is_ordinary(written: str, language: str) -> bool:
    """Whether a word has its capital only because it starts the sentence.

    Names are about as frequent in other languages as in the text's own, or else rare and never inflected.
    """
    from wordfreq import available_languages, zipf_frequency

    if not written.istitle() or not written.isalpha() or language in ("ja", "zh", "ko", "th"):
        return False
    word = written.lower()
    if language not in available_languages("small") or _ORDINARY_ENDING.search(word):
        return True
    own = zipf_frequency(word, language, "small")
    others = [other for other in _UNRELATED_LANGUAGES if other != language][:2]
    if abroad := min(zipf_frequency(word, other, "small") for other in others):
        return own - abroad > AS_FREQUENT
    forms = {word + "s", word.removesuffix("e") + "ed", word.removesuffix("s"), word + "ly"} - {word}
    return language != "en" or own > RARE or any(zipf_frequency(form, "en", "small") for form in forms)


def mentions(source: Source, name: Sequence[Term]) -> bool:
    """Whether a source has a name, its initials, or a word of it that is not always part of another name."""
    if name[1:] and initials(name).lower() in source.vocabulary:
        return True
    had = [term for term in name if _has_word(source, term)]
    return len(had) > len(name) / 2 or any(_stands_alone(source, term) for term in had)


def _has_word(source: Source, word: Term) -> bool:
    """Whether a source has a word, another form or spelling of it, or the words that it abbreviates."""
    if word.key in source.vocabulary or (not word.written.isalpha() and word.written in source.text):
        return True
    if word.written.isupper():
        letters = "US" if word.written == "USA" else word.written
        return any(letters in (run.upper() if letters[2:] else run) for run in map(initials, source.terms))
    return word.written.isalpha() and any(is_form_of(word.key, key) for key in source.vocabulary)


def _stands_alone(source: Source, word: Term) -> bool:
    return word.key not in source.index or any(
        not any(_is_capitalized(one) for one in (*terms[:at][-1:], *terms[at + 1 : at + 2]))
        for terms in (source.terms[number] for number in source.index[word.key])
        for at, term in enumerate(terms)
        if term.key == word.key
    )


def is_form_of(one: str, other: str) -> bool:
    """Whether two stems differ only in their endings, as those of Italy and Italian do, or by a slip."""
    shorter, longer = sorted((len(one), len(other)))
    if shorter < 4 or not one.isalpha():
        return False
    if Prefix.similarity(one, other) >= max(4, shorter - 1, longer - 4):
        return True
    return shorter > 4 and OSA.distance(one, other) <= longer // 6 + (sorted(one) == sorted(other))


def initials(terms: Sequence[Term]) -> str:
    return "".join(term.written[0] for term in terms if term.is_content)
