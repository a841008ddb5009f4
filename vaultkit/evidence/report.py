"""Judges many pages at once, for `vault evidence`."""

from collections import Counter
from collections.abc import Iterator, Sequence
from itertools import groupby
from typing import NamedTuple

from vaultkit.checks.lookup import select_files
from vaultkit.checks.view import View
from vaultkit.disk.progress import with_progress
from vaultkit.evidence.judging import JudgeModel
from vaultkit.evidence.pages import FAILING, JudgedClaim, open_judge
from vaultkit.evidence.summaries import Tally, save_tallies
from vaultkit.index.snapshots import DiskView
from vaultkit.markdown.paths import is_markdown
from vaultkit.writer.manager import TransactionManager

WORST_FIRST = (*FAILING, "unchecked", "supported", "no-source")


class FetchedUrl(NamedTuple):
    """What became of a cited URL."""

    url: str
    status: str  # its import's, or `failed`
    path: str | None = None  # of the page that has its text
    reason: str = ""


class EvidenceReport(NamedTuple):
    """The claims of some pages, each with its verdict."""

    claims: list[JudgedClaim]
    ok: bool  # none is contradicted or unsupported
    notes: list[str]
    fetched: tuple[FetchedUrl, ...] = ()


def judge_pages(
    manager: TransactionManager,
    names: Sequence[str],
    agent: str | None,
    model: JudgeModel | None,
    *,
    waits: bool = True,
) -> EvidenceReport:
    """Judge the pages and folders that are named. No names means every note.

    Unless it `waits`, it uses only the cached verdicts of the model.
    """
    whole, reader = manager.view(), manager.actor(agent)
    with open_judge(manager.storage, whole, manager.read, reader=reader, model=model, waits=waits) as judge:
        view = judge.view
        paths = select_pages(view, names)
        found = [(path, one) for path in with_progress("Finding claims", paths) for one in judge.claims(path)]
        claims = [judge.claim(path, claim) for path, claim in with_progress("Judging claims", found)]
    if isinstance(whole, DiskView):  # and not what a dry run has made of it
        save_tallies(manager.storage, whole, reader, dict(_tallies(claims)))
    empty = sorted(set(paths) - {claim.path for claim in claims})
    notes = [f"{path} can't be read: {fault.what}" for path in empty if (fault := view.page(path).unreadable)]
    if names and not paths:
        notes.append("only Markdown pages have claims, and none was named")
    if not model and any(claim.verdict == "unchecked" for claim in claims):
        notes.append("it takes a model to judge the unchecked claims, and none is installed or chosen")
    return EvidenceReport(claims, not any(claim.verdict in FAILING for claim in claims), notes)


def select_pages(view: View, names: Sequence[str]) -> list[str]:
    skipped = () if names else ("template", "review", "agent")
    return [
        path
        for path in select_files(view, names)
        if is_markdown(path) and view.settings.tier(path) not in skipped
    ]


def count_verdicts(claims: Sequence[JudgedClaim]) -> dict[str, int]:
    """Return how many claims have each verdict, the worst first."""
    counts = Counter[str](claim.verdict for claim in claims)
    return {verdict: counts[verdict] for verdict in WORST_FIRST if verdict in counts}


def _tallies(claims: Sequence[JudgedClaim]) -> Iterator[tuple[str, Tally]]:
    for path, group in groupby(claims, key=lambda claim: claim.path):
        own = list(group)
        yield path, Tally(count_verdicts(own), [source for claim in own for source in claim.sources])
