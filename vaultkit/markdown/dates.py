"""Parsing dates in the many forms that people type."""

import datetime
import re
import unicodedata

from vaultkit.errors import VaultError
from vaultkit.markdown.model import Value
from vaultkit.markdown.patterns import lazy_pattern

DAYS_FROM_TODAY = {"yesterday": -1, "today": 0, "tomorrow": 1}
WEEKDAYS = ("monday", "tuesday", "wednesday", "thursday", "friday", "saturday", "sunday")
MONTHS = "january february march april may june july august september october november december"
MONTH_NAMES = (
    MONTHS,
    "januar februar märz april mai juni juli august september oktober november dezember",
    "janvier février mars avril mai juin juillet août septembre octobre novembre décembre",
    "enero febrero marzo abril mayo junio julio agosto septiembre octubre noviembre diciembre",
    "janeiro fevereiro março abril maio junho julho agosto setembro outubro novembro dezembro",
    "gennaio febbraio marzo aprile maggio giugno luglio agosto settembre ottobre novembre dicembre",
    "januari februari maart april mei juni juli augustus september oktober november december",
    "января февраля марта апреля мая июня июля августа сентября октября ноября декабря",
)
_WEEKDAY_NAMES = (
    "monday tuesday wednesday weds thursday friday saturday sunday "
    "montag dienstag mittwoch donnerstag freitag samstag sonntag "
    "lundi mardi mercredi jeudi vendredi samedi dimanche "
    "lunes martes miércoles jueves viernes sábado domingo "
    "segunda-feira terça-feira quarta-feira quinta-feira sexta-feira "
    "lunedì martedì mercoledì giovedì venerdì sabato domenica "
    "maandag dinsdag woensdag donderdag vrijdag zaterdag zondag "
    "понедельник вторник среда четверг пятница суббота воскресенье пн чт пт сб вс"
)
_EAST_ASIAN_WEEKDAY = (
    r"[月火水木金土日](?:曜日?)?|(?:星期|[周週])[一二三四五六日天]|[월화수목금토일](?:요일)?"
)
_WORD = r"[^\W\d_]+"
_DAY = r"(?:the )?(?P<day>\d\d?)(?:st|nd|rd|th|er|o)?"
_BEFORE = rf"(?:(?P<before>(?!the ){_WORD}(?:-feira)?)\.?,? )?"
_CLOCK = r"(?<!\d)\d\d?(?:[:時h]\d\d.*|\.\d\d(?: ?[ap]m| uhr)?| ?[ap]\.?m\b.*)"
_TIME = rf"(?:(?:t|[ ,_-]+|,? at )?{_CLOCK}|t\d{{4}}.*)?"
_AFTER = rf"(?:[ ,_-]*(?P<after>{_WORD}(?:-feira)?)\.?| ?\(\w+\.?\))??{_TIME}"
_FORMATS = (
    r"(?P<year>\d{4}) ?[-/._年년] ?(?P<month>\d\d?) ?[-/._月월] ?(?P<day>\d\d?)[日일号.]?",
    r"(?P<year>(?:19|20)\d\d)(?P<month>\d\d)(?P<day>\d\d)(?:[0-2]\d(?:[0-5]\d){1,2})?",
    rf"{_DAY}(?: of | de |\.? ?|[-/])(?P<month>{_WORD})\.?,?(?: de |[ /-])?(?P<year>\d{{4}})(?: ?г\.?)?",
    rf"(?P<month>{_WORD})\.?[ -]{_DAY}(?:, ?|[ -])(?:\d\d:\d\d:\d\d (?:[a-z]{{3,4}} |[-+]\d{{4}} )?)?"
    r"(?P<year>\d{4})(?: [-+]\d{4})?",
    rf"(?P<year>\d{{4}}),?[ /-](?P<month>{_WORD})\.?[ /-]{_DAY}",
    r"(?P<either>\d\d?)[-/.] ?(?P<other>\d\d?)[-/.] ?(?P<year>\d{4})",
)
_MONTH_FORMATS = (
    r"(?P<year>[12]\d{3}) ?[-/年년] ?(?P<month>\d\d?)[月월]?",
    r"(?P<month>\d\d?)[-/](?P<year>[12]\d{3})",
    r"(?P<month>[a-z]+)\.?,?[ -](?P<year>[12]\d{3})",
    r"(?P<year>[12]\d{3})[ -](?P<month>[a-z]+)",
)
_NTH, _YEAR, _MONTH = r"\d\d?(?:st|nd|rd|th)?", r"(?:19|20)\d\d", r"[^\W\d_]{3,10}"
_IN_TITLE = lazy_pattern(
    rf"(?<!\d)(?=({_YEAR}[-./ ]\d\d?[-./ ]\d\d?|{_YEAR}[01]\d[0-3]\d|\d\d?[-./ ]\d\d?[-./ ]{_YEAR}"
    rf"|{_YEAR} ?[年년] ?\d\d? ?[月월] ?\d\d?|{_NTH}(?:\.? | of | de |-|){_MONTH}\.?,?(?: de |[ -]|){_YEAR}"
    rf"|\b{_MONTH}\.?[ -]{_NTH},?[ -]{_YEAR})(?:\d{{4}}|\d{{6}})?(?!\d))"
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
    elif text[:1] + text[-1:] in ("<>", "[]"):  # Org mode's timestamps
        text = text[1:-1]
    for pattern in _FORMATS:
        match = re.fullmatch(_BEFORE + pattern + _AFTER, text)
        if match and all(map(_is_weekday, filter(None, match.group("before", "after")))):
            return _date(match.groupdict())
    return None


def read_day(text: str) -> datetime.date | None:
    """Parse a day that a caller names: `today`, `yesterday`, `tomorrow`, or a date from the year 1000 on."""
    if (days := DAYS_FROM_TODAY.get(text.strip().lower())) is not None:
        return datetime.date.today() + datetime.timedelta(days)
    day = read_date(text)
    return day if day and 1000 <= day.year < 9900 else None  # so that days around it can be counted


def require_day(text: str, examples: str = "2026-03-01 or yesterday") -> datetime.date:
    """Parse a day as `read_day` does, or raise an error that shows how to write one."""
    if day := read_day(text):
        return day
    raise VaultError(f"{text[:80]!r} is not a date, or could be read as two; write it like {examples}")


def _date(parts: dict[str, str]) -> datetime.date | None:
    if "either" in parts:
        month, day = sorted([int(parts["either"]), int(parts["other"])])
        if month != day <= 12:
            return None
    else:
        month, day = month_number(parts["month"]), int(parts["day"])
    try:
        return datetime.date(int(parts["year"]), month, day)
    except ValueError:
        return None


def month_number(text: str) -> int:
    """Return a month's number from its name or digits, or 0."""
    if text.isdecimal():
        return int(text)
    names = (pair for language in MONTH_NAMES for pair in enumerate(language.split(), 1))
    numbers = {number for number, name in names if len(text) >= 3 and name.startswith(text)}
    return numbers.pop() if len(numbers) == 1 else 0


def _is_weekday(word: str) -> bool:
    """Whether a word is the name of a weekday, or the start of one."""
    is_abbreviation = len(word) >= 2 and f" {word}" in f" {_WEEKDAY_NAMES}"
    return is_abbreviation or bool(re.fullmatch(_EAST_ASIAN_WEEKDAY, word))


def dates_in(text: str) -> list[str]:
    """Return the days that a title names, in ISO form. One like 03/04/2026 is ambiguous, and left out."""
    found = (re.sub(r"(?<=\d) (?=\d)", "-", one) for one in _IN_TITLE.findall(text[:300].replace("_", " ")))
    return [*dict.fromkeys(day.isoformat() for one in found if (day := read_date(one)))]
