"""Keeping the "Referenced by" lists true, and hubs and notices free of pages that have left."""

from collections.abc import Iterable
from functools import partial

from vaultkit.checks.backlinks import HUB_REGION, REGION, has_cause, stale_backlinks
from vaultkit.checks.judge import Verdict
from vaultkit.checks.ratchet import affected, introduced
from vaultkit.checks.view import View
from vaultkit.markdown.editing.regions import with_region, without_lines
from vaultkit.markdown.model import NOTICE
from vaultkit.markdown.paths import fold, stem_of
from vaultkit.writer.changeset import Changeset
from vaultkit.writer.derived import renew_notice
from vaultkit.writer.linking import link_to
from vaultkit.writer.withdrawal import withdraw_newly_private


def update_backlinks(changeset: Changeset) -> list[Verdict]:
    """Add the back-links that the work made due, drop those it made stale, and say what is left wrong.

    Older debts are left to `vault check --fix`, so that a diff holds only what its operations meant.
    """
    before, after = changeset.base, changeset.view
    found = introduced(before, after, changeset.origins)
    # Not taken from the verdicts: no setting may keep a page listed once it has turned private.
    stale = [
        path
        for path in affected(before, after)
        if (count := _stale_links(after, path))
        and count > _stale_links(before, changeset.origins.get(path, path))
    ]
    repair_backlinks(changeset, found, stale)
    withdraw_newly_private(changeset)
    return found if changeset.view is after else introduced(before, changeset.view, changeset.origins)


def _stale_links(view: View, path: str) -> int:
    return sum(1 for _ in stale_backlinks(view, path)) if path in view.files else 0


def repair_backlinks(changeset: Changeset, verdicts: Iterable[Verdict], stale: Iterable[str] = ()) -> None:
    """Rewrite the lists that the verdicts find wanting."""
    view = changeset.view
    owed: dict[str, set[str]] = {path: set() for path in stale}
    for path, _, flaw in verdicts:
        if flaw.rule == "missing-backlink":
            owed.setdefault(flaw.about, set()).add(path)
        elif flaw.rule == "stale-backlink":
            owed.setdefault(path, set())
    for path, sources in owed.items():
        _prune_hub(changeset, view, path)
        listed = [(link, target) for link, target in view.links(path) if link.region == REGION]
        kept = [target for link, target in listed if target and has_cause(view, path, link, target)]
        if view.is_editable(path) and (sources or len(kept) < len(listed)):
            changeset.edit(
                path, partial(with_region, name=REGION, text=_listing(view, path, {*kept, *sources}))
            )
        if any(link.region == NOTICE for link in view.page(path).links):
            renew_notice(changeset, path)


def _prune_hub(changeset: Changeset, view: View, path: str) -> None:
    """Drop a hub's stale lines now: a page that turned private can't wait until hubs are next made."""
    listed = ((link, target) for link, target in view.links(path) if link.region == HUB_REGION)
    stale = {link.line for link, target in listed if not has_cause(view, path, link, target)}
    if stale and view.is_editable(path):
        changeset.edit(path, partial(without_lines, name=HUB_REGION, numbers=stale))


def _listing(view: View, path: str, sources: set[str]) -> str:
    ordered = sorted(sources, key=lambda source: (fold(stem_of(source)), source))
    items = "\n".join(f"- {link_to(view, source, path)}" for source in ordered)
    return items and f"## Referenced by\n\n{items}"
