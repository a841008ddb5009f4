"""Finding the days that a text speaks of, such as "last March" or "on 3 June", and the day of a page."""

import re
from collections.abc import Iterator, Sequence
from contextlib import suppress
from datetime import date, timedelta
from typing import NamedTuple

from vaultkit.markdown import date_words as words
from vaultkit.markdown import fields
from vaultkit.markdown.date_words import DAY, MONTH, QUARTER, WEEK, WEEKEND, YEAR, DateWord, date_words
from vaultkit.markdown.dates import read_date, read_month, require_day
from vaultkit.markdown.model import Page
from vaultkit.markdown.paths import stem_of
from vaultkit.markdown.patterns import lazy_pattern

DATE_KEYS = ("date", "source_date", "observed", "published", "created")

_MONTHS_IN = {MONTH: 1, QUARTER: 3, YEAR: 12}
_UNITS = {"d": DAY, "w": WEEK, "m": MONTH, "a": YEAR}
_DAY_IN_NAME = lazy_pattern(r"(?<!\d)\d{4}[-._]\d\d[-._]\d\d(?!\d)")

# The grammar is over the letters of `date_words`.
_YEAR = "(?:[yY]|LU|UL)"
_POINT = (
    rf"W?D|[Ya]?Ne?|(?:nT?nM|MnTn|W?[nO]M|W?M[nO](?!U)|[OL]U[MS]){_YEAR}?|(?:[MSQ]|OU){_YEAR}|LUy|L[nc]U|c?[nc]UA"
    r"|V[nc]U|L[MSWU]|[MSWU]L(?![MSWU])|[dwmaYQ]|(?<=[iBFTPV])[MSWy]"
)
_MENTION = lazy_pattern(
    rf"(?:(?P<near>[nc]?[UW])?(?P<bound>B|V(?![nc]U))|(?P<range>F)|i)?"
    rf"(?P<third>Pi?)?(?P<point>{_POINT})(?(range)(?:T(?P<to>{_POINT}))?)"
)


class Period(NamedTuple):
    """A run of days, with both ends. An open end is `date.min` or `date.max`."""

    first: date
    last: date

    def days_from(self, other: "Period") -> int:
        """Return how many days this lies after another: 0 if they overlap, and below 0 if it is before."""
        return max((self.first - other.last).days, 0) or min((self.last - other.first).days, 0)


class DateMention(NamedTuple):
    """A period that a text names, and where it does, with any preposition."""

    period: Period
    start: int
    end: int
    any_year: bool  # it names no year, like "on 3 June", so `period` is the latest that has begun


def find_periods(text: str, today: date) -> list[DateMention]:
    """Return the periods that a text names. Words such as "last week" count from `today`."""
    found, mentions = list(date_words(text)), []
    for match in _MENTION.finditer("".join(word.letter for word in found)):
        parts = {name: found[slice(*match.span(name))] for name in match.groupdict()}
        with suppress(ValueError, OverflowError):  # there is no such day
            any_year = bool(re.fullmatch("[^yYDaLdwm]*[MNSQ][^yYDaLdwm]*", match[0].replace("LUM", "M")))
            span = found[match.start()].start, found[match.end() - 1].end
            mentions.append(DateMention(_period(parts, today), *span, any_year and not match["bound"]))
    return mentions


def read_period(text: str) -> Period | None:
    """Parse a day, a month or a year, as a timeline entry has it."""
    if day := read_date(text):
        return Period(day, day)
    if month := read_month(text):
        return _unit(MONTH, month)
    return _unit(YEAR, date(int(text), 1, 1)) if re.fullmatch("[12][0-9]{3}", text) else None


def read_as_of(given: str | date | None) -> date | None:
    """Parse the last day that a caller asks about. A month or a year means its last day."""
    if given is None:
        return None
    period = read_period(str(given).strip())
    return require_day(str(period.last if period else given), "2026-03-01, 2026-03 or yesterday")


def page_day(path: str, page: Page) -> date | None:
    """Return the day that a page is of, by its `date`, its name, or a property such as `source_date`."""
    stem = stem_of(path)
    stated, *others = (fields.value(page, key) for key in DATE_KEYS)
    return next(filter(None, map(read_date, [stated, stem, *_DAY_IN_NAME.findall(stem), *others])), None)


