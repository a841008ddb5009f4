"""Making portable file names from titles, and comparing names loosely."""

import re
import unicodedata
from collections.abc import Collection, Iterable, Iterator
from functools import lru_cache
from itertools import filterfalse

from vaultkit.errors import VaultError
from vaultkit.markdown.patterns import lazy_pattern

# File systems allow 255. The rest is room for a disambiguator and Syncthing's conflict suffix.
MAX_STEM_BYTES = 150

_RESERVED = lazy_pattern(r"(?i)^(?:con|conin\$|conout\$|prn|aux|nul|com[1-9¹²³]|lpt[1-9¹²³])(?= *(?:\.|\Z))")
_SURROGATE = lazy_pattern(r"[\ud800-\udfff]")
_CONTROL = lazy_pattern(r"[\0-\x1f\x7f]")
_FORBIDDEN = lazy_pattern(r'[<>:"\\|?*]')
_UNLINKABLE = lazy_pattern(r"[#^\[\]]|%%")
_SHARP = lazy_pattern(r"(?<=\b[^\W\d_])#(?!\w)|♯")
_ASCII_WORD = lazy_pattern("[a-z0-9]+")
_PLUS = lazy_pattern(r"(?<=[\w+])\+(?!\w)|(?<=\+)\+|(?<=\w)\+(?=\+)")
_JOINERS = "\u200c\u200d"  # part of the spelling in Persian and Indic scripts, and of emoji
_ACCENTS = lazy_pattern("[\u0300-\u036f\u0591-\u05bd\u05c1\u05c2\u064b-\u0652\ufe00-\ufe0f]")
_STROKED = str.maketrans({"ø": "o", "ł": "l", "đ": "d", "ı": "i", "æ": "ae", "œ": "oe"})
_NUMBER = lazy_pattern(r"\d+")
_ROMAN = lazy_pattern(r"m{0,3}(?:c[md]|d?c{0,3})(?:x[cl]|l?x{0,3})(?:i[xv]|v?i{0,3})")
_MARKS = lazy_pattern(r"[^\w\0]+|_")
_ASCII_MARKS = dict.fromkeys(code for code in range(1, 128) if not chr(code).isalnum())
_PLURAL_ENDING = lazy_pattern(r"(?:ies|es|s|y)\Z")
_TYPO_LENGTH = 10  # of the shortest name in which one slip is taken for a typo
_CONTRASTS = ({"micro", "macro"}, {"absor", "adsor"}, {"affer", "effer"}, {"affec", "effec"})


def slug(title: str) -> str:
    """Return a file stem in lower case, with hyphens between words. Letters of every script stay."""
    text = re.sub("['’ʼ]", "", _symbols_as_words(_visible(title)).lower())
    return _stem("-".join(_words(text, _JOINERS)))


def title_name(title: str) -> str:
    """Return the title as a file stem, changing only what would not sync or could not be linked."""
    text = _SHARP.sub("♯", _visible(title))
    text = re.sub(r":(?= )", " -", text).translate(str.maketrans('"[]/\\|:', "'()----"))
    text = re.sub("%+", "%", re.sub(r"[<>?*#^]", " ", text))
    return _stem(" ".join(text.split()))


def naming_of(stems: Iterable[str]) -> str | None:
    """Return how most of these files are named, 'title' or 'slug'. None if their names don't show it."""
    votes = [stem != slug(stem) for stem in stems if "-" in stem or stem != slug(stem)]
    return ("title" if sum(votes) * 2 > len(votes) else "slug") if votes else None


def why_not_portable(path: str) -> str | None:
    """Return why a file or folder name in the path won't sync or can't be linked, or None."""
    folder, _, name = path.rpartition("/")
    return (folder and _unportable_folder(folder)) or _unportable_name(name)


_unportable_folder = lru_cache(why_not_portable)  # a folder comes up again for each file in it


def is_utf8(name: str) -> bool:
    """Whether a file name is valid UTF-8. Python reads other bytes as surrogates, which no page can hold."""
    return name.isascii() or not _SURROGATE.search(name)


