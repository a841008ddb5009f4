"""Run enrichment: search for a page's subject, write the claims, and continue with the pages they name.

A job is saved before each irreversible step, and each step can be repeated at no cost:
the reply is in the cache, and the page holds its claims. So the next run finishes an interrupted one.
"""

import datetime
from collections.abc import Iterator, Mapping
from contextlib import contextmanager, nullcontext
from typing import NamedTuple

from filelock import FileLock, Timeout

from vaultkit.checks.scores import completeness
from vaultkit.disk.progress import report_progress
from vaultkit.errors import ConflictError, VaultError, explain
from vaultkit.features.enrich.claims import parse_claims
from vaultkit.features.enrich.due import EnrichmentJob, EnrichmentState, due, why_not_due
from vaultkit.features.enrich.question import RESOLVER, SIZES, PrivateNames, Subject, subject_of
from vaultkit.features.enrich.tiers import ENRICHER, TIERS, Tier, is_stub, tier_of, why_ineligible
from vaultkit.features.enrich.writing import add_claims
from vaultkit.git import Repository
from vaultkit.git.messages import AGENT
from vaultkit.git.undone import INPUT
from vaultkit.markdown.secrets import redact
from vaultkit.resolvers.budget import micros, money
from vaultkit.resolvers.contract import Resolution
from vaultkit.resolvers.errors import BudgetError, ResolverError, UnavailableError
from vaultkit.resolvers.registry import ResolverRegistry
from vaultkit.schema import Json
from vaultkit.writer.access import Actor
from vaultkit.writer.manager import TransactionManager

LIMIT = 10  # pages that one run starts from
MAX_CASCADE = 20  # pages that one of them may lead to
MAX_FAILURES = 3  # of one page before it rests, and of one run before it stops


class PageOutcome(NamedTuple):
    """What enrichment did with one page."""

    path: str
    status: str  # enriched, skipped, failed or budget-exhausted; in a dry run also planned
    reason: str = ""
    trigger: str = ""
    tier: str = ""
    before: float | None = None  # completeness
    after: float | None = None
    cost: float = 0.0
    at_most: float = 0.0  # what the page and its cascade were allowed
    question: str = ""
    added: int = 0
    dropped: int = 0
    stubs: tuple[str, ...] = ()
    commit: str | None = None


class Enriched(NamedTuple):
    """The result of an enrichment run."""

    pages: list[PageOutcome]
    cost: float
    due: int  # due pages that the run did not reach

    @property
    def ok(self) -> bool:
        """Whether nothing failed. Running out of budget on a follow-up page (a cascade) is no failure."""
        return not any(
            one.status == "failed" or (one.status == "budget-exhausted" and one.trigger != "cascade")
            for one in self.pages
        )


def enrich(
    manager: TransactionManager,
    resolvers: ResolverRegistry,
    page: str | None = None,
    *,
    again: bool = False,
    limit: int = LIMIT,
    news: Mapping[str, str] | None = None,
) -> Enriched:
    """Enrich one page or, without one, finish interrupted jobs and continue with the pages that are due."""
    if again and page is None:
        raise VaultError("--again pays for a new answer, so it needs a page; name one")
    repo = manager.storage.require_repository()
    with nullcontext() if manager.dry_run else _exclusive_run(repo):
        saved = EnrichmentState(resolvers.state, repo, datetime.date.today())
        if page is None:
            unfinished = {job.page: job.trigger for job in saved.jobs.values()}
            starts = [*(unfinished | dict(due(manager.view(), saved, news or {}))).items()]
        else:
            starts = [(Actor().find(manager.view(), page), "hand")]
        run, outcomes, waiting = _Run(manager, resolvers, saved), list[PageOutcome](), len(starts)
        for path, trigger in starts[: limit or None]:
            if run.failures >= MAX_FAILURES:
                break
            waiting -= 1
            for outcome in run.job(path, trigger, again):
                is_repeat = any(one.path == outcome.path for one in outcomes)
                if outcome.status != "skipped" or outcome.cost or not is_repeat:
                    outcomes.append(outcome)
                    report_progress(f"Enriching pages: {len(outcomes):,} done")
    return Enriched(outcomes, round(sum(one.cost for one in outcomes), 6), waiting)


@contextmanager
def _exclusive_run(repo: Repository) -> Iterator[None]:
    """Refuse a second run, which would pay for the same pages. This lock holds up no other write."""
    repo.state_dir.mkdir(exist_ok=True)
    try:
        held = FileLock(repo.own_state("enrich").with_suffix(".lock")).acquire(timeout=0)
    except Timeout:
        raise ConflictError(f"another enrichment is running in {repo.root}; let it finish") from None
    with held:
        yield


