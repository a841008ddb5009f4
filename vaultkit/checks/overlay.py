"""A view of changes on top of another view."""

from collections.abc import Collection, Iterable, Iterator, Mapping
from functools import cached_property
from itertools import chain, filterfalse

from vaultkit.checks.index_terms import UNREADABLE_TERM, terms
from vaultkit.checks.view import View, in_view, sieves_of
from vaultkit.config import Settings
from vaultkit.markdown.labels import Labels, labels_of
from vaultkit.markdown.model import Page
from vaultkit.markdown.names import NameSieve
from vaultkit.markdown.paths import holds_links
from vaultkit.markdown.reading.queries import is_query_file
from vaultkit.markdown.resolve import LinkResolver


class _Files(Collection[str]):
    """A file list with some added and removed. It is not a copy, since each write makes an overlay."""

    def __init__(self, base: Collection[str], added: set[str], removed: set[str]) -> None:
        self._base, self._added, self._removed = base, added, removed

    def __contains__(self, path: object) -> bool:
        return path in self._added or (path in self._base and path not in self._removed)

    def __iter__(self) -> Iterator[str]:
        return chain(filterfalse(self._removed.__contains__, self._base), self._added)

    def __len__(self) -> int:
        return len(self._base) + len(self._added) - len(self._removed)


class Overlay(View):
    """A view on top of another, with some files replaced, added or (None) removed."""

    def __init__(
        self, base: View, changes: Mapping[str, Page | None], settings: Settings | None = None
    ) -> None:
        self._base, self.symlinks, settings = base, base.symlinks, settings or base.settings
        self.changes = {
            path: page for path, page in changes.items() if in_view(path, settings) or path in base.files
        }
        self._added = {path for path, page in self.changes.items() if page and path not in base.files}
        self._removed = {path for path, page in self.changes.items() if not page and path in base.files}
        files = _Files(base.files, self._added, self._removed) if self._added or self._removed else base.files
        super().__init__(settings, files, base.nested)
        self.read_former_names = lambda: base.former_names

    def page(self, path: str) -> Page:
        return self.changes.get(path) or self._base.page(path)

    def load(self, paths: Iterable[str]) -> None:
        self._base.load(paths)

    def labels(self, paths: Collection[str]) -> dict[str, Labels]:
        found = self._base.labels([path for path in paths if path not in self.changes])
        return {path: found[path] if path in found else labels_of(self.page(path)) for path in paths}

    def having(self, term: str) -> Iterator[str]:
        yield from self._own_terms.get(term, ())
        yield from (path for path in self._base.having(term) if path not in self.changes)

    def terms_from(self, prefix: str) -> Iterator[str]:
        return chain(self._own_terms_from(prefix), self._base.terms_from(prefix))

    def _own_terms_from(self, prefix: str) -> list[str]:
        return [term for term in self._own_terms if term.startswith(prefix)]

    def resembling(self, name: str) -> set[str]:
        return (self._base.resembling(name) - self._removed) | super().resembling(name)

    @cached_property
    def _sieves(self) -> tuple[NameSieve, NameSieve]:
        return sieves_of(self._added, self._own_terms_from)

    def files_in(self, folders: tuple[str, ...]) -> list[str]:
        kept = filterfalse(self._removed.__contains__, self._base.files_in(folders))
        return [*kept, *(path for path in self._added if path.startswith(folders))]

    @cached_property
    def _own_terms(self) -> dict[str, list[str]]:
        found: dict[str, list[str]] = {}
        for path, page in self.changes.items():
            for term in terms(page) if page and holds_links(path) else ():
                found.setdefault(term, []).append(path)
        return found

    @cached_property
    def resolver(self) -> LinkResolver:
        return self._base.resolver.changed(self._added, self._removed)

    @cached_property
    def query_files(self) -> list[str]:
        known = (*self._base.query_files, *filter(is_query_file, self._added))
        return [path for path in known if path in self.files]


def is_kept_from_git(view: View, path: str) -> bool:
    """Whether a file is too private to commit automatically. Being unreadable is not reason enough."""
    if not view.is_private(path):
        return False
    if view.as_if_readable is None:
        pages = {one: view.page(one)._replace(unreadable=None) for one in view.having(UNREADABLE_TERM)}
        view.as_if_readable = Overlay(view, pages)
    return view.as_if_readable.is_private(path)