def _unportable_name(name: str) -> str | None:
    if not is_utf8(name):
        return "the name is not valid UTF-8"
    if reason := why_not_on_windows(name):
        return reason
    if found := _UNLINKABLE.search(name):
        return f"a name with '{found[0]}' can't be linked"
    if len(name.encode()) > 255:
        return "Linux and Android forbid a name of more than 255 bytes"
    return None


def why_not_on_windows(name: str) -> str | None:
    """Return why no file or folder can have this name on Windows, or None."""
    if _CONTROL.search(name):
        return "Windows and Android forbid control characters in a name"
    if found := _FORBIDDEN.search(name):
        return f"Windows and Android forbid '{found[0]}' in a name"
    if name.endswith((" ", ".")):
        return "Windows forbids a name that ends with a space or a dot"
    if found := _RESERVED.match(name):
        return f"Windows reserves the name '{found[0]}'"
    return None


def display_width(text: str) -> int:
    """Return the text's width in columns: a CJK character is two, and an accent is none."""
    return sum(
        2 if unicodedata.east_asian_width(character) in "WF" else 1
        for character in unicodedata.normalize("NFC", text)
        if unicodedata.category(character) not in ("Mn", "Me", "Cf", "Cc")
    )


def name_key(name: str) -> str:
    """Normalize a name to its words, without case, accents, width or punctuation.

    The spaces let `nearly_same` see word order and numerals. It ignores where they fall.
    """
    if name.isascii():
        return " ".join(_ASCII_WORD.findall(_symbols_as_words(name).lower().replace("'", ""))) or name
    return " ".join(_words(_plain(name))) or name.strip()


def _plain(text: str) -> str:
    """Return text without case, accents, width or apostrophes."""
    text = unicodedata.normalize("NFKD", _symbols_as_words(unicodedata.normalize("NFKC", text)).casefold())
    text = unicodedata.normalize("NFC", _ACCENTS.sub("", text)).translate(_STROKED)
    return re.sub("['’ʼ]", "", text)


def nearly_same(a_key: str, b_key: str) -> bool:
    """Whether two keys differ only by spacing, word order, 'the', a plural or one slip in a long name."""
    if _NUMBER.findall(a_key) != _NUMBER.findall(b_key):
        return False
    a, b = a_key.removeprefix("the ").split(), b_key.removeprefix("the ").split()
    if "".join(a) == "".join(b):
        return True
    if len(a) != len(b):
        return False
    if sorted(a) == sorted(b):
        # A name is turned around as "Rikyu, Sen no" is. "English to French" has another sense reversed.
        return f" {' '.join(a)} " in f" {' '.join(b + b)} "
    differing = [(one, other) for one, other in zip(a, b, strict=True) if not _same_word(one, other)]
    return not differing or (len(differing) == 1 and len(a_key) >= _TYPO_LENGTH and _is_typo(*differing[0]))


def near_duplicates(name: str, keys: Collection[str]) -> Iterator[str]:
    """Yield the name's own key if it is among `keys`, and then those that are nearly the same."""
    key = name_key(name)
    if key in keys:
        yield key
    from rapidfuzz import fuzz, process

    choices = list(keys)
    likely = {
        candidate
        for scorer in (fuzz.ratio, fuzz.token_sort_ratio)
        for candidate, _, _ in process.extract(key, choices, scorer=scorer, score_cutoff=60, limit=None)
    }
    yield from sorted(candidate for candidate in likely - {key} if nearly_same(key, candidate))


