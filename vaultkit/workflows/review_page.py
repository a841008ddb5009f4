"""The review page: what waits for a person. It only counts private pages."""

import re
from collections.abc import Iterator, Sequence
from functools import partial
from typing import NamedTuple

from vaultkit.checks.judge import check, errors
from vaultkit.pages.inert import plain
from vaultkit.pages.regions import region_text, with_region
from vaultkit.store.warned import warned
from vaultkit.writer.brain import Desk
from vaultkit.writer.linking import link_to
from vaultkit.writer.workspace import Workspace

REGION = "pending"
NOTHING = "Nothing waits for you."


class Held(NamedTuple):
    path: str
    gates: tuple[str, ...]
    reason: str


def write_review(desk: Desk, held: Sequence[Held]) -> None:
    with desk.work("review", "Update the review page") as work:
        path = work.view.settings.folders.review_page
        text = "\n\n".join([*_held_pages(work, path, held), *_new_errors(work, path)])
        if path not in work.view.files:
            if not text:
                return
            work.create(path, b"# Pending review\n")
        work.edit(path, partial(with_region, name=REGION, text=text or NOTHING))


def _held_pages(work: Workspace, review: str, held: Sequence[Held]) -> Iterator[str]:
    view = work.view
    present = [one for one in held if one.path in view.files]
    shown = [one for one in present if not view.is_private(one.path)]
    if present:
        yield "## Held in intake"
        yield "Mend a page and triage again, or decide with `vault promote PAGE`."
    if shown:
        yield "\n".join(f"- {link_to(view, one.path, review)}: {plain(one.reason)}" for one in shown)
    if hidden := len(present) - len(shown):
        yield f"Private or unreadable pages that wait: {hidden}. `vault triage` lists them."


def _new_errors(work: Workspace, review: str) -> Iterator[str]:
    view, let_through = work.view, warned(work.repository) if work.repository else set()
    paths = {path for path, _ in let_through if path in view.files and not view.is_private(path)}
    if found := [one for one in errors(check(view, paths)) if (one.path, one.rule) in let_through]:
        yield "## New errors"
        yield "\n".join(
            f"- {link_to(view, one.path, review)}, line {one.line}: {plain(one.message)}" for one in found
        )


def strike(work: Workspace, path: str) -> None:
    """Take a page off the list, as part of the transaction that settles it."""
    review = work.view.settings.folders.review_page
    if review in work.view.files and work.view.is_editable(review):
        item = re.compile(rf"^- {re.escape(link_to(work.view, path, review))}.*\n?", re.MULTILINE)
        if item.search(text := region_text(work.content(review), REGION)):
            work.edit(review, partial(with_region, name=REGION, text=item.sub("", text).strip()))
