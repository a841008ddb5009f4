"""`vault doctor --apply`: repair everything that has one right answer, in one commit."""

from collections.abc import Callable, Iterator, Sequence
from contextlib import suppress
from functools import partial
from itertools import chain
from typing import NamedTuple, TypeVar

from vaultkit.checks.runner import Verdict, blocking_findings, verdicts
from vaultkit.checks.view import View
from vaultkit.disk.files import read_page
from vaultkit.disk.tasks_plugin import with_filter
from vaultkit.errors import Finding, VaultError, explain
from vaultkit.features.health.gaps import file_gaps
from vaultkit.features.health.renames import Renames
from vaultkit.markdown.secrets import redact
from vaultkit.writer.changeset import Changeset
from vaultkit.writer.generated import NOTICE_MARKER, repair_backlinks, update_notice
from vaultkit.writer.hubs.updating import update_hubs
from vaultkit.writer.manager import TransactionManager
from vaultkit.writer.validation import bisect_failures, refuse, validate_changes

T = TypeVar("T")


class Repairs(NamedTuple):
    """The result of `vault doctor --apply`."""

    commit: str | None
    changed: tuple[str, ...]
    findings: tuple[Finding, ...]
    skipped: tuple[str, ...]  # what could not be repaired, and why


def repair(manager: TransactionManager) -> Repairs:
    """Repair links, queries, sidecars, notices, back-links and hubs. A repair that fails is skipped."""
    with manager.begin("doctor", "Repair links, back-links and hubs") as changeset:
        changeset.view.load(changeset.view.files)
        renames = Renames(changeset, manager.storage.require_repository())
        links = [(f"the links in {path}", (path, rewritten)) for path, rewritten in renames.links()]
        sidecars = [(f"the sidecars of {new}", (old, new)) for old, new in renames.sidecars()]
        queries = [(f"the queries in {path}", path) for path in renames.queries()]
        stale: set[Finding] = set()
        # Each stage builds on the last: a link that leads somewhere again is owed a back-link, and is no gap.
        skipped = [
            *_attempt(changeset, links, renames.repair_links),
            *_attempt(changeset, queries, lambda paths: stale.update(renames.repair_queries(paths))),
            *sorted(f"{one.path}:{one.line}: {one.message}" for one in stale),
            *_attempt(changeset, sidecars, renames.repair_sidecars),
            *_attempt(changeset, list(_notices(changeset)), partial(_renew_notices, changeset)),
            *_attempt(
                changeset,
                _back_links(changeset.view),
                lambda found: repair_backlinks(changeset, chain(*found)),
            ),
            *_attempt(changeset, [("the hubs", None)], lambda _: update_hubs(changeset)),
            *_attempt(changeset, [("observations of missing pages", None)], lambda _: file_gaps(changeset)),
            *_attempt(
                changeset, [("the Tasks plugin's query", None)], lambda _: _hide_review_boxes(changeset)
            ),
        ]
    return Repairs(*changeset.result, tuple(map(redact, skipped)))


def _hide_review_boxes(changeset: Changeset) -> None:
    for path, data in with_filter(changeset.root, changeset.view.settings).items():
        changeset.write(path, data)


def _notices(changeset: Changeset) -> Iterator[tuple[str, str]]:
    """Yield the pages that may have a notice. One without a link is not in the index."""
    for path in changeset.view.pages():
        with suppress(OSError):  # the Properties gate reports a page that cannot be read
            if changeset.view.settings.tier(path) != "template" and NOTICE_MARKER in read_page(
                changeset.root, path
            ):
                yield f"the notice in {path}", path


def _renew_notices(changeset: Changeset, paths: list[str]) -> None:
    for path in paths:
        update_notice(changeset, path)


def _back_links(view: View) -> list[tuple[str, list[Verdict]]]:
    """Return the missing and stale back-links, by the page that has to change."""
    wanting: dict[str, list[Verdict]] = {}
    for path in view.pages():
        for verdict in verdicts(view, path):
            if verdict.violation.rule in ("missing-backlink", "stale-backlink"):
                wanting.setdefault(verdict.violation.about or path, []).append(verdict)
    return [(f"the back-links in {path}", found) for path, found in wanting.items()]


def _attempt(
    changeset: Changeset, repairs: list[tuple[str, T]], make: Callable[[list[T]], None]
) -> list[str]:
    """Make the named repairs that pass validation, and return a message for each of the others."""

    def validated(batch: Sequence[tuple[str, T]]) -> None:
        with changeset.step():
            edits = changeset.edits()
            make([repair for _, repair in batch])
            if changeset.edits() != edits:
                refuse(blocking_findings(validate_changes(changeset), strict=True))

    errors: tuple[type[VaultError | OSError], ...] = (VaultError, OSError)
    return [f"{name}: {explain(error)}" for (name, _), error in bisect_failures(repairs, validated, errors)]
