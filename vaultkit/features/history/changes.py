"""`vault changes`: the change feed, as one reader may see it."""

from collections.abc import Iterator, Sequence
from datetime import datetime
from itertools import islice
from typing import Literal, NamedTuple

from vaultkit.checks.lookup import find_page
from vaultkit.checks.overlay import Overlay
from vaultkit.checks.view import View
from vaultkit.errors import VaultError
from vaultkit.features.history import cursors
from vaultkit.features.history.cursors import Position
from vaultkit.features.history.feed import Event, Feed
from vaultkit.features.history.log import UNATTRIBUTED, read_time
from vaultkit.git import Repository, history
from vaultkit.git.messages import AGENT, FIRST_MESSAGE, OPERATION
from vaultkit.git.staged import read_versions
from vaultkit.index.snapshots import parse_file
from vaultkit.markdown.model import Page
from vaultkit.markdown.names import name_key
from vaultkit.markdown.paths import holds_links, in_private_folder, stem_of
from vaultkit.markdown.resolve import LinkResolver, typed_target
from vaultkit.writer.access import Actor
from vaultkit.writer.manager import TransactionManager

DEFAULT_SINCE = "7 days"

_BATCH = 200  # events whose old versions are read from git at once
_BEGINNING = Position("", {}, since=0.0)

Version = tuple[str, str]  # a path and a blob id


class Change(NamedTuple):
    """One change to one file."""

    path: str
    kind: Literal["added", "changed", "moved", "removed"]
    agent: str  # "manual" is the owner through vaultkit, and "unattributed" an editor or plain git
    time: datetime
    from_: str | None  # the old path, in a move
    commit: str | None  # None if it was found on the disk
    operations: tuple[str, ...]


class Changes(NamedTuple):
    """Changes, oldest first, and the cursor that resumes after them."""

    changes: list[Change]
    cursor: str
    more: bool  # whether the limit cut the list short


class NetChange(NamedTuple):
    """What a run of changes did to one file."""

    kind: str
    origin: str | None
    agents: tuple[str, ...]
    last: Change


def changes(
    manager: TransactionManager, page: str | None, since: str | datetime | None, limit: int, agent: str | None
) -> Changes:
    """Return the changes after a time or a cursor: by default a week's, or all of one page's."""
    if limit < 0:
        raise VaultError("the limit cannot be negative; 0 is no limit")
    repo, actor = manager.storage.require_repository(), manager.actor(agent)
    folder = manager.storage.index.file.with_suffix(".cursors")
    if isinstance(since, str) and cursors.is_cursor(since.strip()):
        start = cursors.decode(since.strip(), folder)
    elif since is None and page is not None:
        start = _BEGINNING
    else:
        moment = (
            since if isinstance(since, datetime) else read_time(DEFAULT_SINCE if since is None else since)
        )
        start = Position("", {}, since=float(int(moment.timestamp())))
    head, disk = history.commit_named(repo, "HEAD"), manager.storage.disk()
    feed = Feed(repo, head, disk, start)
    reader, path = _Reader(repo, actor, disk, feed), None
    if page is not None:
        path = (
            find_page(actor.visible(disk), page)
            or _Reader(repo, actor, disk, Feed(repo, head, disk, _BEGINNING)).once_named(page)
            or actor.find(disk, page)  # which fails, and says what may have been meant
        )
    found = list(islice(reader.changes(path), limit + 1 if limit else None))
    shown = found[: limit or None]
    more = len(shown) < len(found)
    end = feed.position_after(shown[-1][0] + 1 if more else len(feed.events))
    # A cursor can be decoded, so it holds no more of a hidden file than the reader's last one did.
    files = {path: blob for path, blob in start.files.items() if not reader.sees_now(path)}
    files |= {path: blob for path, blob in end.files.items() if reader.sees_now(path)}
    return Changes([change for _, change in shown], cursors.encode(end._replace(files=files), folder), more)


