"""Loading settings: the vault's own, and Obsidian's."""

import json
import re
from pathlib import Path
from typing import Any

from vaultkit.config import SETTINGS_FILE, Obsidian, Settings
from vaultkit.config.reading import read_settings
from vaultkit.disk.files import read_file

GIT_PLUGIN = "obsidian-git"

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
        self._folder = folder

    def stored(self, name: str) -> Any:
        """Return a settings file's JSON, or None if it is missing or invalid."""
        return _json_in(self._folder / name)

    def option(self, name: str, key: str) -> str:
        """Return one option as text without outer slashes, or an empty string."""
        options = self.stored(name)
        return str(options.get(key) or "").strip("/") if isinstance(options, dict) else ""


def _obsidian(root: Path) -> Obsidian:
    files = ObsidianFiles(root)
    stored, option = files.stored, files.option
    templates = (
        option("templates.json", "folder"),
        option("plugins/templater-obsidian/data.json", "templates_folder"),
    )
    plugins, app = stored("community-plugins.json"), stored("app.json")
    excluded = app.get("userIgnoreFilters") if isinstance(app, dict) else None
    return Obsidian(
        link_format=option("app.json", "newLinkFormat") or "shortest",
        markdown_links=bool(option("app.json", "useMarkdownLinks")),
        template_folders=tuple(filter(None, templates)),
        daily_folder=option("daily-notes.json", "folder"),
        plugins=tuple(map(str, plugins)) if isinstance(plugins, list) else (),
        excluded=tuple(str(one) for one in excluded if one) if isinstance(excluded, list) else (),
    )
