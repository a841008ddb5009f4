"""Warnings about references to moved files that vaultkit must not edit: ignore rules, grants, symlinks."""

import os
import re
from collections.abc import Iterator
from contextlib import suppress
from itertools import islice
from pathlib import Path
from urllib.parse import unquote

from vaultkit.disk.files import read_page
from vaultkit.disk.machine import machine_file, machine_section
from vaultkit.errors import Finding, VaultError
from vaultkit.markdown.paths import holds_links
from vaultkit.markdown.reading.references import is_base
from vaultkit.markdown.renaming import NameMatcher, Renaming
from vaultkit.writer.changeset import Changeset
from vaultkit.writer.queries import content_of, stale_reference

MAX_LINKED_FILES = 2000  # that are read behind one symbolic link

_RULE_FILES = (".gitignore", ".gitattributes", ".git/info/exclude", ".stignore")
_PATTERN_MARKS = re.compile(r"^(?:!|\(\?[id]\)|\*\*/)+|/\*.*|\\")
_ATTRIBUTES = re.compile(r'^"([^"]*)".*|^(\S*).*')


def first_mention(names: NameMatcher, data: bytes) -> str | None:
    """Return the first of the names that a file holds, trying several encodings."""
    texts = (unquote(data.decode(code, "replace")) for code in ("utf-8", "cp1252", "utf-16"))
    return next(filter(None, map(names.first_in, texts)), None)


def stale_ignore_rules(changeset: Changeset, renaming: Renaming) -> Iterator[Finding]:
    """Warn of git's and Syncthing's rules that name an old path, unless another names the new one."""
    for path in _RULE_FILES:
        lines = content_of(changeset, path).decode("utf-8-sig", "replace").splitlines()
        if path == ".gitattributes":
            lines = [_ATTRIBUTES.sub(r"\1\2", line).replace("[[:space:]]", " ") for line in lines]
        patterns = [_PATTERN_MARKS.sub("", line.strip()).strip("/") for line in lines]
        for number, pattern in enumerate(patterns, 1):
            new = renaming.path(pattern, extension=True) or renaming.name(pattern, extension=True)
            if new and new not in patterns:
                yield stale_reference(
                    path, number, f"a rule names {pattern!r}", f"to keep the rule, give it {new!r}"
                )


def stale_grants(root: Path, renaming: Renaming) -> Iterator[Finding]:
    """Warn of agents' grants that name a moved folder. A config that can't be read grants nothing."""
    with suppress(VaultError):
        for _, grant in machine_section(root, "agents").items():
            for entry in (entry for key, entry in grant.items() if key.lower() in ("write", "propose")):
                for folder in map(entry.folder, entry.texts()):
                    if entry.node and (new := renaming.folder(folder)):
                        line, hint = entry.node.start_mark.line + 1, f"to keep the grant, give it {new}"
                        yield stale_reference(str(machine_file()), line, f"{entry.name} names {folder}", hint)


def stale_symlinks(changeset: Changeset, renaming: Renaming) -> Iterator[Finding]:
    """Warn of symbolic links to what moved, or to pages that mention it, since Obsidian shows those."""
    root = changeset.root.resolve()
    for link in sorted(changeset.view.symlinks):
        target = Path(os.path.realpath(root / link))
        if not target.is_relative_to(root):
            yield from _mentions_behind(root, link, renaming.old_names)
        elif renaming.path(target.relative_to(root).as_posix(), extension=True):
            yield stale_reference(link, 1, "this symbolic link leads to what was moved", "make it anew")


def _mentions_behind(root: Path, link: str, names: NameMatcher) -> Iterator[Finding]:
    below = (Path(at, name).relative_to(root).as_posix() for at, name in _visible_files(root / link))
    paths = list(islice(below, MAX_LINKED_FILES + 1)) or [link]
    if len(paths) > MAX_LINKED_FILES:
        yield stale_reference(
            link, 1, "this linked folder is too large to search for the old name", "check its links"
        )
        return
    for path in sorted(paths):
        with suppress(OSError):
            is_text = (holds_links(path) or is_base(path)) and (root / path).is_file()
            if is_text and (name := first_mention(names, read_page(root, path))):
                what = f"it lies behind a symbolic link and mentions {name!r}"
                yield stale_reference(path, 1, what, "check its links")


def _visible_files(folder: Path) -> Iterator[tuple[str, str]]:
    for at, folders, names in os.walk(folder):
        folders[:] = (name for name in folders if not name.startswith("."))
        yield from ((at, name) for name in names)
