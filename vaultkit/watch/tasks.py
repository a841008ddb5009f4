"""The tasks that a scheduled job can `run`. Each is idempotent.

A job has a process of its own, so each task imports only its own feature. No summary or notice names a page.
"""

from __future__ import annotations

from collections import Counter
from collections.abc import Callable, Collection
from contextlib import suppress
from functools import partial
from importlib.metadata import version
from typing import TYPE_CHECKING

from vaultkit.checks import runner
from vaultkit.disk.files import change_time
from vaultkit.disk.machine import machine_file
from vaultkit.errors import VaultError
from vaultkit.features.check.incremental import check_vault
from vaultkit.features.reading.index import update_index
from vaultkit.git import run_git, split_paths
from vaultkit.git.history import commit_named
from vaultkit.markdown.paths import holds_links
from vaultkit.schedule.store import digest
from vaultkit.schedule.tasks import TaskInput, TaskResult
from vaultkit.writer.manager import TransactionManager

if TYPE_CHECKING:
    from vaultkit.resolvers.registry import ResolverRegistry


def mark_busy_pages(manager: TransactionManager, busy: Collection[str], since: float) -> None:
    """Mark as busy the pages that a watcher saw being edited, and those saved since its scan."""
    manager.busy = set(busy)
    for path in filter(holds_links, manager.view().files):
        with suppress(OSError):
            if change_time(manager.storage.root / path) >= since:
                manager.busy.add(path)


def _result(job: TaskInput, summary: str, waiting: Collection[object], notice: str) -> TaskResult:
    """Return a result whose notice is sent only if something waits, and not the same as last time."""
    content = digest(repr(sorted(map(repr, waiting))))
    is_news = waiting and content != job.content_hash
    return TaskResult(summary, content_hash=content, notice=notice if is_news else "")


def _resolvers(manager: TransactionManager) -> ResolverRegistry:
    from vaultkit.resolvers.registry import ResolverRegistry

    return ResolverRegistry(manager.storage, manager.view)


def triage(manager: TransactionManager, job: TaskInput) -> TaskResult:
    """Run triage, and send a notice of the pages and requests that wait."""
    from vaultkit.agents.queue import ApprovalQueue
    from vaultkit.features.health.status import conflict_copies
    from vaultkit.watch import triage as run

    outcome = run.triage(manager, lambda file: str(file) not in manager.busy)
    held = [one.path for one in outcome.held]
    summary = "; ".join([f"{len(outcome.promoted)} promoted, {len(held)} held", *outcome.notes])
    pages = {*held, *conflict_copies(manager.view())}
    requests = [
        one.fingerprint for one in ApprovalQueue(manager.storage.require_repository(), dry_run=True).waiting()
    ]
    counts = {
        "Pages that wait on the review page": len(pages),
        "Requests that wait for approval": len(requests),
    }
    notice = ". ".join(f"{what}: {count}" for what, count in counts.items() if count)
    return _result(
        job, summary, [*pages, *requests], "" if job.watched else notice
    )  # a watcher sends its own


def reweave(manager: TransactionManager, job: TaskInput) -> TaskResult:
    """Add links, only for pages newer than the watermark's commit, so that a removed link stays out."""
    from vaultkit.features.reweave.linking import link_mentions
    from vaultkit.features.reweave.reviewing import list_for_review
    from vaultkit.features.reweave.suggesting import suggest

    repo = manager.storage.require_repository()
    head, since = commit_named(repo, "HEAD"), commit_named(repo, job.watermark)
    found = [] if since == head else suggest(manager, everything=False, per_page=0, limit=0)
    if found and since:
        options = ("--name-only", "--diff-filter=A", "--no-renames", "--relative", "-z")
        new = set(split_paths(run_git(repo.root, "diff", *options, since, head, "--")))
        found = [one for one in found if one.target in new or one.source in new]
    changed = link_mentions(manager, found).changed if found else ()
    if found:
        list_for_review(manager, [one for one in found if not one.confident][:50], keep=True)
    return TaskResult(f"pages changed: {len(changed)}", watermark=head)


def fix(manager: TransactionManager, job: TaskInput) -> TaskResult:
    """Update back-links, unless no file has changed since the last run."""
    from vaultkit.features.check.fixing import maintain_backlinks

    disk = manager.storage.disk()
    files = [(path, holds_links(path) and disk.key(path)) for path in sorted(disk.files)]
    content = digest(repr((version("vaultkit-md"), disk.settings, files)))
    if content == job.content_hash:
        return TaskResult("nothing has changed since the last run", content_hash=content)
    changed = maintain_backlinks(manager).changed
    # After a write the hash is of a vault that is gone, and that would need fixing if it came back.
    return TaskResult(f"pages changed: {len(changed)}", content_hash="" if changed else content)


