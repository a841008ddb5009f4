"""Proposing domains (topic folders): finding large clusters of closely linked pages in the atlas folder."""

import shlex
from collections import Counter
from collections.abc import Iterator, Sequence
from itertools import count
from typing import NamedTuple

from vaultkit.checks.clusters import clusters
from vaultkit.checks.view import View
from vaultkit.config import inside
from vaultkit.errors import VaultError
from vaultkit.markdown.names import slug
from vaultkit.markdown.paths import fold, stem_of
from vaultkit.writer.access import Actor

MIN_PAGES = 15
SHOWN = 5  # central pages, and tags
# Two clusters are one topic if the links between them reach a share of those inside.
JOIN_SMALL = 0.2  # of the lesser, if one is too small to be a domain
JOIN_LARGE = 0.5  # of the greater, so that a large topic does not swallow its neighbours

Pair = tuple[str, str]


class DomainProposal(NamedTuple):
    """A cluster of pages that could become a domain, with the evidence and the command to do it."""

    name: str
    size: int
    links_inside: int
    links_outside: int  # with any other durable page
    central: tuple[str, ...]
    tags: dict[str, int]  # how many of the pages have each
    pages: tuple[str, ...]
    command: str


def proposals(view: View) -> list[DomainProposal]:
    """Return the clusters that are large enough and have more links inside than out, largest first."""
    durable = {path for path in view.pages("durable") if view.is_knowledge(path)}
    shared = {path for path in durable if not view.is_private(path)}
    atlas = {path for path in shared if _is_movable(view, path)}
    pairs = {(min(path, to), max(path, to)) for path in shared for to in view.cited(path) if to in shared}
    everywhere = _tags(view, sorted(atlas))
    found: list[DomainProposal] = []
    for pages in _topics(clusters(view, atlas), pairs):
        members = set(pages)
        touching = [pair for pair in pairs if not members.isdisjoint(pair)]
        own = [pair for pair in touching if members.issuperset(pair)]
        if 2 * len(own) <= len(touching):
            continue
        degrees = Counter(path for pair in own for path in pair)
        central = tuple(sorted(pages, key=lambda path: (-degrees[path], path))[:SHOWN])
        # A tag says something about a cluster only if most of its pages are there.
        common = _tags(view, pages).most_common()
        tags = dict([(tag, n) for tag, n in common if n > 1 and 2 * n > everywhere[tag]][:SHOWN])
        titles = [tag.rpartition("/")[2] for tag, n in tags.items() if 2 * n >= len(pages)]
        names = _names([*titles, *map(stem_of, central)])
        name = next(name for name in names if all(name != other.name for other in found))
        command = shlex.join(["vault", "graduate", name, "--cluster", central[0]])
        outside = len(touching) - len(own)
        found.append(
            DomainProposal(name, len(pages), len(own), outside, central, tags, tuple(pages), command)
        )
    return found


def proposal_with(view: View, name: str) -> DomainProposal:
    """Return the proposal that includes a page, or raise VaultError."""
    path = Actor().find(view, name)
    if found := next((one for one in proposals(view) if path in one.pages), None):
        return found
    raise VaultError(f"{path} is in no proposed cluster; see `vault graduate`, or name the pages to move")


def _is_movable(view: View, path: str) -> bool:
    return inside(path, view.settings.folders.atlas) and view.is_editable(path)


def _topics(parts: Sequence[list[str]], pairs: set[Pair]) -> list[list[str]]:
    """Join closely linked clusters, since clustering splits even a tight topic that is much of the graph."""
    groups = dict(enumerate(parts))
    group_of = {path: number for number, pages in groups.items() for path in pages}
    ends = ((group_of[a], group_of[b]) for a, b in pairs if a in group_of and b in group_of)
    links = Counter((min(pair), max(pair)) for pair in ends)

    def closeness(a: int, b: int) -> float:
        lesser, greater = sorted((links[a, a] or 1, links[b, b] or 1))
        small = min(len(groups[a]), len(groups[b])) < MIN_PAGES
        return links[a, b] / (JOIN_SMALL * lesser if small else JOIN_LARGE * greater)

    while (best := max(((closeness(a, b), a, b) for a, b in links if a != b), default=(0, 0, 0)))[0] >= 1:
        _, kept, joined = best
        groups[kept] = groups[kept] + groups.pop(joined)
        for pair in [pair for pair in links if joined in pair]:
            a, b = sorted(kept if end == joined else end for end in pair)
            links[a, b] += links.pop(pair)
    large = (sorted(pages) for pages in groups.values() if len(pages) >= MIN_PAGES)
    return sorted(large, key=lambda pages: (-len(pages), pages))


def _tags(view: View, pages: Sequence[str]) -> Counter[str]:
    return Counter(tag for path in pages for tag in sorted(set(map(fold, view.page(path).tags))))


def _names(titles: Sequence[str]) -> Iterator[str]:
    yield from (slug(title) for title in titles if any(map(str.isalnum, title)))
    yield from (f"topic-{number}" for number in count(1))
