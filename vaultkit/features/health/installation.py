"""The doctor's checks of the installation: git, the hook, Syncthing, jobs and bypassed commits."""

from collections.abc import Callable, Iterator
from datetime import datetime, timedelta
from itertools import islice
from typing import NamedTuple

from vaultkit.checks.overlay import Overlay
from vaultkit.config import PRIVATE_FOLDER, SETTINGS_FILE, Settings
from vaultkit.disk.files import read_file
from vaultkit.disk.ignores import SYNCTHING, sync_rules
from vaultkit.disk.settings import TASKS_PLUGIN, ObsidianFiles, is_vault
from vaultkit.disk.tasks_plugin import missing_filter
from vaultkit.errors import VaultError, explain
from vaultkit.features.health.survey import Status, Survey
from vaultkit.git import Repository, history, run_git, split_paths
from vaultkit.git.hook_install import hook_problem
from vaultkit.git.messages import OPERATION
from vaultkit.git.staged import CommittedView
from vaultkit.index.snapshots import parse_file
from vaultkit.markdown.resolve import link_name
from vaultkit.markdown.secrets import redact
from vaultkit.schedule.scheduler import JobStatus
from vaultkit.state.warned import warned
from vaultkit.storage import Storage
from vaultkit.wording import some
from vaultkit.writer.manager import TransactionManager
from vaultkit.writer.uncommitted import errors_between

MAX_FAILURES = 3
MAX_MISSED = 3  # intervals
MAX_NAMED = 3
DAYS = 30
MAX_READ = 500  # commits
MAX_CHECKED = 10  # each costs what the hook would have


class InstallationCheck(NamedTuple):
    """The result of checking one part of the installation."""

    name: str
    status: Status
    summary: str
    next_step: str = ""


def installation(
    manager: TransactionManager, survey: Survey, jobs: Callable[[], list[JobStatus]] | None, now: datetime
) -> list[InstallationCheck]:
    """Examine each part. One that cannot be examined gets a warning, and the others go on."""
    repo = manager.storage.repository
    checks: dict[str, Callable[[], InstallationCheck]] = {"syncthing": lambda: _syncthing(manager)}
    if repo:
        checks = {"git": lambda: _git(repo), "hook": lambda: _hook(repo), **checks}
        checks |= {"jobs": lambda: _jobs(jobs(), now)} if jobs else {}
        checks["commits"] = lambda: _commits(manager, repo, survey, now)
    if TASKS_PLUGIN in survey.view.settings.obsidian.plugins:
        checks["tasks"] = lambda: _tasks_plugin(manager, survey.view.settings)
    step = "`vault init`, unless another machine holds git"
    parts = (
        [] if repo else [InstallationCheck("git", "WARN", "no repository, so no history, undo or hook", step)]
    )
    for name, check in checks.items():
        try:
            parts.append(check())
        except (VaultError, OSError) as error:
            parts.append(InstallationCheck(name, "WARN", explain(error)))
    return [part._replace(summary=redact(part.summary)) for part in parts]


def _git(repo: Repository) -> InstallationCheck:
    pattern = f":(glob,icase)**/{PRIVATE_FOLDER}/**"
    if tracked := split_paths(run_git(repo.root, "ls-files", "-z", "--", pattern)):
        step = f"`git rm -r --cached '{pattern}'`; what was committed stays in history"
        return InstallationCheck(
            "git", "FAIL", f"files in {PRIVATE_FOLDER}/ that git tracks: {len(tracked):,}", step
        )
    return InstallationCheck("git", "PASS", f"nothing in {PRIVATE_FOLDER}/ is tracked")


def _hook(repo: Repository) -> InstallationCheck:
    if problem := hook_problem(repo):
        return InstallationCheck("hook", "WARN", problem, "`vault init`")
    return InstallationCheck("hook", "PASS", "installed")


def _syncthing(manager: TransactionManager) -> InstallationCheck:
    root = manager.storage.root
    is_shared = any((folder / ".stfolder").exists() for folder in (root, *root.parents))
    if not is_shared and not (root / SYNCTHING).exists() and not is_vault(root):
        return InstallationCheck("syncthing", "PASS", "not in use")
    found = sync_rules(root, read_file(root, SYNCTHING) or b"")
    status: Status = "FAIL" if is_shared else "WARN"
    if idle := [*found.missing, *found.shadowed]:
        summary = f"{SYNCTHING} lacks or overrides {some(idle, MAX_NAMED)}"
        return InstallationCheck("syncthing", status, summary, "`vault sync setup`")
    if found.problems:
        return InstallationCheck("syncthing", status, some(found.problems, MAX_NAMED, "; "))
    return InstallationCheck("syncthing", "PASS", f"the rules for the role {found.role} are in place")


