"""`vault status`: a vault's figures for one day."""

from collections import Counter
from collections.abc import Callable, Iterator
from datetime import date, timedelta
from itertools import accumulate
from typing import NamedTuple

from vaultkit.checks import counting
from vaultkit.checks.intake import pending_observations
from vaultkit.checks.overlay import Overlay
from vaultkit.checks.tasks import Task, due_by, open_tasks
from vaultkit.checks.view import View
from vaultkit.features.health.survey import Survey
from vaultkit.git import Repository
from vaultkit.git.page_dates import Arrival, arrivals_of_pages
from vaultkit.markdown.paths import is_markdown
from vaultkit.markdown.reading.tasks import description
from vaultkit.markdown.secrets import redact
from vaultkit.state.triaged import last_triage
from vaultkit.wording import counted, shortened

MAX_DUE = 5  # tasks that the status names


class Draft(NamedTuple):
    """A draft in the intake, and its age."""

    path: str
    days: int


class Queue(NamedTuple):
    """The number of drafts in the intake, and the oldest one."""

    pages: int
    oldest: Draft | None


class Atlas(NamedTuple):
    """The number, growth and links of the durable pages."""

    tiered: bool  # if not, there is no durable page yet, and these are the ordinary notes
    pages: int
    new_in_week: int | None  # unknown without git
    new_in_month: int | None
    links_per_page: float
    without_links: int


class Tasks(NamedTuple):
    """The open tasks, and the page that has the most."""

    open: int
    pages: int
    most_in: str | None


class Due(NamedTuple):
    """The open tasks that are due by today."""

    tasks: int
    overdue: int  # of those, the ones that were due before today
    first: list[Task]  # a few, today's before the overdue


class Status(NamedTuple):
    """The result of `vault status`."""

    date: str
    queue: Queue
    observations: int
    requests: int  # that wait for approval on this machine
    conflicts: int  # conflict copies that are not merged
    days_since_triage: int | None  # unknown on a machine where it never ran
    atlas: Atlas
    tasks: Tasks
    due: Due
    pages: int  # in the whole vault, as `list` counts them


def conflict_copies(view: View) -> list[str]:
    """Return the conflict copies that may need a person. A generated review page's never does."""
    return [path for path in counting.conflict_copies(view) if view.settings.tier(path) != "review"]