def check(manager: TransactionManager, job: TaskInput) -> TaskResult:
    """Check the whole vault, and send a notice when its errors change."""
    findings = check_vault(manager.view())
    errors = [(error.path, error.rule, error.message) for error in runner.errors(findings)]
    summary = f"errors: {len(errors)}, warnings: {len(findings) - len(errors)}"
    return _result(job, summary, errors, f"{summary}. `vault check` lists them.")


def index(manager: TransactionManager, job: TaskInput) -> TaskResult:
    """Bring the index up to date."""
    summary = update_index(manager.storage, rebuild=False)
    return TaskResult(f"pages: {summary.pages}, read just now: {summary.parsed}")


def doctor(manager: TransactionManager, job: TaskInput) -> TaskResult:
    """Run the gates, and send a notice of those that got worse. The watermark holds their last statuses."""
    from vaultkit.features.health.doctor import survey_of
    from vaultkit.features.health.gates import check_gates
    from vaultkit.features.health.survey import STATUSES

    found = check_gates(survey_of(manager))
    last = dict(pair.partition("=")[::2] for pair in job.watermark.split())
    worse = [
        f"{gate.title} {gate.status}"
        for gate in found
        if gate.status != "PASS" and last.get(gate.name) not in STATUSES[STATUSES.index(gate.status) :]
    ]
    return TaskResult(
        f"gates that pass: {sum(gate.status == 'PASS' for gate in found)} of {len(found)}",
        watermark=" ".join(f"{gate.name}={gate.status}" for gate in found),
        notice=f"The vault's health is worse: {', '.join(worse)}. `vault doctor` says why." if worse else "",
    )


def integrity(manager: TransactionManager, job: TaskInput) -> TaskResult:
    """Check and repair citations, and send a notice of the repairs that wait for review."""
    from vaultkit.features.integrity.problems import proposed
    from vaultkit.features.integrity.run import CONFIDENCE, check_integrity

    outcome = check_integrity(manager, _resolvers(manager), confidence=CONFIDENCE, patience=0)
    statuses = [problem.status for problem in outcome.problems if problem.kind != "unchecked-url"]
    tally = ", ".join(f"{status}: {statuses.count(status)}" for status in ("repaired", "review", "open"))
    waiting = [proposed(problem).mark for problem in outcome.problems if problem.status == "review"]
    return _result(
        job, "; ".join([tally, *outcome.notes]), waiting, f"Repairs that wait for review: {len(waiting)}"
    )


def enrich(manager: TransactionManager, job: TaskInput) -> TaskResult:
    """Enrich pages, beginning with those that arrived or were mentioned after the watermark's commit."""
    from vaultkit.features.enrich import run
    from vaultkit.features.enrich.due import triggers_since
    from vaultkit.features.enrich.question import RESOLVER
    from vaultkit.resolvers.budget import money

    resolvers, repo = _resolvers(manager), manager.storage.require_repository()
    if not resolvers.available(RESOLVER) or resolvers.budget.today().cap is None:
        raise VaultError("enrichment needs a key and a cap; see `vault resolvers` and `vault budget`")
    head, since = commit_named(repo, "HEAD"), commit_named(repo, job.watermark)
    report = run.enrich(manager, resolvers, news=triggers_since(repo, manager.view(), since) if since else {})
    counts = Counter(one.status for one in report.pages)
    tally = ", ".join(f"{number} {status}" for status, number in sorted(counts.items())) or "nothing is due"
    failed = [one.path for one in report.pages if one.status == "failed"]
    notice = f"Enrichments that failed: {len(failed)}. `vault enrich` tries again."
    return _result(job, f"{tally}; spent {money(report.cost)}", failed, notice)._replace(watermark=head)


def export(manager: TransactionManager, job: TaskInput) -> TaskResult:
    """Export to each place that the config names. One that fails stops no other."""
    from vaultkit.features.export import run
    from vaultkit.features.export.config import configured_folder, export_section
    from vaultkit.features.export.folder import Folder
    from vaultkit.features.export.onyx import Connector

    root = manager.storage.root
    out = configured_folder(root)
    places: dict[str, Callable[[], run.Destination]] = {"folder": partial(Folder, out, root)} if out else {}
    if "onyx" in export_section(root):
        places["Onyx"] = partial(Connector, manager.storage, _resolvers(manager).state)
    if not places:
        raise VaultError(
            f"there is nowhere to export to; set `export.out` or `export.onyx` in {machine_file()}"
        )
    lines, has_failed = [], False
    for name, place in places.items():
        try:
            report = run.export(manager, place())
        except (VaultError, OSError) as error:
            lines.append(f"{name}: {error.strerror if isinstance(error, OSError) else error}")
            has_failed = True
            continue
        failures = f", {len(report.failed)} failed (`vault export` lists them)" if report.failed else ""
        lines.append(f"{name}: {len(report.written)} written, {len(report.removed)} removed{failures}")
        has_failed |= bool(failures)
    if has_failed:
        raise VaultError("; ".join(lines))
    return TaskResult("; ".join(lines))


TASKS = {
    task.__name__: task for task in (triage, reweave, fix, check, index, doctor, integrity, enrich, export)
}
