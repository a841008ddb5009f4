"""Parsing dates in the many forms that people type."""

import datetime
import re
import unicodedata

from vaultkit.markdown.model import Value

MONTHS = "january february march april may june july august september october november december"
_RELATIVE_DAYS = {"yesterday": -1, "today": 0, "tomorrow": 1}
_DAY = r"(?P<day>\d\d?)(?:st|nd|rd|th)?"
_WEEKDAY = r"(?:(?:mon|tue|wed|thu|fri|sat|sun)[a-z]*\.?,? )?"
_TIME = r"(?:(?:t|,? |,? at )?(?<!\d)\d\d?[:時]\d\d.*|t\d{4}.*| ?\(\w+\)|,? [a-z]+day)?"
_FORMATS = (
    r"(?P<year>\d{4}) ?[-/.年년] ?(?P<month>\d\d?) ?[-/.月월] ?(?P<day>\d\d?)[日일.]?",
    r"(?P<year>(?:19|20)\d\d)(?P<month>\d\d)(?P<day>\d\d)",
    rf"{_DAY}(?: of |\.? |-)(?P<month>[a-z]+)\.?,?[ -](?P<year>\d{{4}})",
    rf"(?P<month>[a-z]+)\.? {_DAY},? (?P<year>\d{{4}})",
    r"(?P<either>\d\d?)[-/.](?P<other>\d\d?)[-/.](?P<year>\d{4})",
)
_MONTH_FORMATS = (
    r"(?P<year>[12]\d{3}) ?[-/年년] ?(?P<month>\d\d?)[月월]?",
    r"(?P<month>\d\d?)[-/](?P<year>[12]\d{3})",
    r"(?P<month>[a-z]+)\.?,?[ -](?P<year>[12]\d{3})",
    r"(?P<year>[12]\d{3})[ -](?P<month>[a-z]+)",
)


def read_month(text: str) -> datetime.date | None:
    """Parse a month without a day, such as `March 2026`. Return its first day, or None."""
    text = " ".join(unicodedata.normalize("NFKC", text).lower().split())
    match = next(filter(None, (re.fullmatch(pattern, text) for pattern in _MONTH_FORMATS)), None)
    return _date({**match.groupdict(), "day": "1"}) if match else None


def read_date(value: Value) -> datetime.date | None:
    """Parse a date. Return None if it is none, or is ambiguous like 03/04/2026."""
    if isinstance(value, list):
        items = [item for item in value if item is not None]
        return read_date(items[0]) if len(items) == 1 else None
    if not isinstance(value, str | int) or len(str(value)) > 200:
        return None
    text = " ".join(unicodedata.normalize("NFKC", str(value)).lower().split())
    text = re.sub("[‐-―−]", "-", text)
    if link := re.fullmatch(r"\[\[(?:[^|#]*/)?([^|#/]+)(?:[|#].*)?\]\]", text):
        text = link[1].strip()
    for pattern in _FORMATS:
        if match := re.fullmatch(_WEEKDAY + pattern + _TIME, text):
            return _date(match.groupdict())
    return None


def read_day(text: str) -> datetime.date | None:
    """Parse a day that a caller names: `today`, `yesterday`, `tomorrow`, or a date from the year 1000 on."""
    if (days := _RELATIVE_DAYS.get(text.strip().lower())) is not None:
        return datetime.date.today() + datetime.timedelta(days)
    day = read_date(text)
    return day if day and 1000 <= day.year < 9900 else None  # so that days around it can be counted


def _date(parts: dict[str, str]) -> datetime.date | None:
    if "either" in parts:
        month, day = sorted([int(parts["either"]), int(parts["other"])])
        if month != day <= 12:
            return None
    else:
        month, day = _month(parts["month"]), int(parts["day"])
    try:
        return datetime.date(int(parts["year"]), month, day)
    except ValueError:
        return None


def _month(text: str) -> int:
    """Return a month's number from its name or digits, or 0."""
    if text.isdecimal():
        return int(text)
    names = enumerate(MONTHS.split(), 1)
    return next((number for number, name in names if len(text) >= 3 and name.startswith(text)), 0)
