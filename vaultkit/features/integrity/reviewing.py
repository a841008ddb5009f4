"""The review page of proposed repairs. The page itself stores all that is needed to apply a tick."""

import re
from collections.abc import Collection, Iterator, Mapping, Sequence
from functools import cache, cached_property, partial
from types import MappingProxyType
from typing import NamedTuple

from vaultkit.checks.view import View
from vaultkit.errors import RefusedError
from vaultkit.features.integrity.places import RepairSites
from vaultkit.features.integrity.problems import Problem, Repair, proposed
from vaultkit.git.undone import INPUT
from vaultkit.markdown.editing.escaping import escape_markdown
from vaultkit.markdown.secrets import redact
from vaultkit.review.protocol import Item, Review
from vaultkit.review.ticks import (
    DISMISS,
    NOTHING_WAITS,
    REFUSED,
    TRAILER,
    TickTokens,
    regenerate,
    ticked_box,
    versions_of,
)
from vaultkit.writer.changeset import Changeset, Result
from vaultkit.writer.linking import link_or_path
from vaultkit.writer.manager import TransactionManager

MAX_LISTED = 500
REPAIR = "Repair it"
OPENING = (
    "# Proposed repairs\n\nTick one box under a repair. "
    "Delete the line of a dismissed one, and it may be proposed again."
)

_HEAD = re.compile(r"\s*[-*+] .*?<!-- (repair|dismissed) ([\w-]+) (\w+) (\w+) -->")
_NOTE = re.compile(r"\s*[-*+] (?:Adds: (.*\S)|((?:The page|Found|\*\*Not carried out)\b.*\S))")


class RepairEntry(NamedTuple):
    """One proposed or dismissed repair, as the page lists it."""

    path: str
    repair: Repair
    mark: str  # of the repair as it was proposed
    notes: tuple[str, ...] = ()  # as markdown
    dismissed: bool = False
    ticks: Mapping[str, str] = MappingProxyType({})  # each ticked box's label, and its token

    @property
    def place(self) -> tuple[str, str, str]:
        return self.path, *self.repair[:2]

    @property
    def is_unwanted(self) -> bool:
        return self.dismissed or DISMISS in self.ticks


def repairs_page(view: View) -> str:
    return f"{view.settings.folders.review}/integrity.md"


def read_repair_entries(changeset: Changeset) -> list[RepairEntry]:
    """Parse the page's entries, with their unspent ticks. A conflict copy adds only what is ticked in it."""
    view, page = changeset.view, repairs_page(changeset.view)
    found: dict[tuple[str, str, str], RepairEntry] = {}
    tokens = changeset.repository and TickTokens(changeset.repository)
    for path in versions_of(view, page):
        for entry in _parsed(changeset, path):
            ticks = {label: one for label, one in entry.ticks.items() if tokens and not tokens.is_spent(one)}
            known = found.get(entry.place)
            if known and known.mark == entry.mark:
                found[entry.place] = known._replace(ticks={**known.ticks, **ticks})
            elif path == page or (ticks and not (known and known.ticks)):
                found[entry.place] = entry._replace(ticks=ticks)
    return list(found.values())


def _parsed(changeset: Changeset, path: str) -> list[RepairEntry]:
    linked = {link.line: target for link, target in reversed(list(changeset.view.links(path)))}
    found: list[RepairEntry] = []
    generated = (changeset.read(path) or b"").partition(b"<!-- /vault:integrity -->")[0]
    for number, line in enumerate(generated.decode(errors="replace").split("\n"), 1):
        if head := _HEAD.match(line):
            repair = Repair(head[2], head[3], "")
            found.append(
                RepairEntry(linked.get(number) or "", repair, head[4], dismissed=head[1] == "dismissed")
            )
        elif found and (ticked := ticked_box(line, REPAIR)):
            found[-1] = found[-1]._replace(ticks={**found[-1].ticks, ticked[0]: ticked[1]})
        elif found and (note := _NOTE.match(line)):
            last = found[-1]
            repair = last.repair._replace(text=note[1] or last.repair.text)
            found[-1] = last._replace(repair=repair, notes=(*last.notes, *filter(None, [note[2]])))
    return found


def list_for_review(
    manager: TransactionManager, problems: Sequence[Problem], checked: Collection[str]
) -> Result:
    """List the problems that need review, and drop the solved ones of the pages that were checked."""
    with manager.begin("review", "Update the proposed repairs", verbatim=True) as changeset:
        present = {(one.path, one.kind, one.key) for one in problems}
        entries = {
            entry.place: entry
            for entry in read_repair_entries(changeset)
            if entry.is_unwanted or entry.ticks or entry.path not in checked or entry.place in present
        }
        for entry in (_entry(one) for one in problems if one.status == "review"):
            if not (entry.place in entries and entries[entry.place].ticks):  # that stays as it was judged
                entries[entry.place] = entry
        _write(changeset, list(entries.values()))
    return changeset.result


