"""`vault score`: a page's completeness and confidence."""

import datetime
from typing import NamedTuple

from vaultkit.checks import scores
from vaultkit.checks.view import View
from vaultkit.errors import VaultError, unreadable_page
from vaultkit.markdown.model import SourceCoverage
from vaultkit.markdown.paths import is_markdown
from vaultkit.writer.access import Actor


class Score(NamedTuple):
    """A page's scores, with the criteria and evidence behind them."""

    path: str
    completeness: float
    criteria: list[scores.Criterion]
    evidence: SourceCoverage
    confidence: float | None
    last_verified: str | None


def score(view: View, name: str) -> Score:
    """Compute a page's scores as of today."""
    path, today = Actor().find(view, name), datetime.date.today()
    page = view.page(path)
    if not is_markdown(path):
        raise VaultError(f"{path} is not a markdown page, so it has no score")
    if page.unreadable:
        raise unreadable_page(path, page.unreadable.line, page.unreadable.what)
    verified = scores.verified_on(page)
    return Score(
        path,
        scores.completeness(view, path, today),
        scores.breakdown(view, path, today),
        scores.evidence(view, path),
        scores.confidence(view, path, today),
        verified.isoformat() if verified else None,
    )
