"""The status in the day's note, which is found or made as Obsidian's Daily notes would."""

import re
from datetime import datetime
from functools import partial

from vaultkit.errors import VaultError
from vaultkit.pages.editing.inert import plain
from vaultkit.pages.editing.regions import with_region
from vaultkit.pages.paths import is_daily_note, stem_of, without_md
from vaultkit.store.settings import ObsidianFiles
from vaultkit.workflows.overview.date_format import formatted
from vaultkit.workflows.overview.status import Figures, in_words
from vaultkit.writer.desk import Desk
from vaultkit.writer.workspace import Result, Workspace

REGION = "status"

_OPTIONS = "daily-notes.json"
_VARIABLE = re.compile(rb"\{\{ *(title|date|time) *(?::(.+?))?\}\}", re.IGNORECASE)
_OPEN_IT_FIRST = "open today's note in Obsidian first, then run this again"


def write_status(desk: Desk, now: datetime) -> Result:
    with desk.work("status", f"Write the status of {now:%Y-%m-%d}") as work:
        options = ObsidianFiles(work.root)
        path = _path(work, options, now)
        if work.read(path) is None:
            work.create(path, _from_template(work, options, path, now))
        if not work.view.is_editable(path):
            raise VaultError(f"{path} can't take the status: it is unreadable, or not this vault's to write")
        status = Figures(work.view, work.repository, now.date(), work.view.is_shared).status()
        # Names and not links: a draft is soon gone, and the note stays for years.
        lines = "\n".join(f"- **{heading}:** {plain(text)}" for heading, text in in_words(status))
        work.edit(path, partial(with_region, name=REGION, text=f"## Vault status\n\n{lines}"))
    return work.result


def _path(work: Workspace, options: ObsidianFiles, now: datetime) -> str:
    settings = work.view.settings
    name = without_md(formatted(now, options.option(_OPTIONS, "format").strip() or "YYYY-MM-DD"))
    at_top = options.stored(_OPTIONS) or any(
        "/" not in path and is_daily_note(path) for path in work.view.files
    )
    folder = settings.obsidian.daily_folder or ("" if at_top else settings.folders.journal)
    return f"{folder}/{name}.md".lstrip("/")


def _from_template(work: Workspace, options: ObsidianFiles, path: str, now: datetime) -> bytes:
    """Obsidian applies the template only to a note that it creates, so a new one gets it here."""
    if not (name := options.option(_OPTIONS, "template").strip()):
        return b""
    if not (template := work.view.find(name)):
        raise VaultError(
            f"the daily notes' template {name!r} is missing; correct that in Obsidian's settings"
        )
    if b"<%" in (text := work.content(template)):
        raise VaultError(f"{template} needs Templater, which runs only in Obsidian; {_OPEN_IT_FIRST}")
    usual = {
        "date": options.option("templates.json", "dateFormat") or "YYYY-MM-DD",
        "time": options.option("templates.json", "timeFormat") or "HH:mm",
    }

    def value(match: re.Match[bytes]) -> bytes:
        variable, pattern = match[1].decode().lower(), (match[2] or b"").decode(errors="replace").strip()
        return (stem_of(path) if variable == "title" else formatted(now, pattern or usual[variable])).encode()

    return _VARIABLE.sub(value, text)
