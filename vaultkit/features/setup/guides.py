"""What agents are told about a vault, with its own folder names."""

import re

from vaultkit.config import Folders, Settings
from vaultkit.disk.bundled import bundled_text

# Each file of the template, and its place in a vault. A skill is found only in a folder of its own name.
GUIDES = {"AGENTS.md": "AGENTS.md", "SKILL.md": ".claude/skills/vault/SKILL.md"}


def guide(name: str, settings: Settings) -> str:
    own = dict(zip(Folders(), settings.folders, strict=True))
    text = bundled_text(f"vault-template/{name}")
    return re.sub(r"(?<=`)\w+(?=/`)", lambda folder: own.get(folder[0], folder[0]), text)


def routing_tree(settings: Settings) -> str:
    """The first section of the template's AGENTS.md. The vault's own can be edited by any synced device."""
    return "## " + guide("AGENTS.md", settings).split("\n## ")[1].strip()
