"""`vault doctor --apply`: all that has one right answer, in one commit."""

from collections.abc import Callable, Iterator, Sequence
from contextlib import suppress
from functools import partial
from itertools import chain
from typing import NamedTuple, TypeVar

from vaultkit.checks.judge import Verdict, stopping, verdicts
from vaultkit.checks.view import View
from vaultkit.disk.files import read_page
from vaultkit.errors import Finding, VaultError, explain
from vaultkit.features.health.renames import Renames
from vaultkit.features.intake.observations import file_gaps
from vaultkit.markdown.secrets import redact
from vaultkit.writer import backlinks
from vaultkit.writer.bisecting import failing
from vaultkit.writer.changeset import Workspace
from vaultkit.writer.derived import NOTICE_MARKER, renew_notice
from vaultkit.writer.hubs.updating import update_hubs
from vaultkit.writer.manager import Desk
from vaultkit.writer.validation import refuse, vet

T = TypeVar("T")


class Mended(NamedTuple):
    commit: str | None
    changed: tuple[str, ...]
    findings: tuple[Finding, ...]
    skipped: tuple[str, ...]  # what could not be mended, and why


def mend(desk: Desk) -> Mended:
    with desk.work("doctor", "Mend links, back-links and hubs") as work:
        work.view.load(work.view.files)
        renames = Renames(work, desk.storage.require_repository())
        links = [(f"the links in {path}", (path, respelled)) for path, respelled in renames.links()]
        sidecars = [(f"the sidecars of {new}", (old, new)) for old, new in renames.sidecars()]
        queries = [(f"the queries in {path}", path) for path in renames.queries()]
        stale: set[Finding] = set()
        # Each stage builds on the last: a link that leads somewhere again is owed a back-link, and is no gap.
        skipped = [
            *_attempt(work, links, renames.mend_links),
            *_attempt(work, queries, lambda paths: stale.update(renames.mend_queries(paths))),
            *sorted(f"{one.path}:{one.line}: {one.message}" for one in stale),
            *_attempt(work, sidecars, renames.mend_sidecars),
            *_attempt(work, list(_notices(work)), partial(_renew_notices, work)),
            *_attempt(work, _back_links(work.view), lambda found: backlinks.mend(work, chain(*found))),
            *_attempt(work, [("the hubs", None)], lambda _: update_hubs(work)),
            *_attempt(work, [("observations of missing pages", None)], lambda _: file_gaps(work)),
        ]
    return Mended(*work.result, tuple(map(redact, skipped)))


def _notices(work: Workspace) -> Iterator[tuple[str, str]]:
    """The pages that may have a notice. One without a link is not in the index."""
    for path in work.view.pages():
        with suppress(OSError):  # `precision` reports a page that cannot be read
            if work.view.settings.tier(path) != "template" and NOTICE_MARKER in read_page(work.root, path):
                yield f"the notice in {path}", path


def _renew_notices(work: Workspace, paths: list[str]) -> None:
    for path in paths:
        renew_notice(work, path)


def _back_links(view: View) -> list[tuple[str, list[Verdict]]]:
    """The verdicts on back-links, by the page that has to change."""
    wanting: dict[str, list[Verdict]] = {}
    for path in view.pages():
        for verdict in verdicts(view, path):
            if verdict.flaw.rule in ("missing-backlink", "stale-backlink"):
                wanting.setdefault(verdict.flaw.about or path, []).append(verdict)
    return [(f"the back-links in {path}", found) for path, found in wanting.items()]


def _attempt(work: Workspace, repairs: list[tuple[str, T]], make: Callable[[list[T]], None]) -> list[str]:
    """Make those of the named repairs that the checks accept, and say why not the others."""

    def vetted(batch: Sequence[tuple[str, T]]) -> None:
        with work.step():
            edits = work.edits()
            make([repair for _, repair in batch])
            if work.edits() != edits:
                refuse(stopping(vet(work), strict=True))

    errors: tuple[type[VaultError | OSError], ...] = (VaultError, OSError)
    return [f"{name}: {explain(error)}" for (name, _), error in failing(repairs, vetted, errors)]
