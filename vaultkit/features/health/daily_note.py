"""Writing the status into today's daily note, which is found or created as Obsidian would."""

import re
from datetime import datetime, timedelta
from functools import partial
from typing import NamedTuple

from vaultkit.disk.settings import ObsidianFiles
from vaultkit.errors import VaultError
from vaultkit.features.health.status import Figures, format_status
from vaultkit.markdown.date_format import format_date
from vaultkit.markdown.editing.escaping import escape_markdown
from vaultkit.markdown.editing.regions import with_region
from vaultkit.markdown.paths import is_daily_note, stem_of, without_md
from vaultkit.writer.changeset import Changeset, Result
from vaultkit.writer.manager import TransactionManager
from vaultkit.writer.moving.links import update_references

REGION = "status"

_OPTIONS = "daily-notes.json"
_VARIABLE = re.compile(rb"\{\{ *(title|date|time) *(?::(.+?))?\}\}", re.IGNORECASE)
_OPEN_IT_FIRST = "open today's note in Obsidian first, then run this again"
_PERIODIC = "periodic-notes"
_YEAR = re.compile(r"(?<!\d)20\d\d(?!\d)")
_RECENT_DAYS = 366


class _DailyNotes(NamedTuple):
    folder: str
    format: str
    template: str

    def path(self, day: datetime) -> str:
        return f"{self.folder}/{without_md(format_date(day, self.format))}.md".lstrip("/")


def write_status(manager: TransactionManager, now: datetime, requests: int) -> Result:
    """Write the status into today's note, replacing an earlier one. Private pages are left out."""
    with manager.begin("status", f"Write the status of {now:%Y-%m-%d}") as changeset:
        options = ObsidianFiles(changeset.root)
        daily = _daily_notes(changeset, options)
        if changeset.read(path := daily.path(now)) is None:
            _require_english_names(changeset, daily, now)
            before = changeset.view
            changeset.create(path, _from_template(changeset, options, daily.template, path, now))
            update_references(
                changeset, before, {path: path}, keep_words=True
            )  # it takes no namesake's links
        if not changeset.view.is_editable(path):
            raise VaultError(f"{path} can't take the status: it is unreadable, or not this vault's to write")
        figures = Figures(changeset.view, changeset.repository, now.date(), changeset.view.is_shared)
        status = figures.status(requests)
        # Names and not links: a draft is soon gone, and the note stays for years.
        lines = "\n".join(
            f"- **{heading}:** {escape_markdown(text)}" for heading, text in format_status(status)
        )
        changeset.edit(path, partial(with_region, name=REGION, text=f"## Vault status\n\n{lines}"))
    return changeset.result


def _daily_notes(changeset: Changeset, options: ObsidianFiles) -> _DailyNotes:
    """Return the settings of Periodic Notes if it keeps the daily notes, or else Obsidian's own."""
    settings, given = changeset.view.settings, options.stored(_OPTIONS)
    match options.stored(f"plugins/{_PERIODIC}/data.json"):
        case {"daily": {"enabled": True} as daily} if _PERIODIC in settings.obsidian.plugins:
            given = daily
    own = given if isinstance(given, dict) else {}
    folder, pattern, template = (str(own.get(key) or "").strip("/ ") for key in _DailyNotes._fields)
    at_top = own or any("/" not in path and is_daily_note(path) for path in changeset.view.files)
    return _DailyNotes(
        folder or ("" if at_top else settings.folders.journal), pattern or "YYYY-MM-DD", template
    )


def _require_english_names(changeset: Changeset, daily: _DailyNotes, now: datetime) -> None:
    """Raise if existing notes name months or weekdays in another language, which no setting records."""
    if not re.search("MMM|dd", re.sub(r"\[.*?\]", "", daily.format)):
        return
    start = f"{daily.folder}/".lstrip("/")
    notes = {path for path in changeset.view.paths() if path.startswith(start) and _YEAR.search(path)}
    if notes and notes.isdisjoint(daily.path(now - timedelta(days=days)) for days in range(_RECENT_DAYS)):
        raise VaultError(
            f"no recent daily note is named like {daily.path(now)}, and months and weekdays can be "
            "written only in English; choose a date format with numbers alone"
        )


def _from_template(
    changeset: Changeset, options: ObsidianFiles, name: str, path: str, now: datetime
) -> bytes:
    """Return a new note's text. Obsidian applies the template only to a note that it creates itself."""
    if not name:
        return b""
    if not (template := changeset.view.find(name)):
        raise VaultError(
            f"the daily notes' template {name!r} is missing; correct that in Obsidian's settings"
        )
    if b"<%" in (text := changeset.content(template)):
        raise VaultError(f"{template} needs Templater, which runs only in Obsidian; {_OPEN_IT_FIRST}")
    usual = {
        "date": options.option("templates.json", "dateFormat") or "YYYY-MM-DD",
        "time": options.option("templates.json", "timeFormat") or "HH:mm",
    }

    def value(match: re.Match[bytes]) -> bytes:
        variable, pattern = match[1].decode().lower(), (match[2] or b"").decode(errors="replace").strip()
        return (
            stem_of(path) if variable == "title" else format_date(now, pattern or usual[variable])
        ).encode()

    return _VARIABLE.sub(value, text)
