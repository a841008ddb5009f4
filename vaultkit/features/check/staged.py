"""Checking the staged commit for the findings that it would introduce, and the pre-commit hook's decision."""

import os
from collections.abc import Collection, Iterable, Iterator, Mapping, Sequence
from contextlib import closing
from pathlib import Path
from typing import NamedTuple

from vaultkit.checks.overlay import Overlay
from vaultkit.checks.ratchet import introduced
from vaultkit.checks.runner import blocking_findings, errors, findings
from vaultkit.checks.view import View
from vaultkit.config import RULES, SETTINGS_FILE, Settings, inside
from vaultkit.disk.files import is_evicted, read_file
from vaultkit.disk.settings import hook_is_strict, is_vault, load_settings
from vaultkit.errors import ConfigError, Finding, VaultError
from vaultkit.features.check.secrets import staged_secrets
from vaultkit.git import Repository, join_paths, run_git, split_paths
from vaultkit.git.filters import Filters
from vaultkit.git.running import is_amending
from vaultkit.git.staged import CommittedView, StagedChange, parents, read_versions, staged_changes
from vaultkit.index.snapshots import ATTACHMENT, DiskView, parse_file
from vaultkit.markdown.model import Page
from vaultkit.markdown.paths import holds_links
from vaultkit.markdown.patterns import lazy_pattern
from vaultkit.markdown.secrets import redact
from vaultkit.storage import Storage

_HOOK_SETTING = lazy_pattern(rb"(?im)^(?:\xef\xbb\xbf)?hook *:\W*(warn|refuse|always)\b")


def in_groups(found: Iterable[Finding], groups: Collection[str]) -> list[Finding]:
    """Return the findings whose rule is in one of the groups, or all if no group is given."""
    return [finding for finding in found if not groups or RULES[finding.rule].group in groups]


def staged_findings(storage: Storage, groups: Collection[str] = ()) -> list[Finding]:
    """Return the findings that the next commit would introduce."""
    commit = StagedCommit(storage)
    return in_groups(sorted([*commit.secrets(), *commit.violations()]), groups)


class StagedCommit:
    """The commit that is staged. A merge introduces only the findings that no parent had."""

    def __init__(self, storage: Storage) -> None:
        self._storage, self._repo = storage, storage.require_repository()
        self._filters = Filters(self._repo)
        self.settings, self._wrong_settings = _staged_settings(self._repo, self._filters)
        self._changes = self._changes_since(parents(self._repo))

    def secrets(self, *, amend: bool = False) -> list[Finding]:
        """Return the new secrets. An amend replaces HEAD, so those that HEAD brought count too."""
        changes = self._changes_since(parents(self._repo, amend=True)) if amend else self._changes
        return _common(staged_secrets(self._repo, *one) for one in changes)

    def violations(self) -> list[Finding]:
        """Return the new findings of every rule except `secret`."""
        found = _common(self._against(*one) for one in self._changes)
        return [*self._wrong_settings, *found, *map(_eviction, self._evicted())]

    def unstage_evicted(self) -> None:
        """Unstage the deletion of files that iCloud has evicted, so that HEAD's version is kept."""
        if paths := self._evicted():
            listed = ("--pathspec-from-file=-", "--pathspec-file-nul")
            run_git(
                self._repo.root, "--literal-pathspecs", "reset", "--quiet", *listed, stdin=join_paths(paths)
            )

    def _evicted(self) -> list[str]:
        deleted = ({one.path for one in changes if not one.new} for _, changes, _ in self._changes)
        return sorted(path for path in set.intersection(*deleted) if is_evicted(self._repo.root, path))

    def _changes_since(self, commits: Iterable[str]) -> list[tuple[str, list[StagedChange], dict[str, str]]]:
        """Return each commit, with the changes staged against it and those files' filters."""
        found = ((commit, staged_changes(self._repo, commit)) for commit in commits)
        return [
            (commit, changes, self._filters.drivers([change.path for change in changes]))
            for commit, changes in found
        ]

    def _against(
        self, parent: str, changes: Sequence[StagedChange], drivers: Mapping[str, str]
    ) -> list[Finding]:
        if not changes:
            return []
        storage, repo = self._storage, self._repo
        pages = [(change.path, change.new) for change in changes if change.new and holds_links(change.path)]
        contents = zip(pages, read_versions(repo, pages, drivers), strict=True)
        staged = {change.path: ATTACHMENT if change.new else None for change in changes}
        staged |= {path: parse_file(path, data or b"") for (path, _), data in contents}
        origins = {change.path: change.origin for change in changes if change.origin}
        before: View = CommittedView(storage.index, self.settings, repo, parent, self._filters)
        found = introduced(before, Overlay(before, staged), origins)
        # Listing the disk is the slowest step, and can only matter when something was found.
        if found and (unseen := _beyond_git(storage, repo, Overlay(before, staged))):
            before = Overlay(before, unseen)
            found = introduced(before, Overlay(before, staged | unseen), origins)
        return findings(found)


