"""Choose the pages that are due for enrichment."""

from collections.abc import Mapping

from vaultkit.checks.view import View
from vaultkit.features.enrich.privacy import PrivateNames
from vaultkit.features.enrich.question import Subject, subject_of
from vaultkit.features.enrich.state import REST_DAYS, SWEEP_DAYS, EnrichmentState
from vaultkit.features.enrich.tiers import TIERS, is_complete, is_entity, links_count, tier_of, why_ineligible
from vaultkit.git import Repository
from vaultkit.git.log import read_diff
from vaultkit.git.staged import read_versions
from vaultkit.markdown.parse import parse
from vaultkit.markdown.paths import is_markdown

TRIGGERS = ("mention", "stub", "sweep")  # the most urgent first


def why_not_due(
    view: View, path: str, subject: Subject, saved: EnrichmentState, rest: int = REST_DAYS
) -> str:
    """Return why a page is skipped without `--again`, or ""."""
    if subject.fingerprint in saved.undone:
        return "its enrichment was undone"
    if is_complete(view, path, saved.today):
        return "it is complete"
    day = saved.asked_within(subject.fingerprint, rest)
    return f"it was looked up on {day}" if day else ""


def due(view: View, saved: EnrichmentState, news: Mapping[str, str]) -> list[tuple[str, str]]:
    """Return the due people and organizations with their triggers: mentioned or new first, then by tier."""
    privacy, found = PrivateNames(view), []
    for path in view.pages("durable"):
        if is_entity(view, path) and not why_ineligible(view, path):
            subject, trigger = subject_of(view, path, privacy), news.get(path, "sweep")
            rest = SWEEP_DAYS if trigger == "sweep" else REST_DAYS
            if subject.description and not why_not_due(view, path, subject, saved, rest):
                found.append((path, trigger))
    ranks = [*TIERS.values()]
    return sorted(found, key=lambda one: (TRIGGERS.index(one[1]), ranks.index(tier_of(view, one[0]))))


def news_since(repo: Repository, view: View, commit: str) -> dict[str, str]:
    """Return the pages that were created or newly linked to since a commit, with their triggers."""
    diff = read_diff(repo, "diff-tree", "-r", "--no-renames", "--diff-filter=AM", commit, "HEAD")
    changes = {entry.path: entry.status for entry in diff}
    changed = [path for path in changes if path in view.files and is_markdown(path)]
    news = {path: "stub" for path in changed if changes[path] == "A"}
    for path in changed:
        named = {other for other in view.cited(path) if is_entity(view, other)}
        if named and links_count(view, path):
            [before] = read_versions(repo, [(path, f"{commit}:./{path}")])
            known = {view.resolver.resolve(link.target, path) for link in parse(before or b"").links}
            news = dict.fromkeys(named - known, "mention") | news
    return news
