"""Loading settings: the vault's own, Obsidian's, and this machine's."""

import json
from collections.abc import Mapping
from pathlib import Path
from typing import Any, NamedTuple

from platformdirs import user_config_path

from vaultkit.pages.paths import fold
from vaultkit.settings import SETTINGS_FILE, Obsidian, Settings
from vaultkit.settings.reading import Entry, read_settings
from vaultkit.store.files import read_file


def load_settings(root: Path, data: bytes | None = None) -> Settings:
    """The vault's settings, from the vault.yaml on disk unless other bytes are given."""
    own = data if data is not None else read_file(root, SETTINGS_FILE) or b""
    return read_settings(own, _obsidian(root))


def _obsidian(root: Path) -> Obsidian:
    folder = root / ".obsidian"
    if not folder.is_dir():  # it can be renamed
        folder = next((file.parent for file in sorted(root.glob(".*/core-plugins.json"))), folder)

    def stored(name: str) -> Any:
        try:
            return json.loads((folder / name).read_bytes())
        except (OSError, ValueError):
            return None  # Obsidian too starts from its defaults then

    def option(name: str, key: str) -> str:
        options = stored(name)
        return str(options.get(key) or "").strip("/") if isinstance(options, dict) else ""

    templates = (
        option("templates.json", "folder"),
        option("plugins/templater-obsidian/data.json", "templates_folder"),
    )
    plugins = stored("community-plugins.json")
    return Obsidian(
        link_format=option("app.json", "newLinkFormat") or "shortest",
        markdown_links=bool(option("app.json", "useMarkdownLinks")),
        template_folders=tuple(filter(None, templates)),
        daily_folder=option("daily-notes.json", "folder"),
        plugins=tuple(map(str, plugins)) if isinstance(plugins, list) else (),
    )


class Grant(NamedTuple):
    """What this machine allows one agent, beyond its own drafts, observations and state."""

    write: tuple[str, ...] = ()  # folders
    private: bool = False
    outbox: Path | None = None  # a folder outside the vault, whose pages triage collects


def machine_file() -> Path:
    return user_config_path("vaultkit", appauthor=False) / "config.yaml"


def load_grants(root: Path) -> Mapping[str, Grant]:
    """The grants that the machine's config gives in this vault, by agent."""
    file = machine_file()
    config = Entry.of(str(file), read_file(file.parent, file.name) or b"")
    return {
        fold(agent): _grant(grant, root)
        for _, vaults in config.items(["vaults"])
        for folder, vault in vaults.items()
        if Path(folder).expanduser().resolve() == root
        for _, agents in vault.items(["agents"])
        for agent, grant in agents.items()
    }


def _grant(entry: Entry, root: Path) -> Grant:
    given = dict(entry.items(Grant._fields))
    outbox = Path(given["outbox"].text()).expanduser() if "outbox" in given else None
    if outbox and (not outbox.is_absolute() or outbox.resolve().is_relative_to(root)):
        given["outbox"].fail("should be the full path of a folder outside the vault")
    return Grant(
        write=tuple(map(given["write"].folder, given["write"].texts())) if "write" in given else (),
        private="private" in given and given["private"].flag(),
        outbox=outbox,
    )
