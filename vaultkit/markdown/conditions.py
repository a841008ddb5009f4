"""Conditions on a page's properties, such as `type = person and completeness < 0.5`."""

import datetime
import re
from collections.abc import Callable, Iterable, Iterator
from typing import NamedTuple, NoReturn

from vaultkit.errors import VaultError
from vaultkit.markdown import fields
from vaultkit.markdown.comparing import comparable, compare
from vaultkit.markdown.dates import DAYS_FROM_TODAY
from vaultkit.markdown.paths import fold
from vaultkit.markdown.patterns import lazy_pattern

MAX_DEPTH = 30  # of parentheses
TEXT_KEYS = ("path", "folder", "title")  # ordered as text, also where one is a number or a date

_TOKEN = lazy_pattern(
    r""""[^"]*"|'[^']*'|“[^”]*”|\[\[.*?\]\]|&&|\|\||[<>!=]=|[<>=()]|(?:(?!&&|\|\|)[^\s<>!=()"'“”])+(?:'\w*)*|\S"""
)
_SIGNS = {"==": "=", "!=": "=", **{sign: sign for sign in ("=", "<", "<=", ">", ">=", "contains")}}
_JOINS = {"and": "and", "&&": "and", "or": "or", "||": "or"}
_MARKS = {*_SIGNS, *_JOINS, "!", "(", ")"} - {"contains"}  # which can be neither a key nor a value
_QUOTES = "\"'“”"

Values = Callable[[str], list[str]]  # a page's items for a key


class Comparison(NamedTuple):
    """One `KEY SIGN VALUE` term of a condition."""

    key: str
    sign: str  # empty: the page has the property
    value: str
    negated: bool = False

    def holds(self, values: Values) -> bool | None:
        """Evaluate the term for a page. Return None if it depends on a value that can't be compared."""
        items = values(self.key)
        found = _any(map(self.matches, items)) if self.sign else any(fold(item) != "false" for item in items)
        return None if found is None else found != self.negated

    def matches(self, item: str) -> bool | None:
        """Compare one item of the property with the term's value, ignoring negation."""
        key, value = self.key.lower(), self.value
        if key == "tags":
            value = value.removeprefix("#")
        if self.sign == "contains":
            return fold(value) in fold(item)
        if self.sign == "=" and key == "tags":
            return is_under_tag(item, value)
        if self.sign == "=" and key == "folder":
            return fold(item) == fold(value.removeprefix("./").strip("/"))
        if self.sign == "=" and key == "type":
            return fields.as_word(comparable(item).text) == fields.as_word(comparable(value).text)
        own = comparable(item)
        if (own.period or self.sign != "=") and (days := DAYS_FROM_TODAY.get(value.lower())) is not None:
            value = str(datetime.date.today() + datetime.timedelta(days=days))
        wanted = comparable(value)
        return compare(own.as_text() if key in TEXT_KEYS and wanted.is_text else own, self.sign, wanted)

    @property
    def is_wordy(self) -> bool:
        """Whether the value is neither a number nor a date."""
        return comparable(self.value).is_text and self.value.lower() not in DAYS_FROM_TODAY

    def negation(self) -> "Comparison":
        return self._replace(negated=not self.negated)

    def terms(self) -> Iterator["Comparison"]:
        yield self


class ConditionGroup(NamedTuple):
    """Conditions joined by `and` or by `or`, evaluated in three-valued logic."""

    join: str  # `and` or `or`
    parts: "tuple[Comparison | ConditionGroup, ...]"

    def holds(self, values: Values) -> bool | None:
        answers = (part.holds(values) for part in self.parts)
        return _any(answers) if self.join == "or" else _not(_any(map(_not, answers)))

    def negation(self) -> "ConditionGroup":
        return ConditionGroup(
            "or" if self.join == "and" else "and", tuple(part.negation() for part in self.parts)
        )

    def terms(self) -> Iterator[Comparison]:
        return (term for part in self.parts for term in part.terms())


def is_under_tag(tag: str, parent: str) -> bool:
    """Whether `tag` is `parent` or is nested below it."""
    return fold(f"{tag}/").startswith(fold(f"{parent.strip().strip('#/')}/"))


def require_clear_date(value: str) -> None:
    """Raise an error if the value looks like a date but is ambiguous or impossible."""
    if comparable(value).is_unclear_date:
        raise VaultError(f"{value!r} is not one certain date; write it as YEAR-MONTH-DAY, like 2026-03-04")


