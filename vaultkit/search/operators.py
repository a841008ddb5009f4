"""Parses Obsidian's search operators. Some become filters, and the rest stay as words, with a note."""

import re
from collections.abc import Collection
from typing import NamedTuple

from vaultkit.markdown.conditions import Comparison
from vaultkit.search.query import MAX_CHARACTERS

_PHRASE = r'["“„][^"“”„]*["“”]'
_STRICT = re.compile(rf"^-[^-]|{_PHRASE}")
_PART = re.compile(rf'/[^\s/"][^/"]*/(?!\S)|(?:{_PHRASE}|[^\s"“”„])+|\S')
_FILTER = re.compile(r"(-?)(tag|path|file):(?!//)(.+)", re.IGNORECASE | re.DOTALL)
_UNSUPPORTED = re.compile(
    r"\(*-?(?:(?:line|block|section|task(?:-todo|-done)?|content|(?:match|ignore)-case):[^\s:]"
    r"|(?:tag|path|file):\(|\[[\w-]+:[^/]|/.*[\\\[*+|^$].*/$)|-\(|\(+-?(?:tag|path|file):(?!//)",
    re.IGNORECASE,
)
_KEYS = {"tag": ("tags", "="), "path": ("path", "contains"), "file": ("name", "contains")}
_SUPPORTED = 'search takes words, "phrases", -words, tag:, path: and file:'


class ParsedOperators(NamedTuple):
    """A query split into words, filters, and notes on unsupported operators."""

    words: str  # the query without its filters
    filters: list[Comparison]
    notes: list[str]  # on what may have been meant as an operator


def read_operators(typed: str, plain: Collection[Comparison] = ()) -> ParsedOperators:
    """Split off a query's filters, except those in `plain`. No text is an error: it may be pasted."""
    parts = list(_PART.finditer(typed))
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
