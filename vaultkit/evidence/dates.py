"""Finds the dates and times in running text. A date gives two amounts: its day or month, and its year."""

import re
from collections.abc import Iterator

from vaultkit.evidence.amounts import Amount
from vaultkit.evidence.numbers import ORDINALS
from vaultkit.markdown.dates import MONTH_NAMES, MONTHS, month_number

_SHORT_MONTHS = "jan feb mar apr jun jul aug sept sep oct okt nov dec dez"
_RUSSIAN_MONTH = r"(?:январ|феврал|апрел|июн|июл|сентябр|октябр|ноябр|декабр)[ье]|(?:март|август)е?|ма[йе]"
_MONTH = rf"(?P<month>{'|'.join(' '.join([*MONTH_NAMES, _SHORT_MONTHS]).split())}|{_RUSSIAN_MONTH})\b"
_DAY = rf"(?P<day>[0-3]?\d(?![\d:]|[.,]\d)|(?:twenty.|thirty.)?(?:{'|'.join(ORDINALS)}))(?:st|nd|rd|th|er|º)?"
_YEAR = r"(?P<year>[12]\d{3})(?!\d)"
_THEN_YEAR = rf"(?:\.?,?(?: of | del? |[ /-]){_YEAR})"
_UNTIL = r"(?: ?[-–] ?| to | and )(?P<last>[0-3]?\d)(?:st|nd|rd|th)?\b"
# The first that matches a stretch of text has it.
_FORMATS = [
    re.compile(pattern, re.IGNORECASE)
    for pattern in (
        rf"(?<![\d.]){_YEAR}(?P<mark>[-/.])(?P<month>[01]?\d)(?P=mark)(?P<day>[0-3]?\d)(?!\d)",
        rf"(?<![\d.])(?P<either>[0-3]?\d)(?P<mark>[-/.])(?P<other>[0-3]?\d)(?P=mark){_YEAR}",
        r"(?<![\d/])(?P<either>[0-3]?\d)/(?P<other>[0-3]?\d)/(?P<year>\d\d)(?![\d/])",
        rf"(?:{_YEAR} ?[年년] ?)?(?<!\d)(?P<month>[01]?\d) ?[月월]"
        r"(?: ?(?P<day>[0-3]?\d) ?[日일号])?",
        rf"\b(?:the )?{_DAY}(?:{_UNTIL})?(?: of | de |\.? |-){_MONTH}(?! \d\d?\b){_THEN_YEAR}?",
        rf"\b{_MONTH}\.? (?:the )?{_DAY}\b(?:{_UNTIL})?{_THEN_YEAR}?",
        rf"\b{_MONTH}{_THEN_YEAR}",
        rf"\b{_YEAR}-(?P<month>0\d)\b(?<!200\d-0\d)",  # 2004-05 is more often a season
        rf"(?-i:(?<=[a-z,:] )(?P<month>{MONTHS.title().replace(' ', '|')})\b(?! [A-HJ-Z]))",
    )
]
_TIME = re.compile(
    r"(?<![\d:.])(?P<half>午[前後])?(?P<hour>[0-2]?\d)"
    r"(?:(?::|\.(?=\d\d ?(?:[ap]\.?m|uhr)\b))(?P<minute>[0-5]\d)(?::\d\d)?(?!\d)"
    r"|時(?!間)(?:(?P<minutes>\d\d?)分)?"
    r"|(?= ?(?:[ap]\.?m|o.clock|uhr)\b))(?: ?(?P<after>[ap])\.?m\b| o.clock| uhr)?",
    re.IGNORECASE,
)
_SIGN_OF_A_DATE = re.compile(rf"\d|{MONTHS.title().replace(' ', '|')}")  # spares most sentences the search
_ENGLISH_WORDS = {"may", "march", "mar", "august"}  # months only with a capital


def find_dates(text: str) -> Iterator[list[Amount]]:
    """Yield the amounts of each date and time. Where two overlap, the earlier is the better reading."""
    if not _SIGN_OF_A_DATE.search(text):
        return
    for pattern in _FORMATS:
        for match in pattern.finditer(text):
            if days := list(_days(match)):
                year = int(match.groupdict().get("year") or -1)
                year += (2000 if year < 50 else 1900) * (0 <= year < 100)
                yield days + [Amount(*match.span(), "year", (year,))] * (year > 0)
    for match in _TIME.finditer(text):
        hour, minute = int(match["hour"]), int(match["minute"] or match["minutes"] or 0)
        if half := (match["half"] or match["after"] or "").lower():
            hours = [hour % 12 + 12 * (half in ("p", "午後"))]
        else:
            hours = [hour, hour + 12] if hour < 12 and match["hour"][0] != "0" else [hour]
        yield [Amount(*match.span(), "time", tuple(one + minute / 60 for one in hours))]


def _days(match: re.Match[str]) -> Iterator[Amount]:
    """Yield a date's days, each as month * 100 + day."""
    parts = match.groupdict()
    if "either" in parts:
        one, other = int(parts["either"]), int(parts["other"])
        readings = [(other, one)] if parts.get("mark") == "." else [(one, other), (other, one)]
        if values := tuple(month * 100 + day for month, day in readings if month <= 12):
            yield Amount(*match.span(), "day", values)
        return
    name = parts["month"].lower()
    month = month_number(name) or month_number(name[:-1]) or 5 * name.startswith("ма")
    if not 0 < month <= 12 or (parts["month"] in _ENGLISH_WORDS and not parts.get("year")):
        return
    if not parts.get("day"):
        yield Amount(*match.span(), "day", (month * 100,), above=31)
    for day in filter(None, (parts.get("day"), parts.get("last"))):
        tens, _, ones = day.lower().replace("-", " ").rpartition(" ")
        number = int(day) if day.isdecimal() else {"": 0, "twenty": 20}.get(tens, 30) + ORDINALS.get(ones, 0)
        yield Amount(*match.span(), "day", (month * 100 + number,))
