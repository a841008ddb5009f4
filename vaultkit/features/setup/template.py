"""The files of the template that a vault lacks, adapted to its existing folders and links."""

import os
import re
from collections.abc import Iterator
from contextlib import suppress
from pathlib import Path
from typing import NamedTuple

from vaultkit.checks.view import View
from vaultkit.config import PRIVATE_FOLDER, SETTINGS_FILE, Folders, Settings, inside
from vaultkit.config.reading import read_settings
from vaultkit.disk import ignores
from vaultkit.disk.atomic import check_writable
from vaultkit.disk.files import bundled, bundled_text, files_under, read_file
from vaultkit.disk.settings import hook_is_strict
from vaultkit.disk.tasks_plugin import with_filter
from vaultkit.errors import RefusedError, VaultError
from vaultkit.features.setup.guides import GUIDES, guide
from vaultkit.git.edits import Edit
from vaultkit.markdown.editing.yamltext import inline
from vaultkit.markdown.names import naming_of
from vaultkit.markdown.paths import fold, in_private_folder, is_hidden, stem_of
from vaultkit.markdown.resolve import link_name

KEEPER = ".gitkeep"  # git removes a folder along with its last file
MIN_NOTES = 10  # fewer show no habits

_MEANINGS = {
    "intake": "the intake, from which `vault triage` moves finished drafts to the atlas",
    "atlas": "the atlas, where new text needs properties, sources and working links",
    "domains": "durable, so new text there needs properties, sources and working links",
    "review": "the folder for pages that wait for your review",
    "agents": "the folder where agents keep their state",
}


class MissingFiles(NamedTuple):
    """The edits that complete a vault, with notes for its owner."""

    edits: list[Edit]
    notes: list[str]


def missing_files(root: Path, view: View, *, demo: bool) -> MissingFiles:
    """Plan the files that `init` adds. Nothing is written."""
    plan = MissingFiles(list(_ignore_files(root)), [])
    settings = view.settings
    notes = [path for path in view.paths() if settings.tier(path) == "other" or settings.adoption(path)]
    if not os.path.lexists(root / SETTINGS_FILE):
        naming = naming_of(map(stem_of, notes)) if len(notes) >= MIN_NOTES else None
        data = _settings_file(root, settings._replace(naming=naming or settings.naming))
        settings = read_settings(data, settings.obsidian)
        plan.edits.append(Edit(SETTINGS_FILE, None, data))
        plan.notes.extend(_reused_folder_notes(view, settings))
        _hide_review_boxes(root, settings, plan)
        if not hook_is_strict(root, settings):
            plan.notes.append(
                "Obsidian's Git plugin is enabled, so only a secret stops a commit. "
                f"To refuse every new error, set `hook: always` in {SETTINGS_FILE}."
            )
    # A vault that is in use has its own layout. The other folders appear when something is put in them.
    folders = [settings.folders.observations] if len(notes) >= MIN_NOTES else _folders(settings)
    keepers = (f"{folder}/{KEEPER}" for folder in folders if _is_missing(root, folder))
    plan.edits.extend(Edit(path, None, b"") for path in keepers)
    for path, text in _pages(view, settings, demo=demo):
        if not _is_missing(root, path):
            continue
        if linking := _page_with_captured_link(view, path):
            plan.notes.append(f"{path} was not added, because a link in {linking} would then lead to it.")
        else:
            plan.edits.append(Edit(path, None, text.encode()))
    return plan


def _hide_review_boxes(root: Path, settings: Settings, plan: MissingFiles) -> None:
    with suppress(VaultError):  # the doctor then says what to add
        for path, data in with_filter(root, settings).items():
            check_writable(root, path)
            plan.edits.append(Edit(path, read_file(root, path), data))
            plan.notes.append(
                f"The Tasks plugin's global query now leaves out the boxes in {settings.folders.review}/. "
                "If Obsidian is open, restart it."
            )


def make_private_folder(root: Path) -> None:
    """Create private/, unless it exists in some letter case."""
    if _is_missing(root, PRIVATE_FOLDER):
        (root / PRIVATE_FOLDER).mkdir()


