"""Views of a vault that are backed by the index."""

import sys
from abc import abstractmethod
from collections.abc import Callable, Collection, Iterable, Iterator, Mapping
from contextlib import closing
from functools import cached_property, lru_cache
from itertools import islice
from pathlib import Path
from typing import Any, NamedTuple, TypeVar

from vaultkit.checks.overlay import Overlay
from vaultkit.checks.view import MOST_KEPT, View, is_plain
from vaultkit.config import Settings
from vaultkit.disk.files import UNSETTLED, Sweep, blob_id, read_page, sweep
from vaultkit.disk.progress import with_progress
from vaultkit.errors import VaultError
from vaultkit.index.database import IndexLostError
from vaultkit.index.parses import Index, Seen, Unparsed, pack, parse_all
from vaultkit.markdown.labels import Labels
from vaultkit.markdown.model import Location, Page
from vaultkit.markdown.parse import parse
from vaultkit.markdown.paths import holds_links, is_canvas, is_pdf
from vaultkit.markdown.reading.queries import is_query_file
from vaultkit.markdown.reading.sensitivity import RESTRICTED

T = TypeVar("T")

ATTACHMENT = Page()
LARGE_PAGE = 200  # links and headings; to read such a parse anew for each link to it takes quadratic time

_parse = lru_cache(maxsize=2)(parse)  # a page is often read again, or moved, right after an edit


def parse_file(path: str, data: bytes) -> Page:
    return _parse(data, canvas=is_canvas(path)) if holds_links(path) else ATTACHMENT


def parse_key(path: str, blob: str) -> str:
    """Return a file's key in the index. A canvas gets a suffix, since its bytes are parsed differently."""
    return f"{blob}.canvas" if is_canvas(path) else blob


def differing(old: Mapping[str, object], new: Mapping[str, object]) -> set[str]:
    """Return the paths that only one of two mappings has, or that have different values in them."""
    return {path for path, _ in old.items() ^ new.items()}


class Version(NamedTuple):
    """What a view of the disk holds, by which a later view can tell what has changed."""

    keys: Mapping[str, str]
    attachments: list[str]


class Snapshot(View):
    """A view that loads parses from the index on demand, and refills the index if it is lost."""

    def __init__(
        self, index: Index, settings: Settings, files: Collection[str], nested: Collection[str]
    ) -> None:
        # Links to such names would seem broken, and a repair would drop them.
        if (encoding := sys.getfilesystemencoding()) != "utf-8" and not all(map(str.isascii, files)):
            raise VaultError(f"this locale reads file names as {encoding}, not UTF-8; set LC_ALL=C.UTF-8")
        super().__init__(settings, files, nested)
        self._index = index
        self._keys: dict[str, str] = {}
        self._pages: dict[str, Page] = {}
        self._having: dict[str, list[str]] = {}
        self._generation = -1
        self._query(lambda: None)

    @abstractmethod
    def _fill(self, *, trust: bool) -> dict[str, str]:
        """Index every page, and return their keys. Without `trust`, the index may have lost some."""

    def _store(self, files: Iterable[Unparsed]) -> None:
        with closing(parse_all(files)) as parses:
            self._index.add(parses)

    def _query(self, query: Callable[[], T]) -> T:
        """Run a query, first refilling the index if it was emptied. Retry once if it is lost meanwhile."""

        def answer() -> T:
            if self._generation != self._index.generation:
                self._keys = self._fill(trust=self._generation < 0)
                self._generation = self._index.generation
                vars(self).pop("_paths_by_key", None)
            return query()

        try:
            return answer()
        except IndexLostError:
            return answer()

    def load(self, paths: Iterable[str]) -> None:
        lacking = (path for path in paths if path in self._keys and self._keys[path] not in self._pages)
        wanted = list(islice(lacking, max(MOST_KEPT - len(self._pages), 0)))
        self._pages |= self._query(lambda: self._index.pages({self._keys[path] for path in wanted}))

    def pages_uncached(self, paths: Collection[str]) -> dict[str, Page]:
        """Return parsed pages without keeping them in memory."""
        return self._by_path(paths, self._index.pages)

    def labels(self, paths: Collection[str]) -> dict[str, Labels]:
        return self._by_path(paths, self._index.labels)

    def _by_path(self, paths: Collection[str], by_key: Callable[[set[str]], dict[str, T]]) -> dict[str, T]:
        found = self._query(lambda: by_key({self._keys[path] for path in paths}))
        return {path: found[self._keys[path]] for path in paths}

    def key(self, path: str) -> str:
        """Return a page's key in the index, which changes with its content."""
        return self._keys[path]

    def contents(self) -> dict[str, str]:
        """Return each file's key. An attachment's is empty."""
        return dict.fromkeys(self.files, "") | self._keys

    def with_keys(self, contents: Mapping[str, str | None]) -> View | None:
        """Return a view with other keys for some files (None removes one), if those parses are cached."""
        keys = set(filter(None, contents.values()))
        pages = self._query(lambda: None if self._index.lacking(keys) else self._index.pages(keys))
        if pages is None:
            return None
        pages[""] = ATTACHMENT
        return Overlay(self, {path: None if key is None else pages[key] for path, key in contents.items()})

    def recall(self, name: str) -> Any:
        """Return what `remember` cached, unless the index has been emptied since."""
        return self._query(lambda: self._index.note(name))

    def remember(self, name: str, value: object) -> None:
        """Cache a JSON value in the index."""
        self._query(lambda: self._index.set_note(name, value))

    def page(self, path: str) -> Page:
        if (key := self._keys.get(path)) is None:
            return ATTACHMENT
        return self._pages.get(key) or self._query(lambda: self._fetch(self._keys[path]))

    def _fetch(self, key: str) -> Page:
        page = self._index.page(key)
        if len(self._pages) < MOST_KEPT or len(page.links) + len(page.headings) >= LARGE_PAGE:
            self._pages[key] = page
        return page

    def having(self, term: str) -> list[str]:
        if term not in self._having:
            keys = self._query(lambda: self._index.having(term))
            self._having[term] = sorted(path for key in keys for path in self._paths_with(key))
        return self._having[term]

    def terms_from(self, prefix: str) -> list[str]:
        return self._query(lambda: self._index.terms_from(prefix))

    def _paths_with(self, key: str) -> list[str]:
        last, others = self._paths_by_key
        return [last[key], *others.get(key, ())] if key in last else []

    @cached_property
    def _paths_by_key(self) -> tuple[dict[str, str], dict[str, list[str]]]:
        """One path for each key, and any others. A list for each page would slow every write."""
        last, others = dict(zip(self._keys.values(), self._keys, strict=True)), dict[str, list[str]]()
        for path in self._keys.keys() - last.values() if len(last) < len(self._keys) else ():
            others.setdefault(self._keys[path], []).append(path)
        return last, others