def _period(parts: dict[str, list[DateWord]], today: date) -> Period:
    if parts["to"]:
        last = _point(parts["to"], today).last
        has_year = any(word.letter in "yY" for word in parts["to"])
        is_relative = any(word.letter in "LdwmaAV" for word in parts["point"])
        first = _point(
            parts["point"], today if is_relative or (last > today and not has_year) else last
        ).first
        return Period(*sorted([first, last]))
    first, last = _point(parts["point"], today)
    if parts["third"]:
        step, which = (last - first) / 3, parts["third"][0].number
        first, last = first + step * which, last - step * (2 - which)
    if not parts["bound"]:
        return Period(first, last)
    reach = timedelta.max
    if near := parts["near"]:  # as in "the week before 3 June"
        unit = near[-1].number if near[-1].letter == "U" else WEEK
        reach = timedelta((1, 7, 7, 31, 92, 366)[unit] * (near[0].number if near[1:] else 1))
    earliest, latest = first - min(reach, first - date.min), last + min(reach, date.max - last)
    return {
        words.BEFORE: Period(earliest, first - timedelta(1)),
        words.UNTIL: Period(earliest, last),
        words.SINCE: Period(first, latest),
        words.AFTER: Period(last + timedelta(1), latest),
    }[parts["bound"][0].number]


def _point(found: Sequence[DateWord], today: date) -> Period:
    """Return the period of one date. Raise ValueError if there is no such day."""
    letters, given = "".join(word.letter for word in found), {word.letter: word.number for word in found}
    if "D" in given:
        if not (period := read_period(found[-1].text)):
            raise ValueError
        return period
    if letters in _UNITS:
        return _unit(_UNITS[letters], today, given[letters])
    if letters in ("LU", "UL"):
        return _unit(given["U"], today, given["L"])
    if letters in ("W", "LW", "WL"):
        back, ahead = (today.weekday() - given["W"]) % 7, (given["W"] - today.weekday()) % 7
        days = {None: -back, -1: -(back or 7), 0: given["W"] - today.weekday(), 1: ahead or 7}[given.get("L")]
        return _unit(DAY, today, days)
    count = given.get("n", given.get("c", 1))
    if "A" in given or "V" in given:
        return _unit(given["U"], today, -count)
    if letters in ("LnU", "LcU"):
        first, last = _unit(given["U"], today, count * (given["L"] or -1))
        return Period(min(first, today), max(last, today))
    if re.search("[MSQU](?:LU|UL)$", letters):  # as in "March last year"
        return _in_year(found[:-2], today.year + given["L"])
    if year := given.get("y") or given.get("Y") or ("a" in given and today.year + given["a"]):
        return _in_year(found, year)
    shift = given.get("L") if len(found) == 2 else None
    years = list(_in_years(found, today.year))
    if shift == 0:
        return _in_year(found, today.year)
    if shift == 1:
        return min(period for period in years if period.first > today)
    return max(period for period in years if (period.last < today if shift else period.first <= today))


def _in_years(found: Sequence[DateWord], year: int) -> Iterator[Period]:
    for one in range(year - 4, year + 3):  # back to a leap year
        with suppress(ValueError):
            yield _in_year(found, one)


def _in_year(found: Sequence[DateWord], year: int) -> Period:
    """Return the days of a year that some words name: a season, a quarter, a month or a part of one."""
    given = {word.letter: word.number for word in found}
    month = given.get("M", given.get("N"))
    if "S" in given:
        middle = date(year, 3 * given["S"] + 1, 1)
        whole = Period(_unit(MONTH, middle, -1).first, _unit(MONTH, middle, 1).last)
    elif "Q" in given:
        whole = _unit(QUARTER, date(year, 1, 1), given["Q"] - 1)
    else:
        whole = _unit(YEAR, date(year, 1, 1)) if month is None else _unit(MONTH, date(year, month, 1))
    if (unit := given.get("U")) is not None:  # as in "the first week of May"
        if unit in _MONTHS_IN:
            return _unit(unit, whole.first, given["O"] - 1) if "O" in given else _unit(unit, whole.last)
        length = timedelta(1 if unit == DAY else 7)
        first = (
            whole.first + length * (given["O"] - 1) if "O" in given else whole.last - length + timedelta(1)
        )
        return Period(first, first + length - timedelta(1))
    days = [whole.first.replace(day=word.number) for word in found if word.letter in "neO"]
    return Period(min(days), max(days)) if days else whole


def _unit(unit: int, day: date, shift: int = 0) -> Period:
    """Return the week, month or other unit that holds a day, or the one so many later."""
    if months := _MONTHS_IN.get(unit):
        start = ((day.year * 12 + day.month - 1) // months + shift) * months
        first, following = (date(at // 12, at % 12 + 1, 1) for at in (start, start + months))
        return Period(first, following - timedelta(1))
    if unit == DAY:
        return Period(day + timedelta(shift), day + timedelta(shift))
    monday = day + timedelta(7 * shift - day.weekday())
    return Period(monday + timedelta(5 * (unit == WEEKEND)), monday + timedelta(6))
