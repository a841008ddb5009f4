"""Making a note from a template, and a missing daily note as Obsidian does when it opens one."""

import re
from datetime import date, datetime, time, timedelta

from vaultkit.checks.daily import daily_path
from vaultkit.checks.view import View
from vaultkit.disk.settings import ObsidianFiles
from vaultkit.errors import RefusedError, VaultError
from vaultkit.markdown.paths import is_hidden, stem_of
from vaultkit.markdown.templating import fill_template
from vaultkit.writer.changeset import Changeset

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
    template = _daily_template(changeset)
    changeset.create(path, filled_template(changeset, template, path, when) if template else b"")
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


def _daily_template(changeset: Changeset) -> str | None:
    view = changeset.view
    if not (name := view.settings.obsidian.daily_template):
        return None
    template = view.find(name)
    if not (changeset.actor.sees_private or (template and changeset.actor.sees(view, template))):
        raise RefusedError("the daily notes' template is missing; ask the owner to open the day's note first")
    if not template:
        raise VaultError(
            f"the daily notes' template {name!r} is missing; correct that in Obsidian's settings"
        )
    return template


def filled_template(changeset: Changeset, template: str, path: str, day: datetime | None = None) -> bytes:
    """Return a template as it is filled in for a new note. `day` is given for a daily note."""
    options, of_notes = ObsidianFiles(changeset.root), changeset.view.settings.obsidian.daily_format
    formats = {
        "date": options.option("templates.json", "dateFormat") or "YYYY-MM-DD",
        "time": options.option("templates.json", "timeFormat") or "HH:mm",
        "yesterday": of_notes,
        "tomorrow": of_notes,
    }
    text = changeset.content(template).decode(errors="surrogateescape")
    when = day or changeset.actor.proposed_at or datetime.now()
    try:
        filled = fill_template(text, stem_of(path), when, formats, is_daily=bool(day))
    except VaultError as error:
        raise VaultError(f"{template}: {error}; make the note in Obsidian first") from None
    return filled.encode(errors="surrogateescape")
