"""Obsidian's search operators in a query: those that filter pages are understood, and the rest refused."""

import re

from vaultkit.errors import VaultError
from vaultkit.pages.conditions import Term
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


def read_operators(typed: str) -> tuple[str, list[Term]]:
    """The query without its operators, and the filters that they stand for."""
    parts = list(_PART.finditer(typed))
    words, filters = [], []
    for part in parts:
        text, opens_word = part[0], typed[part.start() - 1 : part.start()].strip(" \t\n-:") == ""
        if text in '"“„' and opens_word:
            raise VaultError("a quote in the query is never closed; close it, or leave it out")
        if _UNSUPPORTED.match(text):
            hint = "; for properties, use `vault list --where`" if "[" in text[:2] else ""
            raise VaultError(f"cannot search for {text[:60]!r} unless it is quoted: {_SUPPORTED}{hint}")
        if found := _FILTER.fullmatch(text):
            filters.append(Term(*_KEYS[found[2].lower()], found[3].strip('"“”„'), bool(found[1])))
        elif text != "OR":
            words.append(text)
    # A page need not hold every word, so words are alternatives already. Nothing else is.
    if any(_is_strict_or(parts, at) for at in range(len(parts))):
        raise VaultError("OR can only join plain words; search for each phrase or filter by itself")
    if len(typed) > MAX_CHARACTERS:  # the end is cut off, and only plain words can be spared
        words.sort(key=lambda word: not _STRICT.search(word))
    return " ".join(words), filters


def _is_strict_or(parts: list[re.Match[str]], at: int) -> bool:
    """Whether this is an OR beside a phrase, an exclusion or a filter."""
    beside = (part[0] for part in parts[max(at - 1, 0) : at + 2])
    return parts[at][0] == "OR" and any(_STRICT.search(one) or _FILTER.match(one) for one in beside)