def _tasks_plugin(manager: TransactionManager, settings: Settings) -> InstallationCheck:
    if missing_filter(ObsidianFiles(manager.storage.root), settings):
        summary = "the Tasks plugin lists the boxes of review pages as your tasks"
        return InstallationCheck("tasks", "WARN", summary, "`vault doctor --apply`, then restart Obsidian")
    return InstallationCheck("tasks", "PASS", "the Tasks plugin leaves review pages out")


def _jobs(jobs: list[JobStatus], now: datetime) -> InstallationCheck:
    if problems := [f"{job.id} {problem}" for job in jobs for problem in _job_problems(job, now)]:
        step = "`vault schedule tail ID` says why; jobs run only in `vault watch` or from cron"
        return InstallationCheck("jobs", "WARN", some(problems, MAX_NAMED, "; "), step)
    fresh = sum(job.last_run is None for job in jobs)
    summary = f"{len(jobs)} set up" + (f", of which {fresh} never ran yet" if fresh else "")
    return InstallationCheck("jobs", "PASS", summary if jobs else "none set up")


def _job_problems(job: JobStatus, now: datetime) -> Iterator[str]:
    if job.problem:
        yield f"has a damaged state: {job.problem}"
    elif job.circuit == "open":
        yield f"has an open circuit, after {job.consecutive_failures} failures"
    elif job.consecutive_failures > MAX_FAILURES:
        yield f"failed {job.consecutive_failures} times running"
    # A pause or quiet hours put the next run in the future, and such a job is not late.
    elif job.interval and job.next_run and job.next_run < now and job.state != "running":
        interval = timedelta(seconds=job.interval)
        since = job.last_run or job.next_run
        if now - since > MAX_MISSED * interval:
            yield f"has not run for {(now - since) // interval:,} intervals"


def _commits(
    manager: TransactionManager, repo: Repository, survey: Survey, now: datetime
) -> InstallationCheck:
    if found := list(_bypasses(manager.storage, repo, survey, now)):
        return InstallationCheck(
            "commits",
            "WARN",
            f"bypassed the checks: {some(found, MAX_NAMED, '; ')}",
            "`vault check` lists the errors",
        )
    return InstallationCheck("commits", "PASS", f"no sign of bypassed checks in {DAYS} days")


def _bypasses(storage: Storage, repo: Repository, survey: Survey, now: datetime) -> Iterator[str]:
    """Describe recent non-strict writes, and commits made by hand whose errors remain.

    Git keeps no record of a skipped hook, so this looks for its effects.
    """
    let_through, settings = warned(repo), survey.view.settings
    wrong = [
        one
        for one in survey.verdicts
        if one.severity == "error" and (one.path, one.violation.rule) not in let_through
    ]
    standing = {(one.path, one.violation.rule) for one in wrong}
    names = {link_name(name) for one in wrong for name in (one.path, one.violation.about, one.violation.key)}
    left = MAX_CHECKED
    for commit in islice(history.log(repo, since=now - timedelta(days=DAYS)), MAX_READ):
        # A conflict's merge is never strict, and leaves what is wrong to the review page.
        if commit.trailers.get("Vault-Strict") == "false" and commit.trailers.get(OPERATION) != "sync":
            yield f"{commit.id[:10]} was written with the checks relaxed"
        elif left and OPERATION not in commit.trailers and not names.isdisjoint(map(link_name, commit.paths)):
            left -= 1
            if brought := sorted(standing & _errors_introduced(storage, repo, settings, commit.id)):
                path, rule = brought[0]
                page = path if survey.shown(path) else "a private page"
                yield f"{commit.id[:10]} brought an error ({rule}) to {page}"
        if SETTINGS_FILE in commit.paths:  # earlier commits answered to other rules
            left = 0


def _errors_introduced(
    storage: Storage, repo: Repository, settings: Settings, commit: str
) -> set[tuple[str, str]]:
    """Return each page and rule for which the hook would have refused the commit."""
    if history.is_first(repo, commit):
        return set()
    edits = history.edits_of(repo, commit)
    before = CommittedView(storage.index, settings, repo, f"{commit}^")
    after = Overlay(
        before, {path: None if data is None else parse_file(path, data) for path, _, data, _ in edits}
    )
    return {(one.path, one.rule) for one in errors_between(before, after, edits, guess=False)}