class NameSieve:
    """Narrows very many texts down to those that may hold a name, or one that is `nearly_same`."""

    def __init__(self, texts: Collection[str]) -> None:
        self._texts: list[str] = []
        self._letters: list[str] = []
        # One pass over many texts is far quicker than a pass over each, above all if they are ASCII.
        for group in filter(str.isascii, texts), filterfalse(str.isascii, texts):
            if own := list(group):
                self._texts += own
                joined = "\0".join([text.replace("\0", " ") for text in own])
                self._letters += _letters(_plain(joined)).split("\0")

    def resembling(self, name: str) -> list[str]:
        """Return the texts that have each of the name's words, but for a plural ending or a typo."""
        key, letters = name_key(name), self._letters
        places: Iterable[int] = range(len(self._texts))
        for word in sorted(key.removeprefix("the ").split(), key=len, reverse=True):
            start = end = _PLURAL_ENDING.sub("", word)
            if len(key) >= _TYPO_LENGTH and not word.isdecimal():  # one typo leaves one half whole
                start, end = start[: len(word) // 2], word[len(word) // 2 + 1 :]
            start, end = _letters(start), _letters(end)
            places = [at for at in places if start in letters[at] or end in letters[at]]
        return [self._texts[at] for at in places]


def _letters(text: str) -> str:
    return text.translate(_ASCII_MARKS) if text.isascii() else _MARKS.sub("", text)


def closest(name: str, candidates: Iterable[str], *, folded: bool = False) -> str | None:
    """Return the most similar candidate, for "did you mean". It is quicker if all are `folded`."""
    from rapidfuzz import process
    from rapidfuzz.distance import OSA

    best = process.extractOne(
        name,
        list(candidates),
        scorer=OSA.normalized_similarity,
        processor=None if folded else str.casefold,
        score_cutoff=0.7,
    )
    return best[0] if best else None


def suggestion(name: str, known: Collection[str], otherwise: str = "") -> str:
    """Return the hint for an unknown name: the one that was probably meant, or else the choices."""
    near = closest(name, known)
    return f"did you mean {near}?" if near else otherwise or f"use one of: {', '.join(known)}"


def _visible(text: str) -> str:
    """Remove control characters, direction marks and the like."""
    spaced = unicodedata.normalize("NFC", " ".join(text.split()))
    return "".join(c for c in spaced if c in _JOINERS or unicodedata.category(c) not in ("Cc", "Cf", "Cs"))


def _symbols_as_words(text: str) -> str:
    """Write `#` and `+` as words, so that C, C# and C++ stay three names."""
    has_symbol = "+" in text or "#" in text or "♯" in text
    return _PLUS.sub(" plus ", _SHARP.sub(" sharp ", text)) if has_symbol else text


def _words(text: str, also: str = "") -> list[str]:
    """Return the runs of letters and digits, with the combining marks that follow them."""
    kept = [" "]
    for character in text:
        kind = unicodedata.category(character)[0]
        attached = kept[-1] != " " and (kind == "M" or character in also)
        kept.append(character if kind in "LN" or attached else " ")
    return "".join(kept).split()


def _stem(text: str) -> str:
    text = unicodedata.normalize("NFC", text).lstrip(". ")
    while len(text.encode()) > MAX_STEM_BYTES:
        text = text[: min(len(text) - 1, MAX_STEM_BYTES)]
    stem = text.rstrip(". -" + _JOINERS)
    if not stem:
        raise VaultError("the title has nothing to make a file name of; give it a letter or a digit")
    return _RESERVED.sub(r"\g<0>_", stem)


def _same_word(one: str, other: str) -> bool:
    """Whether two words are equal but for an English plural."""
    short, long = sorted((one, other), key=len)
    plurals = (short + "s", re.sub("y$", "ies", short), re.sub("([sxzo]|[cs]h)$", r"\1es", short))
    return one == other or (len(short) > 2 and short.isascii() and long in plurals)


def _is_typo(one: str, other: str) -> bool:
    """Whether words differ by one typo. In short words only a swap counts: other edits make new words."""
    from rapidfuzz.distance import OSA

    short, long = sorted((one, other), key=len)
    swapped = sorted(one) == sorted(other)
    if len(long) < (3 if swapped else 6) or OSA.distance(one, other, score_cutoff=1) > 1:
        return False
    meant = _ROMAN.fullmatch(short) or long == "a" + short or {one[:5], other[:5]} in _CONTRASTS
    # One character is a whole syllable or word in scripts that are written wide.
    return not meant and display_width(long) <= len(long)
