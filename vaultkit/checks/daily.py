"""Which file a name such as `daily:today` stands for, by the settings of Daily notes or Periodic Notes."""

from datetime import date, datetime, time

from vaultkit.checks.view import View
from vaultkit.markdown.date_format import format_date
from vaultkit.markdown.dates import read_day
from vaultkit.markdown.paths import without_md

DAILY_NAMES = "daily:today, daily:yesterday, daily:tomorrow or daily:2026-03-01"


def daily_day(name: str) -> date | None:
    """Return the day that a `daily:` name stands for, or None for any other name."""
    prefix, _, day = name.partition(":")
    return read_day(day) if prefix.strip().lower() == "daily" else None


def with_fixed_day(name: str) -> str:
    """Return a name that means the same page tomorrow: `daily:today#Log` becomes `daily:2026-03-01#Log`."""
    page, mark, anchor = name.partition("#")
    return f"daily:{day}{mark}{anchor}" if (day := daily_day(page)) else name


def daily_path(view: View, day: date) -> str:
    """Return the path of a day's note, which need not exist. One that does keeps its own spelling."""
    name = without_md(format_date(datetime.combine(day, time()), view.settings.obsidian.daily_format))
    path = f"{view.daily_folder}/{name}.md".lstrip("/")
    return path if path in view.files else next(iter(view.resolver.spellings(path)), path)
