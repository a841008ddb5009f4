"""Running the rules: severities, waivers, and findings as people read them."""

from collections.abc import Callable, Iterable, Iterator
from functools import cache
from itertools import groupby
from typing import NamedTuple

from vaultkit.checks import backlinks, content, files, links, properties
from vaultkit.checks.view import View
from vaultkit.checks.violation import Violation
from vaultkit.errors import Finding
from vaultkit.markdown.paths import conflict_original
from vaultkit.markdown.secrets import redact

MAX_GUESSES = 100  # each "did you mean" searches the whole vault

RULES = (
    content.unreadable,
    content.sensitive,
    content.evidence,
    properties.schema,
    properties.containment,
    links.broken_links,
    files.file_names,
    files.sync_conflict,
    files.conflict_markers,
    backlinks.missing_backlinks,
    backlinks.stale_backlinks,
)
# Most pages of a large vault are in no tier, where these have nothing to say.
_OF_TIERS = (properties.schema, properties.containment, backlinks.missing_backlinks)
RULES_OUTSIDE_TIERS = tuple(rule for rule in RULES if rule not in _OF_TIERS)
# A conflict copy repeats its original, whose findings are reported there.
RULES_FOR_CONFLICT_COPIES = (files.sync_conflict, content.sensitive)


class Verdict(NamedTuple):
    path: str
    severity: str
    flaw: Violation


def verdicts(view: View, path: str) -> Iterator[Verdict]:
    flaws = [flaw for rule in _rules(view, path) for flaw in rule(view, path)]
    waived = {(spot.line, spot.what) for spot in view.page(path).waivers} if flaws else ()
    for flaw in flaws:
        severity = view.settings.severity(flaw.rule, path)
        if severity != "off" and (flaw.line, flaw.rule) not in waived:
            yield Verdict(path, "warning" if flaw.mild else severity, flaw)


def _rules(view: View, path: str) -> Iterable[Callable[[View, str], Iterator[Violation]]]:
    if conflict_original(path):
        return RULES_FOR_CONFLICT_COPIES
    return RULES_OUTSIDE_TIERS if view.settings.tier(path) == "other" else RULES


def _gathered(found: Iterable[Verdict]) -> Iterator[Verdict]:
    """The properties that a page lacks become one verdict. The ratchet needs them apart, and people don't."""
    for (path, line, severity, absent), run in groupby(
        found, lambda one: (one.path, one.flaw.line, one.severity, one.flaw.absent)
    ):
        if absent:
            yield Verdict(path, severity, properties.lacking([one.flaw.key for one in run], line))
        else:
            yield from run


def findings(found: Iterable[Verdict], *, guess: bool = True) -> list[Finding]:
    """Verdicts in the order of the files, with their hints worked out."""
    shown, guesses, safe = [], 0, cache(redact)  # paths, messages and hints recur
    for path, severity, flaw in sorted(_gathered(found), key=lambda one: (one.path, one.flaw.line)):
        hint = flaw.hint
        if guess and flaw.guess and (guesses := guesses + 1) <= MAX_GUESSES and (meant := flaw.guess()):
            hint = f"did you mean {meant}?"
        shown.append(Finding(safe(path), flaw.line, severity, flaw.rule, safe(flaw.message), safe(hint)))
    return shown


def check(view: View, paths: Iterable[str]) -> list[Finding]:
    return findings(verdict for path in paths for verdict in verdicts(view, path))


def blocking_findings(found: Iterable[Finding], *, strict: bool) -> list[Finding]:
    """The findings that refuse a change: every error or, if not strict, only a secret."""
    return [error for error in errors(found) if strict or error.rule == "secret"]


def errors(found: Iterable[Finding]) -> list[Finding]:
    return [finding for finding in found if finding.severity == "error"]
