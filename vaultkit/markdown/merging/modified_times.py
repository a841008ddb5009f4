"""Merging modified-time properties, which Linter and similar plugins set at every save."""

import datetime
import re
from contextlib import suppress

from vaultkit.markdown.dates import read_date

_PROPERTIES = re.compile(rb"\A(?:\xef\xbb\xbf)?---[ \t]*\r?\n.*?^---[ \t]*\r?$", re.DOTALL | re.MULTILINE)
_STAMP = re.compile(
    rb"""^(?P<key>["']?(?:(?:date|time|file)[ _-]?)?(?:last[ _-]?)?"""
    rb"(?:modified|modification|updated?|edited|changed|mod|mtime)"
    rb"""(?:[ _-]?(?:at|on|date|time|datetime))?["']?):[ \t]+(?P<value>[^\r\n]+)""",
    re.IGNORECASE | re.MULTILINE,
)
_CLOCK = re.compile(r"(\d\d?):(\d\d)(?::(\d\d))? ?([ap]m)?", re.IGNORECASE)
_DAY_AND_MONTH = re.compile(r"(\d\d?)[-/.](\d\d?)[-/.](\d{4})")


def without_times(data: bytes) -> bytes:
    """Replace each modified time by a fixed word, for comparing versions of a page."""
    return _with_times(data, dict.fromkeys(_times(data), b"stamp"))


def with_later_times(base: bytes, ours: bytes, theirs: bytes) -> tuple[bytes, bytes, bytes]:
    """Where both sides changed a modified time, set it to the later one in all three versions."""
    old, one, other = map(_times, (base, ours, theirs))
    later = {
        key: _later(one[key], other[key])
        for key in one.keys() & other.keys()
        if old.get(key) not in (one[key], other[key])
    }
    return _with_times(base, later), _with_times(ours, later), _with_times(theirs, later)


def _stamps(data: bytes) -> list[re.Match[bytes]]:
    properties = _PROPERTIES.match(data)
    found = _STAMP.finditer(data, 0, properties.end()) if properties else ()
    return [stamp for stamp in found if _moments(stamp["value"])]


def _times(data: bytes) -> dict[bytes, bytes]:
    return {stamp["key"]: stamp["value"] for stamp in _stamps(data)}


def _with_times(data: bytes, times: dict[bytes, bytes]) -> bytes:
    for stamp in reversed(_stamps(data)):
        data = data[: stamp.start("value")] + times.get(stamp["key"], stamp["value"]) + data[stamp.end() :]
    return data


def _later(one: bytes, other: bytes) -> bytes:
    """Return the later of two times, or the first if that depends on the order of day and month."""
    first, second = _moments(one), _moments(other)
    answers = {one if first[order] >= second[order] else other for order in first.keys() & second.keys()}
    return other if answers == {other} else one


def _moments(value: bytes) -> dict[str, float]:
    """Parse a time into seconds since 1970, once for each order of day and month that is valid."""
    text = value.decode(errors="replace").strip().strip("\"'")
    variants = {
        "day first": _DAY_AND_MONTH.sub(r"\3-\2-\1", text),
        "month first": _DAY_AND_MONTH.sub(r"\3-\1-\2", text),
    }
    return {order: seconds for order, variant in variants.items() if (seconds := _seconds(variant))}


def _seconds(text: str) -> float | None:
    if text.isdecimal() and len(text) in (10, 13):  # since 1970, in seconds or milliseconds
        return float(text[:10] + "." + text[10:])
    with suppress(ValueError, OverflowError, OSError):
        is_compact = text.isdecimal() and len(text) > 8
        return datetime.datetime.fromisoformat(f"{text[:8]}T{text[8:]}" if is_compact else text).timestamp()
    if not (day := read_date(text)):
        return None
    hour, minute, second, half = clock.groups("") if (clock := _CLOCK.search(text)) else ("", "", "", "")
    hours = int(hour) % 12 + 12 * (half.lower() == "pm") if half else int(hour or 0)
    midnight = datetime.datetime.combine(day.replace(year=max(day.year, 1971)), datetime.time()).timestamp()
    return midnight + 3600 * hours + 60 * int(minute or 0) + int(second or 0)
