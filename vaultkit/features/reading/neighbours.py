"""`vault links --depth`: the pages within a few links of a page, as in Obsidian's local graph."""

from collections.abc import Iterator
from typing import NamedTuple

from vaultkit.checks.counting import is_counted
from vaultkit.checks.lookup import require_page
from vaultkit.checks.view import View
from vaultkit.errors import VaultError
from vaultkit.markdown import fields
from vaultkit.markdown.paths import is_markdown
from vaultkit.markdown.secrets import redact

DIRECTIONS = ("out", "in", "both")
MAX_DEPTH = 5


class Neighbour(NamedTuple):
    """A page near another, and the last step of a shortest way to it."""

    path: str
    title: str
    depth: int
    via: str  # the page that is one step nearer
    direction: str  # out if `via` links to this page, and otherwise in


def neighbours(view: View, name: str, depth: int, direction: str) -> list[Neighbour]:
    """Return the pages up to `depth` links away, nearest first. Generated lists and templates don't count."""
    if not 1 <= depth <= MAX_DEPTH:
        raise VaultError(f"give a depth from 1 to {MAX_DEPTH}")
    if direction not in DIRECTIONS:
        raise VaultError(f"{direction[:80]!r} is not a direction; use one of: {', '.join(DIRECTIONS)}")
    frontier = [require_page(view, name)]
    met, found = set(frontier), []
    for distance in range(1, depth + 1):
        steps = [(via, *step) for via in frontier for step in _steps(view, via, direction)]
        view.load({path for _, path, _ in steps} - met)
        frontier = []
        for via, path, way in steps:
            if path not in met and is_markdown(path) and is_counted(view, path):
                met.add(path)
                frontier.append(path)
                found.append(Neighbour(path, redact(fields.title(path, view.page(path))), distance, via, way))
    return found


def _steps(view: View, path: str, direction: str) -> Iterator[tuple[str, str]]:
    if direction != "in":
        yield from ((target, "out") for target in view.cited(path))
    if direction != "out":
        yield from ((source, "in") for source in sorted(view.referrers(path)) if path in view.cited(source))
