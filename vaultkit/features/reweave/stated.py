"""Relations between pages that the vault states explicitly: observations, and `superseded_by`."""

from collections.abc import Collection, Iterator
from itertools import permutations
from typing import NamedTuple

from vaultkit.checks.intake import pending_observations
from vaultkit.checks.succession import line_of_successors, named_in
from vaultkit.checks.view import View
from vaultkit.config import CATEGORIES
from vaultkit.markdown import fields
from vaultkit.markdown.dates import read_date

MAX_INVOLVED = 10  # an observation about more pages is not about any two of them


class StatedRelation(NamedTuple):
    """An explicit reason for one page to link to another."""

    reason: str
    is_correction: bool
    via: tuple[str, ...] = ()  # the other pages that the reason names


def observed(view: View) -> Iterator[tuple[str, str, StatedRelation]]:
    """Yield each pair of pages that a pending observation involves. Its text is not passed on."""
    for path in pending_observations(view):
        page, involved = view.page(path), named_in(view, path, "involves")
        if not view.is_private(path):
            category, day = fields.word(page, "category"), read_date(fields.value(page, "observed"))
            what = f"{category} observation" if category in CATEGORIES else "observation"
            stated = StatedRelation(
                f"a pending {what}{f' of {day}' if day else ''} involves both", category == "contradiction"
            )
            for source, target in permutations(involved if len(involved) <= MAX_INVOLVED else (), 2):
                yield source, target, stated


def successors(view: View, superseded: Collection[str]) -> dict[str, str]:
    """Map each superseded page to its last successor. A cycle has none."""
    last = {path: line[-1] for path in superseded if (line := line_of_successors(view, path))}
    return {path: new for path, new in last.items() if not named_in(view, new, "superseded_by")}


def supersession(view: View, source: str, old: str, verb: str) -> StatedRelation:
    """Return the reason for a source to link to the successor of `old`."""
    if old == source:
        return StatedRelation("is superseded by it", True)
    if not view.may_name(old, source):
        return StatedRelation(f"{verb} a page that it supersedes", True)
    return StatedRelation(f"{verb} {fields.title(old, view.page(old))!r}, which it supersedes", True, (old,))
