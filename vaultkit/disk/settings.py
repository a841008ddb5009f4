"""Loading settings: the vault's own, and Obsidian's."""

import json
import re
from pathlib import Path
from typing import Any

from vaultkit.config import SETTINGS_FILE, Obsidian, Settings, TaskSettings
from vaultkit.config.reading import read_settings
from vaultkit.disk.files import read_file

GIT_PLUGIN = "obsidian-git"
TASKS_PLUGIN = "obsidian-tasks-plugin"
TASKS_OPTIONS = f"plugins/{TASKS_PLUGIN}/data.json"

_FORMAT = re.compile(rb"(?im)^(?:\xef\xbb\xbf)?format: *\d")


def is_vault(folder: Path) -> bool:
    """Whether a folder has vaultkit's vault.yaml. HashiCorp Vault's users have files of that name too."""
    if not (folder / SETTINGS_FILE).is_file():
        return False
    marked = any((folder / mark).exists() for mark in (".obsidian", ".stignore"))
    return marked or bool(_FORMAT.search(read_file(folder, SETTINGS_FILE) or b""))


def load_settings(root: Path, data: bytes | None = None) -> Settings:
    """Return the vault's settings, from the vault.yaml on disk unless other bytes are given."""
    own = data if data is not None else read_file(root, SETTINGS_FILE) or b""
    return read_settings(own, _obsidian(root))


def hook_is_strict(root: Path, settings: Settings) -> bool:
    """Whether any new error refuses a commit. If not, only a secret does.

    Obsidian's Git plugin commits on a timer, where a refusal would stop the backups unseen. Each device may
    have a config folder of its own, so the plugin counts in any of them.
    """
    if settings.hook != "refuse":
        return settings.hook == "always"
    enabled = (_json_in(file) for file in root.glob(".*/community-plugins.json"))
    return not any(isinstance(plugins, list) and GIT_PLUGIN in plugins for plugins in enabled)


def _json_in(file: Path) -> Any:
    try:
        return json.loads(file.read_bytes())
    except (OSError, ValueError):
        return None  # Obsidian too starts from its defaults then


class ObsidianFiles:
    """Reader of the JSON settings that Obsidian and its plugins keep in the vault."""

    def __init__(self, root: Path) -> None:
        folder = root / ".obsidian"
        if not folder.is_dir():  # it can be renamed
            folder = next((file.parent for file in sorted(root.glob(".*/core-plugins.json"))), folder)
        self.folder = folder

    def stored(self, name: str) -> Any:
        """Return a settings file's JSON, or None if it is missing or invalid."""
        return _json_in(self.folder / name)

    def options(self, name: str) -> dict[str, Any]:
        """Return the options in a settings file. One that is missing or invalid has none."""
        return options if isinstance(options := self.stored(name), dict) else {}

    def option(self, name: str, key: str) -> str:
        """Return one option as text without outer slashes, or an empty string."""
        return str(self.options(name).get(key) or "").strip("/")


def _obsidian(root: Path) -> Obsidian:
    files = ObsidianFiles(root)
    stored, option = files.stored, files.option
    templates = (
        option("templates.json", "folder"),
        option("plugins/templater-obsidian/data.json", "templates_folder"),
    )
    plugins, app = stored("community-plugins.json"), stored("app.json")
    excluded = app.get("userIgnoreFilters") if isinstance(app, dict) else None
    enabled = tuple(map(str, plugins)) if isinstance(plugins, list) else ()
    daily = _daily_options(files, enabled)
    folder, pattern, template = (
        str(daily.get(key) or "").strip("/ ") for key in ("folder", "format", "template")
    )
    new_notes = {"current": ".", "folder": option("app.json", "newFileFolderPath")}
    return Obsidian(
        link_format=option("app.json", "newLinkFormat") or "shortest",
        markdown_links=bool(option("app.json", "useMarkdownLinks")),
        template_folders=tuple(filter(None, templates)),
        new_note_folder=new_notes.get(option("app.json", "newFileLocation"), ""),
        has_daily_settings=bool(daily),
        daily_folder=folder,
        daily_format=pattern or "YYYY-MM-DD",
        daily_template=template,
        tasks=_task_settings(files, enabled),
        plugins=enabled,
        excluded=tuple(str(one) for one in excluded if one) if isinstance(excluded, list) else (),
    )


def _daily_options(files: ObsidianFiles, enabled: tuple[str, ...]) -> dict[str, Any]:
    """Return the options of Periodic Notes if it keeps the daily notes, or else those of Daily notes."""
    periodic = files.options("plugins/periodic-notes/data.json") if "periodic-notes" in enabled else {}
    match periodic:
        case {"calendarSets": [*sets]}:  # since its version 1.0
            known = [one for one in sets if isinstance(one, dict)]
            active = [one for one in known if one.get("id") == periodic.get("activeCalendarSet")]
            match active or known:
                case [{"day": {"enabled": True} as daily}, *_]:
                    return {**daily, "template": daily.get("templatePath")}
        case {"daily": {"enabled": True} as daily}:
            return dict(daily)
    return files.options("daily-notes.json")


def _task_settings(files: ObsidianFiles, enabled: tuple[str, ...]) -> TaskSettings:
    """Return the settings of the Tasks plugin, or else Dataview's for the day of a tick."""
    if TASKS_PLUGIN not in enabled:
        own = files.options("plugins/dataview/data.json") if "dataview" in enabled else {}
        field = "✅" if own.get("taskCompletionUseEmojiShorthand") else own.get("taskCompletionText")
        return TaskSettings(
            done_field=str(field or "completion") if own.get("taskCompletionTracking") else ""
        )
    own = files.options(TASKS_OPTIONS)
    types = {"x": "DONE", "X": "DONE", "-": "CANCELLED"}
    match own.get("statusSettings"):
        case {"customStatuses": [*custom]}:
            known = (one for one in reversed(custom) if isinstance(one, dict) and one.get("symbol"))
            types |= {str(one["symbol"]): str(one.get("type")) for one in known} | {"x": "DONE", " ": "TODO"}
    done, created = ("completion", "created") if own.get("taskFormat") == "dataview" else ("✅", "➕")
    return TaskSettings(
        global_filter=str(own.get("globalFilter") or "").strip(),
        done="".join(symbol for symbol in types if types[symbol] == "DONE"),
        dropped="".join(symbol for symbol in types if types[symbol] in ("CANCELLED", "NON_TASK")),
        open=None,
        done_field=done if own.get("setDoneDate", True) else "",
        created_field=created if own.get("setCreatedDate") else "",
        next_below=bool(own.get("recurrenceOnNextLine")),
        next_unscheduled=bool(own.get("removeScheduledDateOnRecurrence")),
    )
