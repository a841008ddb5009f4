"""Whether the machinery around the vault is in order."""

from collections.abc import Callable, Iterator
from datetime import datetime, timedelta
from typing import NamedTuple

from vaultkit.config import PRIVATE_FOLDER
from vaultkit.disk.files import read_file
from vaultkit.disk.ignores import SYNCTHING, sync_rules
from vaultkit.disk.settings import is_vault
from vaultkit.errors import VaultError, explain
from vaultkit.features.health.bypasses import DAYS, bypasses
from vaultkit.features.health.survey import Status, Survey
from vaultkit.git import Repository, run_git, split_paths
from vaultkit.git.hook_install import hook_problem
from vaultkit.markdown.secrets import redact
from vaultkit.schedule.scheduler import JobStatus
from vaultkit.wording import some
from vaultkit.writer.manager import TransactionManager

MAX_FAILURES = 3
MAX_MISSED = 3  # intervals
MAX_NAMED = 3


class InstallationCheck(NamedTuple):
    name: str
    status: Status
    summary: str
    next_step: str = ""


def installation(
    manager: TransactionManager, survey: Survey, jobs: Callable[[], list[JobStatus]] | None, now: datetime
) -> list[InstallationCheck]:
    """Examine each part. One that cannot be examined gets a warning, and the others go on."""
    repo = manager.storage.repository
    looks: dict[str, Callable[[], InstallationCheck]] = {"syncthing": lambda: _syncthing(manager)}
    if repo:
        looks = {"git": lambda: _git(repo), "hook": lambda: _hook(repo), **looks}
        looks |= {"jobs": lambda: _jobs(jobs(), now)} if jobs else {}
        looks["commits"] = lambda: _commits(manager, repo, survey, now)
    step = "`vault init`, unless another machine holds git"
    parts = (
        [] if repo else [InstallationCheck("git", "WARN", "no repository, so no history, undo or hook", step)]
    )
    for name, look in looks.items():
        try:
            parts.append(look())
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


def _jobs(jobs: list[JobStatus], now: datetime) -> InstallationCheck:
    if troubles := [f"{job.id} {trouble}" for job in jobs for trouble in _troubles(job, now)]:
        step = "`vault schedule tail ID` says why; jobs run only in `vault watch` or from cron"
        return InstallationCheck("jobs", "WARN", some(troubles, MAX_NAMED, "; "), step)
    fresh = sum(job.last_run is None for job in jobs)
    summary = f"{len(jobs)} set up" + (f", of which {fresh} never ran yet" if fresh else "")
    return InstallationCheck("jobs", "PASS", summary if jobs else "none set up")


def _troubles(job: JobStatus, now: datetime) -> Iterator[str]:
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
    if found := list(bypasses(manager.storage, repo, survey.view.settings, survey.verdicts, now)):
        return InstallationCheck(
            "commits",
            "WARN",
            f"bypassed the checks: {some(found, MAX_NAMED, '; ')}",
            "`vault check` lists the errors",
        )
    return InstallationCheck("commits", "PASS", f"no sign of bypassed checks in {DAYS} days")
