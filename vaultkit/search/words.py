"""Normalizes and tokenizes text for the index: no case or accents, and CJK a character at a time."""

import re
import unicodedata
from functools import cache

# M* keeps the vowel signs of Indic scripts inside their words.
TOKENIZER = "porter unicode61 remove_diacritics 0 categories 'L* N* M*'"

_ACCENTS = re.compile("[\u00ad\u0300-\u036f\u0591-\u05bd\u05bf-\u05c7\u0640\u064b-\u065f\ufe00-\ufe0f]+")
_STROKED = {"ø": "o", "ł": "l", "đ": "d", "ħ": "h", "ı": "i", "æ": "ae", "œ": "oe"}
_NOT_ASCII = re.compile(r"[^\x00-\x7f]+")
_SCRIPTS = (
    (0x0E00, 0x0EFF, "thai"),  # with Lao
    (0x1000, 0x109F, "thai"),  # Burmese and Khmer are written the same way
    (0x1780, 0x17FF, "thai"),
    (0x3005, 0x3005, "han"),
    (0x3041, 0x309F, "hiragana"),
    (0x30A1, 0x30FF, "katakana"),
    (0x3400, 0x9FFF, "han"),
    (0xAC00, 0xD7A3, "hangul"),
    (0x20000, 0x3134F, "han"),
)


@cache
def unspaced_script(character: str) -> str:
    """Return a character's script if that has no spaces between words or attaches particles, else ""."""
    return next((name for first, last, name in _SCRIPTS if first <= ord(character) <= last), "")


@cache
def _kept(character: str) -> str:
    if unicodedata.category(character)[0] not in "LNM":
        return " "
    return f" {character} " if unspaced_script(character) else _STROKED.get(character, character)


def folded(text: str) -> str:
    """Remove case, accents and compatibility forms. The marks that make one kana another stay."""
    if text.isascii():
        return text.lower()
    bare = _ACCENTS.sub("", unicodedata.normalize("NFKD", text).casefold())
    return unicodedata.normalize("NFC", bare)


def indexed(text: str) -> str:
    """Normalize text for FTS5, which then only has to split it at ASCII punctuation and spaces."""
    return _NOT_ASCII.sub(lambda run: "".join(map(_kept, run[0])), folded(text))


def tokens(text: str) -> list[str]:
    """Return the words that FTS5 finds in a text, before stemming."""
    return re.findall(r"[^\x00-/:-`{-\x7f]+", indexed(text))
