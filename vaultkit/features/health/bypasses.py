"""Commits that went past the checks. Git keeps no record of a skipped hook, so its effects are looked for."""

from collections.abc import Iterator
from datetime import datetime, timedelta
from itertools import islice

from vaultkit.checks.judge import Verdict
from vaultkit.checks.view import Overlay
from vaultkit.config import SETTINGS_FILE, Settings
from vaultkit.git import Repository, history
from vaultkit.git.messages import OPERATION
from vaultkit.git.staged import CommittedView
from vaultkit.index.snapshots import parse_file
from vaultkit.markdown.resolve import link_name
from vaultkit.state.warned import warned
from vaultkit.storage import Storage
from vaultkit.writer.uncommitted import errors_brought

DAYS = 30
MAX_READ = 500  # commits
MAX_JUDGED = 10  # each costs what the hook would have


def bypasses(
    storage: Storage, repo: Repository, settings: Settings, verdicts: list[Verdict], now: datetime
) -> Iterator[str]:
    """Recent writes that were not strict, and commits made by hand whose errors still stand."""
    let_through = warned(repo)
    wrong = [
        one for one in verdicts if one.severity == "error" and (one.path, one.flaw.rule) not in let_through
    ]
    standing = {(one.path, one.flaw.rule) for one in wrong}
    names = {link_name(name) for one in wrong for name in (one.path, one.flaw.about, one.flaw.key)}
    left = MAX_JUDGED
    for commit in islice(history.log(repo, since=now - timedelta(days=DAYS)), MAX_READ):
        # A conflict's merge is never strict, and leaves what is wrong to the review page.
        if commit.trailers.get("Vault-Strict") == "false" and commit.trailers.get(OPERATION) != "sync":
            yield f"{commit.id[:10]} was written with the checks relaxed"
        elif left and OPERATION not in commit.trailers and not names.isdisjoint(map(link_name, commit.paths)):
            left -= 1
            if brought := sorted(standing & _brought(storage, repo, settings, commit.id)):
                yield f"{commit.id[:10]} brought an error ({brought[0][1]}) to {brought[0][0]}"
        if SETTINGS_FILE in commit.paths:  # earlier commits answered to other rules
            left = 0


def _brought(storage: Storage, repo: Repository, settings: Settings, commit: str) -> set[tuple[str, str]]:
    """Each page and rule for which the hook would have refused the commit."""
    if history.is_first(repo, commit):
        return set()
    edits = history.edits_of(repo, commit)
    before = CommittedView(storage.index, settings, repo, f"{commit}^")
    after = Overlay(
        before, {path: None if data is None else parse_file(path, data) for path, _, data, _ in edits}
    )
    return {(one.path, one.rule) for one in errors_brought(before, after, edits, guess=False)}
