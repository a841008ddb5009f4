"""Distinguishing names from everyday words, by wordfreq's lists for 42 languages.

Frequencies are on the Zipf scale: 3 is once in a million words, and 6 once in a thousand.
"""

import re
import unicodedata
from collections import Counter
from collections.abc import Iterable
from functools import cache
from statistics import median

from vaultkit.markdown.dates import MONTHS, WEEKDAYS
from vaultkit.markdown.english import HONORIFICS
from vaultkit.markdown.reading.phrases import Mention
from vaultkit.search.words import unspaced_script

LISTED = 3.0  # the lists end here
RARE_NAME = 3.6  # in a script without capitals, a rarer word is taken for a name
FAMILIAR = 4.0
EVERYDAY = 4.5
GRAMMAR = 5.7  # articles, pronouns and the like
SAME_EVERYWHERE = 0.55  # a name is about as frequent in other languages, and a word is not
LONGEST_WORD = 4  # characters, in Chinese and Japanese
AROUND = 500  # bytes on each side of a mention from which its language is guessed

_WORD = re.compile(r"[^\W\d_](?:[^\W\d_]|[\u0300-\u036f\u0900-\u0dff])*")
_LAST_WORD = re.compile(r"([^\W\d_]+),? \Z")
_GERMAN_ARTICLE = re.compile(r"(?i)d(?:e[mnrs]|ie|as)|[kms]?ein(?:e[mnrs]?)?|[aiv]o?m|zu[mr]")
# What a person does: not `Mark the date`, `Rose early`, `Art is hard` or `Art supplies ran out`.
_AFTER_A_SUBJECT = re.compile(
    r" (?:\w+ed|said|says|thinks|wants|told|came|went|met|sent|wrote|made|gave|took|brought|left)\b"
)
_CALENDAR = {*WEEKDAYS, *MONTHS.split()}
_PARTICLE = r"(?:of(?: the)?|upon|&|d[aeiou]|de l[ae]|del|v[ao]n(?: de[nr])?)"
_WORD_BEFORE = re.compile(rf"([^\W\d_]+)(?: {_PARTICLE} | |(?<=\b[SMF]t)\. |(?<=\b[OD])['’])\Z")
_WORD_AFTER = re.compile(rf" ({_PARTICLE} )?(?!I\b)(\w+)")
_REST_OF_FILE_NAME = re.compile(r" [\w-]++(?:/[\w/-]++)?\.[a-z]\w{1,3}\b")
_HONORIFIC = re.compile(rf"(?i)i|{'|'.join(HONORIFICS)}|dame|aunt|uncle|dear|herr|frau|mme")
# Everyday words that begin names, so that their capital counts even at the start of a sentence.
_OPENS_NAMES = re.compile(
    r"New|Old|Great(?:er)?|Little|Upper|Lower|Central|(?:North|South|East|West)(?:ern)?|Sa(?:n|nta|int)"
    r"|[SMF]t|[OD]|L[ao]s|[FP]ort|Lake|Mount|Cape|University|Bank|Museum|Duke|Duchess|King|Queen|Prince"
)
_BY_SCRIPT = {"han": ("zh", "ja"), "hiragana": ("ja",), "katakana": ("ja",), "hangul": ("ko",)}
_OTHER_LANGUAGES = ("en", "de", "fr", "it", "nl", "sv")
_NAMED_TYPES = ("person", "organization", "company", "place", "location", "city", "country")


