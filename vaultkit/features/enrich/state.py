"""Enrichment's saved state: recent lookups and unfinished jobs, stored in the resolvers' database."""

import datetime
import json
from dataclasses import asdict, dataclass, field
from functools import cached_property

from vaultkit.disk.formats import require_format
from vaultkit.git import Repository
from vaultkit.git.undone import undone_inputs
from vaultkit.resolvers.state import ResolverState

NOTE = "enrich"  # with no slash, so that no resolver can have a note of this name
FORMAT = 1
REST_DAYS = 30  # before a page is asked about again
SWEEP_DAYS = 90  # before a sweep does that with no other cause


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
        """Return the first page that is not done yet."""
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
        """Record that a subject was looked up today."""
        self._asked[fingerprint] = self.today.isoformat()

    def save(self) -> None:
        """Store the state, without lookups that are too old to matter."""
        asked = {
            fingerprint: day
            for fingerprint, day in self._asked.items()
            if self.asked_within(fingerprint, SWEEP_DAYS)
        }
        jobs = [asdict(job) for job in self.jobs.values()]
        self._state.remember(NOTE, json.dumps({"format": FORMAT, "jobs": jobs, "asked": asked}))
