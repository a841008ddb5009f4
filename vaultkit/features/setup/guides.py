"""The instructions for agents (AGENTS.md and the skill), filled in with a vault's folder names."""

import re

from vaultkit.config import Folders, Settings
from vaultkit.disk.files import bundled_text

# Each file of the template, and its place in a vault. A skill is found only in a folder of its own name.
GUIDES = {"AGENTS.md": "AGENTS.md", "SKILL.md": ".claude/skills/vault/SKILL.md"}


def guide(name: str, settings: Settings) -> str:
    """Return a guide of the template, with the vault's own folder names."""
    own = dict(zip(Folders(), settings.folders, strict=True))
    text = bundled_text(f"vault-template/{name}")
    return re.sub(r"(?<=`)\w+(?=/`)", lambda folder: own.get(folder[0], folder[0]), text)


def routing_tree(settings: Settings) -> str:
    """Return the guide's section on where each kind of note belongs.

    It comes from the template, since any synced device can edit the vault's own AGENTS.md.
    """
    return "## " + guide("AGENTS.md", settings).split("\n## ")[1].strip()
