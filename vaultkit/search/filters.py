"""Access filters, which decide the pages and the links that a search may read."""

from collections.abc import Callable, Iterable
from functools import cache, cached_property, partial
from itertools import filterfalse

from vaultkit.disk.files import blob_id
from vaultkit.index.snapshots import DiskView
from vaultkit.markdown import fields
from vaultkit.markdown.model import Page
from vaultkit.markdown.names import name_key
from vaultkit.markdown.parse import parse
from vaultkit.markdown.paths import holds_links, in_private_folder, is_markdown
from vaultkit.markdown.resolve import link_name
from vaultkit.privacy.redaction import Sees, private_names
from vaultkit.search.index import HiddenLinks, TextIndex, key_with, redacted
from vaultkit.search.scope import searchable
from vaultkit.search.sections import quotable


class SearchFilter:
    """Search filter for a caller with full access. It is valid until the vault changes."""

    def __init__(self, disk: DiskView, read: Callable[[str], bytes]) -> None:
        self.disk, self._read = disk, read
        self.hidden_links: dict[str, HiddenLinks] = {}  # by the page that holds them
        self.pdfs: dict[str, str] = {}  # those that the caller sees, each with the blob id of its text

    def sees(self, path: str) -> bool:
        return True

    def read(self, path: str) -> bytes:
        return self._read(path)

    def use_pdfs(self, pdfs: dict[str, str]) -> None:
        self.pdfs = pdfs

    def find_hidden_links(self, index: TextIndex) -> None:
        """Bring `hidden_links` up to date with the pages that the index holds."""

    def key(self, path: str) -> str:
        """Return a cache key for the page's content as this caller sees it."""
        return self.blob(path)

    def keys(self, files: Iterable[str]) -> dict[str, str]:
        """Return the `key` of each of these files that the caller searches, and of each PDF."""
        pages = searchable(self.disk, files)
        return dict(zip(pages, map(self.disk.key, pages), strict=True)) | self.pdfs

    def exceptions(self) -> set[str]:
        """Return the files for which `keys` depends on more than the settings and their own parse."""
        return set(self.pdfs)

    def blob(self, path: str) -> str:
        return self.pdfs.get(path) or self.disk.key(path)

    def page(self, path: str) -> Page:
        return self.disk.page(path)

    def shown(self, path: str) -> tuple[Page, bytes]:
        """Return the page's parse, and the bytes that may be quoted."""
        return self.disk.page(path), quotable(self.read(path))


class SharedFilter(SearchFilter):
    """Search filter for agents: only shared pages, with their links to hidden files redacted."""

    def __init__(self, disk: DiskView, read: Callable[[str], bytes], sees: Sees) -> None:
        super().__init__(disk, read)
        self._sees, self._states = cache(sees), disk.settings.folders_of("agent")
        self._redacted: dict[str, tuple[Page, bytes]] = {}

    def sees(self, path: str) -> bool:
        return self._sees(path) and not path.startswith(self._states)

    def read(self, path: str) -> bytes:
        """Return a file's bytes, or nothing if it was saved as a private page after the view was taken."""
        data = self._read(path)
        is_known = path in self.pdfs or blob_id(data) == self.blob(path)
        return data if is_known or not self.disk.is_private(path, parse(data)) else b""

    def use_pdfs(self, pdfs: dict[str, str]) -> None:
        self.pdfs, self._redacted = pdfs, {}

    def find_hidden_links(self, index: TextIndex) -> None:
        """Update `hidden_links`, resolving only the links that have a hidden file's name."""
        self.hidden_links = {}
        for path, target in index.links_named(self._hidden_names):
            if path in self.disk.files and (names := private_names(self.disk, path, target, self.sees)):
                self.hidden_links.setdefault(path, {})[target] = names

    @cached_property
    def _hidden(self) -> set[str]:
        files = (path for path in self.disk.maybe_hidden() if holds_links(path) or in_private_folder(path))
        return {path for path in files if not self.sees(path)}

    @cached_property
    def _hidden_names(self) -> set[str]:
        disk, hidden = self.disk, self._hidden
        names = set(map(link_name, hidden))
        for page in disk.pages_uncached(list(filter(is_markdown, hidden))).values():
            names.update(fields.aliases(page), [fields.text(page, "title"), page.opening_heading])
        return {*map(name_key, names), *disk.former_names}

    def key(self, path: str) -> str:
        hidden = self.hidden_links.get(path)
        return key_with(self.blob(path), hidden) if hidden else self.blob(path)

    def keys(self, files: Iterable[str]) -> dict[str, str]:
        keys = super().keys(filterfalse(self._hidden.__contains__, files))
        keys.update({path: self.key(path) for path in self.hidden_links if path in keys})
        return keys

    def exceptions(self) -> set[str]:
        return self._hidden.union(self.pdfs, self.hidden_links)

    def page(self, path: str) -> Page:
        return self.shown(path)[0] if path in self.hidden_links else self.disk.page(path)

    def shown(self, path: str) -> tuple[Page, bytes]:
        if path not in self._redacted:
            data = self.read(path)
            # A page that was saved just now may have a new link.
            if path not in self.hidden_links and blob_id(data) == self.blob(path):
                return self.disk.page(path), quotable(data)
            self._redacted[path] = redacted(data, partial(private_names, self.disk, path, sees=self.sees))
        return self._redacted[path]