class DiskView(Snapshot):
    """A view of the files on disk. Only those that changed since they were last indexed are read."""

    def __init__(self, index: Index, settings: Settings, root: Path, found: Sweep | None = None) -> None:
        self._root, self._found = root, found or sweep(root, settings)
        self._stamps, attachments, nested, self.symlinks = self._found
        self._is_settled = False
        self.history: object = None  # a mark of git's HEAD, once former names have been read from it
        self._last_fill: tuple[object, set[str]] = None, set()  # the keys before it, and whose it changed
        self._files = {*self._stamps, *attachments}
        super().__init__(index, settings, self._files, nested)

    @property
    def version(self) -> Version:
        return Version(self._keys, self._found.attachments)

    def changed_since(self, old: Version) -> set[str]:
        """Return the files that were added or removed since a version, and the pages that were edited."""
        keys, changed = self._last_fill
        pages = changed if keys is old.keys else differing(old.keys, self._keys)
        attachments = self._found.attachments
        return pages.union(() if attachments == old.attachments else {*attachments} ^ {*old.attachments})

    @cached_property
    def pdfs(self) -> list[str]:
        return list(filter(is_pdf, self._found.attachments))

    @cached_property
    def query_files(self) -> list[str]:
        return list(filter(is_query_file, self._found.attachments))

    def refreshed(self, settings: Settings, found: Sweep, *, anew: bool = False) -> "DiskView":
        """Return the view of a later sweep, reusing what this one has computed that is still valid.

        If nothing has changed that is this very view, unless one is wanted `anew`.
        """
        if self._is_settled and not anew and (found, settings) == (self._found, self.settings):
            self._query(lambda: None)
            return self
        now = DiskView(self._index, settings, self._root, found)
        changed = now.changed_since(self.version)
        added, removed = changed - self._files, changed - now._files
        now._pages = self._pages.copy()
        for path in changed:
            now._pages.pop(self._keys.get(path, ""), None)
        if "resolver" in vars(self):
            now.resolver = self.resolver.changed(added, removed)
        if "_not_plain" in vars(self) and settings == self.settings:
            now._not_plain = self._not_plain - removed | {one for one in added if not is_plain(settings, one)}
        return now

    def _fill(self, *, trust: bool) -> dict[str, str]:
        index, seen, stamps = self._index, self._index.seen(), self._stamps
        doubtful = differing(seen.stamps, stamps) if trust else {*seen.stamps, *stamps}
        if UNSETTLED in stamps.values():
            doubtful.update(path for path, stamp in stamps.items() if stamp == UNSETTLED)
        keys, unreadable, added = seen.keys.copy() if doubtful else seen.keys, list[str](), index.added
        self._store(self._read(sorted(filter(stamps.__contains__, doubtful)), keys, unreadable))
        for path in doubtful.difference(stamps):
            del keys[path]
        stamps = stamps | dict.fromkeys(unreadable, UNSETTLED) if unreadable else stamps
        index.record(Seen(stamps, keys), doubtful)
        if index.added > added:
            index.prune()
        self._is_settled = all(stamps.get(path) != UNSETTLED for path in doubtful)
        self._last_fill = seen.keys, {path for path in doubtful if keys.get(path) != seen.keys.get(path)}
        return keys

    def _read(
        self, paths: Collection[str], keys: dict[str, str], unreadable: list[str]
    ) -> Iterator[Unparsed]:
        """Yield the files whose content is new to the index. Note each one's key, and which can't be read."""
        for path in with_progress("Reading pages", paths):
            try:
                data = read_page(self._root, path)
            except OSError as error:
                keys[path] = reason = f"the file cannot be opened: {error.strerror}"
                unreadable.append(path)
                self._index.add([pack(reason, Page(unreadable=Location(1, reason), secrecy=RESTRICTED))])
                continue
            keys[path] = key = parse_key(path, blob_id(data))
            if not self._index.holds(key):
                yield Unparsed(key, data, is_canvas(path))
