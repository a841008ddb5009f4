"""Snowball stems: those of a text, the tokens that the index stores for them, and those to look up."""

from collections.abc import Iterator, Mapping, Sequence
from functools import cache, lru_cache
from itertools import starmap
from typing import Any

import Stemmer

from vaultkit.markdown.english import IRREGULAR_PASTS
from vaultkit.search.languages import (
    ENGLISH,
    LATIN,
    Languages,
    detect,
    english_words,
    is_plainly_english,
    script_of,
)
from vaultkit.search.words import folded, spelled

STEMMER_VERSION: str = Stemmer.version()
SAMPLE = 1000  # characters that show a page's usual language

# A stem's token is its language and the stem, each closed by MARK. No word of a page holds that character,
# and FTS5's English stemmer leaves a token that ends in it alone.
MARK = "\ue000"
UNSURE = "xx"  # in place of the language, for a text that may be in several
BACKWARDS = "zz"  # likewise, for a word written backwards, so that a prefix query finds its end
# In place of those two, for an English word in a text that leans to no language. No English word looks
# these up, since other rules join words that have nothing in common: Hungarian makes "film" a form of "file".
MAYBE_ENGLISH = "xe"
MAYBE_ENGLISH_BACKWARDS = "ze"

# Languages that join words or particles to the front of a word, with the fewest letters of such a word
# and of its last part.
_COMPOUNDING = ("da", "de", "et", "fi", "hu", "nl", "no", "sv")
_JOINING = dict.fromkeys(_COMPOUNDING, (7, 4)) | {"ar": (4, 3), "yi": (4, 3)}  # Yiddish stands for Hebrew too
_SNOWBALL_NAMES = {"hr": "sr"}  # one stemmer serves Serbian, Croatian and Bosnian
# The base form of each English word that no stemmer finds.
_BASES = IRREGULAR_PASTS | {"goes": "go", "children": "child", "feet": "foot", "teeth": "tooth"}
_BASES |= {"men": "man", "women": "woman", "people": "person"}


def stems(text: str, languages: Mapping[Languages, Languages] | None = None) -> list[str]:
    """Return a stem for each word of a text, in order, without case or accents.

    To compare a short text with a longer one, give both the `languages` that `detect` finds in the longer.
    """
    words = spelled(text)
    known = detect(words) if languages is None else languages
    return [min(_stems(word, known.get(script_of(word[0]), ENGLISH)), key=len) for word in words]


def english_stems(words: Sequence[str]) -> list[str]:
    """Return the English stem of each token, also of an irregular form such as "bought"."""
    return list(map(_english_stem, words))


def irregular_forms(word: str) -> list[str]:
    """Return an English word's other forms that no stemmer finds, such as "buy" for "bought"."""
    base = _BASES.get(word, word)
    forms = [base, *(form for form, its_base in _BASES.items() if its_base == base)]
    return [form for form in forms if form != word]


@lru_cache(maxsize=50_000)
def _english_stem(word: str) -> str:
    return str(_stemmer("en").stemWord(_BASES.get(word, word)))


class PageStemmer:
    """Makes the stem tokens for the parts of one page. English has none, since FTS5 stems it."""

    def __init__(self, parts: Sequence[str]) -> None:
        self._languages = detect(spelled("\n".join(parts)[:SAMPLE]))
        self.labels: set[str] = set()  # of the tokens made so far

    def tokens(self, part: str) -> str:
        if self._languages.get(LATIN) == ENGLISH and is_plainly_english(part):
            return ""
        words = spelled(part)
        found = detect(words, self._languages)
        if not (foreign := {script: own for script, own in found.items() if own != ENGLISH}):
            return ""
        stemmed = [(word, own) for word in words if (own := foreign.get(script_of(word[0])))]
        self.labels.update(starmap(_label, stemmed))
        return " ".join(starmap(_tokens, stemmed))


def _label(word: str, languages: Languages) -> str:
    """Return what the tokens of a word start with, in a text that may be in these languages."""
    if len(languages) == 1:
        return languages[0]
    return MAYBE_ENGLISH if languages == LATIN and word in english_words() else UNSURE


def _languages(word: str, label: str) -> Languages:
    """Return the languages in which a word is looked up under a label."""
    if label == MAYBE_ENGLISH:
        return LATIN if script_of(word[0]) == LATIN and word not in english_words() else ()
    return script_of(word[0]) if label == UNSURE else (label,)


def _backwards(end: str, label: str) -> str:
    return f"{MAYBE_ENGLISH_BACKWARDS if label == MAYBE_ENGLISH else BACKWARDS}{MARK}{end[::-1]}"


def stem_tokens(word: str, label: str) -> dict[str, str]:
    """Return the stems under which a word's forms are indexed in pages with this label, by their tokens."""
    if not (languages := _languages(word, label)):
        return {}
    # Snowball may cut a word's base form shorter than its other forms, which it cuts to the base form.
    return {f"{label}{MARK}{stem}{MARK}": stem for stem in (*_stems(word, languages), folded(word))}


def ending_tokens(word: str, label: str) -> dict[str, str]:
    """Return what a compound that ends in a word ends with, by the prefixes of their tokens."""
    return {
        _backwards(end, label): end
        for language, end in _ends(word, _languages(word, label))
        if len(end) >= _JOINING[language][1]
    }


@lru_cache(maxsize=50_000)
def _tokens(word: str, languages: Languages) -> str:
    ends = {end for language, end in _ends(word, languages) if len(end) >= _JOINING[language][0]}
    label = _label(word, languages)
    found = [f"{label}{MARK}{stem}{MARK}" for stem in _stems(word, languages)]
    return " ".join([*found, *(f"{_backwards(end, label)}{MARK}" for end in sorted(ends))])


def _ends(word: str, languages: Languages) -> Iterator[tuple[str, str]]:
    """Yield a word and its stem for each of the languages that joins words."""
    for language in languages:
        if language in _JOINING:
            yield from ((language, folded(word)), (language, _stem(word, language)))


def _stems(word: str, languages: Languages) -> list[str]:
    return sorted({_stem(word, language) for language in languages or ENGLISH})


def _stem(word: str, language: str) -> str:
    if language == "vi":  # nothing is inflected, and accents alone tell most words apart
        return word
    if language == "ru":  # a mark of stress hides the ending that it is in
        word = word.replace("\u0301", "")
    if language == "ar":  # its stemmer knows no Persian letter forms
        word = folded(word)
    return folded(_stemmer(language).stemWord(word) or word)


@cache
def _stemmer(language: str) -> Any:
    return Stemmer.Stemmer(_SNOWBALL_NAMES.get(language, language), 0)
