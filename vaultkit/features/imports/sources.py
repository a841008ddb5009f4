"""The table of formats, and the loop that imports each source that the owner names."""

import os
import re
from collections.abc import Sequence
from importlib import import_module
from pathlib import Path
from typing import NamedTuple

from vaultkit.disk.progress import with_progress
from vaultkit.errors import RefusedError, VaultError, explain
from vaultkit.features.imports.importer import Format, Importer, ItemOutcome, WouldPayError
from vaultkit.features.imports.urls import import_url
from vaultkit.markdown.secrets import redact

# Modules in `formats`. The first that accepts a source reads it.
FORMATS = (
    "web",
    "pdf",
    "word",
    "text",
    "captions",
    "recording",
    "vaults",
    "slack",
    "mail",
    "mbox",
    "discord",
)
_URL = re.compile(r"\s*[A-Za-z][\w+.-]+://")


class Imported(NamedTuple):
    """The result of an import."""

    items: list[ItemOutcome]
    commits: list[str]
    cost: float  # US dollars


def import_sources(importer: Importer, sources: Sequence[str]) -> Imported:
    """Import URLs, files and folders. A lone source's failure is raised, and among others it is reported."""
    if importer.agent is not None and not all(map(_URL.match, sources)):
        raise RefusedError("an agent may import only web addresses; the owner imports files", code="denied")
    if (importer.options.channels or importer.options.thread) and not any(map(_may_be_slack, sources)):
        raise VaultError("--channel and --thread choose from a Slack export; name its folder or zip")
    for source in with_progress("Importing", sources):
        try:
            if _URL.match(source):
                import_url(importer, source)
            else:
                path = Path(os.path.expanduser(source))
                _format_of(path).read(path, importer)
        except WouldPayError as error:
            importer.items.append(ItemOutcome(redact(source), "unread", note=str(error)))
        except (VaultError, OSError) as error:
            if len(sources) == 1:
                if isinstance(error, VaultError):
                    error.args = (f"{redact(source)}: {error}",)
                raise
            importer.skip(source, explain(error))
    importer.submit_threads()
    return Imported(importer.items, importer.commits, round(importer.cost, 6))


def _format_of(path: Path) -> Format:
    if not path.exists():
        raise VaultError("there is no such file; check the path, or start a web address with https://")
    formats: list[Format] = [import_module(f"{__package__}.formats.{name}").FORMAT for name in FORMATS]
    if found := next((one for one in formats if one.accepts(path)), None):
        return found
    if path.is_dir():
        *others, last = (f"no {one.marker}" for one in formats if one.marker)
        raise VaultError(f"it has {', '.join(others)} and {last}; name the files to import")
    *others, last = (one.name for one in formats)
    raise VaultError(f"this kind of file cannot be imported; give a URL, {', '.join(others)} or {last}")


def _may_be_slack(source: str) -> bool:
    return source.lower().endswith(".zip") or os.path.isdir(os.path.expanduser(source))
