"""Which pages are due, and why."""

from collections.abc import Mapping

from vaultkit.checks.view import View
from vaultkit.features.enrich.privacy import PrivateNames
from vaultkit.features.enrich.progress import REST_DAYS, SWEEP_DAYS, EnrichmentState
from vaultkit.features.enrich.question import Subject, subject_of
from vaultkit.features.enrich.tiers import TIERS, is_complete, is_entity, tier_of, vouches, why_never
from vaultkit.git import Repository, run_git, split_paths
from vaultkit.git.staged import read_versions
from vaultkit.markdown.parse import parse
from vaultkit.markdown.paths import is_markdown

TRIGGERS = ("mention", "stub", "sweep")  # the most urgent first


def why_not_now(
    view: View, path: str, subject: Subject, saved: EnrichmentState, rest: int = REST_DAYS
) -> str:
    """Why a page is left alone unless the owner insists."""
    if subject.mark in saved.undone:
        return "its enrichment was undone"
    if is_complete(view, path, saved.today):
        return "it is complete"
    day = saved.asked_within(subject.mark, rest)
    return f"it was looked up on {day}" if day else ""


def due(view: View, saved: EnrichmentState, news: Mapping[str, str]) -> list[tuple[str, str]]:
    """People and organizations, each with its trigger: first those in the news, then by importance."""
    privacy, found = PrivateNames(view), []
    for path in view.pages("durable"):
        if is_entity(view, path) and not why_never(view, path):
            subject, trigger = subject_of(view, path, privacy), news.get(path, "sweep")
            rest = SWEEP_DAYS if trigger == "sweep" else REST_DAYS
            if subject.description and not why_not_now(view, path, subject, saved, rest):
                found.append((path, trigger))
    ranks = [*TIERS.values()]
    return sorted(found, key=lambda one: (TRIGGERS.index(one[1]), ranks.index(tier_of(view, one[0]))))


def news_since(repo: Repository, view: View, commit: str) -> dict[str, str]:
    """The pages that are new since a commit, and those that a page has begun to link to."""
    options = ("--name-status", "--no-renames", "--diff-filter=AM", "--relative", "-z")
    listed = split_paths(run_git(repo.root, "diff-tree", "-r", *options, commit, "HEAD", "--"))
    changes = {path: status for status, path in zip(listed[::2], listed[1::2], strict=True)}
    changed = [path for path in changes if path in view.files and is_markdown(path)]
    news = {path: "stub" for path in changed if changes[path] == "A"}
    for path in changed:
        named = {other for other in view.cited(path) if is_entity(view, other)}
        if named and vouches(view, path):
            [before] = read_versions(repo, [(path, f"{commit}:./{path}")])
            known = {view.resolver.resolve(link.target, path) for link in parse(before or b"").links}
            news = dict.fromkeys(named - known, "mention") | news
    return news
