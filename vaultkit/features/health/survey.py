"""The data that the gates share: the pages that they check, and how cases become a status."""

from collections import Counter
from collections.abc import Callable, Collection, Iterable
from datetime import date
from functools import cached_property
from typing import Literal, NamedTuple, TypeAlias

from vaultkit.checks.counting import drafts
from vaultkit.checks.index_terms import RETIRED_TERM
from vaultkit.checks.runner import Verdict, verdicts
from vaultkit.checks.view import View
from vaultkit.git import Repository
from vaultkit.git.page_dates import arrivals_of_pages
from vaultkit.markdown import fields
from vaultkit.markdown.dates import read_date
from vaultkit.markdown.paths import conflict_original, is_daily_note, is_hub

Status: TypeAlias = Literal["PASS", "WARN", "FAIL"]
STATUSES: tuple[Status, ...] = ("PASS", "WARN", "FAIL")


class Case(NamedTuple):
    """A page that shows a symptom, and what is wrong with it."""

    path: str
    remark: str


class Symptom(NamedTuple):
    """One kind of fault that a gate looks for, with the pages that have it."""

    figure: str  # its key among the gate's figures
    label: str
    number: int
    cases: list[Case]  # the worst first
    status: Status
    step: str


class Survey:
    """The pages and findings of a vault on one day, computed on first use.

    A page that is not `shown` is counted and never named. With a repository, drafts are dated by their
    commits.
    """

    def __init__(
        self,
        view: View,
        today: date,
        shown: Callable[[str], bool] | None = None,
        repo: Repository | None = None,
    ) -> None:
        self.view = view
        self.today = today
        self.shown = shown or (lambda path: True)
        self._repo = repo
        self.limits = view.settings.health
        view.load(view.files)

    @cached_property
    def verdicts(self) -> list[Verdict]:
        return [verdict for path in sorted(self.view.files) for verdict in verdicts(self.view, path)]

    @cached_property
    def durable(self) -> list[str]:
        return [path for path in self.view.pages("durable") if self.view.is_knowledge(path)]

    @cached_property
    def drafts(self) -> list[str]:
        return drafts(self.view)

    @cached_property
    def subjects(self) -> list[str]:
        """The durable pages or, until there is one, the owner's ordinary notes."""
        ordinary = (path for path in self.view.pages() if self.view.tier(path) == "other")
        return self.durable or self._notes(path for path in ordinary if not _is_daily_note_or_guide(path))

    @property
    def noun(self) -> str:
        """The name for one of the `subjects`, in messages."""
        return "durable page" if self.durable else "ordinary note"

    @cached_property
    def current(self) -> list[str]:
        """The subjects that are neither superseded nor archived."""
        retired = set(self.view.having(RETIRED_TERM))
        return [path for path in self.subjects if path not in retired]

    @cached_property
    def referrers(self) -> Counter[str]:
        """The number of pages that link to each file. It breaks ties between equally bad cases."""
        return Counter(target for path in self.view.files for target in self.view.cited(path))

    def arrival(self, draft: str) -> date | None:
        """Return the day on which a draft was committed or, failing that, the day that it states."""
        stated = (read_date(fields.value(self.view.page(draft), key)) for key in ("created", "source_date"))
        return self._arrivals.get(draft) or next(filter(None, stated), None)

    @cached_property
    def _arrivals(self) -> dict[str, date]:
        came = arrivals_of_pages(self._repo, self.drafts, self.view.settings.tier) if self._repo else {}
        return {path: one.day for path, one in came.items()}

    def _notes(self, paths: Iterable[str]) -> list[str]:
        return [
            path
            for path in paths
            if not (is_hub(path) or conflict_original(path) or self.view.is_plugin_data(path))
        ]

    def is_bound(self, path: str) -> bool:
        """Whether the page must follow this vault's conventions. Other pages can only cause a warning."""
        return self.view.tier(path) in ("durable", "intake", "observation") and not self.view.adoption(path)

    def symptom(
        self,
        figure: str,
        label: str,
        cases: list[Case],
        among: Collection[str],
        step: str,
        *,
        can_fail: bool = True,
    ) -> Symptom:
        """Build a symptom whose status depends on the number of cases relative to the pages in `among`."""
        bound = sum(self.is_bound(case.path) for case in cases)
        status: Status = "WARN" if len(cases) * 100 > self.limits.warn_percent * len(among) else "PASS"
        if (
            can_fail
            and bound >= self.limits.fail_pages
            and bound * 100 > self.limits.fail_percent * len(among)
        ):
            status = "FAIL"
        return Symptom(figure, label, len(cases), cases, status, step)

    def from_findings(self, figure: str, label: str, found: list[Verdict], step: str) -> Symptom:
        """Build a symptom from the checks' findings. Its status depends on their severity."""
        number, found = len(found), [verdict for verdict in found if not verdict.violation.mild]
        if number > len(found):  # such as the links to authors who have no page, which Web Clipper writes
            label += f", {number - len(found):,} of them harmless ones in properties"
        counts = Counter(verdict.path for verdict in found)
        first: dict[str, Verdict] = {}
        found = sorted(found, key=lambda one: -self.referrers[one.path])
        for verdict in sorted(found, key=lambda one: (one.severity != "error", -counts[one.path])):
            first.setdefault(verdict.path, verdict)
        cases = [Case(path, self._remark(verdict, counts[path])) for path, verdict in first.items()]
        status: Status = "PASS"
        if any(verdict.severity == "error" for verdict in found):
            status = "FAIL"
        elif len(cases) * 100 > self.limits.warn_percent * len(self.view.files):
            status = "WARN"
        return Symptom(figure, label, number, cases, status, step)

    def violations_of(self, *rules: str) -> list[Verdict]:
        """Return the vault's violations of these rules."""
        return [verdict for verdict in self.verdicts if verdict.violation.rule in rules]

    def _remark(self, verdict: Verdict, count: int) -> str:
        violation = verdict.violation
        said = (
            violation.message
            if not violation.about or self.shown(violation.about)
            else violation.rule.replace("-", " ")
        )
        said = f"line {violation.line}: {said}" if violation.line > 1 else said
        return f"{said} (and {count - 1:,} more)" if count > 1 else said


def _is_daily_note_or_guide(path: str) -> bool:
    return is_daily_note(path) or path.lower() in ("agents.md", "readme.md")
