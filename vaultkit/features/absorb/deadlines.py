"""Reading when a task is due, counted from the day on which it was given."""

import re
from datetime import date, timedelta

from vaultkit.markdown.dates import MONTHS, WEEKDAYS
from vaultkit.markdown.periods import find_periods
from vaultkit.markdown.reading.tasks import task_field

DEADLINE = re.compile(
    r"(?i)\b(?:by|due(?: on| by)?:?|before|until|deadline:?|no later than|bis(?: zum)?)(?: the)? "
)
_WEEKDAY = re.compile(
    r"(?i)(?<!next )(?<!last )\b(?:this |coming )*(mon|tue|wed|thu|fri|sat|sun)(?:s|rs?|\w*day)?\b"
)
_WEEKDAYS = [name[:3] for name in WEEKDAYS]
_SHORTHANDS = {
    r"eod|cob|end of (?:the )?day": "today",
    r"eow|end of (?:the |this )?week": "this week",
    r"eom|end of (?:the )?month": "this month",
    r"end of(?: the)?": "",
}
_COUNTS = ("a", "two", "three", "four")


def due_day(text: str, day: date) -> date | None:
    """Return the day by which a task is due, counted from the day on which it was given."""
    if (field := task_field(text, "due")) and field.day:
        return field.day
    parts = DEADLINE.split(text)
    for words in parts[1:]:
        if due := _day_ahead(words, day, is_deadline=True):
            return due
    return _day_ahead(parts[0], day, is_deadline=False)


def _day_ahead(words: str, day: date, *, is_deadline: bool) -> date | None:
    """Return the last day of the first period to come that some words name. A week ends on Friday."""
    for short, full in _SHORTHANDS.items():
        words = re.sub(rf"(?i)\b(?:{short})\b", full, words)
    words = re.sub(r"^(\d\d?)[/.](\d\d?)\b(?![/.]\d)", _day_and_month, words) if is_deadline else words
    if span := re.search(r"(?i)\b(?:in|within) (\d\d?|a|two|three|four) (day|week)s?\b", words):
        count = int(span[1]) if span[1].isdigit() else _COUNTS.index(span[1].lower()) + 1
        return day + timedelta(count * (7 if span[2].lower() == "week" else 1))
    words = re.sub(r"(?i)\b\w+day['’]s|\bfrom \w+day", "", words)
    words, weekday = f"on {words}", _WEEKDAY.search(words)
    if weekday and not (weekday[0].lower().endswith("day") or (is_deadline and not weekday.start())):
        weekday = None  # "sat" and "sun" are words too
    dated = _WEEKDAY.sub("", words)
    for mention, later in zip(
        find_periods(dated, day), find_periods(dated, day + timedelta(330)), strict=False
    ):
        first, last = later.period if mention.any_year else mention.period
        if first != last and weekday and (last - first).days == 6:  # "Friday next week"
            return first + timedelta(_WEEKDAYS.index(weekday[1].lower()))
        if day <= last < date.max and (first == last or is_deadline or (last - first).days == 6):
            return max(last - timedelta(2), day) if (last - first).days == 6 else last
    if weekday:
        return day + timedelta((_WEEKDAYS.index(weekday[1].lower()) - day.weekday()) % 7 or 7)
    if nth := re.match(r"on (\d\d?)(?:st|nd|rd|th)\b(?! \w)", words) if is_deadline else None:
        return next((one for days in range(62) if (one := day + timedelta(days)).day == int(nth[1])), None)
    return None


def _day_and_month(found: re.Match[str]) -> str:
    """Spell out `3/20` or `20.3`, unless it can be read two ways."""
    month, day = sorted(map(int, found.groups()))
    return f"{day} {MONTHS.split()[month - 1]}" if 0 < month <= 12 < day else found[0]
