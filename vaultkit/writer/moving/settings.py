"""Updating vault.yaml and Obsidian's settings after a move, and warning of other files with an old path."""

import json
import os
import re
from collections.abc import Callable, Iterable, Iterator
from contextlib import suppress
from functools import partial
from itertools import islice
from pathlib import Path
from urllib.parse import unquote

from vaultkit.config import SETTINGS_FILE, Settings, inside
from vaultkit.config.reading import read_settings
from vaultkit.disk.files import read_page
from vaultkit.disk.machine import granted_places, machine_file, machine_section
from vaultkit.disk.settings import TASKS_OPTIONS
from vaultkit.errors import Finding, RefusedError, VaultError
from vaultkit.markdown.editing.settings_file import replace_entries, set_entries
from vaultkit.markdown.paths import holds_links
from vaultkit.markdown.reading.body import why_not_text
from vaultkit.markdown.reading.canvas import JsonString, json_strings
from vaultkit.markdown.reading.query_references import is_base
from vaultkit.markdown.renaming import NameMatcher, Renaming
from vaultkit.markdown.splice import Splice, apply_splices
from vaultkit.writer.changeset import Changeset
from vaultkit.writer.moving.queries import is_writable, stale_reference

_BOOKMARKS = "bookmarks.json"
# The keys that hold paths, in the files of Obsidian's settings folder whose format is known.
_PATH_KEYS = {
    "app.json": ("attachmentFolderPath", "newFileFolderPath", "userIgnoreFilters"),
    _BOOKMARKS: ("path",),
    "canvas.json": ("newFileFolderPath",),
    "daily-notes.json": ("folder", "template"),
    "note-composer.json": ("template",),
    "templates.json": ("folder",),
    "zk-prefixer.json": ("folder", "template"),
    "plugins/periodic-notes/data.json": ("folder", "template", "templatePath"),
    "plugins/templater-obsidian/data.json": (
        "templates_folder",
        "user_scripts_folder",
        "folder",
        "template",
        "startup_templates",
    ),
}
_SEARCHES = {
    _BOOKMARKS: ("query", "search"),
    "graph.json": ("query", "search"),
    TASKS_OPTIONS: ("globalFilter", "globalQuery"),
}
_SEARCH_KEYS = ("query", "search", "regex", "userIgnoreFilters")  # these may name a path amid other text
_HISTORIES = ("workspace", "plugins/recent-files")  # what was open lately, which needs no care
_PAGE_KEYS = ("template", "templatePath")  # a page's path, perhaps without `.md`
_PATH_KEY = re.compile(r"(?i)folder|path|file|dir|template|note|page|location|hotkeys|value")
_ADOPT = "change that, or make the moved folder durable with `vault adopt`"
MAX_LINKED_FILES = 2000  # that are read behind one symbolic link

_RULE_FILES = (".gitignore", ".gitattributes", ".git/info/exclude", ".stignore")
_PATTERN_MARKS = re.compile(r"^(?:!|\(\?[id]\)|\*\*/)+|/\*.*|\\")
_ATTRIBUTES = re.compile(r'^"([^"]*)".*|^(\S*).*')


def update_vault_settings(changeset: Changeset, renaming: Renaming) -> list[Finding]:
    """Update the moved folders in vault.yaml, and return warnings about those that can't be."""
    old, moved = changeset.view.settings, renaming.folder
    folders = {key: new for key, folder in old.folders._asdict().items() if (new := moved(folder))}
    atlas = folders.get("atlas", old.folders.atlas)
    homes = {kind: moved(f"{old.folders.atlas}/{folder}") for kind, folder in old.types.items()}
    types = {
        kind: home.removeprefix(f"{atlas}/") for kind, home in homes.items() if home and inside(home, atlas)
    }
    warnings = [
        stale_reference(
            SETTINGS_FILE, 1, f"`types` sends new {kind} pages to {atlas}/{old.types[kind]}/", _ADOPT
        )
        for kind, home in homes.items()
        if home and kind not in types
    ]
    if (data := changeset.read(SETTINGS_FILE)) is None:
        hint = "to name other folders, run `vault init` and edit vault.yaml"
        defaults = (f"{getattr(old.folders, key)}/ is the default {key} folder" for key in folders)
        warnings += (stale_reference(SETTINGS_FILE, 1, what, hint) for what in defaults)
    else:
        changeset.edit(
            SETTINGS_FILE, partial(_with_new_folders, old=old, moved=moved, folders=folders, types=types)
        )
        if not changeset.actor.is_owner and changeset.read(SETTINGS_FILE) != data:
            raise RefusedError(f"{SETTINGS_FILE} names that folder, so only the owner can move it")
    try:
        use_moved_settings(changeset, renaming)
    except VaultError as error:
        raise RefusedError(f"the settings could not follow the move: {error}") from None
    return warnings


def use_moved_settings(changeset: Changeset, renaming: Renaming) -> None:
    """Switch the changeset to its edited vault.yaml, and to the new paths of Obsidian's folders."""
    old = changeset.view.settings.obsidian
    obsidian = old._replace(
        template_folders=tuple(renaming.folder(folder) or folder for folder in old.template_folders),
        daily_folder=renaming.folder(old.daily_folder) or old.daily_folder,
    )
    changeset.use_settings(read_settings(changeset.read(SETTINGS_FILE) or b"", obsidian))


