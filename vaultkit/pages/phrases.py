"""Finding known names in running text, in any script."""

import re
import unicodedata
from collections.abc import Iterable, Iterator
from typing import NamedTuple

from vaultkit.pages.mentions import prose
from vaultkit.pages.names import columns
from vaultkit.pages.paths import fold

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

Phrase = tuple[str, ...]


class Mention(NamedTuple):
    phrase: Phrase
    words: str  # as the page has them
    start: int
    end: int
    in_table: bool


def phrase_of(name: str) -> Phrase:
    return tuple(fold(token) for token in re.findall(_TOKEN, unicodedata.normalize("NFC", name.strip())))


def is_distinct(name: str) -> bool:
    """Whether a name says enough to be looked for: not `a`, `2024` or `→`."""
    return any(map(str.isalpha, name)) and (
        columns(name) >= 3 or (not name.isascii() and columns(name) > len(name))
    )


class Phrasebook:
    def __init__(self, phrases: Iterable[Phrase]) -> None:
        self._phrases = set(phrases)
        self._starts = {phrase[:length] for phrase in self._phrases for length in range(1, len(phrase) + 1)}

    def mentions(self, data: bytes) -> Iterator[Mention]:
        """The longest phrase at each place in a page's prose where a link may stand."""
        for start, end, in_table in prose(data):
            text, at, offset = data[start:end].decode(), 0, start
            for phrase, first, last in self._in(text):
                offset += len(text[at:first].encode())
                at, words = first, text[first:last]
                yield Mention(phrase, words, offset, offset + len(words.encode()), in_table)

    def _in(self, text: str) -> Iterator[tuple[Phrase, int, int]]:
        tokens = list(re.finditer(_TOKEN, text))
        words = [fold(token[0]) for token in tokens]
        japanese, index = bool(_KANA.search(text)), 0
        while index < len(words):
            length, best = 1, 0
            while (
                index + length <= len(words)
                and (phrase := tuple(words[index : index + length])) in self._starts
            ):
                span = tokens[index].start(), tokens[index + length - 1].end()
                if phrase in self._phrases and _stands_alone(text, *span, japanese):
                    best = length
                length += 1
            if best:
                yield (
                    tuple(words[index : index + best]),
                    tokens[index].start(),
                    tokens[index + best - 1].end(),
                )
            index += best or 1


def _stands_alone(text: str, start: int, end: int, japanese: bool) -> bool:
    """Whether the span is a word of its own: not part of wabi-sabi, nor 京都 in 東京都."""
    left, right = text[max(start - 1, 0) : start + 1] if start else "", text[end - 1 : end + 1]
    if (
        left[:1] in ("!", "\\", "[")
        or re.compile(_JOINED).match(text, max(start - 2, 0), start + 1)
        or re.compile(_JOINED).match(text, end - 1)
    ):
        return False
    # Chinese is all Han, so only there may a short name touch other Han characters.
    han = _HAN if end - start == 1 or (japanese and end - start == 2) else _KATAKANA
    runs_on = rf"[{_KATAKANA}]{{2}}|[{han}]{{2}}"
    return not (re.fullmatch(f"{runs_on}|[{_HANGUL}]{{2}}", left) or re.fullmatch(runs_on, right))
