"""Parsing of the times that people type after `--since`."""

import re
import unicodedata
from contextlib import suppress
from datetime import date, datetime, time, timedelta

from vaultkit.errors import VaultError
from vaultkit.markdown.dates import read_date

_SECONDS = {
    "s|secs?|seconds?": 1,
    "m|mins?|minutes?": 60,
    "h|hrs?|hours?": 3600,
    "d|days?": 86400,
    "w|weeks?": 7 * 86400,
    "mo|months?": 30 * 86400,
    "y|years?": 365 * 86400,
}
_DAYS_AGO = {"": 0, "today": 0, "yesterday": 1}


def read_time(typed: str, now: datetime | None = None) -> datetime:
    """Parse an absolute or relative time. A day starts at midnight, and a time with no zone is local."""
    now = now or datetime.now().astimezone()
    text = " ".join(unicodedata.normalize("NFKC", typed[:200]).lower().split())
    with suppress(ValueError, OverflowError, OSError):
        if text and (moment := _ago(text, now) or _on_day(text, now.date())):
            return moment
        return datetime.fromisoformat(text.upper()).astimezone()
    raise VaultError(
        f"{typed[:80]!r} is not a time, or could be read as two; "
        "write it like 2026-02-26, 2026-02-26T14:30, 2h, '3 days' or yesterday"
    )


def _ago(text: str, now: datetime) -> datetime | None:
    for unit, seconds in _SECONDS.items():
        if match := re.fullmatch(rf"(\d+(?:\.\d+)?|an? |last )[ .]?(?:{unit})(?:[ .]ago)?", text):
            return now - timedelta(seconds=seconds * (float(match[1]) if match[1][0].isdecimal() else 1))
    return None


def _on_day(text: str, today: date) -> datetime | None:
    clock = re.search(r"(?:^|,? (?:at )?)(\d\d?):(\d\d)(?::(\d\d))?$", text)
    named = text[: clock.start()] if clock else text
    if re.search(r"[:時]|\dt\d", named):  # read_date would pass over that time of day
        return None
    day = today - timedelta(days=_DAYS_AGO[named]) if named in _DAYS_AGO else read_date(named)
    hour, minute, second = map(int, clock.groups("0")) if clock else (0, 0, 0)
    return datetime.combine(day, time(hour, minute, second)).astimezone() if day else None
