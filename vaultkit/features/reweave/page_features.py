"""What ranking needs to know: each page's features, which are cached, and the graph of their links."""

import json
import os
from collections import Counter
from collections.abc import Callable, Mapping
from contextlib import closing, suppress
from functools import cache
from typing import NamedTuple

from vaultkit.checks.overlay import Overlay
from vaultkit.checks.view import View
from vaultkit.disk.files import blob_id, read_page
from vaultkit.disk.progress import with_progress
from vaultkit.disk.workers import in_parallel
from vaultkit.errors import VaultError
from vaultkit.index.database import PARSER, Database, code_version
from vaultkit.index.snapshots import DiskView
from vaultkit.markdown import fields
from vaultkit.markdown.dates import read_date
from vaultkit.markdown.model import Page
from vaultkit.markdown.paths import INSTRUCTIONS, conflict_original, is_hub, is_markdown
from vaultkit.markdown.reading.body import read_body, why_not_text
from vaultkit.markdown.reading.mentions import labelled_links, prose_of
from vaultkit.markdown.reading.phrases import Phrase, is_distinct, phrase_of, terms_of
from vaultkit.markdown.resolve import LinkResolver
from vaultkit.search.scope import searchable
from vaultkit.writer.manager import TransactionManager

MAX_NAME = 200  # characters
CUE = 4  # characters

FEW_PAGES = 50  # that are read without a break
_SCHEMA = "CREATE TABLE IF NOT EXISTS pages (path BLOB PRIMARY KEY, key, features);"

MAX_FANOUT = 100  # a page with more neighbours says next to nothing about any two of them


class PageInput(NamedTuple):
    """A page to extract features from, in a form that can be sent to a worker process."""

    path: str
    page: Page
    data: bytes


class PageFeatures(NamedTuple):
    """A page's names, links and words, as ranking uses them."""

    names: Mapping[Phrase, str]  # each as the page writes it
    links: Mapping[str, list[Phrase]]  # each target as its authors wrote it, with the words that they linked
    cues: Mapping[str, int]  # what stands beside those links, and how often
    text: str  # the prose that is not linked, a run on each line
    terms: str  # each once, with spaces between
    headings: str  # one on each line
    promoted: str  # the day, if there is one
    is_retired: bool  # superseded or archived


def features_of(path: str, page: Page, data: bytes) -> PageFeatures:
    """Extract the features of a page."""
    links: dict[str, list[Phrase]] = {
        link.target: [] for link in page.links if link.target and link.place in ("body", "property")
    }
    text, cues, own_headings = "", list[str](), page.headings
    if not (why_not_text(data) or fields.is_plugin_data(path, page)):
        body = read_body(data)
        for start, end in body.generated:  # all that have back-links would be alike in "Referenced by"
            first, last = data.count(b"\n", 0, start), data.count(b"\n", 0, end)
            own_headings = tuple(one for one in own_headings if not first < one.line <= last)
        runs = [(start, end, data[start:end].decode()) for start, end, _ in prose_of(body)]
        ending, starting = {end: run for _, end, run in runs}, {start: run for start, _, run in runs}
        text, labels = "\n".join(starting.values()), set()
        for target, words, (start, end) in labelled_links(body):
            cues += cues_of(ending.get(start, ""), starting.get(end, ""))
            labels.add((target, words))
        for target, words in sorted(labels):
            if _is_name(words):
                links.setdefault(target, []).append(phrase_of(words))
    names = list(filter(_is_name, fields.names(path, page)))
    headings = "\n".join(heading.text for heading in own_headings)
    terms = " ".join(sorted(set(terms_of("\n".join([*names, headings, text])))))
    is_retired = fields.is_retired(page)
    spellings = {phrase_of(name): name for name in reversed(names)}
    return PageFeatures(spellings, links, Counter(cues), text, terms, headings, promoted_on(page), is_retired)


def cues_of(before: str, after: str) -> tuple[str, str]:
    """Return the characters on each side of a phrase. Authors tend to link after cues such as "see "."""
    return f"{before[-CUE:].lower()}[", f"]{after[:CUE].lower()}"


def promoted_on(page: Page) -> str:
    """Return a page's promotion date in ISO form, or ""."""
    return str(read_date(fields.value(page, "promoted_date")) or "")


def _is_name(words: str) -> bool:
    return len(words) <= MAX_NAME and is_distinct(words)


def _is_ranked(view: View, path: str) -> bool:
    is_content = view.settings.tier(path) in ("durable", "intake", "journal", "other")
    return (
        is_content
        and is_markdown(path)
        and not (is_hub(path) or conflict_original(path) or path in INSTRUCTIONS)
    )


class PostponedError(Exception):
    """Long work gave way to other work. The pages that were read so far are cached."""


