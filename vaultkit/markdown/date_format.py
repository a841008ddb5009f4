"""Formatting dates with Moment.js tokens, as Obsidian does for daily notes. Names are in English."""

import re
from datetime import datetime, timedelta

from vaultkit.errors import VaultError
from vaultkit.markdown.dates import MONTHS, WEEKDAYS
from vaultkit.markdown.patterns import lazy_pattern

_TOKEN = lazy_pattern(
    r"\[(?P<literal>[^\[]*)\]|\\(?P<escaped>.)|(?:DDD|[MDdQwW])o|M{1,4}|D{1,4}|d{1,4}|YYYY|YY?|gggg|gg|GGGG|GG"
    r"|ww?|WW?|HH?|hh?|mm?|ss?|[QEeAa]|LTS?|L+|l+|[kNSXxZzy]+"
)


def format_date(when: datetime, pattern: str) -> str:
    """Format a date with a Moment.js pattern such as `YYYY-MM-DD`."""
    values = _values(when)

    def value(match: re.Match[str]) -> str:
        if match.lastgroup:
            return match[match.lastgroup]
        if match[0] not in values:
            raise VaultError(
                f"the date format {pattern!r} has {match[0]!r}, which only Obsidian can fill in; "
                "put plain words in [brackets], or spell the date with tokens such as YYYY-MM-DD"
            )
        return values[match[0]]

    return _TOKEN.sub(value, pattern)


def _values(when: datetime) -> dict[str, str]:
    weekday, iso = when.isoweekday() % 7, when.isocalendar()
    saturday = when + timedelta(days=6 - weekday)  # an English week belongs to the year in which it ends
    day_of_year, week = when.timetuple().tm_yday, (saturday.timetuple().tm_yday + 6) // 7
    dated = {"M": when.month, "D": when.day, "w": week, "W": iso.week}
    timed = {"H": when.hour, "h": when.hour % 12 or 12, "m": when.minute, "s": when.second}
    ranked = dated | {"DDD": day_of_year, "d": weekday, "Q": (when.month + 2) // 3}
    years = {"Y": when.year, "g": saturday.year, "G": iso.year}
    month, name = MONTHS.split()[when.month - 1].title(), WEEKDAYS[when.weekday()].title()
    half = "AM" if when.hour < 12 else "PM"
    return {
        **{token: str(number) for token, number in (ranked | timed).items()},
        **{token * 2: f"{number:02}" for token, number in (dated | timed).items()},
        **{f"{token}o": _ordinal(number) for token, number in ranked.items()},
        **{token * size: str(year)[-size:] for token, year in years.items() for size in (2, 4)},
        "MMMM": month,
        "MMM": month[:3],
        "dddd": name,
        "ddd": name[:3],
        "dd": name[:2],
        "Y": str(when.year),
        "DDDD": f"{day_of_year:03}",
        "E": str(iso.weekday),
        "e": str(weekday),
        "A": half,
        "a": half.lower(),
    }


def _ordinal(number: int) -> str:
    ending = "th" if number % 100 in (11, 12, 13) else {1: "st", 2: "nd", 3: "rd"}.get(number % 10, "th")
    return f"{number}{ending}"
