"""The ratchet: a change is blamed only for the violations that it introduces, anywhere in the vault.

A passage that was only reworded, split or joined keeps its old violations, and introduces none.
"""

import re
from collections import Counter
from collections.abc import Iterable, Iterator, Mapping
from itertools import compress
from typing import NamedTuple

from vaultkit.checks.backlinks import citing, keeps_backlinks
from vaultkit.checks.content import secret_violation
from vaultkit.checks.index_terms import anchor_term
from vaultkit.checks.overlay import Overlay
from vaultkit.checks.runner import Verdict, findings, verdicts
from vaultkit.checks.view import View
from vaultkit.errors import Finding
from vaultkit.markdown.parse import parse
from vaultkit.markdown.paths import folder_of, is_markdown, is_structure
from vaultkit.markdown.reading.passages import sentences, states_facts, word_count
from vaultkit.markdown.resolve import link_name
from vaultkit.markdown.secrets import secrets

PROSE_RULES = ("uncited", "bare-tweet", "timeline")


KEPT_SHARE = 0.5  # of a sentence's trigrams, those that old text must account for
GROWN_SHARE = 0.7  # of an old sentence's trigrams, those that a longer form of it must keep
MAX_REWRITTEN = 60  # trigrams, and so about as many characters
MAX_ADDED_WORDS = 2  # enough for "very" or "at first", and too few for "and it leaks"
LINK_WORDS = 6  # a key holds no link's words, which seem added when the link is removed
MAX_COMPARISONS = 200


def introduced(
    before: View, after: Overlay, origins: Mapping[str, str], split_from: Mapping[str, str] | None = None
) -> list[Verdict]:
    """Return the violations that a change adds, except secrets.

    `origins` maps the new paths of moved files to the old, and `split_from` new pages to their text's page.
    """
    destinations = {old: new for new, old in origins.items()}
    origins = {**(split_from or {}), **origins}
    past = _under_new_structures(before, after, destinations)
    new: list[Verdict] = []
    for path in affected(before, after):
        now = [verdict for verdict in verdicts(after, path) if verdict.violation.rule != "secret"]
        old_path = origins.get(path, path)
        if now and _has_past(before, old_path, after, path):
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
            if target in after.files and keeps_backlinks(after, target):
                paths.update(citing(after, target))
        if path in after.files and path in before.files and after.is_knowledge(path):
            paths.update(set(before.linked(path)).difference(after.linked(path)))
    return {path for path in paths if path in after.files}


def _link_state(view: View, path: str) -> object:
    """Return what a link without an anchor depends on in this page."""
    return path in view.files and (view.is_private(path), view.is_editable(path), view.adoption(path))


def _anchor_state(view: View, path: str) -> object:
    """Return what a link with an anchor also depends on."""
    page = view.page(path)
    return [(heading.level, heading.text) for heading in page.headings], page.blocks, bool(page.unreadable)


def _citations(view: View, path: str) -> set[tuple[str, bool]]:
    if path not in view.files or not view.is_knowledge(path):
        return set()
    private = view.is_private(path)
    return {(target, private) for target in view.cited(path)}


def _has_past(before: View, old_path: str, after: View, path: str) -> bool:
    """Whether a page's old violations are excused. A page that is new to the durable tier has none."""
    return old_path in before.files and (before.tier(old_path) == "durable" or after.tier(path) != "durable")


class _Identity(NamedTuple):
    rule: str
    severity: str
    about: str
    key: str


def _identity(verdict: Verdict, destinations: Mapping[str, str]) -> _Identity:
    _, severity, violation = verdict
    return _Identity(
        violation.rule, severity, destinations.get(violation.about, violation.about), violation.key
    )


def _unmatched(now: list[Verdict], past: Iterable[Verdict], destinations: Mapping[str, str]) -> list[Verdict]:
    old = Counter(_identity(verdict, destinations) for verdict in past)
    left = []
    for verdict in now:
        if old[identity := _identity(verdict, {})] > 0:
            old[identity] -= 1
        else:
            left.append(verdict)
    # To fix a typo in a passage that never had a source, or to split it, introduces nothing.
    new = [verdict for verdict in left if verdict.violation.rule not in PROSE_RULES]
    for kind in {(one.violation.rule, one.severity) for one in left if one.violation.rule in PROSE_RULES}:
        edited = [verdict for verdict in left if (verdict.violation.rule, verdict.severity) == kind]
        vanished = [one.key for one in old.elements() if (one.rule, one.severity) == kind]
        new += compress(edited, _has_new_sentence(vanished, [verdict.violation.key for verdict in edited]))
    return new