def _not(answer: bool | None) -> bool | None:
    return None if answer is None else not answer


def _any(answers: Iterable[bool | None]) -> bool | None:
    found = set(answers)
    return True if True in found else None if None in found else False


def read_conditions(texts: Iterable[str]) -> ConditionGroup:
    """Parse conditions that must all hold. `and` binds tighter than `or`."""
    return ConditionGroup("and", tuple(_Parser(text).whole() for text in texts))


def replace_values(text: str, change: Callable[[Comparison], str | None]) -> str:
    """Return a condition with a new value in each `=` or `!=` term for which `change` gives one."""
    parser = _Parser(text)
    parser.whole()
    for term, start, end in reversed(parser.values):
        if term.sign == "=" and (new := change(term)) and new != term.value:
            is_plain = all(token.lower() not in {*_MARKS, *_QUOTES} for token in _TOKEN.findall(new))
            text = text[:start] + (new if is_plain else f'"{new}"') + text[end:]
    return text


class _Parser:
    """Recursive-descent parser for one condition."""

    def __init__(self, text: str) -> None:
        self._text, self._tokens, self._at = text, list(_TOKEN.finditer(text)), 0
        self.values: list[tuple[Comparison, int, int]] = []  # each term, and where its value stands

    def whole(self) -> Comparison | ConditionGroup:
        if any(token[0] in _QUOTES for token in self._tokens):
            self._fail("a quote is never closed")
        found = self._joined("or", 0)
        if self._next:
            self._fail(f"{self._next!r} is out of place")
        return found

    @property
    def _next(self) -> str:
        return self._tokens[self._at][0].lower() if self._at < len(self._tokens) else ""

    def _take(self) -> re.Match[str]:
        self._at += 1
        return self._tokens[self._at - 1]

    def _joined(self, join: str, depth: int) -> ConditionGroup:
        parts: list[Comparison | ConditionGroup] = []
        while not parts or (_JOINS.get(self._next) == join and self._take()):
            parts.append(self._joined("and", depth) if join == "or" else self._single(depth))
        return ConditionGroup(join, tuple(parts))

    def _single(self, depth: int) -> Comparison | ConditionGroup:
        if depth > MAX_DEPTH:
            self._fail("it is nested too deeply")
        if self._next in ("not", "!"):
            self._take()
            return self._single(depth + 1).negation()
        if self._next != "(":
            return self._term()
        self._take()
        inner = self._joined("or", depth + 1)
        if self._next != ")":
            self._fail("a parenthesis is never closed")
        self._take()
        return inner

    def _term(self) -> Comparison:
        if not self._next or self._next in _MARKS:
            self._fail("a property's name is missing")
        key = _unquoted(self._take()[0])
        if self._next not in _SIGNS:
            return Comparison(key, "", "")
        sign, first, value = self._take()[0].lower(), self._at, self._value()
        term = Comparison(key, _SIGNS[sign], value)
        self.values.append((term, self._tokens[first].start(), self._tokens[self._at - 1].end()))
        if not value and term.sign == "=":
            term = Comparison(key, "", "", negated=True)
        elif term.sign not in ("=", "contains"):
            require_clear_date(value)
        return term.negation() if sign == "!=" else term

    def _value(self) -> str:
        """Read words up to the next operator. Parentheses among them are kept: Mercury (planet)."""
        parts: list[str] = []
        opened = end = 0
        while self._next:
            if self._next == "(" and parts:
                opened += 1
            elif self._next == ")" and opened:
                opened -= 1
            elif self._next in _MARKS:
                break
            token = self._take()
            parts.append(" " * (bool(parts) and token.start() > end) + _unquoted(token[0]))
            end = token.end()
        if opened or not parts:
            self._fail("a parenthesis is never closed" if opened else "a value is missing")
        return "".join(parts)

    def _fail(self, cause: str) -> NoReturn:
        raise VaultError(
            f"cannot read the condition {self._text[:100]!r}: {cause}; write KEY, or KEY with one of "
            "= != < <= > >= contains and a value, and join them with and, or, not. Quote a key with spaces"
        )


def _unquoted(word: str) -> str:
    return word[1:-1] if word[0] in _QUOTES else word