def load_page_features(
    manager: TransactionManager, view: View, gives_way: Callable[[], bool] = bool
) -> dict[str, PageFeatures]:
    """Return the features of each page that is ranked, by path. Only changed pages are read.

    Raise PostponedError if `gives_way` says so while many are left.
    """
    file, version = (
        manager.storage.index.file.with_suffix(".gists"),
        code_version(PARSER, "features/reweave/page_features.py"),
    )
    with closing(Database(file, _SCHEMA, version)) as cache:
        return _load(manager, view, cache, gives_way)


def _load(
    manager: TransactionManager, view: View, cache: Database, gives_way: Callable[[], bool]
) -> dict[str, PageFeatures]:
    disk = view if isinstance(view, DiskView) else manager.storage.disk()
    unsaved = view.changes if isinstance(view, Overlay) else {}
    paths = sorted(path for path in searchable(view) if _is_ranked(view, path))
    cached = _cached(cache)
    pages = {
        path: features
        for path, (key, features) in cached.items()
        if path in disk.files and path not in unsaved and key == disk.key(path)
    }
    missing = [path for path in paths if path not in pages]
    view.load(missing)

    def source(path: str) -> PageInput:
        data = b""
        with suppress(OSError):  # the index has found it unreadable, or will
            data = (
                manager.scratch(view).content(path)
                if path in unsaved
                else read_page(manager.storage.root, path)
            )
        page = view.page(path)  # whose read-only mappings can't be sent to a worker
        return PageInput(path, page._replace(properties=dict(page.properties), property_lines={}), data)

    fresh: dict[str, tuple[str, PageFeatures]] = {}
    sources = map(source, with_progress("Reading pages", missing))
    with closing(in_parallel(_keyed, sources, lambda one: len(one.data))) as made:
        for done, (path, (key, features)) in enumerate(zip(missing, made, strict=True)):
            if FEW_PAGES <= done <= len(missing) - FEW_PAGES and gives_way():
                _store(cache, fresh, gone=set())
                raise PostponedError
            pages[path] = features
            if path in disk.files and key == disk.key(path):
                fresh[path] = key, features
    _store(cache, fresh, gone=cached.keys() - paths)
    return {path: pages[path] for path in paths}


def _keyed(source: PageInput) -> tuple[str, PageFeatures]:
    return blob_id(source.data), features_of(*source)


def _cached(cache: Database) -> dict[str, tuple[str, PageFeatures]]:
    """Return each page's cached features, with the key of its bytes. A cache that fails is ignored."""
    with suppress(VaultError), cache.opened() as db:
        rows = db.execute("SELECT path, key, features FROM pages")
        return {
            os.fsdecode(path): (key, PageFeatures._make(json.loads(features))) for path, key, features in rows
        }
    return {}


def _store(cache: Database, fresh: Mapping[str, tuple[str, PageFeatures]], gone: set[str]) -> None:
    rows = ((os.fsencode(path), key, json.dumps(features)) for path, (key, features) in fresh.items())
    with suppress(VaultError), cache.opened() as db:
        db.executemany("REPLACE INTO pages VALUES (?, ?, ?)", rows)
        db.executemany("DELETE FROM pages WHERE path = ?", [(os.fsencode(path),) for path in gone])


class LinkGraph:
    """Which pages link to which, and with which words."""

    def __init__(self, pages: Mapping[str, PageFeatures], resolver: LinkResolver) -> None:
        self.cited: dict[str, set[str]] = {path: set() for path in pages}
        self.neighbours: dict[str, set[str]] = {path: set() for path in pages}
        self.labels: dict[str, list[Phrase]] = {path: [] for path in pages}  # once for each page that uses it
        # Where a link leads depends only on its page's folder, and many are written alike.
        resolve = cache(resolver.resolve)
        for source, features in pages.items():
            origin = source[: source.rfind("/") + 1]
            for written, phrases in features.links.items():
                if (target := resolve(written, origin)) and target != source and target in pages:
                    self.cited[source].add(target)
                    self.neighbours[source].add(target)
                    self.neighbours[target].add(source)
                    self.labels[target] += phrases

    def shared(self, one: str, other: str) -> set[str]:
        """Return the neighbours that two pages have in common."""
        return self.neighbours[one] & self.neighbours[other]

    def near(self, path: str) -> Counter[str]:
        """Return the pages that share neighbours with this one, and how many."""
        found: Counter[str] = Counter()
        for neighbour in self.neighbours[path]:
            if len(self.neighbours[neighbour]) <= MAX_FANOUT:
                found.update(self.neighbours[neighbour])
        del found[path]
        return found

    def is_bridge(self, one: str, other: str) -> bool:
        """Whether two pages lie in separate neighbourhoods, with at most one link between those."""
        small, large = sorted((self.neighbours[one], self.neighbours[other]), key=len)
        if len(small) < 2 or other in self.neighbours[one] or not small.isdisjoint(large):
            return False
        return sum(len(self.neighbours[page] & large) for page in small) <= 1