def _eviction(path: str) -> Finding:
    message = "iCloud has evicted this file, and git takes that for a deletion"
    hint = "download it again, or unstage it with `git restore --staged`"
    return Finding(redact(path), 1, "error", "unreadable", message, hint)


def _common(by_parent: Iterable[list[Finding]]) -> list[Finding]:
    first, *others = by_parent
    for other in others:
        also = {one._replace(hint="") for one in other}
        first = [one for one in first if one._replace(hint="") in also]
    return first


def _staged_settings(repo: Repository, filters: Filters) -> tuple[Settings, list[Finding]]:
    """Return the staged settings or, if they are invalid, the last valid ones and a finding.

    Even invalid settings decide how strict the hook is.
    """
    versions = [(SETTINGS_FILE, f"{revision}:./{SETTINGS_FILE}") for revision in ("", "HEAD")]
    staged, committed = read_versions(repo, versions, filters.drivers([SETTINGS_FILE]))
    try:
        return load_settings(repo.root, staged), []
    except VaultError as error:
        line, message = (error.line, error.problem) if isinstance(error, ConfigError) else (1, str(error))
        severity = "warning" if staged == committed else "error"
        finding = Finding(SETTINGS_FILE, line, severity, "unreadable", message, "correct the setting")
    try:
        settings = load_settings(repo.root, committed or b"")
    except VaultError:
        settings = load_settings(repo.root, b"")
    if mode := _HOOK_SETTING.search(read_file(repo.root, SETTINGS_FILE) or b"" if staged is None else staged):
        settings = settings._replace(hook=mode[1].decode().lower())
    return settings, [finding]


def _beyond_git(storage: Storage, repo: Repository, staged: View) -> dict[str, Page]:
    """Return the files that are ignored or in a nested repository, since links may still lead to them."""
    disk = DiskView(storage.index, staged.settings, storage.root)
    absent = [path for path in disk.files if path not in staged.files]
    nested = {path for path in absent if any(inside(path, folder) for folder in disk.nested)}
    return {path: disk.page(path) for path in nested | repo.ignored(set(absent) - nested)}


class HookResult(NamedTuple):
    """The hook's findings for one vault."""

    root: Path
    findings: list[Finding]
    refusing: list[Finding]  # those that stop the commit
    failure: Exception | None = None  # what kept all rules but `secret` from running


def guard(top: Path, groups: Collection[str]) -> Iterator[HookResult]:
    """Check the staged commit for each vault in a work tree. Errors that are let through are recorded."""
    if index := os.environ.get("GIT_INDEX_FILE"):  # relative to the top, and a vault may lie below it
        os.environ["GIT_INDEX_FILE"] = os.path.abspath(top / index)
    for root in _vaults(top):
        storage = Storage(root.resolve())
        with closing(storage.index):
            yield _check_staged(storage, groups)


def _check_staged(storage: Storage, groups: Collection[str]) -> HookResult:
    root, repo, commit = storage.root, storage.require_repository(), StagedCommit(storage)
    secrets = in_groups(commit.secrets(amend=is_amending(repo)), groups)
    try:
        found = sorted([*secrets, *in_groups(commit.violations(), groups)])
        wrong = errors(found)
        refusing = wrong and blocking_findings(wrong, strict=hook_is_strict(root, commit.settings))
        if wrong and not refusing:
            from vaultkit.state.warned import remember_warned  # here, since few commits need it

            commit.unstage_evicted()
            remember_warned(repo, wrong)
    except Exception as failure:  # neither a full disk nor a bug of ours may stop a backup
        if not secrets and hook_is_strict(root, commit.settings):
            raise
        return HookResult(root, secrets, secrets, failure)
    return HookResult(root, found, refusing)


def _vaults(top: Path) -> list[Path]:
    if is_vault(top):
        return [top]
    below = split_paths(run_git(top, "ls-files", "-z", f":(glob)**/{SETTINGS_FILE}"))
    return list(filter(is_vault, ((top / path).parent for path in below))) or [top]
