"""The review page's list of sources and questions. Each item opens with a link to its source."""

import re
from collections.abc import Callable, Mapping, Sequence

from vaultkit.checks.view import View
from vaultkit.markdown.editing.regions import region_text
from vaultkit.markdown.editing.sources import links_in
from vaultkit.review.ticks import regenerate, ticked_in, versions_of
from vaultkit.writer.changeset import Changeset

REGION = "absorb"
HEADING = "## Meetings and other sources"

_ITEM = re.compile(r"(?m)^- .*(?:\n[ \t]+\S.*)*")
_BOX = re.compile(r"(?m)^(\s*- )\[ \](?=.*<!-- tick ([\w.]+) -->)")


def ticked_sources(scratch: Changeset, ticked: set[str]) -> list[str]:
    """Return the sources that have a ticked item, on the review page or in a conflict copy of it."""
    view, page = scratch.view, scratch.view.settings.folders.review_page
    texts = (
        region_text(scratch.peek(one), REGION) for one in versions_of(view, page) if view.is_editable(one)
    )
    items = (item for text in texts for item in _ITEM.findall(text) if any(token in item for token in ticked))
    return sorted(set(filter(None, (_source_of(view, item) for item in items))))


def _source_of(view: View, item: str) -> str | None:
    links = (link for _, link in links_in(item))
    return next(
        (view.resolver.resolve(link.target, view.settings.folders.review_page) for link in links), None
    )


def show(changeset: Changeset, items: Mapping[str, list[str]]) -> None:
    """Replace the items of some sources. Those of others stay."""
    new = _ITEM.findall("\n".join(line for lines in items.values() for line in lines))
    _rewrite(changeset, lambda item: _source_of(changeset.view, item) not in items, new)


def remove(changeset: Changeset, token: str) -> None:
    """Take out the item that has a box with this token."""
    _rewrite(changeset, lambda item: token not in item)


def remove_broken(changeset: Changeset) -> None:
    """Take out the items whose source is gone."""
    _rewrite(changeset, lambda item: bool(_source_of(changeset.view, item)))


def _rewrite(changeset: Changeset, stays: Callable[[str], bool], new: Sequence[str] = ()) -> None:
    """Write the region anew, if its items change. Every tick is kept."""
    view, page = changeset.view, changeset.view.settings.folders.review_page
    is_there = page in view.files and view.is_editable(page)
    old = _ITEM.findall(region_text(changeset.content(page), REGION).replace("\r", "")) if is_there else []
    ticked = ticked_in(changeset, page)
    items = [
        _BOX.sub(lambda found: f"{found[1]}[x]" if found[2] in ticked else found[0], item)
        for item in [*filter(stays, old), *new]
    ]
    if sorted(items) != sorted(old):
        text = "\n".join(items)
        regenerate(changeset, page, REGION, text and f"{HEADING}\n\n{text}", "# Pending review")
