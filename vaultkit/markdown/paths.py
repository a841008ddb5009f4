"""Helpers for vault-relative paths: their parts, and what kind of file a name indicates."""

import os
import re
import unicodedata
from collections.abc import Iterator

from vaultkit.config import PRIVATE_FOLDER, SIDECAR_FOLDER
from vaultkit.markdown.patterns import lazy_pattern

STRUCTURE = "_STRUCTURE.md"
INSTRUCTIONS = ("AGENTS.md", "CLAUDE.md", "GEMINI.md")  # for agents, at the top of the vault

_DEVICE = r"(?:[^()/]|\([^()/]*\))*?"  # a user's or device's name, which may hold brackets
_CONFLICTED_COPY = (
    "conflicted copy|in Konflikt stehende Kopie|copie en conflit|copia en conflicto|copia conflictiva"
    "|copia in conflitto|c(?:ó|o\u0301)pia em conflito"
)
_CONFLICT = lazy_pattern(
    r"\.sync-conflict-\d{8}-\d{6}(?:-[A-Z0-9]+)?"  # Syncthing
    r"|_conflict(?:_[^/]+?)?-\d{8}-\d{6}"  # early ownCloud and Nextcloud
    # Dropbox, Nextcloud, ownCloud and Obsidian Sync
    rf"| \({_DEVICE}(?i:{_CONFLICTED_COPY}) {_DEVICE}(?:\d{{4}}-\d\d-\d\d|\d{{12}}){_DEVICE}\)(?: \(\d+\))?"
    rf"| \((?:{_DEVICE}['\u2019]s )?conflicted copy\)"
)
_NUMBERED = lazy_pattern(r"(.*[^/ ]) (?:[2-9]|[1-9]\d)(\.md)", re.IGNORECASE)
_DAILY = lazy_pattern(r"\d{4}[-._]\d\d[-._]\d\d(?: \w+day)?", re.IGNORECASE)


def fold(text: str) -> str:
    """Normalize letter case, Unicode form and no-break spaces, as Obsidian does to compare names."""
    if text.isascii():
        return text.lower()
    return unicodedata.normalize("NFC", text).lower().replace("\xa0", " ").replace("\u202f", " ")


def name_of(path: str) -> str:
    return path.rpartition("/")[2]


def folder_of(path: str) -> str:
    return path.rpartition("/")[0]


def folders_above(path: str) -> Iterator[str]:
    """Yield the folders that hold a path, deepest first."""
    while path := folder_of(path):
        yield path


def with_slashes(typed: str) -> str:
    """Return a typed path with slashes for Windows' backslashes. A heading after `#` stays as it is."""
    path, mark, heading = typed.partition("#")
    return (
        path.replace(os.sep, "/") + mark + (heading.replace(os.sep, "/") if is_markdown(heading) else heading)
    )


def is_markdown(path: str) -> bool:
    return path[-3:].lower() == ".md"


def is_pdf(path: str) -> bool:
    return path[-4:].lower() == ".pdf"


def is_canvas(path: str) -> bool:
    return path[-7:].lower() == ".canvas"


def holds_links(path: str) -> bool:
    return path[-7:].lower().endswith((".md", ".canvas"))


def without_md(path: str) -> str:
    return path[:-3] if is_markdown(path) else path


def stem_of(path: str) -> str:
    """Return the file name without `.md`. Other extensions stay."""
    return without_md(name_of(path))


def is_hidden(path: str) -> bool:
    return path.startswith(".") or "/." in path


def in_private_folder(path: str) -> bool:
    """Whether a folder on the path, at any depth and in any letter case, is named `private`."""
    return f"/{PRIVATE_FOLDER}/" in f"/{path.lower()}"


def is_hub(path: str) -> bool:
    """Whether the page is a folder's table of contents, not knowledge."""
    return is_index(path) or is_structure(path)


def is_structure(path: str) -> bool:
    """Whether the page is a `_STRUCTURE.md`, which declares a domain's schema."""
    return name_of(path).lower() == STRUCTURE.lower()


def is_index(path: str) -> bool:
    """Whether the page is a folder's `_index.md`, or one of its parts."""
    name = name_of(path).lower()
    is_part = name.startswith("_index--") and name.endswith(".md") and not conflict_original(name)
    return is_part or name == "_index.md"


def hub_path(folder: str, part: str = "") -> str:
    """Return the path of a folder's `_index.md`, or of one of its parts."""
    return f"{folder}/_index--{part}.md" if part else f"{folder}/_index.md"


def is_daily_note(path: str) -> bool:
    return bool(_DAILY.fullmatch(stem_of(path)))


def conflict_original(path: str) -> str | None:
    """Return the original's path if a sync service's mark in the name shows a conflict copy."""
    if "onfl" not in path:  # in every mark, and much quicker to look for
        return None
    original, marks = _CONFLICT.subn("", path)
    return original if marks else None


def numbered_original(path: str) -> str | None:
    """Return `Note.md` for `Note 2.md`. iCloud names its conflict copies so, but people do too."""
    match = _NUMBERED.fullmatch(path) if path[-4:-3].isdigit() else None
    return match[1] + match[2] if match else None


def sidecar_folder(path: str, *, private: bool) -> str:
    """Return the folder for a page's raw data. It mirrors the page's path, since names may repeat."""
    folder = f"{SIDECAR_FOLDER}/{without_md(path)}"
    return f"{PRIVATE_FOLDER}/{folder}" if private else folder