class _Run:
    def __init__(
        self, manager: TransactionManager, resolvers: ResolverRegistry, saved: EnrichmentState
    ) -> None:
        self._manager, self._resolvers, self._saved = manager, resolvers, saved
        self.failures = 0

    def job(self, page: str, trigger: str, again: bool) -> Iterator[PageOutcome]:
        jobs = self._saved.jobs
        fresh = again and page not in jobs  # an unfinished job may have paid for its new answer
        job = jobs.get(page) or EnrichmentJob(
            page, trigger, tier_of(self._manager.view(), page).name, steps={page: 0}
        )
        job.again |= again
        while path := job.next_page():
            outcome = self._page(job, path, fresh and path == page)
            retry_later = outcome.status == "failed" and job.failures < MAX_FAILURES
            if not retry_later:
                job.done.append(path)
                job.failures = 0
                if not job.next_page():
                    jobs.pop(page, None)
            if not self._manager.dry_run:
                self._saved.save()
            yield outcome
            if retry_later:
                return

    def _page(self, job: EnrichmentJob, path: str, fresh: bool) -> PageOutcome:
        view, is_first = self._manager.view(), path == job.page
        outcome = PageOutcome(
            path, "skipped", why_ineligible(view, path), job.trigger if is_first else "cascade"
        )
        if outcome.reason:
            return outcome
        tier = TIERS[job.tier] if is_first else tier_of(view, path)
        score = completeness(view, path, self._saved.today)
        outcome = outcome._replace(tier=tier.name, before=score, after=score)
        subject = subject_of(view, path, PrivateNames(view))
        if not subject.description:
            return outcome._replace(
                reason="nothing tells it from a namesake; give it a `description` that holds nothing private"
            )
        if not (job.again and is_first) and (reason := why_not_due(view, path, subject, self._saved)):
            hint = "; --again asks anyway" if outcome.trigger == "hand" else ""
            return outcome._replace(reason=reason + hint)
        allowed = round(max(min(tier.allowance, TIERS[job.tier].allowance - job.spent), 0), 6)
        outcome = outcome._replace(question=subject.question, at_most=allowed)
        if self._manager.dry_run:
            return self._plan(subject, tier, outcome)
        return self._ask(job, subject, tier, outcome, fresh)

    def _request(self, subject: Subject, tier: Tier) -> tuple[Json, float]:
        """Return the largest request that leaves half the allowance for a cascade, or the smallest."""
        resolver, service = self._resolvers.get(RESOLVER), self._resolvers.service(RESOLVER)
        priced = [(one, resolver.worst_case(one, service)) for one in map(subject.request, SIZES)]
        return next((one for one in priced if one[1] <= tier.allowance / 2), priced[-1])

    def _plan(self, subject: Subject, tier: Tier, outcome: PageOutcome) -> PageOutcome:
        worst = self._request(subject, tier)[1]
        if micros(worst) > micros(outcome.at_most):
            reason = f"a look-up may cost {money(worst)}, and only {money(outcome.at_most)} may be spent here"
            return outcome._replace(status="budget-exhausted", reason=reason, at_most=0.0)
        needs = self._resolvers.get(RESOLVER).missing(self._resolvers.service(RESOLVER))
        if self._resolvers.budget.today().cap is None:
            needs.append("a cap (see `vault budget`)")
        return outcome._replace(status="planned", reason=f"it needs {' and '.join(needs)}" if needs else "")

    def _ask(
        self, job: EnrichmentJob, subject: Subject, tier: Tier, outcome: PageOutcome, fresh: bool
    ) -> PageOutcome:
        saved, request = self._saved, self._request(subject, tier)[0]
        saved.jobs[job.page] = job
        saved.save()
        try:
            # Not private: `why_ineligible` and `subject_of` have just seen to that.
            found = self._resolvers.run(
                RESOLVER, request, entity=outcome.path, at_most=outcome.at_most, fresh=fresh
            )
            job.spent += found.cost
            saved.save()
            outcome = outcome._replace(cost=found.cost)
            outcome = self._write(job, subject, found, outcome)
        except BudgetError as error:
            return outcome._replace(status="budget-exhausted", reason=str(error))
        except (VaultError, OSError) as error:
            return self._failed(job, subject, outcome, error)
        saved.note_asked(subject.fingerprint)
        return outcome

    def _failed(
        self, job: EnrichmentJob, subject: Subject, outcome: PageOutcome, error: VaultError | OSError
    ) -> PageOutcome:
        """Count a failure. An outage or someone's edit does not count against the page."""
        if isinstance(error, ResolverError):
            outcome = outcome._replace(cost=error.cost)
            self.failures += MAX_FAILURES if isinstance(error, UnavailableError) else 1
            job.failures += bool(error.cost or error.status in (400, 422))
        else:
            job.failures += not isinstance(error, ConflictError | OSError)
        if job.failures >= MAX_FAILURES:
            self._saved.note_asked(subject.fingerprint)
        return outcome._replace(status="failed", reason=redact(explain(error)))

    def _write(
        self, job: EnrichmentJob, subject: Subject, found: Resolution, outcome: PageOutcome
    ) -> PageOutcome:
        path, read = outcome.path, parse_claims(found)
        if not read.sure:
            reason = "the service is not sure who is meant; make the `description` more exact"
            return outcome._replace(reason=reason, dropped=read.dropped)
        with self._manager.begin("enrich", f"Enrich {path}") as changeset:
            view = changeset.view
            reason = why_ineligible(view, path)
            if reason or subject_of(view, path, PrivateNames(view)) != subject:
                return outcome._replace(reason=reason or "its name or description changed meanwhile")
            changeset.trailers |= {AGENT: ENRICHER, INPUT: subject.fingerprint}
            goes_on = job.steps[path] < TIERS[job.tier].steps
            # Stubs that always made stubs would fill the vault with strangers.
            stubs = goes_on or not is_stub(view, path)
            new = add_claims(changeset, path, subject, read.claims, stubs=stubs)
            if new.added:
                new.keep_evidence(found)
            for other in new.named if goes_on else ():
                if len(job.steps) <= MAX_CASCADE:
                    job.steps.setdefault(other, job.steps[path] + 1)
            self._saved.save()
        return outcome._replace(
            status="enriched" if new.added else "skipped",
            reason="" if new.added else "nothing new with a source was found",
            after=completeness(changeset.view, path, self._saved.today),
            added=new.added,
            dropped=read.dropped + new.dropped,
            stubs=tuple(new.stubs),
            commit=changeset.result.commit,
        )