def net_changes(found: Sequence[Change]) -> list[NetChange]:
    """Sum up the changes of each file, following its moves. The file that changed last comes first."""
    runs: dict[str, list[Change]] = {}
    for change in found:
        runs[change.path] = [*runs.pop(change.from_ or change.path, ()), change]
    net = []
    for path, run in reversed(runs.items()):
        first, last = run[0], run[-1]
        was_at = None if first.kind == "added" else first.from_ or first.path
        origin = None if was_at == path else was_at
        kind = (
            "removed" if last.kind == "removed" else "moved" if origin else "changed" if was_at else "added"
        )
        net.append(NetChange(kind, origin, tuple(dict.fromkeys(one.agent for one in run)), last))
    return net


class _Reader:
    """Filters a feed for one reader. A page that is private now is hidden, as is each private version."""

    def __init__(self, repo: Repository, actor: Actor, view: View, feed: Feed) -> None:
        self._repo, self._actor, self._view, self._feed = repo, actor, view, feed
        self._ends = _last_versions(feed.events)
        self._pages: dict[Version, Page] = {}

    def changes(self, path: str | None = None) -> Iterator[tuple[int, Change]]:
        """Yield the visible changes, each with its place in the feed. A path selects the file now there."""
        events = self._feed.events
        places = [at for at, (end, _) in enumerate(self._ends) if path in (None, end)]
        for first in range(0, len(places), _BATCH):
            batch = {at: (self._ends[at], *_sides(events[at])) for at in places[first : first + _BATCH]}
            self._load({version for versions in batch.values() for version in versions})
            for at, (end, before, after) in batch.items():
                if self.sees_now(end[0]) and self._sees(end) and self._sees(after if after[1] else before):
                    yield at, _change(events[at], was_there=bool(before[1]) and self._sees(before))

    def once_named(self, name: str) -> str | None:
        """Return the last path of the visible file that last had a name."""
        target = typed_target(name)
        for at, change in reversed(list(self.changes())):
            paths = [change.path, change.from_ or change.path]
            if name in paths or (target and LinkResolver(set(paths)).resolve(target, "")):
                return self._ends[at][0]
        return None

    def sees_now(self, path: str) -> bool:
        """Whether the reader may see a file or, if it is gone, it has not gone to a private place."""
        view = self._view
        if self._actor.sees_private or path in view.files:
            return self._actor.sees(view, path)
        if not holds_links(path):  # it may be that only private pages linked to it
            return False
        heirs = view.former_names.get(name_key(stem_of(path)), ())
        return (
            self._actor.sees(view, path)
            and all(heir and self._actor.sees(view, heir) for heir in heirs)
            and not any(map(in_private_folder, view.resolver.namesakes(path)))
        )

    def _load(self, versions: set[Version]) -> None:
        """Parse the versions that are not on the disk, for `_sees`."""
        if self._actor.sees_private:
            return
        wanted = [
            (path, blob)
            for path, blob in versions
            if blob and holds_links(path) and blob != self._feed.on_disk.get(path)
        ]
        self._pages = {
            (path, blob): parse_file(path, data or self._feed.texts.get(blob, b""))
            for (path, blob), data in zip(wanted, read_versions(self._repo, wanted), strict=True)
        }

    def _sees(self, version: Version) -> bool:
        path, page = version[0], self._pages.get(version)
        return self._actor.sees(Overlay(self._view, {path: page}) if page else self._view, path)


def _sides(event: Event) -> tuple[Version, Version]:
    return (event.origin or event.path, event.old), (event.path, event.new)


def _last_versions(events: Sequence[Event]) -> list[Version]:
    """Return what became of each event's file: its last path and version, following moves."""
    later: dict[str, Version] = {}
    ends = []
    for event in reversed(events):
        before, after = _sides(event)
        ends.append(later.pop(event.path, after) if event.new else before)
        later[before[0]] = ends[-1]
    return ends[::-1]


def _change(event: Event, *, was_there: bool) -> Change:
    """Describe an event. To a reader who could not see the file before, it is new."""
    trailers = event.commit.trailers if event.commit else {}
    is_first = event.commit and event.commit.subject == FIRST_MESSAGE
    origin = event.origin if was_there else None
    return Change(
        event.path,
        "removed" if not event.new else "moved" if origin else "changed" if was_there else "added",
        trailers.get(AGENT) or UNATTRIBUTED,
        event.time,
        origin,
        event.commit.id if event.commit else None,
        tuple(trailers.get(OPERATION, "init" if is_first else "").replace(",", " ").split()),
    )
