"""Updating the generated parts of pages: completeness scores, retirement notices and back-link lists."""

import datetime
from collections.abc import Iterable
from contextlib import suppress
from functools import partial

from vaultkit.checks.backlinks import HUB_REGION, REGION, is_justified, stale_backlinks
from vaultkit.checks.ratchet import affected, introduced
from vaultkit.checks.runner import Verdict
from vaultkit.checks.scores import completeness
from vaultkit.checks.succession import named_in
from vaultkit.checks.view import View
from vaultkit.errors import RefusedError
from vaultkit.markdown import fields
from vaultkit.markdown.editing.layout import layout
from vaultkit.markdown.editing.regions import with_region, without_lines
from vaultkit.markdown.model import NOTICE
from vaultkit.markdown.paths import fold, stem_of
from vaultkit.writer.changeset import Changeset
from vaultkit.writer.linking import link_to
from vaultkit.writer.unlisting import redact_newly_private_pages

NOTICE_MARKER = f"<!-- vault:{NOTICE} -->".encode()


def store_scores(changeset: Changeset) -> None:
    """Update `completeness` in pages whose content changed, so that a score alone never causes a commit."""
    view, today = changeset.view, datetime.date.today()
    edited = {edit.path for edit in changeset.edits() if edit.after is not None}
    for path in sorted(edited & changeset.enriched):
        if _takes_score(view, path):
            with suppress(RefusedError):  # properties that allow no splice must not stop the transaction
                changeset.set_property(path, "completeness", completeness(view, path, today))


def _takes_score(view: View, path: str) -> bool:
    """Whether to store a score. It never replaces the owner's value, nor is added in an adopted folder."""
    if not (view.is_knowledge(path) and view.is_editable(path)):
        return False
    page = view.page(path)
    return fields.has_score(page) or not (fields.has(page, "completeness") or view.adoption(path))


def write_notice(changeset: Changeset, path: str) -> None:
    """Write the "Archived" or "Superseded" callout that a page's properties call for, or remove it."""
    changeset.edit(path, partial(with_region, name=NOTICE, text=_notice(changeset.view, path), on_top=True))


def _notice(view: View, path: str) -> str:
    page = view.page(path)
    status = fields.word(page, "status")
    if not fields.is_retired(page):
        return ""
    successors = [
        link_to(view, new, path)
        for new in named_in(view, path, "superseded_by")
        if new != path and view.may_name(new, path)
    ]
    advice = f"Read {', '.join(successors)} instead." if successors else "This page is no longer kept up."
    return f"> [!warning] {'Archived' if status == 'archived' else 'Superseded'}\n> {advice}"


def update_notices(changeset: Changeset) -> None:
    """Update the notices of changed pages, and of pages whose successor is gone or changed privacy."""
    view, base = changeset.view, changeset.base
    written = [path for path in changeset.pages if path in view.files]
    suspects = {path for path in written if NOTICE_MARKER in changeset.content(path)}
    for path in changeset.pages:
        if path in base.files and (path not in view.files or view.is_private(path) != base.is_private(path)):
            links = ((other, base.page(other).links) for other in base.referrers(path))
            suspects |= {other for other, own in links if any(link.region == NOTICE for link in own)}
    for path in sorted(suspects):
        if path in view.files:
            update_notice(changeset, path)


def update_notice(changeset: Changeset, path: str) -> None:
    """Update a page's notice. A page without one gets none: its owner may have removed it."""
    if changeset.view.is_editable(path) and NOTICE in layout(changeset.content(path)).regions:
        write_notice(changeset, path)


def update_backlinks(changeset: Changeset) -> list[Verdict]:
    """Add and remove the back-links that the changes call for, and return the violations they introduce.

    Older problems are left to `vault check --fix`, so that a diff holds only what its operations meant.
    """
    before, after = changeset.base, changeset.view
    pasts = changeset.origins, changeset.split_from
    found = introduced(before, after, *pasts)
    # Not taken from the verdicts: no setting may keep a page listed once it has turned private.
    stale = [
        path
        for path in affected(before, after)
        if (count := _stale_links(after, path))
        and count > _stale_links(before, changeset.origins.get(path, path))
    ]
    repair_backlinks(changeset, found, stale)
    redact_newly_private_pages(changeset)
    return found if changeset.view is after else introduced(before, changeset.view, *pasts)


def _stale_links(view: View, path: str) -> int:
    return sum(1 for _ in stale_backlinks(view, path)) if path in view.files else 0


def repair_backlinks(changeset: Changeset, verdicts: Iterable[Verdict], stale: Iterable[str] = ()) -> None:
    """Rewrite the "Referenced by" lists that the verdicts report, and those of the `stale` pages."""
    view = changeset.view
    owed: dict[str, set[str]] = {path: set() for path in stale}
    for path, _, violation in verdicts:
        if violation.rule == "missing-backlink":
            owed.setdefault(violation.about, set()).add(path)
        elif violation.rule == "stale-backlink":
            owed.setdefault(path, set())
    changes = {}
    for path, sources in owed.items():
        _prune_hub(changeset, view, path)
        listed = [(link, target) for link, target in view.links(path) if link.region == REGION]
        kept = [target for link, target in listed if target and is_justified(view, path, link, target)]
        if view.is_editable(path) and (sources or len(kept) < len(listed)):
            changes[path] = partial(with_region, name=REGION, text=_listing(view, path, {*kept, *sources}))
    changeset.edit_all(changes)
    for path in owed:
        if any(link.region == NOTICE for link in view.page(path).links):
            update_notice(changeset, path)


def _prune_hub(changeset: Changeset, view: View, path: str) -> None:
    """Drop a hub's stale lines now: a page that became private can't wait until hubs are regenerated."""
    listed = ((link, target) for link, target in view.links(path) if link.region == HUB_REGION)
    stale = {link.line for link, target in listed if not is_justified(view, path, link, target)}
    if stale and view.is_editable(path):
        changeset.edit(path, partial(without_lines, name=HUB_REGION, numbers=stale))


def _listing(view: View, path: str, sources: set[str]) -> str:
    ordered = sorted(sources, key=lambda source: (fold(stem_of(source)), source))
    items = "\n".join(f"- {link_to(view, source, path)}" for source in ordered)
    return items and f"## Referenced by\n\n{items}"
