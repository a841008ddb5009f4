"""Finding a quotation in a text, whatever its whitespace, letter case, typography and Markdown markup."""

import html
import re
import unicodedata
from array import array
from bisect import bisect_left, bisect_right
from collections.abc import Callable
from functools import cache, cached_property
from itertools import accumulate

from vaultkit.markdown.patterns import lazy_pattern

PASSAGE_LENGTH = 400

_SKIP = "\0"  # overwrites a character that does not count, so that offsets hold
_PLAIN = {
    **dict.fromkeys("\"'‘’‚‛“”„‟«»‹›′″ʼ´「」『』", "'"),
    **dict.fromkeys("‐‑‒–—―−", "-"),
    "⁄": "/",
    "|": " ",  # between a table's cells
}
_LINK = lazy_pattern(
    r"\[\^[^\[\]\s]++\]|!\[\[[^\[\]\n]++\]\]|\[\[(?:[^\[\]|\n]*+\||#)?"
    r"|\]\((?:[^()\n]|\([^()\n]*+\))*+\)|<(?!/?(?:s|del|strike|sup)>)/?[a-zA-Z][^<>\n]*+>"
)
_RAISED = lazy_pattern(r"(?<!\d)<sup>|</sup>")  # after a digit it counts, since 10² is not 102
_MARKUP = lazy_pattern(
    r"(?m)^(?:[ \t]*+(?:>|#{1,6}(?= )|[-+](?= \D)))++|(?<!\S)\^[\w-]++(?=[ \t\r]*+$)"
    r"|[\[\]`]|==|\\(?![^\W_])|(?<!\d)[*_]|[*_](?!\d)"
)
_ENTITY = lazy_pattern(r"&#?\w{1,32};")
# A dash between words may be a broken word's. A space counts only where it parts two numbers.
_JOINT = lazy_pattern(r"(?<=[^\W\d])[\s\0]*+-[-\s\0]*+(?=[^\W\d])|(?<=-)-++")
_GAP = lazy_pattern(r"(?<=\d)\0*+ [ \0]*+(?=\d)")
_OPEN_WORD = lazy_pattern(r"\w\|\w|(?:\d[.,/]|(?<!\w)[-.])\|\d|\d\|[.,/]\d|\w\|'t|(?i:\b(?:non|un)-)\|\w")
_EMPHASIS = lazy_pattern(
    r"(?<!\0)\0\0?(?!\0)"
)  # in **im**possible. A longer gap is a tag, which may part words.
_UNSPACED = lazy_pattern(r"[\u0e00-\u0eff\u1000-\u109f\u1780-\u17ff\u2e80-\u9fff\uac00-\ud7af]")
_SENTENCE_END = lazy_pattern(r"(?<=[.!?])\s|(?<=[。！？])|\n\s*\n|\f|\n(?=[-*+#>|])")


def find_quote(text: str, quote: str) -> tuple[int, int] | None:
    """Return where a text first has a quotation, which may not begin or end inside a word or a number."""
    # Markup is tried as text too, since a quotation may hold half of a link.
    # Markup that only the quotation has is never passed over: it could hide words, as in "is <not> hot".
    is_copied = all(markup in text for markup in _LINK.findall(quote))
    for has_links in (True, False) if _LINK.search(text) else (True,):
        folded, wanted = _folded(text, has_links), _wanted(quote, has_links and is_copied)
        at = folded.letters.find(wanted) if wanted else -1
        while at >= 0:
            start, end = folded.span(at, at + len(wanted))
            if folded.is_boundary(start) and folded.is_boundary(end):
                return start, end
            at = folded.letters.find(wanted, at + 1)
    return None


def nearest_passage(text: str, quote: str) -> tuple[int, int] | None:
    """Return the span of the sentences that are most like a quotation, or None for a text without words."""
    from rapidfuzz.fuzz import partial_ratio_alignment

    folded = _folded(text, True)
    found = partial_ratio_alignment(_wanted(quote, True)[:PASSAGE_LENGTH], folded.letters)
    if not found or found.dest_start == found.dest_end:
        return None
    start, end = folded.span(found.dest_start, found.dest_end)
    margin = (end - start) // 6  # the match may reach a little into a neighbouring sentence
    low, high = max(start - PASSAGE_LENGTH // 2, 0), min(end + PASSAGE_LENGTH // 2, len(text))
    first = max((one.end() for one in _SENTENCE_END.finditer(text, low, start + margin)), default=low)
    last = _SENTENCE_END.search(text, end - margin, high)
    return first, last.start() if last else high


def likeness(passage: str, quote: str) -> float:
    """Return how nearly a passage has a quotation, from 0 to 100."""
    from rapidfuzz.fuzz import partial_ratio

    return partial_ratio(_wanted(quote, True), _wanted(passage, True))


def _wanted(quote: str, has_links: bool) -> str:
    """Return a quotation's letters, without the marks that its writer put around it."""
    letters = re.sub(r"^(?:['.]|-(?!\d))+", "", _folded(quote, has_links).letters).rstrip("'.,;:。、-")
    if re.match(r"\s*\.\d", quote):
        letters = f".{letters}"
    return letters if any(map(str.isalnum, letters)) else ""


def _folded(text: str, has_links: bool) -> "_Folded":
    return _Folded(_RAISED.sub(_skipped, _LINK.sub(_skipped, text)) if has_links else text)


class _Folded:
    """A text reduced to the letters that count, with the way back to its offsets."""

    def __init__(self, text: str) -> None:
        shown = _MARKUP.sub(_skipped, text)
        shown = _ENTITY.sub(lambda found: html.unescape(found[0]).ljust(len(found[0]), _SKIP), shown)
        self._shown = _translated(shown, _plain)
        self._counted = _GAP.sub(_one_gap, _JOINT.sub(_skipped, self._shown)).replace(" ", _SKIP)
        self.letters = _translated(self._counted, _letters)

    @cached_property
    def _ends(self) -> "array[int]":
        return array("L", accumulate(map(len, map(_letters, self._counted))))

    def span(self, start: int, end: int) -> tuple[int, int]:
        return bisect_right(self._ends, start), bisect_left(self._ends, end) + 1

    def is_boundary(self, at: int) -> bool:
        """Whether a quotation may begin or end here. In a script without spaces, it may anywhere."""
        before, after = self._shown[max(at - 8, 0) : at], self._shown[at : at + 8]
        around = _EMPHASIS.sub("", f"{before}|{after}")
        return bool(_UNSPACED.search(before[-1:] + after[:1])) or not _OPEN_WORD.search(around)


def _translated(text: str, spelling: Callable[[str], str]) -> str:
    return text.translate({ord(character): spelling(character) for character in set(text)})


def _skipped(found: re.Match[str]) -> str:
    return _SKIP * len(found[0])


def _one_gap(found: re.Match[str]) -> str:
    return "|".ljust(len(found[0]), _SKIP)


@cache
def _plain(character: str) -> str:
    if character.isspace():
        return " "
    return _SKIP if unicodedata.category(character) == "Cf" else _PLAIN.get(character, character)


@cache
def _letters(character: str) -> str:
    """Spell out a ligature or a wide letter. A raised digit stays, since 10² is not 102."""
    if character == _SKIP:
        return ""
    is_script = character.isdigit() and not character.isdecimal()
    spelt = character if is_script else unicodedata.normalize("NFKD", character).casefold()
    return "".join(map(_plain, spelt))