def _entry(problem: Problem) -> RepairEntry:
    effect = " The mark `unverified` goes." if problem.kind == "unverified" else ""
    notes = (
        f"The page, line {problem.line}: {escape_markdown(problem.subject[:500])}",
        f"Found, with confidence {problem.confidence:.2f}: {escape_markdown(problem.detail)}.{effect}",
    )
    return RepairEntry(problem.path, proposed(problem), proposed(problem).mark, notes)


class RepairReview(Review):
    """Proposed repairs: a tick makes the repair, or dismisses it."""

    @property
    def page(self) -> str:
        return repairs_page(self.view)

    @cached_property
    def _entries(self) -> list[RepairEntry]:
        return read_repair_entries(self.scratch)

    def items(self, ticked: set[str]) -> Iterator[Item]:
        for entry in self._entries:
            choices = {token: label for label, token in entry.ticks.items()}
            yield Item(entry.place, entry.path, choices, partial(self._repair, entry))

    def _repair(self, entry: RepairEntry, label: str, token: str) -> str:
        if label == DISMISS:
            return ""  # `update` records it, since the page itself holds the dismissals
        if entry.repair.mark != entry.mark:
            raise RefusedError("the repair was edited here; untick it, and edit the page itself")
        with self.manager.begin("integrity", f"Repair {entry.path}") as changeset:
            RepairSites(changeset, entry.path).make([entry.repair])
            changeset.trailers |= {TRAILER: token, INPUT: entry.mark}
        return f"repaired {entry.path}: {entry.repair.kind}" if changeset.result.changed else ""

    def update(self) -> list[str]:
        sites = cache(partial(RepairSites, self.scratch))
        is_stale = self.page not in self.manager.busy and any(
            entry.ticks or not sites(entry.path).takes(entry.repair) for entry in self._entries
        )
        return self.rewrite("the proposed repairs", self._record_outcomes) if is_stale else []

    def _record_outcomes(self, changeset: Changeset) -> None:
        entries = []
        for entry in read_repair_entries(changeset):
            notes = [note for note in entry.notes if not note.startswith(REFUSED)]
            if reason := self.refused.get(entry.place):
                notes.append(f"{REFUSED} {escape_markdown(redact(reason))}")
            dismissed = entry.dismissed or [*entry.ticks] == [DISMISS]
            entries.append(entry._replace(notes=tuple(notes), dismissed=dismissed))
        if spent := [entry.ticks[DISMISS] for entry in entries if entry.dismissed and DISMISS in entry.ticks]:
            changeset.trailers[TRAILER] = " ".join(spent)
        _write(changeset, entries)


def _write(changeset: Changeset, entries: Sequence[RepairEntry]) -> None:
    page, places = repairs_page(changeset.view), cache(partial(RepairSites, changeset))
    entries = [entry for entry in entries if places(entry.path).takes(entry.repair)]
    waiting = [entry for entry in entries if not entry.dismissed]
    waiting = [entry for number, entry in enumerate(waiting) if entry.ticks or number < MAX_LISTED]
    tokens = changeset.repository and TickTokens(changeset.repository)
    lines = [line for entry in waiting if tokens for line in _lines(changeset.view, entry, tokens)]
    dismissed = [_head(changeset.view, entry) for entry in entries if entry.dismissed]
    text = "\n".join(lines) or NOTHING_WAITS
    if dismissed:
        text += "\n\n## Dismissed\n\n" + "\n".join(dismissed)
    if entries or page in changeset.view.files:
        regenerate(changeset, page, "integrity", text, OPENING)


def _head(view: View, entry: RepairEntry) -> str:
    kind, key, _ = entry.repair
    comment = f"<!-- {'dismissed' if entry.dismissed else 'repair'} {kind} {key} {entry.mark} -->"
    return f"- {link_or_path(view, entry.path, repairs_page(view))}: {kind} {comment}"


def _lines(view: View, entry: RepairEntry, tokens: TickTokens) -> Iterator[str]:
    yield _head(view, entry)
    yield from (f"\t- {note}" for note in entry.notes)
    if entry.repair.text:
        yield f"\t- Adds: {entry.repair.text}"
    yield from tokens.boxes(REPAIR, entry.ticks, entry.path, entry.mark)
