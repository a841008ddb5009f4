"""Run the integrity checks: read the pages, query the network, and only then lock the vault to repair."""

from collections.abc import Callable, Collection, Iterable, Sequence

from vaultkit.checks.lookup import select_files
from vaultkit.checks.view import View
from vaultkit.disk.files import read_file
from vaultkit.errors import RefusedError
from vaultkit.features.integrity.authors import People
from vaultkit.features.integrity.places import RepairSites, addresses_of
from vaultkit.features.integrity.problems import Inspection, Problem, Repair, proposed
from vaultkit.features.integrity.reviewing import MAX_LISTED, list_for_review, read_repair_entries
from vaultkit.features.integrity.tweets import (
    TweetFinder,
    TweetLookup,
    checks_bare_tweets,
    lookups_in,
    with_best_match,
)
from vaultkit.features.integrity.urls import Archive, UrlChecker, needs_visit, url_problems, why_withheld
from vaultkit.git.undone import INPUT, undone_inputs
from vaultkit.markdown.paths import conflict_original, is_markdown
from vaultkit.markdown.reading.addresses import Address
from vaultkit.markdown.reading.body import read_body, why_not_text
from vaultkit.resolvers.registry import ResolverRegistry
from vaultkit.wording import counted
from vaultkit.writer.manager import TransactionManager
from vaultkit.writer.validation import bisect_failures, refusal_summary

CONFIDENCE = 0.8
PATIENCE = 16 * 60  # seconds to wait for X, whose limits last a quarter of an hour


def check_integrity(
    manager: TransactionManager,
    resolvers: ResolverRegistry,
    names: Iterable[str] = (),
    *,
    confidence: float | None = None,
    progress: Callable[[str], None] = lambda _: None,
    patience: float = PATIENCE,
) -> Inspection:
    """Apply repairs that reach `confidence`, and list the rest. Without it, only report and spend nothing."""
    repairing = confidence is not None
    if repairing:
        manager.storage.require_repository()
    view = manager.view()
    paths = [path for path in select_files(view, names) if _is_examined(view, path)]
    lookups, addresses = _read(manager, view, paths)

    finder = TweetFinder(resolvers, progress, patience)
    searches = {search: one.problem.path for one in lookups for search in one.searches}
    finder.recall(searches)
    if repairing and not manager.dry_run:
        finder.look_up(searches)
    problems = [with_best_match(one, finder) for one in lookups]

    public = (one for path, own in addresses.items() for one in own if not why_withheld(view, path, one))
    urls = dict.fromkeys(address.url for address in public if needs_visit(address))
    statuses, archive = UrlChecker(resolvers, progress).visit(urls), Archive(resolvers, progress)
    for path, own in addresses.items():
        dates = {address.url: address.date for address in own if address.date}
        for problem in url_problems(view, path, own, statuses):
            wants_copy = repairing and problem.kind == "dead-url"
            problems.append(
                archive.with_copy(problem, dates.get(problem.subject, "")) if wants_copy else problem
            )

    problems.sort(key=lambda problem: (problem.path, problem.line))
    stops = {"X": finder.stopped, "The Wayback Machine": archive.stopped}
    notes = [
        f"{name} was asked no more: {why}. The next run goes on from here."
        for name, why in stops.items()
        if why
    ]
    outcome = Inspection(problems, len(urls), finder.cost, [], notes)
    return outcome if confidence is None else _repair(manager, outcome, confidence, set(paths))


def _is_examined(view: View, path: str) -> bool:
    is_own = view.settings.tier(path) not in ("template", "review")
    return is_markdown(path) and is_own and not conflict_original(path)


def _read(
    manager: TransactionManager, view: View, paths: Iterable[str]
) -> tuple[list[TweetLookup], dict[str, list[Address]]]:
    people, lookups, addresses = People(view), list[TweetLookup](), {}
    for path in paths:
        data, page = read_file(manager.storage.root, path) or b"", view.page(path)
        if (page.bare_tweets or b"://" in data) and not why_not_text(data):
            body = read_body(data)
            lookups += lookups_in(view, people, path, body) if checks_bare_tweets(view, path) else ()
            addresses[path] = list(addresses_of(page, body))
    return lookups, addresses


def _repair(
    manager: TransactionManager, outcome: Inspection, confidence: float, paths: Collection[str]
) -> Inspection:
    view, undone = manager.view(), undone_inputs(manager.storage.require_repository())
    unwanted = {
        (entry.path, entry.mark) for entry in read_repair_entries(manager.scratch(view)) if entry.is_unwanted
    }
    sure: dict[str, list[Repair]] = {}
    for problem in outcome.problems:
        repair = proposed(problem)
        is_barred = repair.mark in undone or (problem.path, repair.mark) in unwanted
        if problem.repair is not None and problem.confidence >= confidence and not is_barred:
            sure.setdefault(problem.path, []).append(repair)
    made: set[tuple[str, Repair]] = set()
    commits: list[str | None] = []

    def commit(batch: Sequence[str]) -> None:
        with manager.begin("integrity") as changeset:
            places = [(path, RepairSites(changeset, path)) for path in batch]
            new = [(path, one) for path, own in places for one in own.make(sure[path])]
            changeset.message = f"Repair {counted(len(new), 'reference')}"
            changeset.trailers[INPUT] = " ".join(dict.fromkeys(repair.mark for _, repair in new))
        made.update(new)
        commits.append(changeset.result.commit)

    refusals = bisect_failures([path for path in sure if path not in manager.busy], commit, (RefusedError,))
    refused = {path: f"the repair was refused: {refusal_summary(error)}" for path, error in refusals}

    def settled(problem: Problem) -> Problem:
        path, repair = problem.path, proposed(problem)
        if problem.repair is None:
            return problem
        if (path, repair) in made:
            return problem._replace(status="repaired")
        if (path, repair.mark) in unwanted:
            return problem._replace(status="dismissed")
        if path in view.files and not view.is_editable(path):
            return problem._replace(detail="the page belongs to a plugin or another repository")
        if repair in sure.get(path, ()):
            return problem._replace(detail=refused.get(path, "the page was edited meanwhile; run again"))
        again = "; this repair was undone" if repair.mark in undone else ""
        return problem._replace(status="review", detail=problem.detail + again)

    problems, notes = list(map(settled, outcome.problems)), outcome.notes
    if sum(problem.status == "review" for problem in problems) > MAX_LISTED:
        notes.append(f"The review page lists {MAX_LISTED} repairs at a time. Later runs add the rest.")
    try:
        commits.append(list_for_review(manager, problems, paths).commit)
    except RefusedError as error:
        notes.append(f"The proposed repairs were not listed: {error}")
    return outcome._replace(problems=problems, commits=list(filter(None, commits)))
