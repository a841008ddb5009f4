"""Making a missing daily note from its template, as Obsidian does when it opens one."""

import re
from datetime import date, datetime, time, timedelta

from vaultkit.checks.daily import daily_path
from vaultkit.checks.view import View
from vaultkit.disk.settings import ObsidianFiles
from vaultkit.errors import RefusedError, VaultError
from vaultkit.markdown.date_format import format_date
from vaultkit.markdown.paths import is_hidden, stem_of
from vaultkit.writer.changeset import Changeset

_FIELD = re.compile(
    rb"\{\{ *(?P<name>title|date|time|yesterday|tomorrow) *(?:(?P<count>[+-]\d{1,3})(?P<unit>[dw]))?"
    rb" *(?::(?P<format>.+?))?\}\}",
    re.IGNORECASE,
)
_YEAR = re.compile(r"(?<!\d)20\d\d(?!\d)")
_RECENT_DAYS = 366


def ensure_daily_note(changeset: Changeset, day: date, clock: time | None = None) -> str:
    """Return the path of a day's note, and create the note if it is missing.

    `clock` fills in `{{time}}`. By default it is the present time, or that of a proposal, which must still
    give the same diff when it is approved.
    """
    before, actor = changeset.view, changeset.actor
    if (path := daily_path(before, day)) in before.files and actor.sees(before, path):
        return path
    from vaultkit.writer.moving.links import update_references  # slow to import, and needed once a day

    if is_hidden(path):
        raise VaultError(f"the daily note would be {path}, which Obsidian hides; correct its settings")
    actor.require_write(before, path)
    _require_english_names(before, day)
    when = datetime.combine(day, clock or (actor.proposed_at or datetime.now()).time())
    changeset.create(path, _filled(_template(changeset), changeset, stem_of(path), when))
    update_references(changeset, before, {path: path}, keep_words=True)  # it takes no namesake's links
    return path


def _require_english_names(view: View, day: date) -> None:
    """Raise if existing notes name months or weekdays in another language, which no setting records."""
    if not re.search("MMM|dd", re.sub(r"\[.*?\]", "", view.settings.obsidian.daily_format)):
        return
    start = f"{view.daily_folder}/".lstrip("/")
    notes = {path for path in view.paths() if path.startswith(start) and _YEAR.search(path)}
    recent = (end - timedelta(days) for end in (day, date.today()) for days in range(_RECENT_DAYS))
    if notes and notes.isdisjoint(daily_path(view, one) for one in recent):
        raise VaultError(
            f"no recent daily note is named like {daily_path(view, day)}, and months and weekdays can be "
            "written only in English; choose a date format with numbers alone"
        )


def _template(changeset: Changeset) -> bytes:
    view = changeset.view
    if not (name := view.settings.obsidian.daily_template):
        return b""
    template = view.find(name)
    if not (changeset.actor.sees_private or (template and changeset.actor.sees(view, template))):
        raise RefusedError("the daily notes' template is missing; ask the owner to open the day's note first")
    if not template:
        raise VaultError(
            f"the daily notes' template {name!r} is missing; correct that in Obsidian's settings"
        )
    if b"<%" in (text := changeset.content(template)):
        raise VaultError(
            f"{template} needs Templater, which runs only in Obsidian; "
            "open the day's note in Obsidian first, then run this again"
        )
    return text


def _filled(template: bytes, changeset: Changeset, title: str, when: datetime) -> bytes:
    """Fill in the fields that Daily notes and Periodic Notes know."""
    options, of_notes = ObsidianFiles(changeset.root), changeset.view.settings.obsidian.daily_format
    formats = {
        "date": options.option("templates.json", "dateFormat") or "YYYY-MM-DD",
        "time": options.option("templates.json", "timeFormat") or "HH:mm",
    }

    def value(field: re.Match[bytes]) -> bytes:
        if (name := field["name"].decode().lower()) == "title":
            return title.encode()
        days = int(field["count"] or 0) * (7 if field["unit"] in (b"w", b"W") else 1)
        days += {"yesterday": -1, "tomorrow": 1}.get(name, 0)
        pattern = (field["format"] or b"").decode(errors="replace").strip() or formats.get(name, of_notes)
        return format_date(when + timedelta(days), pattern).encode()

    return _FIELD.sub(value, template)
