"""Ticking and clearing a task as the Tasks plugin does: with the day it was done, and its next occurrence."""

import re
from collections.abc import Collection
from datetime import date, timedelta

from vaultkit.config import TaskSettings
from vaultkit.errors import VaultError
from vaultkit.markdown.reading.markdown import end_of_line, start_of_line
from vaultkit.markdown.reading.tasks import Field, task_field, task_fields
from vaultkit.markdown.splice import line_end

_BLOCK_ID = re.compile(r" \^[A-Za-z0-9-]+\Z")
_OWN_DATES = ("due", "scheduled", "start")  # a rule counts from the first of these that a task has
_NOT_REPEATED = ("created", "completion", "cancelled", "id", "dependson")


def with_task_set(data: bytes, at: int, settings: TaskSettings, *, done_on: date | None) -> bytes:
    """Tick the task whose status stands at this offset or, without `done_on`, clear it."""
    start = start_of_line(data, at)
    start += data[start:at].rfind(b"\r") + 1  # Markdown ends a line at a lone CR too
    end = at + len(data[at : end_of_line(data, at)].partition(b"\r")[0].rstrip())
    head, rest = data[start:at].decode(), data[at:end].decode().partition("]")[2]
    tail = _tail(rest)
    text = _without(rest.removesuffix(tail), ("completion", "cancelled", settings.done_field.lower()))
    if done_on is None:
        return data[:start] + f"{head} ]{text}{tail}".encode() + data[end:]
    ticked = f"{head}x]{text}{_written(settings.done_field, done_on)}{tail}".encode()
    if not (following := _next_occurrence(text, settings, done_on)):
        return data[:start] + ticked + data[end:]
    new, eol = f"{head} ]{following}".encode(), line_end(data)
    return data[:start] + eol.join((ticked, new) if settings.next_below else (new, ticked)) + data[end:]


def _tail(text: str) -> str:
    """Return what must stay last on the line, and not be repeated: a block id, or a comment that runs on."""
    if text.count("%%") % 2:
        return text[len(text.rpartition("%%")[0].rstrip()) :]
    return match[0] if (match := _BLOCK_ID.search(text)) else ""


def _written(field: str, day: date) -> str:
    """Return a date field, with the space before it. `field` is an emoji, an inline field's key, or empty."""
    if not field:
        return ""
    return f" {field} {day}" if field in "✅➕" else f" [{field}:: {day}]"


def _without(text: str, names: Collection[str]) -> str:
    for field in reversed([one for one in task_fields(text) if one.name in names]):
        text = text[: field.span[0]].rstrip(" ") + text[field.span[1] :]
    return text


def _next_occurrence(text: str, settings: TaskSettings, today: date) -> str | None:
    """Return the text of a recurring task's next occurrence, with all its dates moved alike."""
    repeat = task_field(text, "repeat")
    if not repeat or not (rule := repeat.value.lower()).startswith("every"):
        return None
    from vaultkit.markdown.recurrence import next_day  # dateutil is slow to import

    text = _without(text, _NOT_REPEATED)
    dates = [field for name in _OWN_DATES if (field := task_field(text, name))]
    if wrong := next((field for field in dates if not field.day), None):
        raise VaultError(f"the task recurs, but {wrong.value!r} is no date; correct that first")
    first = (dates[0].day if dates else None) or today
    following = next_day(rule.removesuffix("when done"), today if rule.endswith("when done") else first)
    if not following:
        raise VaultError(
            f"the task recurs, but its next day can't be told from {repeat.value!r}; "
            "tick it in Obsidian, or write a rule such as 'every 2 weeks on Friday'"
        )
    text = _moved(text, dates, following - first)
    if settings.next_unscheduled and len(dates) > 1:
        text = _without(text, ["scheduled"])
    return text + _written(settings.created_field, today)


def _moved(text: str, dates: list[Field], by: timedelta) -> str:
    for field in sorted(dates, key=lambda field: field.span, reverse=True):
        if field.day:
            start, end = field.value_span
            moved, count = re.subn(r"\d{4}-\d\d-\d\d", str(field.day + by), field.value)  # a link stays one
            text = text[:start] + (moved if count else str(field.day + by)) + text[end:]
    return text
