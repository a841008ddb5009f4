"""Parses a query into filters and FTS5 terms. Every token is quoted, so nothing is a syntax error."""

import re
from collections.abc import Collection, Iterator
from itertools import groupby, pairwise
from typing import NamedTuple

from vaultkit.markdown.conditions import Comparison
from vaultkit.markdown.patterns import lazy_pattern
from vaultkit.search.words import tokens, unspaced_script

MAX_CHARACTERS = 2000
SHORTEST_STEM = 5
ENDING = 2  # letters that inflection may change
WEAK = 0.5
SENTENCE = 4  # words
_PART = lazy_pattern(r'(?:(?<!\S)(-))?(?:["“„]([^"“”]*)["“”]|([^\s"“”„]+))')
_PHRASE = r'["“„][^"“”„]*["“”]'
_STRICT = lazy_pattern(rf"^-[^-]|{_PHRASE}")
_OPERATOR_OR_WORD = lazy_pattern(rf'/[^\s/"][^/"]*/(?!\S)|(?:{_PHRASE}|[^\s"“”„])+|\S')
_FILTER = lazy_pattern(r"(-?)(tag|path|file):(?!//)(.+)", re.IGNORECASE | re.DOTALL)
_UNSUPPORTED = lazy_pattern(
    r"\(*-?(?:(?:line|block|section|task(?:-todo|-done)?|content|(?:match|ignore)-case):[^\s:]"
    r"|(?:tag|path|file):\(|\[[\w-]+:[^/]|/.*[\\\[*+|^$].*/$)|-\(|\(+-?(?:tag|path|file):(?!//)",
    re.IGNORECASE,
)
_KEYS = {"tag": ("tags", "="), "path": ("path", "contains"), "file": ("name", "contains")}
_SUPPORTED = 'search takes words, "phrases", -words, tag:, path: and file:'


class Term(NamedTuple):
    """A word, phrase or prefix to look up, with its weight. `str()` gives its FTS5 syntax."""

    words: str  # tokens in a row
    weight: float = 1
    prefix: bool = False
    finds: bool = True  # whether it makes a page a match, or only ranks those that are
    stem: str = ""  # if `words` is the index's token for a stem, that stem

    def __str__(self) -> str:
        return f'"{self.words}"{"*" * self.prefix}'


class Query(NamedTuple):
    """A parsed query: the terms that rank pages, and the phrases that are required or excluded."""

    text: str  # without what is excluded
    terms: list[Term]
    required: list[Term]
    excluded: list[Term]


def read_query(typed: str) -> Query:
    """Parse words, required "phrases", and excluded -words or -"phrases"."""
    typed = typed[:MAX_CHARACTERS].encode(errors="replace").decode()
    kept, required, excluded = [], [], []
    for minus, phrase, word in _PART.findall(typed):
        whole = Term(" ".join(tokens(phrase or word)))
        if minus and whole.words and not word.startswith("-"):  # --force is a word
            excluded.append(whole)
            continue
        kept.append(phrase or word)
        if phrase and whole.words:
            required.append(whole)

    text = " ".join(kept)
    return Query(text, list(dict.fromkeys([*required, *terms_of(text)])), required, excluded)


def is_question(typed: str) -> bool:
    """Whether a query is a sentence that quotes something, rather than a search for the quoted phrases."""
    rest = " ".join(word for minus, _, word in _PART.findall(typed) if not minus)
    return len(tokens(rest)) >= (1 if re.search("[?？؟]", rest) else SENTENCE)


def terms_of(text: str) -> Iterator[Term]:
    """Yield the words of a text and, with less weight, their beginnings and adjacent pairs."""
    for run in _runs(text, unspaced=False):
        yield from _by_word(run)
    for piece in re.split(r"[\s、。，・！？]+", text):
        for run in _runs(piece, unspaced=True):
            yield from _by_character(run)


def _runs(text: str, *, unspaced: bool) -> Iterator[list[str]]:
    runs = groupby(tokens(text), lambda token: bool(unspaced_script(token[0])))
    return (list(run) for kind, run in runs if kind == unspaced)


def _by_word(words: list[str]) -> Iterator[Term]:
    """A word's beginning finds the forms that a stemmer misses, and those of a language that has none."""
    yield from map(Term, words)
    yield from (Term(" ".join(pair), WEAK, finds=False) for pair in pairwise(words))
    for word in words:
        if len(word) >= SHORTEST_STEM and not any(map(str.isdigit, word)):
            stem = word[: max(SHORTEST_STEM, len(word) - ENDING)]
            yield Term(stem, WEAK, prefix=True, finds=not word.isascii())


def _by_character(run: list[str]) -> Iterator[Term]:
    """Pairs of characters stand in for words. Han characters have meaning, and hiragana mostly grammar."""
    if len(run) == 1:
        yield Term(run[0])
        return
    for pair in pairwise(run):
        grammar = "hiragana" in map(unspaced_script, pair)
        yield Term(" ".join(pair), WEAK if grammar else 1)
    yield from (Term(one, WEAK, finds=False) for one in run if unspaced_script(one) in ("han", "hangul"))


class ParsedOperators(NamedTuple):
    """A query split into words, filters, and notes on unsupported operators."""

    words: str  # the query without its filters
    filters: list[Comparison]
    notes: list[str]  # on what may have been meant as an operator


def read_operators(typed: str, plain: Collection[Comparison] = ()) -> ParsedOperators:
    """Split off Obsidian's filters, except those in `plain`. Other operators stay words, with a note."""
    parts = list(_OPERATOR_OR_WORD.finditer(typed))
    words, filters, notes = [], [], []
    for at, part in enumerate(parts):
        text, opens_word = part[0], typed[part.start() - 1 : part.start()].strip(" \t\n-:") == ""
        if _UNSUPPORTED.match(text):
            hint = "for properties, use `vault list --where`" if "[" in text[:2] else _SUPPORTED
            notes.append(f"{text[:60]!r} was not taken as an operator; {hint}")
        elif (term := _filter(text)) and term not in plain:
            filters.append(term)
            continue
        elif text in '"“„' and opens_word:
            notes.append("a quote is never closed, so its words need not stand together")
        elif _is_strict_or(parts, at):
            notes.append("OR joins only plain words, so every phrase and filter had to hold")
        if text != "OR" or len(parts) == 1:  # a page need not hold every word anyway
            words.append(text)
    if not words and (words := [term.value for term in filters if not term.negated]):
        notes.append("the filters' own words were searched for; `vault list --where` lists by tag or path")
    if len(typed) > MAX_CHARACTERS:  # the end is cut off, and only plain words can be spared
        words.sort(key=lambda word: not _STRICT.search(word))
    return ParsedOperators(" ".join(words), filters, notes)


def _filter(text: str) -> Comparison | None:
    found = _FILTER.fullmatch(text)
    return Comparison(*_KEYS[found[2].lower()], found[3].strip('"“”„'), bool(found[1])) if found else None


def _is_strict_or(parts: list[re.Match[str]], at: int) -> bool:
    """Whether this is an OR beside a phrase, an exclusion or a filter."""
    beside = (part[0] for part in parts[max(at - 1, 0) : at + 2])
    return parts[at][0] == "OR" and any(_STRICT.search(one) or _FILTER.match(one) for one in beside)
