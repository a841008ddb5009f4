"""Finds the names in a sentence, and whether a source mentions them in some form."""

import re
from collections.abc import Iterator, Sequence
from functools import lru_cache
from itertools import groupby

from rapidfuzz.distance import OSA, Prefix

from vaultkit.evidence.source import Source
from vaultkit.evidence.terms import Term

EVERYDAY = 5.2  # on wordfreq's Zipf scale; few names are this frequent
INFLECTED = 1.4  # on that scale, how much rarer than an ordinary word its other forms are

_ORDINARY_ENDING = re.compile(
    r"..(?:ing|[^r]ed|[^ilr]ly|ally|[st]ion|ment|ness|ity|[ae]nce|ous|ive|ical|ble|ism)s?$"
)
_HONORIFICS = ("mr", "mrs", "ms", "dr", "prof", "sir", "st")


def find_names(terms: Sequence[Term], language: str) -> Iterator[range]:
    """Yield the positions of each run of terms that is a name."""
    marked = [(at, _is_capitalized(term)) for at, term in enumerate(terms)]
    for (is_name, _), run in groupby(marked, lambda pair: (pair[1], terms[pair[0]].clause)):
        places = [at for at, _ in run]
        if is_name and places[0] == 0 and _is_ordinary(terms[0].written, language):
            del places[0]
        if is_name and places and not (language == "de" and len(places) == 1 and _is_noun(terms, places[0])):
            yield range(places[0], places[-1] + 1)


def _is_capitalized(term: Term) -> bool:
    word = term.written
    is_cased = word[1:] != "" and not word.islower() and word.lower() != word
    is_code = not term.amount and word.isascii() and any(map(str.isdigit, word))  # such as x86 or 1.2.3
    return term.is_content and not term.amount and (is_cased or is_code) and term.key not in _HONORIFICS


def _is_noun(terms: Sequence[Term], at: int) -> bool:
    """Whether a German word with a capital may be an ordinary noun: only a name does without an article."""
    return at > 0 and terms[at - 1].key not in ("in", "aus", "nach", "von", "bei")


@lru_cache(maxsize=4096)
def _is_ordinary(written: str, language: str) -> bool:
    """Whether a word has its capital only because it starts the sentence."""
    from wordfreq import available_languages, zipf_frequency

    if not written.istitle() or not written.isalpha() or language in ("ja", "zh", "ko", "th"):
        return False
    if language not in available_languages("small"):
        return True
    word = written.lower()
    own = zipf_frequency(word, language, "small")
    if language != "en":
        return own > 0
    forms = {
        word + "s",
        word.removesuffix("e") + "ed",
        word.removesuffix("s"),
        word + "ly",
        word[:-1] + "ies",
    }
    other = max(zipf_frequency(form, language, "small") for form in forms - {word})
    return own >= EVERYDAY or other > max(0, own - INFLECTED) or bool(_ORDINARY_ENDING.search(word))


def mentions(source: Source, name: Sequence[Term]) -> bool:
    """Whether a source has a name, its initials, or a word of it that is not always part of another name."""
    if name[1:] and initials(name).lower() in source.vocabulary:
        return True
    had = [term for term in name if _has_word(source, term)]
    return len(had) > len(name) / 2 or any(_stands_alone(source, term) for term in had)


def _has_word(source: Source, word: Term) -> bool:
    """Whether a source has a word, another form or spelling of it, or the words that it abbreviates."""
    if word.key in source.vocabulary:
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
