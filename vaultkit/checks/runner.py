"""Running the checks: applying severities and waivers, and turning violations into findings."""

from collections.abc import Callable, Collection, Iterable, Iterator
from functools import cache
from importlib import import_module
from itertools import groupby
from typing import NamedTuple, TypeAlias

from vaultkit.checks import Violation, properties
from vaultkit.checks.view import View
from vaultkit.config import RULES, Rule
from vaultkit.errors import Finding
from vaultkit.markdown.paths import conflict_original
from vaultkit.markdown.secrets import redact

MAX_GUESSES = 100  # each "did you mean" searches the whole vault

Check: TypeAlias = Callable[[View, str], Iterator[Violation]]


def _load(rules: Iterable[Rule]) -> list[Check]:
    """Import the functions that the rules name, each once."""
    names = dict.fromkeys(rule.check.rpartition(".") for rule in rules)
    return [getattr(import_module(f"vaultkit.checks.{module}"), name) for module, _, name in names]


_IN_TIERS = _load(RULES.values())
_OUTSIDE_TIERS = _load(rule for rule in RULES.values() if not rule.tiers_only)
# Reversed, so that the finding that a file is a conflict copy comes before those about its text.
_FOR_COPIES = _load(rule for rule in RULES.values() if rule.copies)[::-1]


class Verdict(NamedTuple):
    """A violation with its file and severity."""

    path: str
    severity: str
    violation: Violation


def verdicts(view: View, path: str, only: Collection[Check] = ()) -> Iterator[Verdict]:
    """Run a file's checks, or `only` some, and yield the violations that are neither off nor waived."""
    checks = [run for run in _checks_for(view, path) if run in only] if only else _checks_for(view, path)
    violations = [violation for run in checks for violation in run(view, path)]
    waived = {(one.line, one.what) for one in view.page(path).waivers} if violations else ()
    for violation in violations:
        severity = view.severity(violation.rule, path)
        if severity != "off" and (violation.line, violation.rule) not in waived:
            yield Verdict(path, "warning" if violation.mild else severity, violation)


def _checks_for(view: View, path: str) -> list[Check]:
    if conflict_original(path):
        return _FOR_COPIES
    return _OUTSIDE_TIERS if view.tier(path) == "other" else _IN_TIERS


def _gathered(found: Iterable[Verdict]) -> Iterator[Verdict]:
    """Combine a page's missing properties into one verdict. Only the ratchet needs them apart."""
    for (path, line, severity, absent), run in groupby(
        found, lambda one: (one.path, one.violation.line, one.severity, one.violation.absent)
    ):
        if absent:
            yield Verdict(
                path, severity, properties.missing_properties([one.violation.key for one in run], line)
            )
        else:
            yield from run


def findings(found: Iterable[Verdict], *, guess: bool = True, for_agent: bool = False) -> list[Finding]:
    """Turn verdicts into findings for display: sorted, with hints worked out and secrets redacted."""
    shown, guesses, safe = [], 0, cache(redact)  # paths, messages and hints recur
    for path, severity, violation in sorted(_gathered(found), key=lambda one: (one.path, one.violation.line)):
        hint = (for_agent and violation.agent_hint) or violation.hint
        if (
            guess
            and violation.guess
            and (guesses := guesses + 1) <= MAX_GUESSES
            and (meant := violation.guess())
        ):
            hint = f"did you mean {meant}?"
        shown.append(
            Finding(safe(path), violation.line, severity, violation.rule, safe(violation.message), safe(hint))
        )
    return shown


def check(view: View, paths: Iterable[str]) -> list[Finding]:
    return findings(verdict for path in paths for verdict in verdicts(view, path))


def blocking_findings(found: Iterable[Finding], *, strict: bool) -> list[Finding]:
    """Return the findings that refuse a change: every error or, if not strict, only a secret."""
    return [error for error in errors(found) if strict or error.rule == "secret"]


def errors(found: Iterable[Finding]) -> list[Finding]:
    return [finding for finding in found if finding.severity == "error"]
