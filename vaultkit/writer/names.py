"""The slug registry: which page has a name, and what a new page's file is called."""

from collections.abc import Iterable, Iterator, Sequence
from functools import partial
from itertools import count

from vaultkit.checks.lookup import pages_called
from vaultkit.checks.view import View
from vaultkit.config import Settings
from vaultkit.markdown.labels import identity_label
from vaultkit.markdown.names import name_key, near_duplicates, slug, title_name
from vaultkit.markdown.paths import conflict_original, is_hub, is_markdown, stem_of
from vaultkit.markdown.resolve import link_name
from vaultkit.privacy.redaction import Sees
from vaultkit.writer.access import Actor
from vaultkit.writer.changeset import Changeset


class NameIndex:
    """The titles, aliases and file names of some pages. `sees` is asked only about those that match."""

    def __init__(self, view: View, paths: Iterable[str], sees: Sees = lambda path: True) -> None:
        self._sees = sees
        self._named: dict[str, list[str]] = {}
        self._holding: dict[str, list[str]] = {}
        self.add(view, *paths)

    def add(self, view: View, *paths: str) -> None:
        proper = [path for path in paths if not (is_hub(path) or conflict_original(path))]
        for path, labels in view.labels(proper).items():
            for key in labels.name_keys(path):
                self._named.setdefault(key, []).append(path)
            for identity in labels.identities:
                self._holding.setdefault(identity, []).append(path)

    def named(self, name: str) -> list[str]:
        return self._seen(name_key(name))

    def duplicate(self, names: Iterable[str]) -> str | None:
        """A page that has one of the names, or nearly so."""
        return next(self.duplicates(names), None)

    def duplicates(self, names: Iterable[str]) -> Iterator[str]:
        """For each name, the pages of the nearest key that has one in sight. A hidden page masks none."""
        for name in names:
            for key in near_duplicates(name, self._named):
                if paths := self._seen(key):
                    yield from paths
                    break

    def holder(self, key: str, identity: str) -> str | None:
        """The page whose `email` or `x_handle` this is."""
        return next(filter(self._sees, self._holding.get(identity_label(key, identity), ())), None)

    def _seen(self, key: str) -> list[str]:
        return list(filter(self._sees, self._named.get(key, ())))


def visible_names(actor: Actor, view: View, *others: str) -> NameIndex:
    """The durable pages and the drafts that someone sees."""
    paths = [*view.paths("durable"), *view.paths("intake"), *others]
    return NameIndex(view, paths, partial(actor.sees, view))


def duplicates_of(actor: Actor, view: View, names: Sequence[str]) -> list[str]:
    """The pages that a new draft with these names would repeat: durable ones, drafts, and notes so named."""
    seen = actor.visible(view)
    notes = [
        path for name in names for path in pages_named(seen, name) if view.settings.tier(path) == "other"
    ]
    return list(dict.fromkeys(visible_names(actor, view, *notes).duplicates(names)))


def pages_named(view: View, name: str) -> list[str]:
    """The pages that `[[name]]` means: those with that file name and, if it is linked, title or alias."""
    if "/" in name:
        return []
    found = list(filter(is_markdown, view.resolver.namesakes(f"{name}.md")))
    if next(iter(view.having(link_name(name))), None):
        found += (p for p in pages_called(view, name) if view.settings.tier(p) in ("durable", "other"))
    return list(dict.fromkeys(found))


def file_stem(settings: Settings, title: str) -> str:
    return title_name(title) if settings.naming == "title" else slug(title)


def free_path(changeset: Changeset, folder: str, stem: str) -> str:
    """A path in the folder that nothing has: the stem, or the stem with a number."""
    return next(path for path in _numbered(folder, stem) if changeset.is_free(path))


def _numbered(folder: str, stem: str) -> Iterator[str]:
    yield f"{folder}/{stem}.md"
    yield from (f"{folder}/{stem}-{number}.md" for number in count(2))


def add_page(changeset: Changeset, folder: str, stem: str, data: bytes) -> str:
    """Create a page under a file name that captures no link to another."""
    changeset.create(path := unused_path(changeset, folder, stem), data)
    return path


def unused_path(changeset: Changeset, folder: str, stem: str, moving: str = "") -> str:
    """A free path whose name means no page, other than one that is `moving` there."""
    unused = (
        path
        for path in _numbered(folder, stem)
        if {moving}.issuperset(pages_named(changeset.view, stem_of(path)))
    )
    return next(filter(changeset.is_free, unused))
