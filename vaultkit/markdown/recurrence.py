"""The next day of a recurring task, by a rule in the Tasks plugin's words, such as `every 2 weeks`."""

import re
from datetime import date, datetime, time
from typing import Literal

from dateutil import rrule
from dateutil.relativedelta import relativedelta

from vaultkit.markdown.dates import MONTHS, WEEKDAYS

_UNITS: dict[str, Literal[0, 1, 2, 3]] = {
    "day": rrule.DAILY,
    "week": rrule.WEEKLY,
    "month": rrule.MONTHLY,
    "year": rrule.YEARLY,
}
_RULE = re.compile(r"every (?:(?:([1-9]\d{0,3}) )?(day|week|month|year)s?\b)?(.*)")
_PART = re.compile(
    r"(?:(?P<nth>[1-9]\d?)(?:st|nd|rd|th)?\b ?)?(?:(?P<last>last)\b ?)?"
    r"(?P<weekday>(?:mon|tue|wed|thu|fri|sat|sun)[a-z]*)?"
)
_ORDINALS = {"first": "1st", "second": "2nd", "third": "3rd", "fourth": "4th"}


def next_day(rule: str, after: date) -> date | None:
    """Return the first day after another that fits the rule. None if it is not understood, or has no day."""
    if not (parsed := _RULE.fullmatch(" ".join(rule.lower().split()))):
        return None
    interval, unit, rest = int(parsed[1] or 1), parsed[2], parsed[3].replace(",", " ").split()
    words = [_ORDINALS.get(word, word) for word in rest if word not in ("on", "in", "the", "and")]
    names = {name: number for number, month in enumerate(MONTHS.split(), 1) for name in (month, month[:3])}
    months = [names[word] for word in words if word in names]
    chosen = re.sub(
        r"\bweekdays?\b", "mon tue wed thu fri", " ".join(one for one in words if one not in names)
    )
    if (found := _days(chosen)) is None or not (unit or words):
        return None
    days, weekdays = found
    start = datetime.combine(after, time())
    try:
        if not words:  # the 31st becomes a shorter month's last day, where a rule would skip that month
            step = {"day": relativedelta(days=1), "week": relativedelta(weeks=1)}.get(unit)
            return after + (step or relativedelta(months=12 if unit == "year" else 1)) * interval
        frequency = _UNITS[unit or ("year" if months else "week")]
        if frequency in (rrule.DAILY, rrule.WEEKLY) and (days or any(one.n for one in weekdays)):
            return None
        following = rrule.rrule(
            frequency,
            start,
            interval,
            bymonth=months or None,
            bymonthday=days or None,
            byweekday=weekdays or None,
        ).after(start)
    except (ValueError, OverflowError, IndexError):
        return None
    return following.date() if following else None


def _days(text: str) -> tuple[list[int], list[rrule.weekday]] | None:
    """Return the days of the month and the weekdays in words such as `1st 24th` or `2nd last friday`."""
    days, weekdays = [], []
    while text:
        if not (part := _PART.match(text)) or not part[0]:
            return None
        nth = -int(part["nth"] or 1) if part["last"] else int(part["nth"] or 0)
        if part["weekday"]:
            number = [name[:3] for name in WEEKDAYS].index(part["weekday"][:3])
            if not f"{WEEKDAYS[number]}s".startswith(part["weekday"]):
                return None
            weekdays.append(rrule.weekday(number, nth or None))
        else:
            days.append(nth)
        text = text[part.end() :].lstrip()
    return days, weekdays
