"""The scope of a search: its collection, folder, type, tags and other filters."""

import re
from collections.abc import Callable, Collection, Iterable, Iterator, Sequence
from contextlib import suppress
from functools import partial
from itertools import filterfalse
from typing import NamedTuple

from vaultkit.checks.counting import is_asked_for, is_bare_hub, is_counted
from vaultkit.checks.query_hints import suggest_folder, unknown_value, values_of
from vaultkit.checks.view import View
from vaultkit.errors import VaultError
from vaultkit.markdown.conditions import Comparison
from vaultkit.markdown.model import Page
from vaultkit.markdown.names import suggestion
from vaultkit.markdown.paths import fold, is_hidden, is_markdown, name_of


class Scope(NamedTuple):
    """The filters that limit a search to some pages."""

    collection: str | None = None
    folder: str | None = None
    type: str | None = None
    tags: Sequence[str] = ()
    filters: Sequence[Comparison] = ()  # from the query's own operators

    @property
    def _folder(self) -> str:
        folder = (self.folder or "").replace("\\", "/").removeprefix("./").strip("/")
        return "" if folder == "." else folder

    def require_known(self, view: View, sees: Callable[[str], bool]) -> None:
        """Refuse a collection or folder that is not there, or in which the reader sees nothing."""
        if self.collection:
            _collection(view, self.collection, sees)
        start = fold(f"{self._folder}/")
        if self._folder and not any(fold(path).startswith(start) and sees(path) for path in view.files):
            near = suggest_folder(filter(sees, view.files), self._folder)
            hint = f"did you mean {near}?" if near else "give the folder's path from its top"
            raise VaultError(f"the vault has no files in {self._folder}; {hint}")

    def paths(self, view: View, pages: Sequence[str]) -> Sequence[str]:
        """Return those of the pages that are in the collection and the folder."""
        if self.collection:
            starts = _collection(view, self.collection, lambda _: True)
            is_atlas = f"{view.settings.folders.atlas}/" in starts
            adopted = set(filter(view.adoption, view.paths("durable"))) if is_atlas else ()
            pages = [path for path in pages if path.startswith(starts) or path in adopted]
        if self._folder:
            start = fold(f"{self._folder}/")
            return [path for path in pages if fold(path).startswith(start)]
        return pages

    def admits(self, view: View, path: str, page: Page) -> bool:
        """Whether a page meets every filter. Templates and the like must be asked for."""
        if not all(term.holds(partial(_values_of, view, path, page)) for term in self._terms):
            return False
        places = (term.value for term in self.filters if term.key != "tags" and not term.negated)
        return is_counted(view, path) or is_asked_for(view, path, [self._folder, *places])

    @property
    def _terms(self) -> list[Comparison]:
        types = [Comparison("type", "=", self.type)] if self.type else []
        return [*types, *(Comparison("tags", "=", tag) for tag in self.tags), *self.filters]

    def unknown(self, readers_view: Callable[[], View]) -> Iterator[tuple[Comparison, str]]:
        """Yield each type, tag or path filter that matches no visible page, with a message."""
        for term in (term for term in self._terms if not term.negated):
            view = readers_view()
            if term.sign == "=" and (unknown := unknown_value(view, term)[0]):
                yield term, unknown
            if term.sign == "contains" and not any(
                term.holds(partial(_names_of, path)) for path in view.files
            ):
                near = suggest_folder(view.files, term.value) if term.key == "path" else None
                hint = f"; did you mean {near}?" if near else ""
                yield term, f"no page has {term.value!r} in its {term.key}{hint}"


def _values_of(view: View, path: str, page: Page, key: str) -> list[str]:
    return _names_of(path, key) if key in ("path", "name") else values_of(view, path, page, key)


def _names_of(path: str, key: str) -> list[str]:
    return [path if key == "path" else name_of(path)]


def searchable(view: View, among: Iterable[str] | None = None) -> list[str]:
    """Return the Markdown pages to index: none that is hidden, a bare hub or excluded in Obsidian."""
    pages = filter(is_markdown, view.files if among is None else among)
    return not_excluded(view, [path for path in pages if not (is_hidden(path) or is_bare_hub(view, path))])


def excluded(view: View, paths: Collection[str]) -> set[str]:
    """Return the paths that are among Obsidian's "excluded files"."""
    return {path for hides in map(_filter, view.settings.obsidian.excluded) for path in filter(hides, paths)}


def not_excluded(view: View, paths: list[str]) -> list[str]:
    return list(filterfalse(excluded(view, paths).__contains__, paths))


def _filter(written: str) -> Callable[[str], object]:
    """Return a matcher for one of Obsidian's "excluded files": a path prefix, or a /pattern/."""
    if len(written) > 2 and written[0] == written[-1] == "/":
        with suppress(re.error):
            return re.compile(written[1:-1], re.IGNORECASE).search
    start = fold(written)
    return lambda path: fold(path).startswith(start)


def _collection(view: View, name: str, sees: Callable[[str], bool]) -> tuple[str, ...]:
    """Return the path prefixes of a collection."""
    known = _collections(view, sees)
    wanted = fold(name.strip().strip("/")).removeprefix(fold(f"{view.settings.folders.domains}/"))
    if wanted not in known:
        raise VaultError(f"{name!r} is not a collection; {suggestion(wanted, known)}")
    return known[wanted]


def _collections(view: View, sees: Callable[[str], bool]) -> dict[str, tuple[str, ...]]:
    settings, top, found = view.settings, f"{view.settings.folders.domains}/", set()
    for path in view.files:
        if path.startswith(top) and (domain := view.domain(path)) and domain not in found and sees(path):
            found.add(domain)
    domains = sorted(domain.removeprefix(top) for domain in found)
    return {fold(name): (f"{top}{name}/",) for name in domains} | {
        "atlas": tuple(f"{folder}/" for folder in (settings.folders.atlas, *settings.adopted)),
        "domains": (top,),
        "intake": settings.folders_of("intake"),
        "journal": settings.folders_of("journal"),
    }
