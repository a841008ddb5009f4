"""`vault doctor --apply`: repair everything that has one right answer, in one commit."""

from collections.abc import Callable, Iterator, Sequence
from contextlib import suppress
from functools import partial
from itertools import chain
from typing import NamedTuple, TypeVar

from vaultkit.checks.backlinks import missing_backlinks, stale_backlinks
from vaultkit.checks.runner import Verdict, blocking_findings, verdicts
from vaultkit.checks.view import View
from vaultkit.disk.files import blob_id, read_page
from vaultkit.disk.progress import report_progress, with_progress
from vaultkit.disk.tasks_plugin import with_filter
from vaultkit.errors import ConflictError, Finding, RefusedError, VaultError, explain
from vaultkit.features.health.gaps import file_gaps
from vaultkit.features.health.renames import Renames
from vaultkit.index.parses import Index, pack
from vaultkit.index.snapshots import parse_key
from vaultkit.markdown.paths import holds_links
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
    try:
        return _repair(manager, validate_each=False)  # validation is slow, and a refusal is rare
    except ConflictError:
        raise
    except RefusedError:
        return _repair(manager, validate_each=True)


def _repair(manager: TransactionManager, *, validate_each: bool) -> Repairs:
    with manager.begin("doctor", "Repair links, back-links and hubs") as changeset:
        changeset.view.load(changeset.view.files)
        renames = Renames(changeset, manager.storage.require_repository())
        links = [(f"the links in {path}", (path, rewritten)) for path, rewritten in renames.links()]
        sidecars = [(f"the sidecars of {new}", (old, new)) for old, new in renames.sidecars()]
        queries = [(f"the queries in {path}", path) for path in renames.queries()]
        stale: set[Finding] = set()
        attempt = partial(_attempt, changeset, validate=validate_each)
        # Each stage builds on the last: a link that leads somewhere again is owed a back-link, and is no gap.
        skipped = [
            *attempt(links, renames.repair_links),
            *attempt(queries, lambda paths: stale.update(renames.repair_queries(paths))),
            *sorted(f"{one.path}:{one.line}: {one.message}" for one in stale),
            *attempt(sidecars, renames.repair_sidecars),
            *attempt(list(_notices(changeset)), partial(_renew_notices, changeset)),
            *attempt(_back_links(changeset.view), lambda found: repair_backlinks(changeset, chain(*found))),
            *attempt([("the hubs", None)], lambda _: update_hubs(changeset)),
            *attempt([("observations of missing pages", None)], lambda _: file_gaps(changeset)),
            *attempt([("the Tasks plugin's query", None)], lambda _: _hide_review_boxes(changeset)),
        ]
        report_progress("Checking and committing the repairs")
    if changeset.result.commit:
        _index_written(manager.storage.index, changeset)
    return Repairs(*changeset.result, tuple(map(redact, skipped)))


def _index_written(index: Index, changeset: Changeset) -> None:
    """Store the parses of the repaired pages, which the next view would otherwise parse again."""
    with suppress(VaultError):  # the commit stands, and the index is only a cache
        index.add(
            pack(parse_key(path, blob_id(changeset.content(path))), page)
            for path, page in changeset.pages.items()
            if page and holds_links(path)
        )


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
    for path in with_progress("Looking for back-links", view.pages()):
        for verdict in verdicts(view, path, only=(missing_backlinks, stale_backlinks)):
            wanting.setdefault(verdict.violation.about or path, []).append(verdict)
    return [(f"the back-links in {path}", found) for path, found in wanting.items()]


def _attempt(
    changeset: Changeset, repairs: list[tuple[str, T]], make: Callable[[list[T]], None], *, validate: bool
) -> list[str]:
    """Make the named repairs, and return a message for each that fails or, with `validate`, is refused."""

    def validated(batch: Sequence[tuple[str, T]]) -> None:
        with changeset.step():
            edits = changeset.edits()
            make([repair for _, repair in batch])
            if validate and changeset.edits() != edits:
                refuse(blocking_findings(validate_changes(changeset), strict=True))

    errors: tuple[type[VaultError | OSError], ...] = (VaultError, OSError)
    return [f"{name}: {explain(error)}" for (name, _), error in bisect_failures(repairs, validated, errors)]