class Figures:
    """Statistics of a vault, as it would be without the files that are not `shown`."""

    def __init__(
        self, view: View, repo: Repository | None, today: date, shown: Callable[[str], bool]
    ) -> None:
        view.load(view.files)
        withheld = {path: None for path in view.files if not shown(path)}
        self.view = Overlay(view, withheld) if withheld else view
        self.today = today
        self.survey = Survey(self.view, today, repo=repo)
        self._repo = repo
        self._all_arrivals: list[Arrival] | None = None

    def _entered(self, since: date | None = None) -> list[Arrival]:
        """Return when the pages were added, at least since a day. The whole log is read only once."""
        if self._all_arrivals is not None:
            return self._all_arrivals
        paths, tier = self.survey.subjects, self.view.settings.tier
        found = list(arrivals_of_pages(self._repo, paths, tier, since).values()) if self._repo else []
        self._all_arrivals = None if since else found
        return found

    def drafts(self) -> list[Draft]:
        """Return the drafts in the intake, oldest first."""
        ages = (
            Draft(path, self._days_since(self.survey.arrival(path) or self.today))
            for path in self.survey.drafts
        )
        return sorted(ages, key=lambda draft: -draft.days)

    def _days_since(self, day: date) -> int:
        return max((self.today - day).days, 0)

    def growth(self) -> list[tuple[str, int]]:
        """Return the running total of today's committed pages, after each day that added some."""
        known = self._entered()
        # The first commit has a point of its own, so that the rest of its day shows as growth.
        steps = sorted(Counter((min(one.day, self.today), not one.at_start) for one in known).items())
        totals = accumulate(count for _, count in steps)
        return [(day.isoformat(), total) for ((day, _), _), total in zip(steps, totals, strict=True)]

    def _atlas(self) -> Atlas:
        links = [sum(map(is_markdown, self.view.cited(path))) for path in self.survey.subjects]
        recent = self._entered(since=self.today - timedelta(days=30))
        ages = [self._days_since(one.day) for one in recent if not one.at_start]
        return Atlas(
            tiered=bool(self.survey.durable),
            pages=len(links),
            new_in_week=sum(age < 7 for age in ages) if self._repo else None,
            new_in_month=sum(age < 30 for age in ages) if self._repo else None,
            links_per_page=round(sum(links) / max(len(links), 1), 2),
            without_links=links.count(0),
        )

    def _due(self, tasks: list[Task], redacted: View | None) -> Due:
        due = due_by(tasks, self.today)
        named = due_by(open_tasks(redacted, {task.path for task in due}), self.today) if redacted else []
        latest_first = sorted(named, key=lambda task: task.due or "", reverse=True)
        return Due(len(due), len(due_by(due, self.today - timedelta(days=1))), latest_first[:MAX_DUE])

    def status(self, requests: int, redacted: View | None = None) -> Status:
        """Return the status, given the number of requests that wait for approval.

        Due tasks are quoted only from `redacted`, the reader's view, since their words may name hidden pages.
        """
        tasks = open_tasks(self.view)
        counts = Counter(sorted(task.path for task in tasks))
        drafts, triaged = self.drafts(), self._repo and last_triage(self._repo)
        return Status(
            date=self.today.isoformat(),
            queue=Queue(len(drafts), drafts[0] if drafts else None),
            observations=len(pending_observations(self.view)),
            requests=requests,
            conflicts=len(counting.conflict_copies(self.view)),
            days_since_triage=self._days_since(triaged) if triaged else None,
            atlas=self._atlas(),
            tasks=Tasks(len(tasks), len(counts), max(counts, key=counts.__getitem__, default=None)),
            due=self._due(tasks, redacted),
            pages=len(counting.counted_pages(self.view)),
        )


def format_status(status: Status) -> Iterator[tuple[str, str]]:
    """Yield a heading and a text for each line of the status, for the terminal and the daily note."""
    queue, atlas, tasks = status.queue, status.atlas, status.tasks
    if oldest := queue.oldest:
        yield (
            "Queue",
            f"{counted(queue.pages, 'draft')}; the oldest came {_ago(oldest.days)}: {redact(oldest.path)}",
        )
    else:
        yield "Queue", "empty"
    yield "Observations", f"{status.observations:,} waiting" if status.observations else "none waiting"
    if status.requests:
        yield "Requests", f"{status.requests:,} waiting for approval; see `vault review`"
    if status.conflicts:
        yield "Conflicts", f"{status.conflicts:,} waiting to be merged; see `vault sync status`"
    days = status.days_since_triage
    yield "Triage", "no run on record here" if days is None else f"last ran {_ago(days)}"
    size = counted(atlas.pages, "page")
    if not atlas.tiered and status.pages > atlas.pages:
        size += f" of {status.pages:,}, without daily notes, drafts and the like"
    if atlas.new_in_month:
        size += f"; {atlas.new_in_week:,} new in 7 days, {atlas.new_in_month:,} in 30"
    elif atlas.new_in_month == 0:
        size += "; none new in 30 days"
    yield "Atlas" if atlas.tiered else "Notes", size
    yield (
        "Links",
        f"{atlas.links_per_page:.1f} a page; {counted(atlas.without_links, 'page')} linking to none",
    )
    where = f" in {tasks.pages:,} pages, most" if tasks.pages > 1 else ""
    yield "Tasks", f"{tasks.open:,} open{where} in {redact(tasks.most_in)}" if tasks.most_in else "none open"
    if (due := status.due).tasks:
        more = "; see `vault tasks --due today`" if due.tasks > len(due.first) else ""
        yield "Due", f"{due.tasks - due.overdue:,} today, {due.overdue:,} overdue{more}"
    for task in due.first:
        when = "Due today" if task.due == status.date else f"Due {task.due}"
        yield when, f"{shortened(' '.join(description(task.text).split()), 100)} ({redact(task.path)})"


def _ago(days: int) -> str:
    return {0: "today", 1: "yesterday"}.get(days, f"{days:,} days ago")
