"""An answer and its parts, as callers get them."""

from typing import NamedTuple


class Quote(NamedTuple):
    """Words that stand in a page, exactly as it has them."""

    path: str
    line: int
    quote: str
    date: str | None = None  # of its entry, citation or page: a day, a month or a year, in ISO form
    retired: bool = False  # its page is superseded or archived
    page: int | None = None  # in a PDF
    relation: str | None = None  # the step that it shows, such as "Mina → advises → Acme"
    cited: bool = False  # the answer rests on it; the others are only near the question


class Disagreement(NamedTuple):
    """Two passages that can't both be true."""

    difference: str  # such as "1605 or 1987"
    sides: list[Quote]


class Answer(NamedTuple):
    """What the vault says to a question. If nothing is `found`, the pages and passages are the nearest."""

    found: bool
    answer: str | None
    pages: list[str]
    passages: list[Quote]  # the best first
    disagreements: list[Disagreement]
    notes: list[str]
    by_model: bool = False  # a language model put `answer` into words
    dropped: int = 0  # its sentences that the passages don't support
