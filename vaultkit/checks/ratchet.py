"""The ratchet: a change is blamed only for the violations that it introduces, anywhere in the vault."""

from collections import Counter
from collections.abc import Iterable, Iterator, Mapping
from itertools import compress
from typing import NamedTuple

from vaultkit.checks.backlinks import citing, lists_referrers
from vaultkit.checks.content import secret_violation
from vaultkit.checks.judge import Verdict, findings, verdicts
from vaultkit.checks.rewording import add_a_sentence
from vaultkit.checks.view import Overlay, View, anchor_term
from vaultkit.errors import Finding
from vaultkit.markdown.parse import parse
from vaultkit.markdown.paths import folder_of, is_markdown, is_structure
from vaultkit.markdown.resolve import link_name
from vaultkit.markdown.secrets import secrets

PROSE_RULES = ("uncited", "bare-tweet", "timeline")


def introduced(before: View, after: Overlay, origins: Mapping[str, str]) -> list[Verdict]:
    """Return the violations that a change adds, except secrets. `origins` maps new paths to old ones."""
    destinations = {old: new for new, old in origins.items()}
    past = _under_new_structures(before, after, destinations)
    new: list[Verdict] = []
    for path in affected(before, after):
        now = [verdict for verdict in verdicts(after, path) if verdict.flaw.rule != "secret"]
        old_path = origins.get(path, path)
        if now and _has_past(before, old_path, path):
            now = _unmatched(now, verdicts(past, old_path), destinations)
        new += (_hardened(verdict, before) for verdict in now)
    return new


def _under_new_structures(before: View, after: Overlay, destinations: Mapping[str, str]) -> View:
    """Return the old view with the new domain schemas, so that tightening one introduces nothing."""
    changed = [path for path in after.changes if is_structure(path)]
    if not changed:
        return before
    past = Overlay(before, {})
    past.structures = dict(after.structures)
    for path in changed:  # a domain that was renamed
        if moved := after.structures.get(folder_of(destinations.get(path, path))):
            past.structures.setdefault(folder_of(path), moved)
    return past


def affected(before: View, after: Overlay) -> set[str]:
    """Return the files whose findings the change may have altered."""
    paths: set[str] = set()
    for path in after.changes:
        paths.add(path)
        if _link_state(before, path) != _link_state(after, path):
            paths.update(after.having(link_name(path)), after.resolver.namesakes(path))
        elif path in after.files and _anchor_state(before, path) != _anchor_state(after, path):
            paths.update(after.having(anchor_term(path)))
    # A page's links may lead elsewhere now, which alters what their old and new targets owe.
    for path in list(paths):
        was, now = _citations(before, path), _citations(after, path)
        for target, _ in was ^ now:
            paths.add(target)
            if target in after.files and lists_referrers(after, target):
                paths.update(citing(after, target))
        if path in after.files and path in before.files and after.is_knowledge(path):
            paths.update(before.linked(path) - after.linked(path))
    return {path for path in paths if path in after.files}


def _link_state(view: View, path: str) -> object:
    """Return what a link without an anchor depends on in this page."""
    return path in view.files and (view.is_private(path), view.is_editable(path))


def _anchor_state(view: View, path: str) -> object:
    """Return what a link with an anchor also depends on."""
    page = view.page(path)
    return [(heading.level, heading.text) for heading in page.headings], page.blocks, bool(page.unreadable)


def _citations(view: View, path: str) -> set[tuple[str, bool]]:
    if path not in view.files or not view.is_knowledge(path):
        return set()
    private = view.is_private(path)
    return {(target, private) for target in view.cited(path)}


def _has_past(before: View, old_path: str, path: str) -> bool:
    """Whether a page's old violations are excused. A page that is new to the durable tier has none."""
    tier = before.settings.tier
    return old_path in before.files and (tier(old_path) == "durable" or tier(path) != "durable")


class _Identity(NamedTuple):
    rule: str
    severity: str
    about: str
    key: str


def _identity(verdict: Verdict, destinations: Mapping[str, str]) -> _Identity:
    _, severity, flaw = verdict
    return _Identity(flaw.rule, severity, destinations.get(flaw.about, flaw.about), flaw.key)


def _unmatched(now: list[Verdict], past: Iterable[Verdict], destinations: Mapping[str, str]) -> list[Verdict]:
    old = Counter(_identity(verdict, destinations) for verdict in past)
    left = []
    for verdict in now:
        if old[identity := _identity(verdict, {})] > 0:
            old[identity] -= 1
        else:
            left.append(verdict)
    # To fix a typo in a passage that never had a source, or to split it, introduces nothing.
    new = [verdict for verdict in left if verdict.flaw.rule not in PROSE_RULES]
    for kind in {(one.flaw.rule, one.severity) for one in left if one.flaw.rule in PROSE_RULES}:
        edited = [verdict for verdict in left if (verdict.flaw.rule, verdict.severity) == kind]
        vanished = [one.key for one in old.elements() if (one.rule, one.severity) == kind]
        new += compress(edited, add_a_sentence(vanished, [verdict.flaw.key for verdict in edited]))
    return new


def _hardened(verdict: Verdict, before: View) -> Verdict:
    """Give a property's broken link full severity if its target existed before the change."""
    path, _, flaw = verdict
    if flaw.mild and before.resolver.resolve(flaw.key, path):
        return verdict._replace(severity=before.settings.severity(flaw.rule, path))
    return verdict


def new_secrets(old: Iterable[bytes], new: Mapping[str, bytes], *, for_agent: bool = False) -> list[Finding]:
    """Return the secrets in the new content of any files that none of their old content held."""
    found = [verdict for path, data in new.items() for verdict in secrets_in(path, data)]
    known = {location.key for data in old for location in secrets(data)} if found else set()
    return findings((one for one in found if one.flaw.key not in known), for_agent=for_agent)


def secrets_in(path: str, data: bytes) -> Iterator[Verdict]:
    """Yield the secrets in a file's bytes that are not waived."""
    locations = secrets(data)
    waivers = parse(data).waivers if locations and is_markdown(path) else ()
    waived = {waiver.line for waiver in waivers if waiver.what == "secret"}
    return (
        Verdict(path, "error", secret_violation(location))
        for location in locations
        if location.line not in waived
    )
