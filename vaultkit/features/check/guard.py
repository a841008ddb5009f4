"""The pre-commit hook's decision: check the staged commit, and accept or refuse it."""

import os
from collections.abc import Collection, Iterator
from contextlib import closing
from pathlib import Path
from typing import NamedTuple

from vaultkit.checks.runner import blocking_findings, errors
from vaultkit.config import SETTINGS_FILE
from vaultkit.disk.settings import hook_is_strict, is_vault
from vaultkit.errors import Finding
from vaultkit.features.check.staged import StagedCommit, in_groups
from vaultkit.git import run_git, split_paths
from vaultkit.git.running import is_amending
from vaultkit.storage import Storage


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
