"""Incremental check of the whole vault, at the cost of what has changed since the last one.

A file that was clean then, and that no change since can affect, is not judged again.
"""

from collections.abc import Collection, Mapping
from typing import NamedTuple

from vaultkit.checks.overlay import Overlay
from vaultkit.checks.ratchet import affected
from vaultkit.checks.runner import check, findings, verdicts
from vaultkit.checks.view import View
from vaultkit.errors import Finding
from vaultkit.index.database import code_version
from vaultkit.index.snapshots import Snapshot
from vaultkit.markdown.paths import is_structure

NOTE = "last check"
MANY_CHANGES = 500  # tracing what more than these affect takes longer than judging everything
FEW_CLEAN = 20  # to judge so many clean files again next time is quicker than to remember this check
MANY_GUESSES = 500  # more than these are mostly for links that have been corrected


class _Check(NamedTuple):
    rules: str  # all that the verdicts depend on, beside the files
    contents: Mapping[str, str]
    with_findings: Collection[str]
    guesses: Mapping[str, str | None]  # each searched all the names


def check_vault(view: View) -> list[Finding]:
    """Return every finding in the vault."""
    if not isinstance(view, Snapshot):  # a dry run's
        return check(view, view.files)
    rules = repr((code_version("checks/*.py", "config/*.py"), view.settings, sorted(view.nested)))
    now = _Check(rules, view.contents(), [], {})
    last = _Check(*view.recall(NOTE) or ("", {}, [], {}))
    view.load(paths := sorted(_paths_to_check(view, last, now)))
    found = [verdict for path in paths for verdict in verdicts(view, path)]
    has_same_names = (last.rules, last.contents.keys()) == (rules, now.contents.keys())
    if has_same_names and len(last.guesses) < MANY_GUESSES:
        view.guesses |= last.guesses
    shown = findings(found)
    now = now._replace(with_findings=sorted({verdict.path for verdict in found}), guesses=view.guesses)
    has_same_outcome = has_same_names and now == last._replace(contents=now.contents)
    if not has_same_outcome or len(paths) - len(now.with_findings) > FEW_CLEAN:
        view.remember(NOTE, now)
    return shown


def _paths_to_check(view: Snapshot, last: _Check, now: _Check) -> Collection[str]:
    changed = {path for path, key in now.contents.items() if last.contents.get(path) != key}
    changed.update(path for path in last.contents if path not in now.contents)
    if last.rules != now.rules or len(changed) > MANY_CHANGES or any(map(is_structure, changed)):
        return view.files
    before = view.with_keys({path: last.contents.get(path) for path in changed})
    if before is None:
        return view.files
    after = Overlay(before, {path: view.page(path) if path in view.files else None for path in changed})
    return affected(before, after).union(path for path in last.with_findings if path in view.files)