class CommonWords:
    """Word frequencies, read for each language on first use. They take memory, so keep this for one run."""

    def __init__(self) -> None:
        self._lists: dict[str, dict[str, float]] = {}

    def is_common(self, mention: Mention, page: bytes, kind: str) -> bool:
        """Whether a mention may be ordinary language or part of a longer name, and not a name of a type."""
        written, line, start = mention.words, mention.line, mention.column
        end = start + len(written)
        if self.is_in_longer_name(mention, page):
            return True
        if unspaced_script(written[0]):
            candidates = _unspaced_languages(mention)
            is_name = kind in _NAMED_TYPES and not (kind == "person" and "zh" in candidates)
            return not is_name and self._zipf(written, candidates) >= RARE_NAME
        words = _WORD.findall(written)
        if not words or any(map(str.isdigit, written)) or any(map(str.isupper, written[1:])):
            return written.isupper() and line.isupper() and self._zipf(written, ["en"]) >= EVERYDAY
        beside = f"{line[:start][-AROUND:]} {line[end : end + AROUND]}"
        own = {*self._languages(beside, written), *self._languages(_around(mention, page), written)} or {"en"}
        languages = {"en", *own}
        *_, rarest = frequencies = sorted((self._zipf(word, languages) for word in words), reverse=True)
        if not rarest:
            return False
        if len(words) > 1:
            return rarest >= EVERYDAY or frequencies[-2] >= GRAMMAR
        if written.lower() == written.upper():
            return rarest >= RARE_NAME and kind not in _NAMED_TYPES
        if written.islower() or written.lower() in _CALENDAR or line[end : end + 2].strip().isupper():
            return True
        if _has_a_names_capital(line[:start], languages, kind):
            return False
        acts = kind == "person" and ("en" not in own or bool(_AFTER_A_SUBJECT.match(line, end)))
        return not ((acts or rarest < FAMILIAR) and self._is_international(written, rarest))

    def is_in_longer_name(self, mention: Mention, page: bytes) -> bool:
        """Whether a name runs on into the words beside it: New York, Apollo 11, York notes.pdf."""
        if unspaced_script(mention.words[0]):
            return self._ends_inside_a_word(mention)
        following = _unwrapped(page[mention.end : mention.end + AROUND])
        if _REST_OF_FILE_NAME.match(following):
            return True
        if mention.words == mention.words.lower():
            return False
        before = _unwrapped(page[max(mention.start - AROUND, 0) : mention.start])
        after = _WORD_AFTER.match(following)
        last, is_one_word = _WORD_BEFORE.search(before[-60:]), " " not in mention.words
        if last and _OPENS_NAMES.fullmatch(last[1]):
            return True
        if after and is_one_word and after[2].isdigit() and len(after[2]) < 4:
            return True
        if after and _is_part_of_name(after[2]) and (is_one_word or not after[1]):
            return True
        if not last or not _is_part_of_name(word := last[1]):
            return False
        if 0 < (frequency := self._zipf(word, ["en"])) < GRAMMAR and self._is_international(word, frequency):
            return True
        is_mid_sentence = before.removesuffix(last[0]).rstrip(" ,(")[-1:].isalnum()
        # German gives every noun a capital.
        return is_mid_sentence and "de" not in self._languages(_around(mention, page), mention.words)

    def frequency(self, word: str) -> float:
        """Return how frequent a word is in English, or 0 if it is too rare to be listed."""
        return self._zipf(word, ["en"])

    def is_international(self, word: str) -> bool:
        """Whether a word is about as frequent in other languages as in English."""
        return self._is_international(word, self.frequency(word))

    def _ends_inside_a_word(self, mention: Mention) -> bool:
        """Whether an end of a mention lies inside a common word of Chinese or Japanese."""
        line, start, languages = mention.line, mention.column, _unspaced_languages(mention)
        end = start + len(mention.words)
        crossing = (
            line[first:last]
            for edge in (start, end)
            for first in range(max(edge - LONGEST_WORD + 1, 0), edge)
            for last in range(edge + 1, min(first + LONGEST_WORD, len(line)) + 1)
        )
        in_han = (word for word in crossing if set(map(unspaced_script, word)) == {"han"})
        return any(
            self._zipf(word, languages) >= (LISTED if line[start:end] in word else RARE_NAME)
            for word in in_han
        )

    def _is_international(self, word: str, frequency: float) -> bool:
        return frequency - median(self._zipf(word, [one]) for one in _OTHER_LANGUAGES) <= SAME_EVERYWHERE

    def _languages(self, text: str, word: str) -> list[str]:
        """Guess a text's languages by their commonest words or, failing that, by the word's script."""
        words = [_key(one) for one in _WORD.findall(text)]
        english = sum(self._zipf(one, ["en"]) >= GRAMMAR for one in words)
        if word.isascii() and english * 3 >= len(words):  # which spares reading the other lists
            return ["en"]
        votes = Counter(language for one in words for language in _commonest().get(one, ()))
        if votes:
            return [language for language, count in votes.items() if count == max(votes.values())]
        script = _script(word)
        own = (one for key, them in _commonest().items() if _script(key) == script for one in them)
        return [] if script == "LATIN" else sorted(set(own))

    def _zipf(self, word: str, languages: Iterable[str]) -> float:
        for language in set(languages) - self._lists.keys():
            self._lists[language] = _read(language, LISTED)
        return max((self._lists[language].get(_key(word), 0) for language in languages), default=0)


@cache
def _commonest() -> dict[str, list[str]]:
    """Return the function words of every language, each with its languages."""
    found: dict[str, list[str]] = {}
    for language in _files():
        for word in _read(language, GRAMMAR):
            found.setdefault(word, []).append(language)
    return found


def _around(mention: Mention, page: bytes) -> str:
    return page[max(mention.start - AROUND, 0) : mention.end + AROUND].decode(errors="ignore")


def _unspaced_languages(mention: Mention) -> tuple[str, ...]:
    """Return the languages that a mention in a script without spaces may be in."""
    if any(unspaced_script(one) == "hiragana" for one in mention.line):
        return ("ja",)
    return _BY_SCRIPT.get(unspaced_script(mention.words[0]) or "", ())


def _unwrapped(markdown: bytes) -> str:
    """Return text as it is read: without headings, markup or the line breaks inside a paragraph."""
    markup = r"(?m)^#+ .*|(?<=\n)(?:> ?)++(?!\[!)|[*_=\r]|\[\[(?:[^\[\]|]*+\|)?|\]\]"
    text = re.sub(markup, "", markdown.decode(errors="ignore"))
    return re.sub(r"[^\S\n]*+\n[^\S\n]*+(?!\n)|[^\S\n]+", " ", text)


def _is_part_of_name(word: str) -> bool:
    return word[0].isupper() and not (_HONORIFIC.fullmatch(word) or word.lower() in _CALENDAR)


def _has_a_names_capital(before: str, languages: set[str], kind: str) -> bool:
    """Whether a capital after these words marks a name, unlike one at a sentence's start or in a title."""
    if (last := _LAST_WORD.search(before[-40:])) is None:
        return False
    if "de" in languages:  # German gives every noun one, but a person takes no article
        return kind == "person" and not _GERMAN_ARTICLE.fullmatch(last[1])
    opens_sentence = not before.removesuffix(last[0]).rstrip()[-1:].isalpha()
    return last[1].islower() or opens_sentence


def _key(word: str) -> str:
    return unicodedata.normalize("NFC", word).casefold()


def _script(word: str) -> str:
    return unicodedata.name(word[0], "").partition(" ")[0]


def _files() -> dict[str, str]:
    from wordfreq import available_languages

    return available_languages("small")


def _read(language: str, least: float) -> dict[str, float]:
    """Read a language's words down to a frequency. wordfreq's own look-up would cache every list."""
    from wordfreq import cB_to_zipf, read_cBpack

    bands = ((cB_to_zipf(-number), words) for number, words in enumerate(read_cBpack(_files()[language])))
    return {word: zipf for zipf, words in bands if zipf >= least for word in words}
