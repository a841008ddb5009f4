"""The per-machine config file, which holds the settings that a synced device must not be able to change."""

import os
from collections.abc import Collection, Mapping
from datetime import tzinfo
from pathlib import Path
from types import MappingProxyType
from typing import NamedTuple

from platformdirs import user_config_path

from vaultkit.config.entries import ConfigValue
from vaultkit.disk.files import read_file
from vaultkit.errors import VaultError
from vaultkit.markdown.paths import fold

FORMAT = 1
SECTIONS = "agents allow_hosts budget evidence export models notices schedule search services"
HOSTED_EMBEDDING = "openai_embedding"
WHOLE_VAULT = "."  # in a grant: every page that needs no grant of its own


class Grant(NamedTuple):
    """What this machine allows one agent, beyond its own drafts, observations and state."""

    write: tuple[str, ...] = ()  # folders
    private: bool = False
    outbox: Path | None = None  # a folder outside the vault, whose pages triage collects
    propose: tuple[str, ...] | None = None  # folders where the owner may approve a change; None is the usual
    actions: Mapping[str, str] = MappingProxyType({})  # allow, approve or deny, by the action's name
    handles: tuple[str, ...] = ()  # what it is called in each channel


def machine_file() -> Path:
    """Return the path of the machine's config file."""
    return user_config_path("vaultkit", appauthor=False) / "config.yaml"


def vault_sections(root: Path) -> list[tuple[str, ConfigValue]]:
    """Return the entries of the machine's config for this vault, each with its folder as written."""
    file = machine_file()
    config = ConfigValue.of(str(file), read_file(file.parent, file.name) or b"")
    config.require_format(FORMAT)
    vaults = config.section(["format", "vaults"])["vaults"].items(empty=True)
    return [(folder, vault) for folder, vault in vaults if _is_same(Path(folder).expanduser(), root)]


def _is_same(folder: Path, root: Path) -> bool:
    """Whether two paths name one folder. On macOS they may differ in letter case even when resolved."""
    return folder.samefile(root) if os.path.exists(folder) and root.exists() else folder.resolve() == root


def machine_section(root: Path, name: str) -> ConfigValue:
    """Return one section of the machine's config for this vault, which is empty if it is not set."""
    sections = {key: one for _, vault in vault_sections(root) for key, one in vault.items(SECTIONS.split())}
    return sections.get(name, ConfigValue(str(machine_file()), name, None))


def granted_places(entry: ConfigValue) -> tuple[str, ...]:
    """Return the folders and pages of a `write` or `propose` list."""
    return tuple(text if text == WHOLE_VAULT else entry.folder(text) for text in entry.texts())


def load_grants(root: Path, decisions: Mapping[str, Collection[str]] | None = None) -> Mapping[str, Grant]:
    """Return each agent's grant, by its folded name.

    The policy passes the `decisions` that each action allows. The config may then name no other action.
    """
    agents = machine_section(root, "agents").items()
    return {fold(agent): _grant(grant, root, decisions or {}) for agent, grant in agents}


def load_model_name(root: Path) -> str | None:
    """Return the configured embedding model: a Hugging Face name, a folder's full path, or a resolver."""
    return model_name(machine_section(root, "search").section(["model"])["model"], HOSTED_EMBEDDING)


def model_name(model: ConfigValue, *keywords: str) -> str | None:
    """Return what a `model` setting names, if it is set: a keyword, a Hugging Face name or a folder."""
    if model.empty:
        return None
    if model.text().lower() in keywords:
        return model.text().lower()
    if (folder := Path(os.path.expanduser(model.text()))).is_absolute() and folder.is_dir():
        return str(folder)
    should = f"{', '.join(keywords)}, a name such as owner/model, or the full path of a folder that exists"
    return model.matching(r"\w[\w.-]*/[\w.-]+", should)


def time_zone(entry: ConfigValue | None) -> tzinfo:
    """Return the zone that a `timezone` setting names, or else the machine's own."""
    if entry is None:
        return local_zone()
    return named_zone(entry.text()) or entry.fail("should be an IANA time zone, such as Europe/Berlin")


def named_zone(typed: str) -> tzinfo | None:
    """Look up an IANA zone, in any letter case and with spaces for underscores."""
    from zoneinfo import ZoneInfo, available_timezones

    wanted = typed.strip().lower().replace(" ", "_")
    return next((ZoneInfo(name) for name in available_timezones() if name.lower() == wanted), None)


def local_zone() -> tzinfo:
    """Return the machine's time zone."""
    from tzlocal import get_localzone

    try:
        return get_localzone()
    except (LookupError, ValueError):
        message = f"this machine's time zone has no name; set `timezone` in {machine_file()}"
        raise VaultError(message) from None


def _grant(entry: ConfigValue, root: Path, decisions: Mapping[str, Collection[str]]) -> Grant:
    given = entry.section(Grant._fields)
    outbox = Path(given["outbox"].text()).expanduser() if "outbox" in given else None
    if outbox and (not outbox.is_absolute() or outbox.resolve().is_relative_to(root)):
        given["outbox"].fail("should be the full path of a folder outside the vault")
    actions = {
        action.lower(): decision.choice(decisions.get(action, ("allow", "approve", "deny")))
        for action, decision in given["actions"].items(decisions)
    }
    return Grant(
        write=granted_places(given["write"]),
        propose=granted_places(given["propose"]) if "propose" in given else None,
        actions=actions,
        handles=tuple(map(fold, given["handles"].texts())),
        private=given["private"].flag(),
        outbox=outbox,
    )
