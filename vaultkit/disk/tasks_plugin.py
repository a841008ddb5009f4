"""Keeping review boxes out of the Tasks plugin's searches, by a line in its global query."""

import json
import re
from pathlib import Path

from vaultkit.config import Settings
from vaultkit.disk.files import read_file
from vaultkit.disk.settings import TASKS_OPTIONS, TASKS_PLUGIN, ObsidianFiles
from vaultkit.errors import VaultError

_KEY = "globalQuery"
_VALUE = re.compile(rb'(?<="%b")\s*:\s*"(?:[^"\\]|\\.)*"' % _KEY.encode())


def missing_filter(files: ObsidianFiles, settings: Settings) -> str | None:
    """Return the line that the global query lacks, if the plugin would list review boxes as tasks."""
    if TASKS_PLUGIN not in settings.obsidian.plugins or settings.obsidian.tasks.global_filter:
        return None
    folder = settings.folders.review
    pattern = re.escape(f"{folder}/").replace("/", r"\/")
    line, query = f"path regex does not match /^{pattern}/", files.option(TASKS_OPTIONS, _KEY)
    has_own = re.search(rf"(?im)^.*\b(?:path|folder|root)\b.*\bnot\b.*{re.escape(folder)}", query)
    return None if has_own or line.rstrip("/") in query else line


def with_filter(root: Path, settings: Settings) -> dict[str, bytes]:
    """Return the plugin's settings file with the missing line, and no other change. Empty if none is."""
    files = ObsidianFiles(root)
    if not (line := missing_filter(files, settings)):
        return {}
    path, options = f"{files.folder.name}/{TASKS_OPTIONS}", files.options(TASKS_OPTIONS)
    query = f"{options.get(_KEY) or ''}\n{line}".lstrip("\n")
    value = json.dumps(query, ensure_ascii=False).encode()
    old = read_file(root, path) or b"{}"
    if _KEY in options:
        new = _VALUE.sub(lambda _: b": " + value, old, count=1)
    else:
        new = old.replace(b"{", b'{\n  "%b": %b%b' % (_KEY.encode(), value, b"," if options else b"\n"), 1)
    try:
        is_right = json.loads(new) == options | {_KEY: query}
    except ValueError:
        is_right = False
    if not is_right:
        raise VaultError(f"{path} can't be read; add `{line}` to the global query in Obsidian")
    return {path: new}
