"""Tells which languages a text may be in, by its scripts and its stop words."""

import gzip
import json
from collections.abc import Mapping, Sequence
from functools import cache
from importlib.util import find_spec
from itertools import chain
from pathlib import Path
from typing import TypeAlias

from vaultkit.markdown.patterns import lazy_pattern

Languages: TypeAlias = tuple[str, ...]  # ISO 639-1 codes: one, or all that a short text leaves possible

_LATIN_CODES = "ca cs da de eo es et eu fi fr ga hr hu id it lt nl no pl pt ro st sv tr vi"
ENGLISH = ("en",)
LATIN = tuple(_LATIN_CODES.split())
# The last code point of each script, and its stemmed languages. That tuple also serves as the script's name.
_SCRIPTS: dict[str, Languages] = {
    "\u036f": LATIN,
    "\u03ff": ("el",),
    "\u052f": ("ru", "hr"),
    "\u058f": ("hy",),
    "\u05ff": ("yi",),
    "\u08ff": ("ar", "fa"),
    "\u097f": ("hi", "ne"),
    "\u0b7f": (),
    "\u0bff": ("ta",),
    "\u1dff": (),
    "\u1eff": LATIN,
}
_NOT_ASCII = lazy_pattern(r"[^\x00-\x7f]")
_OWN_LETTERS = {"ru": lazy_pattern("[ыэъёйяющь]"), "hr": lazy_pattern("[ђјљњћџ]")}  # in Cyrillic

SURE = 3  # different stop words that show a language
LEAST_SHARE = 0.15  # of a text's different words; prose has more stop words, and code or a list has fewer
SHORT = 30  # different words

# The library's English list also holds words such as "fire", "bill" and "work".
_ENGLISH_STOP_WORDS = """
    a an the this that these those some any each every all both either neither no not nor such other another
    i me my mine we us our ours you your yours he him his she her hers it its they them their theirs one
    myself ourselves yourself himself herself itself themselves something anything someone anyone everything
    what which who whom whose when where why how whether much many more most few
    am is are was were be been being do does did done doing have has had having
    can cannot could shall should will would might must
    s t d m ll re ve don doesn didn isn aren wasn weren hasn haven hadn couldn shouldn wouldn
    about above across after against along among around as at before behind below between by down during for
    from in into of off on onto out over per since through to toward towards under until up upon via with
    within without and or but if because so than then though although while unless
    also again ever here there just only too very please
"""


@cache
def stop_words(language: str) -> frozenset[str]:
    """Return a language's function words, such as "the" and "der"."""
    if language == "en":
        return frozenset(_ENGLISH_STOP_WORDS.split())
    return frozenset(stop_lists().get(language, ()))


@cache
def stop_lists() -> dict[str, list[str]]:
    """Return stopwordsiso's lists, by language."""
    lists: dict[str, list[str]] = json.loads(_data_of("stopwordsiso", "stopwords-iso.json"))
    return lists


@cache
def english_words() -> frozenset[str]:
    """Return the words that English uses at least once in a million, by wordfreq's list."""
    import msgpack

    _header, *bands = msgpack.unpackb(gzip.decompress(_data_of("wordfreq", "data/small_en.msgpack.gz")))
    return frozenset(chain.from_iterable(bands))


def _data_of(package: str, file: str) -> bytes:
    """Read a package's data file. Importing the package would take many times as long."""
    found = find_spec(package)
    assert found and found.origin
    return (Path(found.origin).parent / file).read_bytes()


@cache
def script_of(letter: str) -> Languages:
    """Return the stemmed languages, other than English, that are written with a letter."""
    return next((languages for last, languages in _SCRIPTS.items() if letter <= last), ())


def detect(
    words: Sequence[str], page: Mapping[Languages, Languages] | None = None
) -> dict[Languages, Languages]:
    """Return, for each script, the languages of the words in it.

    `page` is the result for the whole page, which holds for a part that shows no language of its own.
    """
    distinct = set(words)
    scripts = {LATIN: set(filter(str.isascii, distinct))}
    for word in distinct - scripts[LATIN]:
        scripts.setdefault(script_of(word[0]), set()).add(word)
    found = {}
    for script, own in scripts.items():
        if script and own:
            is_aside = len(own) < len(distinct) / 2
            found[script] = (
                _evident(script, own) or (page or {}).get(script) or _possible(script, own, is_aside)
            )
    return found


def is_plainly_english(part: str) -> bool:
    """Whether a part of an English page is surely English too. This is much quicker than `detect`."""
    if not part.isascii() and any(map(str.isalpha, _NOT_ASCII.findall(part))):
        return False
    words = part.split()
    return len(words) < 2 * SURE or len(stop_words("en").intersection(words)) >= max(SURE, len(words) / 12)


def _evident(script: Languages, words: set[str]) -> Languages:
    """Return the languages that have about the most stop words among these words, if they have enough."""
    if len(script) == 1:
        return script
    if script[0] in _OWN_LETTERS:
        return tuple(language for language in script if any(map(_OWN_LETTERS[language].search, words)))
    enough = max(SURE, LEAST_SHARE * min(len(words), 4 * SHORT))
    english = _votes(ENGLISH, words)["en"]
    if english >= min(max(SURE, len(words) / 3), 4 * SURE):  # spares loading the other lists
        return ENGLISH
    votes = _votes(script, words)
    if english >= (most := max(votes.values())):
        return ENGLISH if english >= enough else ()
    return tuple(language for language in script if votes[language] >= most - 1) if most >= enough else ()


def _possible(script: Languages, words: set[str], is_aside: bool) -> Languages:
    """Return the languages that words with few stop words may be in. Code and lists count as English."""
    if script == LATIN and is_aside:  # a few names in a text in another script
        return ENGLISH
    votes, english = _votes(script, words), _votes(ENGLISH, words)["en"]
    most = max(votes.values())
    is_unaccented = sum(not word.isascii() for word in words) < len(words) / 20
    if is_unaccented and (english > most or (len(words) > SHORT and most < SURE + 2 * english)):
        return ENGLISH
    return tuple(language for language in script if votes[language] >= most - 1 or not stop_words(language))


def _votes(languages: Languages, words: set[str]) -> dict[str, int]:
    """Count each language's stop words."""
    votes = dict.fromkeys(languages, 0)
    for word in words & _stop_words_of_any(languages):
        for language in _voters(word, languages):
            votes[language] += 1
    return votes


@cache
def _stop_words_of_any(languages: Languages) -> frozenset[str]:
    return frozenset[str]().union(*map(stop_words, languages))


@cache
def _voters(word: str, languages: Languages) -> list[str]:
    """Return the languages of a stop word. Some lists hold the whole alphabet, so letters don't count."""
    return [language for language in languages if word[1:] and word in stop_words(language)]
