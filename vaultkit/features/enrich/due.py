"""Choose the pages that are due for enrichment, from the saved record of lookups and unfinished jobs."""

import datetime
import json
from collections.abc import Mapping
from dataclasses import asdict, dataclass, field
from functools import cached_property

from vaultkit.checks.view import View
from vaultkit.disk.formats import require_format
from vaultkit.features.enrich.question import PrivateNames, Subject, subject_of
from vaultkit.features.enrich.tiers import TIERS, is_complete, is_entity, links_count, tier_of, why_ineligible
from vaultkit.git import Repository
from vaultkit.git.log import read_diff
from vaultkit.git.staged import read_versions
from vaultkit.git.undone import undone_inputs
from vaultkit.markdown.parse import parse
from vaultkit.markdown.paths import is_markdown
from vaultkit.resolvers.state import ResolverState

NOTE = "enrich"  # with no slash, so that no resolver can have a note of this name
FORMAT = 1
REST_DAYS = 30  # before a page is asked about again
SWEEP_DAYS = 90  # before a sweep does that with no other cause
TRIGGERS = ("mention", "stub", "sweep")  # the most urgent first


@dataclass
class EnrichmentJob:
    """The enrichment of one page and of its cascade: the pages that its new claims name."""

    page: str
    trigger: str
    tier: str
    again: bool = False
    steps: dict[str, int] = field(default_factory=dict)  # each page reached, with its distance from the first
    done: list[str] = field(default_factory=list)
    spent: float = 0.0
    failures: int = 0  # of the page whose turn it is

    def next_page(self) -> str | None:
        return next((path for path in self.steps if path not in self.done), None)


class EnrichmentState:
    """The unfinished jobs, and the day on which each subject was last looked up."""

    def __init__(self, state: ResolverState, repo: Repository, today: datetime.date) -> None:
        self._state, self._repo, self.today = state, repo, today
        stored = json.loads(state.recall(NOTE) or "{}")
        require_format(stored.get("format", FORMAT), FORMAT, state.file)
        self.jobs = {job["page"]: EnrichmentJob(**job) for job in stored.get("jobs", ())}
        self._asked: dict[str, str] = stored.get("asked", {})

    @cached_property
    def undone(self) -> set[str]:
        """The fingerprints of the subjects whose enrichment was undone."""
        return undone_inputs(self._repo)

    def asked_within(self, fingerprint: str, days: int) -> str:
        """Return the day of a subject's last lookup if it is that recent, or ""."""
        day = self._asked.get(fingerprint, "")
        return day if day > (self.today - datetime.timedelta(days)).isoformat() else ""

    def note_asked(self, fingerprint: str) -> None:
        self._asked[fingerprint] = self.today.isoformat()

    def save(self) -> None:
        asked = {
            fingerprint: day
            for fingerprint, day in self._asked.items()
            if self.asked_within(fingerprint, SWEEP_DAYS)
        }
        jobs = [asdict(job) for job in self.jobs.values()]
        self._state.remember(NOTE, json.dumps({"format": FORMAT, "jobs": jobs, "asked": asked}))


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


def triggers_since(repo: Repository, view: View, commit: str) -> dict[str, str]:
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
