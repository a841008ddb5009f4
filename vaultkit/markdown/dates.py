"""Dates as people type them."""

import datetime
import re
import unicodedata

from vaultkit.markdown.model import Value

_MONTHS = "january february march april may june july august september october november december"
_DAY = r"(?P<day>\d\d?)(?:st|nd|rd|th)?"
_WEEKDAY = r"(?:(?:mon|tue|wed|thu|fri|sat|sun)[a-z]*\.?,? )?"
_TIME = r"(?:(?:t|,? |,? at )?(?<!\d)\d\d?[:時]\d\d.*|t\d{4}.*| ?\(\w+\)|,? [a-z]+day)?"
_SPELLINGS = (
    r"(?P<year>\d{4}) ?[-/.年년] ?(?P<month>\d\d?) ?[-/.月월] ?(?P<day>\d\d?)[日일.]?",
    r"(?P<year>(?:19|20)\d\d)(?P<month>\d\d)(?P<day>\d\d)",
    rf"{_DAY}(?: of |\.? |-)(?P<month>[a-z]+)\.?,?[ -](?P<year>\d{{4}})",
    rf"(?P<month>[a-z]+)\.? {_DAY},? (?P<year>\d{{4}})",
    r"(?P<either>\d\d?)[-/.](?P<other>\d\d?)[-/.](?P<year>\d{4})",
)
_MONTH_SPELLINGS = (
    r"(?P<year>[12]\d{3}) ?[-/年년] ?(?P<month>\d\d?)[月월]?",
    r"(?P<month>\d\d?)[-/](?P<year>[12]\d{3})",
    r"(?P<month>[a-z]+)\.?,?[ -](?P<year>[12]\d{3})",
    r"(?P<year>[12]\d{3})[ -](?P<month>[a-z]+)",
)


def read_month(text: str) -> datetime.date | None:
    """The first day of the month that a text names without a day, or None."""
    text = " ".join(unicodedata.normalize("NFKC", text).lower().split())
    match = next(filter(None, (re.fullmatch(spelling, text) for spelling in _MONTH_SPELLINGS)), None)
    return _date({**match.groupdict(), "day": "1"}) if match else None


def read_date(value: Value) -> datetime.date | None:
    """The one day that a value names, or None. 03/04/2026 could be two days, so it names none."""
    if isinstance(value, list):
        items = [item for item in value if item is not None]
        return read_date(items[0]) if len(items) == 1 else None
    if not isinstance(value, str | int) or len(str(value)) > 200:
        return None
    text = " ".join(unicodedata.normalize("NFKC", str(value)).lower().split())
    text = re.sub("[‐-―−]", "-", text)
    if link := re.fullmatch(r"\[\[(?:[^|#]*/)?([^|#/]+)(?:[|#].*)?\]\]", text):
        text = link[1].strip()
    for spelling in _SPELLINGS:
        if match := re.fullmatch(_WEEKDAY + spelling + _TIME, text):
            return _date(match.groupdict())
    return None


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
    """Zero if it is no month."""
    if text.isdecimal():
        return int(text)
    names = enumerate(_MONTHS.split(), 1)
    return next((number for number, name in names if len(text) >= 3 and name.startswith(text)), 0)
