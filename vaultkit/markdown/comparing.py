"""Comparing the values of properties: as numbers, as spans of time, or as text."""

import datetime
import operator
import re
import unicodedata
from functools import lru_cache
from typing import NamedTuple

from vaultkit.markdown.dates import read_date, read_month
from vaultkit.markdown.paths import fold, stem_of
from vaultkit.markdown.patterns import lazy_pattern

DAY = 24 * 60 * 60  # seconds

_NUMBER = lazy_pattern(r"[-+]?(?:\d+\.?\d*|\.\d+)(?:[eE][-+]?\d{1,2})?")
_YEAR = lazy_pattern(r"([12]\d{3})[年년]?")
_LIKE_A_DATE = lazy_pattern(
    r"(?:[12]\d{3}[-/]\d\d?(?:[-/]\d\d?)?|\d\d?([-/])\d\d?\1(?:\d\d){1,2}|\d\d?\.\d\d?\.\d{4})(?:[ t,].*)?"
)
_TIME = lazy_pattern(
    r"(?:(?<!\d)(?P<hour>\d\d?)[:時]|(?<=\dt)(?P<compact>\d\d))(?P<minute>\d\d)(?::?(?P<second>\d\d)(?:\.\d+)?)?"
    r" ?(?:(?P<half>[ap])\.?m\b|(?P<zone>z\b|[-+]\d\d:?\d\d))?"
)
_ORDERS = {"=": operator.eq, "<": operator.lt, "<=": operator.le, ">": operator.gt, ">=": operator.ge}


class Period(NamedTuple):
    """A year, month, day, minute or second, as a range of seconds in the time zone it was written in."""

    start: int
    end: int
    zone: int | None = None  # seconds ahead of UTC, if it says so

    def in_utc(self) -> "Period":
        return Period(self.start - (self.zone or 0), self.end - (self.zone or 0))


class Comparable(NamedTuple):
    """A property value, parsed as text, number and period at once. 2026 is both a number and a year."""

    text: str
    number: float | None = None
    period: Period | None = None
    is_unclear_date: bool = False  # such as 03/04/2026, which may be two days, or 2026-02-30, which is none

    @property
    def is_text(self) -> bool:
        return self.number is None and self.period is None

    def as_text(self) -> "Comparable":
        return Comparable(self.text)


@lru_cache(maxsize=4096)
def comparable(typed: str) -> Comparable:
    """Parse a property value for comparison. A wikilink counts as its target's name."""
    text = typed.strip()
    if text.startswith("[[") and text.endswith("]]"):
        text = stem_of(re.split("[|#]", text[2:-2])[0])
    number = float(text) if _NUMBER.fullmatch(text) else None
    period = _period(text) if any(map(str.isdigit, text)) else None
    return Comparable(fold(text), number, period, not period and bool(_LIKE_A_DATE.fullmatch(fold(text))))


def _period(text: str) -> Period | None:
    if year := _YEAR.fullmatch(text):
        return _days(datetime.date(int(year[1]), 1, 1), datetime.date(int(year[1]) + 1, 1, 1))
    if month := read_month(text):
        return _days(month, (month + datetime.timedelta(days=31)).replace(day=1))
    if (day := read_date(text)) is None:
        return None
    start = day.toordinal() * DAY
    if (time := _TIME.search(unicodedata.normalize("NFKC", text).lower())) is None:
        return Period(start, start + DAY)
    hour = int(time["hour"] or time["compact"])
    if time["half"]:
        hour = hour % 12 + 12 * (time["half"] == "p")
    start += hour * 3600 + int(time["minute"]) * 60 + int(time["second"] or 0)
    return Period(
        start, start + (1 if time["second"] else 60), _offset(time["zone"]) if time["zone"] else None
    )


def _days(first: datetime.date, after: datetime.date) -> Period:
    return Period(first.toordinal() * DAY, after.toordinal() * DAY)


def _offset(zone: str) -> int:
    return 0 if zone == "z" else int(zone[:3]) * 3600 + int(zone[0] + zone[-2:]) * 60


def compare(value: Comparable, sign: str, wanted: Comparable) -> bool | None:
    """Return whether `value SIGN wanted` holds, or None if the two can't be compared."""
    if value.number is not None and wanted.number is not None:
        return bool(_ORDERS[sign](value.number, wanted.number))
    if value.period and wanted.period:
        return _compare_periods(value.period, sign, wanted.period)
    if sign == "=":
        return None if value.is_unclear_date and wanted.period else value.text == wanted.text
    if value.is_text and wanted.is_text and not value.is_unclear_date:
        return bool(_ORDERS[sign](_natural(value.text), _natural(wanted.text)))
    return None


def _compare_periods(value: Period, sign: str, wanted: Period) -> bool | None:
    """Compare two periods. Return None if `value` is so long that its parts give different answers."""
    if value.zone is not None and wanted.zone is not None:
        value, wanted = value.in_utc(), wanted.in_utc()
    first, last = ((at >= wanted.end) - (at < wanted.start) for at in (value.start, value.end - 1))
    answers = {bool(_ORDERS[sign](place, 0)) for place in range(first, last + 1)}
    # A time without seconds is taken at its start.
    return bool(_ORDERS[sign](first, 0)) if len(answers) == 1 or value.end - value.start < DAY else None


def _natural(text: str) -> tuple[tuple[int, str], ...]:
    """Return a natural sort key, by which `9:00` comes before `10:00`."""
    parts = re.split(r"([0-9]+)", text)
    return tuple(
        (len(part.lstrip("0")), part.lstrip("0")) if at % 2 else (0, part) for at, part in enumerate(parts)
    )


def sort_keys(values: list[Comparable]) -> list[tuple[float, tuple[tuple[int, str], ...]] | None]:
    """Return a sort key for each value, as the kind that most values have. Other kinds get None."""
    readings: list[list[float | None]] = [
        [one.number for one in values],
        [one.period.in_utc().start if one.period else None for one in values],
        [0 if one.is_text and not one.is_unclear_date else None for one in values],
    ]
    best = min(readings, key=lambda numbers: numbers.count(None))
    return [
        None if at is None else (at, _natural(one.text) if one.is_text else ())
        for at, one in zip(best, values, strict=True)
    ]
