"""Finding known names in running text, in any script."""

import re
import unicodedata
from bisect import bisect_left
from collections.abc import Iterable, Iterator
from typing import NamedTuple

from vaultkit.markdown.names import display_width
from vaultkit.markdown.paths import fold
from vaultkit.markdown.reading.mentions import prose

_HAN = "\u3005\u3400-\u4dbf\u4e00-\u9fff\uf900-\ufaff\U00020000-\U0003134f"
_KATAKANA = "\u30a1-\u30fa\u30fc\uff66-\uff9f"
_HANGUL = "\uac00-\ud7a3"
# Scripts that put no space between words, or join particles to them, are matched by the character.
_UNSPACED = f"{_HAN}{_KATAKANA}{_HANGUL}\u3041-\u3096\u0e00-\u0eff\u1000-\u109f\u1780-\u17ff"
_MARKS = "\u0300-\u036f\u0591-\u05c7\u064b-\u065f\u0900-\u0dff\u3099\u309a"
# Patterns with such wide ranges are slow to compile, so that waits until they are used.
_TOKEN = rf"[{_UNSPACED}][\u3099\u309a]?|(?:[^\W{_UNSPACED}]|[{_MARKS}])+|\S|\n"
_KANA = re.compile("[\u3041-\u30fa]")
_JOINED = rf"[^\W{_UNSPACED}][-/@.][^\W{_UNSPACED}]"
_TERM = rf"([{_UNSPACED}])(?= ?([{_UNSPACED}]))|((?:[^\W\d_{_UNSPACED}]|[{_MARKS}]){{2,}})"

COMPOUND_PART = 5  # a name of so many characters is no chance part of a longer word
STEM_LETTERS = 5  # a word's start stands for its inflected forms, in any language that inflects at the end

Phrase = str  # folded words, with one space between


class Mention(NamedTuple):
    """One occurrence of a known phrase in a page."""

    phrase: Phrase
    words: str  # as the page has them
    start: int
    end: int
    in_table: bool
    line: str  # the run of text that it stands in
    column: int


def phrase_of(name: str) -> Phrase:
    """Normalize a name to case-folded tokens with one space between them."""
    return " ".join(map(fold, re.findall(_TOKEN, unicodedata.normalize("NFC", " ".join(name.split())))))


def terms_of(text: str) -> list[str]:
    """Return terms for comparing texts: word prefixes, and character pairs in scripts without spaces."""
    return [first + second + word[:STEM_LETTERS] for first, second, word in re.findall(_TERM, fold(text))]


def is_distinct(name: str) -> bool:
    """Whether a name is distinctive enough to search for: not `a`, `2024` or `→`."""
    is_wide = not name.isascii() and display_width(name) > len(name)
    return any(map(str.isalpha, name)) and (is_wide or display_width(name) >= 3)


class PhraseMatcher:
    """Finds the longest matches of a set of phrases in text."""

    def __init__(self, phrases: Iterable[Phrase]) -> None:
        self._phrases = [*sorted(phrases), chr(0x10FFFF) * 2]  # the last spares a bounds check
        self._first_words = {phrase.partition(" ")[0] for phrase in self._phrases}

    def mentions(self, data: bytes) -> Iterator[Mention]:
        """Yield the longest phrase at each place in a page's prose where a link may be added."""
        for start, end, in_table in prose(data):
            text, at, offset = data[start:end].decode(), 0, start
            for phrase, first, last in self.in_line(text):
                offset += len(text[at:first].encode())
                at, words = first, text[first:last]
                yield Mention(phrase, words, offset, offset + len(words.encode()), in_table, text, first)

    def in_line(self, text: str) -> Iterator[tuple[Phrase, int, int]]:
        """Yield the longest phrase at each place in a line of plain text, with its span."""
        written = re.findall(_TOKEN, text)
        words = list(map(str.lower if text.isascii() else fold, written))
        bounds: list[int] = []
        reached = 0
        for first in [index for index, word in enumerate(words) if word in self._first_words]:
            for phrase, last in reversed(self._starting(words, first)) if first >= reached else ():
                if not bounds:  # most lines hold no phrase
                    bounds = [token.start() for token in re.finditer(_TOKEN, text)]
                    japanese = bool(_KANA.search(text))
                start, end = bounds[first], bounds[last] + len(written[last])
                if _stands_alone(text, start, end, japanese):
                    reached = last + 1
                    yield phrase, start, end
                    break

    def _starting(self, words: list[str], first: int) -> list[tuple[Phrase, int]]:
        """Return the phrases that start at a word, shortest first, each with its last word's index."""
        found, phrase = [], ""
        for index in range(first, len(words)):
            phrase += words[index]
            nearest = self._phrases[bisect_left(self._phrases, phrase)]
            if nearest == phrase:
                found.append((phrase, index))
            elif not nearest.startswith(f"{phrase} "):
                break
            phrase += " "
        return found


def _stands_alone(text: str, start: int, end: int, japanese: bool) -> bool:
    """Whether the span is a word of its own: not part of wabi-sabi, nor 京都 in 東京都."""
    left, right = text[max(start - 1, 0) : start + 1] if start else "", text[end - 1 : end + 1]
    if (
        left[:1] in ("!", "\\", "[")
        or right[1:] == "("  # `[[a]](b)` reads as a link to b
        or re.compile(_JOINED).match(text, max(start - 2, 0), start + 1)
        or re.compile(_JOINED).match(text, end - 1)
    ):
        return False
    # Chinese is all Han, so only there may a short name touch other Han characters.
    han = _HAN if end - start == 1 or (japanese and end - start == 2) else _KATAKANA
    runs_on = rf"[{_KATAKANA}]{{2}}|[{han}]{{2}}"
    if end - start >= COMPOUND_PART:
        runs_on = ".\u30fc"  # only a long vowel's mark shows that the word goes on
    return not (re.fullmatch(f"{runs_on}|[{_HANGUL}]{{2}}", left) or re.fullmatch(runs_on, right))