def existing_spelling(root: Path, path: str) -> str:
    """Return a path whose existing parts have the letter case and Unicode form found on disk."""
    parts: list[str] = []
    for part in path.split("/"):
        folder = root.joinpath(*parts)
        names = sorted(os.listdir(folder)) if folder.is_dir() else []
        alike = (name for name in names if fold(name) == fold(part))
        parts.append(part if part in names else next(alike, part))
    return "/".join(parts)


def _is_missing(root: Path, path: str) -> bool:
    """Whether a path can be created: it is writable, and free in every letter case."""
    try:
        check_writable(root, path)
    except RefusedError:
        return False
    blocked = any((root / folder).is_file() for folder in Path(path).parents)
    return not (blocked or os.path.lexists(root / path)) and existing_spelling(root, path) == path


def _ignore_files(root: Path) -> Iterator[Edit]:
    for name in (ignores.SYNCTHING, ignores.GIT):
        before = read_file(root, name)
        if (after := ignores.completed(name, before)) != before:
            check_writable(root, name)
            yield Edit(name, before, after)


def _settings_file(root: Path, usual: Settings) -> bytes:
    folders = usual.folders._asdict()
    known = {"journal": (usual.obsidian.daily_folder,), "templates": usual.obsidian.template_folders}
    for purpose, choices in known.items():
        taken = {PRIVATE_FOLDER, *map(fold, folders.values())}
        fitting = (one for one in choices if one and not is_hidden(one) and fold(one) not in taken)
        folders[purpose] = next(fitting, folders[purpose])
    values = {purpose: existing_spelling(root, folder) for purpose, folder in folders.items()}
    for kind, folder in usual.types.items():
        values[kind] = existing_spelling(root, f"{values['atlas']}/{folder}").rpartition("/")[2]

    values["naming"] = usual.naming
    setting = re.compile(rf"^( *)({'|'.join(values)}): .*", re.MULTILINE)
    template = bundled_text(f"vault-template/{SETTINGS_FILE}")
    return setting.sub(lambda line: f"{line[1]}{line[2]}: {inline(values[line[2]])}", template).encode()


def _reused_folder_notes(view: View, settings: Settings) -> Iterator[str]:
    if any(map(in_private_folder, view.files)):
        yield f"Folders named {PRIVATE_FOLDER} are ignored by git and Syncthing; back them up another way."
    for purpose, meaning in _MEANINGS.items():
        folder = getattr(settings.folders, purpose)
        if any(inside(path, folder) for path in view.files):
            yield (
                f"Your folder {folder}/ is now {meaning}. "
                f"If it should not be, give `{purpose}` another folder in {SETTINGS_FILE}."
            )


def _folders(settings: Settings) -> list[str]:
    own = settings.folders
    type_folders = (f"{own.atlas}/{folder}" for folder in dict.fromkeys(settings.types.values()))
    return [own.observations, *type_folders, own.domains, own.journal, own.review, own.agents]


def _pages(view: View, settings: Settings, *, demo: bool) -> Iterator[tuple[str, str]]:
    """Yield the template's pages, by their paths in this vault."""
    for name, path in GUIDES.items():
        yield path, guide(name, settings)

    own = dict(zip(Folders(), settings.folders, strict=True))
    usual = Settings()
    for kind in usual.types.keys() & settings.types.keys():
        own[f"{usual.folders.atlas}/{usual.types[kind]}"] = f"{settings.folders.atlas}/{settings.types[kind]}"
    for source in files_under(bundled("vault-template"), "templates") + (
        files_under(bundled("vault-template"), "demo") if demo else []
    ):
        path = source.removeprefix("demo/")
        folder = max((folder for folder in own if inside(path, folder)), key=len, default="")
        if not view.resolver.namesakes(path):  # it may have been moved or promoted since
            yield own.get(folder, "") + path.removeprefix(folder), bundled_text(f"vault-template/{source}")


def _page_with_captured_link(view: View, path: str) -> str | None:
    """Return a page with a link that would lead elsewhere if this file were added."""
    resolver = view.resolver.changed([path], [])
    for page in view.having(link_name(path)):
        if any(resolver.resolve(link.target, page) != target for link, target in view.links(page)):
            return page
    return None