def _with_new_folders(
    data: bytes,
    old: Settings,
    moved: Callable[[str], str | None],
    folders: dict[str, str],
    types: dict[str, str],
) -> bytes:
    def written(text: str) -> str | None:
        return moved(text.replace("\\", "/").removeprefix("./"))

    for section in ("adopted", "folder_rules"):
        data = replace_entries(data, section, written, keys=True)
    data = replace_entries(data, "folders", written, keys=False)
    renamed = {old.types[kind]: folder for kind, folder in types.items() if folder != old.types[kind]}
    data = replace_entries(data, "types", lambda text: renamed.get(text.strip("/")), keys=False)
    # What the file leaves to its defaults has to be written out.
    now = read_settings(data, old.obsidian)
    if unwritten := {key: folder for key, folder in folders.items() if getattr(now.folders, key) != folder}:
        data = set_entries(data, "folders", unwritten)
    if now.types != {**old.types, **types}:
        data = set_entries(data, "types", {**old.types, **types})
    return data


def update_obsidian_settings(
    changeset: Changeset, renaming: Renaming, spared: Callable[[str], bytes]
) -> Iterator[Finding]:
    """Update the paths in the settings files whose format is known, and warn of those in any other.

    `spared` gives an earlier text of a file, whose paths are to stay as they are.
    """
    for name, path, data in _obsidian_files(changeset):
        if b"\\" not in data and not renaming.may_concern(data.decode(errors="replace")):
            continue
        splices, unsure = [], []
        old = {(key, string.written) for key, string in _strings(spared(path))}
        for key, string in (one for one in _strings(data) if (one[0], one[1].written) not in old):
            text = string.value().decode()
            is_known = key in _PATH_KEYS.get(name, ())
            if new := renaming.path(text, extension=is_known and key not in _PAGE_KEYS):
                if is_known and is_writable(changeset, path):
                    splices.append(string.replaced(new))
                elif is_known or "/" in text or _PATH_KEY.search(key):
                    unsure.append(stale_reference(path, string.line, f"`{key}` names what was moved"))
            elif key in _SEARCH_KEYS and renaming.old_names.first_in(text):
                unsure.append(stale_reference(path, string.line, f"`{key}` mentions what was moved"))
        if splices:
            changeset.write(path, apply_splices(data, splices))
        yield from unsure


def update_bookmarks(changeset: Changeset, page: str, follow: Callable[[str], tuple[str, str]]) -> None:
    """Update Obsidian's bookmarks of a page's headings and blocks. `follow` gives an anchor's new place."""
    for name, path, data in _obsidian_files(changeset):
        splices, file = [], None
        for key, string in _strings(data) if name == _BOOKMARKS else ():
            text = string.value().decode()
            if key == "path":
                file = string if text == page else None
            elif key == "subpath" and file:
                new, anchor = follow(text[1:])
                splices += [file.replaced(new)] if new != page else []
                splices += [string.replaced(f"#{anchor}")] if anchor != text[1:] else []
        if splices and is_writable(changeset, path):
            changeset.write(path, apply_splices(data, splices))


def update_searches(changeset: Changeset, change: Callable[[bytes], Iterable[Splice]]) -> None:
    """Edit the searches in Obsidian's settings: bookmarks, the graph's filters and the Tasks plugin's."""
    for name, path, data in _obsidian_files(changeset):
        searches = (string for key, string in _strings(data) if key in _SEARCHES.get(name, ()))
        splices = [splice for string in searches for splice in string.edits(change(string.value()))]
        if (edited := apply_splices(data, splices)) != data and is_writable(changeset, path):
            changeset.write(path, edited)


def _obsidian_files(changeset: Changeset) -> Iterator[tuple[str, str, bytes]]:
    """Yield each settings file's name in its folder, path and bytes. A device may have its own folder."""
    marked = (
        file.parent for mark in ("app", "core-plugins") for file in changeset.root.glob(f".*/{mark}.json")
    )
    for folder in sorted({changeset.root / ".obsidian", *marked}):
        for file in sorted([*folder.glob("*.json"), *folder.glob("plugins/*/data.json")]):
            name, path = file.relative_to(folder).as_posix(), file.relative_to(changeset.root).as_posix()
            if not name.startswith(_HISTORIES):
                yield name, path, changeset.peek(path)


def _strings(data: bytes) -> list[tuple[str, JsonString]]:
    with suppress(ValueError, RecursionError):  # Obsidian ignores a file that it can't read
        json.loads(data.decode("utf-8-sig"))
        return list(json_strings(data))
    return []


def first_mention(names: NameMatcher, data: bytes) -> str | None:
    """Return the first of the names that a file holds. If it isn't UTF-8, other encodings are tried."""
    codes = ("utf-8", "cp1252", "utf-16") if why_not_text(data) else ("utf-8",)
    texts = (unquote(data.decode(code, "replace")) for code in codes)
    return next(filter(None, map(names.first_in, texts)), None)


def stale_ignore_rules(changeset: Changeset, renaming: Renaming) -> Iterator[Finding]:
    """Warn of git's and Syncthing's rules that name an old path, unless another names the new one."""
    for path in _RULE_FILES:
        lines = changeset.peek(path).decode("utf-8-sig", "replace").splitlines()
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
                for folder in granted_places(entry):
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
