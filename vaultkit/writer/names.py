"""Choosing file names for new pages, and finding the pages that a new one would duplicate."""

import posixpath
from collections.abc import Iterator, Sequence
from functools import partial
from itertools import count

from vaultkit.checks.lookup import NameIndex, pages_called, pages_resembling
from vaultkit.checks.view import View
from vaultkit.config import Settings
from vaultkit.markdown.names import slug, title_name
from vaultkit.markdown.paths import is_markdown, stem_of
from vaultkit.markdown.resolve import link_name
from vaultkit.writer.access import Actor
from vaultkit.writer.changeset import Changeset


def visible_names(actor: Actor, view: View) -> NameIndex:
    """Index the durable pages and drafts that the actor may see."""
    return NameIndex(view, [*view.paths("durable"), *view.paths("intake")], partial(actor.sees, view))


def duplicates_of(actor: Actor, view: View, names: Sequence[str]) -> list[str]:
    """Return the durable pages, drafts and notes that a new draft with these names would duplicate."""
    seen = actor.visible(view)
    notes = [
        path for name in names for path in pages_named(seen, name) if view.settings.tier(path) == "other"
    ]
    paths = [*pages_resembling(view, names, "durable", "intake"), *notes]
    return list(dict.fromkeys(NameIndex(view, paths, partial(actor.sees, view)).duplicates(names)))


def pages_named(view: View, name: str) -> list[str]:
    """Return the pages that `[[name]]` means: by file name and, if it is linked, by title or alias."""
    if "/" in name:
        return []
    found = list(filter(is_markdown, view.resolver.namesakes(f"{name}.md")))
    if next(iter(view.having(link_name(name))), None):
        found += (p for p in pages_called(view, name) if view.settings.tier(p) in ("durable", "other"))
    return list(dict.fromkeys(found))


def file_stem(settings: Settings, title: str, naming: str = "") -> str:
    """Return the file stem for a title, in the given naming style or else the vault's."""
    return title_name(title) if (naming or settings.naming) == "title" else slug(title)


def free_path(changeset: Changeset, folder: str, stem: str) -> str:
    """Return an unused path in the folder: the stem, or the stem with a number."""
    return next(filter(changeset.is_free, _numbered(changeset, folder, stem)))


def _numbered(changeset: Changeset, folder: str, stem: str) -> Iterator[str]:
    folder = changeset.with_private_as_on_disk(folder)
    yield posixpath.join(folder, f"{stem}.md")
    yield from (posixpath.join(folder, f"{stem}-{number}.md") for number in count(2))


def add_page(changeset: Changeset, folder: str, stem: str, data: bytes) -> str:
    """Create a page under a file name that captures no link to another."""
    changeset.create(path := unused_path(changeset, folder, stem), data)
    return path


def unused_path(changeset: Changeset, folder: str, stem: str, moving: str = "") -> str:
    """Return an unused path whose name means no page, other than one that is `moving` there."""
    unused = (
        path
        for path in _numbered(changeset, folder, stem)
        if {moving}.issuperset(pages_named(changeset.view, stem_of(path)))
    )
    return next(filter(changeset.is_free, unused))
