"""What was asked lately, and which enrichments are unfinished. It is kept beside the budget's ledger."""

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
    """One page's enrichment with its cascade."""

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
    def __init__(self, state: ResolverState, repo: Repository, today: datetime.date) -> None:
        self._state, self._repo, self.today = state, repo, today
        stored = json.loads(state.recall(NOTE) or "{}")
        require_format(stored.get("format", FORMAT), FORMAT, state.file)
        self.jobs = {job["page"]: EnrichmentJob(**job) for job in stored.get("jobs", ())}
        self._asked: dict[str, str] = stored.get("asked", {})

    @cached_property
    def undone(self) -> set[str]:
        return undone_inputs(self._repo)

    def asked_within(self, mark: str, days: int) -> str:
        """The day on which a subject was last asked about, if it is that recent."""
        day = self._asked.get(mark, "")
        return day if day > (self.today - datetime.timedelta(days)).isoformat() else ""

    def note_asked(self, mark: str) -> None:
        self._asked[mark] = self.today.isoformat()

    def save(self) -> None:
        asked = {mark: day for mark, day in self._asked.items() if self.asked_within(mark, SWEEP_DAYS)}
        jobs = [asdict(job) for job in self.jobs.values()]
        self._state.remember(NOTE, json.dumps({"format": FORMAT, "jobs": jobs, "asked": asked}))
