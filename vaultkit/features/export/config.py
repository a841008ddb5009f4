"""The `export` section of the machine's config. It is not in vault.yaml, which any synced device can edit."""

from pathlib import Path

from vaultkit.config.entries import ConfigValue
from vaultkit.disk.machine import machine_section

PROPERTIES = "title aliases type description status tags source_url source_date last_verified superseded_by"


def export_section(root: Path) -> dict[str, ConfigValue]:
    return dict(machine_section(root, "export").items(("properties", "out", "onyx")))


def allowed_properties(root: Path) -> frozenset[str]:
    given = export_section(root).get("properties")
    return frozenset(map(str.lower, given.texts() if given else PROPERTIES.split()))


def configured_folder(root: Path) -> Path | None:
    """Return the folder that the scheduled job exports to, if one is set."""
    if not (given := export_section(root).get("out")):
        return None
    if not (folder := Path(given.text()).expanduser()).is_absolute():
        given.fail("should be the full path of a folder outside the vault")
    return folder
