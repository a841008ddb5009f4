"""Normalizes and tokenizes text for the index: no case or accents, and CJK a character at a time."""

import unicodedata
from collections.abc import Callable
from functools import cache, lru_cache

from vaultkit.markdown.patterns import lazy_pattern

# M* keeps the vowel signs of Indic scripts inside their words, and Co the mark inside a stem's token.
TOKENIZER = "porter unicode61 remove_diacritics 0 categories 'L* N* M* Co'"

_ACCENTS = lazy_pattern(
    "[\u00ad\u0300-\u036f\u0591-\u05bd\u05bf-\u05c7\u0640\u064b-\u065f\u093c\ufe00-\ufe0f]+"
)
_STROKED = {"ø": "o", "ł": "l", "đ": "d", "ħ": "h", "ı": "i", "æ": "ae", "œ": "oe"}
_YEH_AND_KAF = {"\u06cc": "\u064a", "\u0649": "\u064a", "\u06a9": "\u0643"}  # Persian forms, as Arabic
_DIGITS = {chr(zero + digit): str(digit) for zero in (0x660, 0x6F0, 0x966, 0xE50) for digit in range(10)}
_VARIANTS = str.maketrans(_STROKED | _YEH_AND_KAF | _DIGITS)
_SIGNS = {  # after a lone letter
    lazy_pattern(r"\+\+(?<=[a-z]..)(?<![a-z0-9]...)(?![a-z+])"): "plusplus ",
    lazy_pattern(r"#(?<=[a-z].)(?<![a-z0-9]..)(?![a-z#])"): "sharp ",
}
_TOKEN = lazy_pattern(r"[^\x00-/:-`{-\x7f]+")
_NOT_ASCII = lazy_pattern(r"[^\x00-\x7f]+")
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
    if not character.isascii() and unicodedata.category(character)[0] not in "LNM":
        return "#" if character == "♯" else " "
    return f" {character} " if unspaced_script(character) else character


def folded(text: str) -> str:
    """Remove case, accents and compatibility forms. The marks that make one kana another stay."""
    if text.isascii():
        return text.lower()
    bare = _ACCENTS.sub("", unicodedata.normalize("NFKD", text).casefold())
    return unicodedata.normalize("NFC", bare).translate(_VARIANTS)


def indexed(text: str) -> str:
    """Normalize text for FTS5, which then only has to split it at ASCII punctuation and spaces."""
    return _separated(text, folded)


def tokens(text: str) -> list[str]:
    """Return the words that FTS5 finds in a text, before stemming."""
    return _TOKEN.findall(indexed(text))


def spelled(text: str) -> list[str]:
    """Return a text's words in lower case, with the accents that stemmers need."""
    return _TOKEN.findall(_separated(unicodedata.normalize("NFC", text), _lowered))


def _lowered(text: str) -> str:
    return unicodedata.normalize("NFKC", text).replace("İ", "i").replace("\u00ad", "").lower()


def _separated(text: str, normalized: Callable[[str], str]) -> str:
    """Normalize what is not ASCII, and separate all words. The signs of C++ and C# become letters."""
    if not text.isascii():
        text = _NOT_ASCII.sub(lambda run: _spaced(run[0], normalized), text)
    text = text.lower()
    for sign, name in _SIGNS.items() if "+" in text or "#" in text else ():
        text = sign.sub(name, text)
    return text


@lru_cache(maxsize=1024)
def _spaced(run: str, normalized: Callable[[str], str]) -> str:
    return "".join(map(_kept, normalized(run)))