def _hardened(verdict: Verdict, before: View) -> Verdict:
    """Give a property's broken link full severity if its target existed before the change."""
    path, _, violation = verdict
    if violation.mild and before.resolver.resolve(violation.key, path):
        return verdict._replace(severity=before.severity(violation.rule, path))
    return verdict


def new_secrets(old: Iterable[bytes], new: Mapping[str, bytes], *, for_agent: bool = False) -> list[Finding]:
    """Return the secrets in the new content of any files that none of their old content held."""
    found = [verdict for path, data in new.items() for verdict in secrets_in(path, data)]
    known = {location.key for data in old for location in secrets(data)} if found else set()
    return findings((one for one in found if one.violation.key not in known), for_agent=for_agent)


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


def _has_new_sentence(old: list[str], new: list[str]) -> list[bool]:
    """Return, for each new passage, whether it has a sentence that the old ones do not account for.

    Each old word accounts for one new word, so a sentence that is repeated is new too.
    """
    unused = Counter(plain for passage in old for plain in map(_plain, sentences(passage)))
    changed = [list(_changed(sentences(passage), unused)) for passage in new]
    unlinked = max(0, "".join(old).count("\1") - "".join(new).count("\1"))
    left = _without_verbatim(list(unused.elements()), changed)
    vanished = _Vanished(left, MAX_ADDED_WORDS + LINK_WORDS * unlinked)
    return [not all(map(vanished.take, passage)) for passage in changed]


def _changed(passage: list[str], unused: Counter[str]) -> Iterator[str]:
    """Yield the sentences that match no unused old one. Fragments count only if there is no claim."""
    claims = {one for one in passage if states_facts(one.encode())}
    for sentence in passage:
        if unused[plain := _plain(sentence)]:
            unused[plain] -= 1
        elif sentence in claims or not claims:
            yield plain


def _without_verbatim(old: list[str], changed: list[list[str]]) -> list[str]:
    """Remove from both sides the text that was only split differently. Return the rest of `old`."""
    # Of one length, so that an offset in the first holds in the second.
    running, broken = (f" {gap.join(old)} " for gap in " \n")
    for passage in changed:
        for sentence in list(passage):
            if (start := running.find(f" {sentence} ") + 1) > 0:
                end = start + len(sentence)
                passage.remove(sentence)
                running, broken = (f"{text[:start]}\n{text[end:]}" for text in (running, broken))
    return [one for one in map(str.strip, broken.split("\n")) if one]


class _OldSentence:
    """An old sentence's trigrams and word count that no new sentence has used yet."""

    def __init__(self, plain: str) -> None:
        self.trigrams, self.words = _trigrams(plain), word_count(plain)
        self.size = len(self.trigrams)


class _Vanished:
    """The old sentences that are gone, in order, against which new ones are matched."""

    def __init__(self, old: Iterable[str], max_added_words: int) -> None:
        self._left, self._max_added_words = list(map(_OldSentence, old)), max_added_words

    def take(self, sentence: str) -> bool:
        """Whether a sentence is made of the closest old one and its neighbours, which are then used up."""
        wanted, words, near = _trigrams(sentence), word_count(sentence), self._left[:MAX_COMPARISONS]
        if not near:
            return False
        closest = max(near, key=lambda old: (len(wanted & old.trigrams), -len(old.trigrams)))
        has_grown = len(wanted & closest.trigrams) >= GROWN_SHARE * closest.size
        at, sources, missing = near.index(closest), [closest], wanted - closest.trigrams
        for neighbours in (reversed(near[:at]), near[at + 1 :]):
            for old in neighbours:
                if len(missing & old.trigrams) <= KEPT_SHARE * min(len(missing), len(old.trigrams)):
                    break
                sources.append(old)
                missing -= old.trigrams
        if len(missing) > MAX_REWRITTEN or not (has_grown or len(missing) <= (1 - KEPT_SHARE) * len(wanted)):
            return False
        if words > sum(old.words for old in sources) + self._max_added_words:
            return False
        for old in sources:
            old.trigrams -= wanted
            old.words, words = max(0, old.words - words), max(0, words - old.words)
        self._left[: len(near)] = [old for old in near if len(old.trigrams) * 10 > old.size]
        return True


def _plain(sentence: str) -> str:
    return " ".join(re.findall(r"\w+", sentence.casefold()))


def _trigrams(plain: str) -> set[str]:
    padded = f" {plain} "
    return {padded[at : at + 3] for at in range(len(plain))}
