"""A PDF's own text, with what typesetting did to its words undone."""

import math
import re
import unicodedata
from collections.abc import Callable
from itertools import pairwise
from typing import TYPE_CHECKING, NamedTuple

if TYPE_CHECKING:
    from pypdf import PageObject

COMMON = 3.0  # on wordfreq's Zipf scale: once in a million words

_CLOSED_COMPOUNDS = ("da", "de", "fi", "hu", "nl", "sv")  # languages that write "Brennofen" as one word
_CONJUNCTIONS = ("and", "or", "und", "oder", "bzw", "och", "og", "eller")
_LIGATURE = re.compile("[\ufb00-\ufb06]")
_BROKEN = re.compile(r"(?<!\S)(\S+?) ?([-\u2010\u00ad]) *\n{1,2} *(\w+)")
_SCRIPT = re.compile(r"[-+−]?\d[\d,.–]{0,8}|[-+−]")


class _Run(NamedTuple):
    """Text in one font."""

    text: str
    size: float
    height: float  # of its baseline


def page_text(page: "PageObject", on_step: Callable[..., None] | None = None) -> str:
    """Return a page's text, in which small raised and lowered numbers are marked as such.

    `on_step` is called before each of the page's instructions, and may raise to stop.
    """
    runs: list[_Run] = []

    def visit(text: str, outer: list[float], inner: list[float], _font: object, size: float) -> None:
        if text.strip():
            scale = math.hypot(*inner[2:4]) * math.hypot(*outer[2:4])
            runs.append(_Run(text, size * scale, inner[5] * outer[3] + outer[5]))

    text, pieces, at = page.extract_text(visitor_text=visit, visitor_operand_before=on_step), [], 0
    for before, run in pairwise(runs):
        rise, number = run.height - before.height, run.text.strip()
        if run.size < 0.85 * before.size and abs(rise) < 0.7 * before.size and _SCRIPT.fullmatch(number):
            pair = re.compile(rf"{re.escape(before.text.strip())}(\s*{re.escape(number)})")
            if found := pair.search(text, at):
                tag = "sub" if rise < 0 else "sup"
                pieces += [text[at : found.start(1)], f"<{tag}>{number}</{tag}>"]
                at = found.end()
    return "".join([*pieces, text[at:]]).strip()


def from_typeset(text: str) -> str:
    """Spell out ligatures, and join the words that were broken at a line's end."""
    text = _LIGATURE.sub(lambda found: unicodedata.normalize("NFKC", found[0]), text)
    words = set(re.findall(r"\w+(?:-\w+)*", text.lower()))
    language = _language(words)
    return _BROKEN.sub(lambda found: _joined(found, words, language), text).replace("\u00ad", "")


def _language(words: set[str]) -> str:
    """Return the language with the most stop words among these, of those that break words with hyphens."""
    from stopwordsiso import stopwords
    from wordfreq import available_languages

    others = sorted(available_languages().keys() - {"ja", "ko", "zh"})
    longer = {word for word in words if len(word) > 1}
    return max(["en", *others], key=lambda language: len(longer & stopwords(language)))


def _joined(found: re.Match[str], words: set[str], language: str) -> str:
    """Join a broken word. Its hyphen stays in a compound, a range of numbers or an address."""
    from wordfreq import zipf_frequency

    start, hyphen, end = found.groups()
    first, second = re.split(r"\W", start)[-1].lower(), end.lower()
    is_plain = first.isalpha() and second.isalpha() and (end.islower() or (start + end).isupper())
    if hyphen == "\u00ad" or (is_plain and first + second in words):
        return start + end
    if found[0][len(start)] == " " and not (is_plain and zipf_frequency(first + second, language) >= COMMON):
        return found[0]  # a dash
    if not is_plain or re.search(r"[/@]", start) or f"{first}-{second}" in words:
        return f"{start}-{end}"
    whole, *halves = (zipf_frequency(word, language) for word in (first + second, first, second))
    if whole < COMMON and second in _CONJUNCTIONS:  # pre- and post-war
        return f"{start}- {end}"
    if language in _CLOSED_COMPOUNDS:
        return start + end
    rarest = min(halves)
    is_compound = (
        whole < min(COMMON, rarest - 1) and rarest >= COMMON + 0.5 and min(len(first), len(second)) > 2
    )
    return f"{start}-{end}" if is_compound else start + end
