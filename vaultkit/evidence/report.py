"""Judges many pages at once, for `vault evidence`."""

from collections.abc import Sequence
from typing import NamedTuple

from vaultkit.checks.lookup import select_files
from vaultkit.disk.progress import with_progress
from vaultkit.evidence.pages import FAILING, JudgedClaim, PageJudge
from vaultkit.markdown.paths import is_markdown


class EvidenceReport(NamedTuple):
    """The claims of some pages, each with its verdict."""

    claims: list[JudgedClaim]
    ok: bool  # none is contradicted or unsupported
    notes: list[str]


def judge_pages(judge: PageJudge, names: Sequence[str]) -> EvidenceReport:
    """Judge the pages and folders that are named. No names means every note."""
    view = judge.view
    paths = select_files(view, names)
    if not names:
        paths = [path for path in paths if view.settings.tier(path) not in ("template", "review", "agent")]
    notes = [f"{path} can't be read: {fault.what}" for path in paths if (fault := view.page(path).unreadable)]
    if names and not any(map(is_markdown, paths)):
        notes.append("only Markdown pages have claims, and none was named")
    found = [(path, claim) for path in with_progress("Finding claims", paths) for claim in judge.claims(path)]
    claims = [judge.claim(path, claim) for path, claim in with_progress("Judging claims", found)]
    return EvidenceReport(claims, not any(claim.verdict in FAILING for claim in claims), notes)
