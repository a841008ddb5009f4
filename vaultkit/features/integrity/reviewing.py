"""The page of proposed repairs, which holds all that a tick needs: writing it, and carrying ticks out."""

import re
from collections.abc import Collection, Iterator, Mapping, Sequence
from functools import cache, partial
from types import MappingProxyType
from typing import NamedTuple

from vaultkit.checks.view import View
from vaultkit.errors import ConflictError, RefusedError
from vaultkit.features.integrity.places import RepairSites
from vaultkit.features.integrity.problems import Problem, Repair, proposed
from vaultkit.git.undone import INPUT
from vaultkit.markdown.editing.inert import escape_markdown
from vaultkit.markdown.secrets import redact
from vaultkit.review.ticks import (
    DISMISS,
    NOTHING_WAITS,
    REFUSED,
    TRAILER,
    TickTokens,
    box,
    copies_of,
    regenerate,
    ticked_box,
    update_page,
)
from vaultkit.writer.changeset import Changeset, Result
from vaultkit.writer.linking import link_or_path
from vaultkit.writer.manager import TransactionManager
from vaultkit.writer.validation import refusal_summary

MAX_LISTED = 500
REPAIR = "Repair it"
OPENING = (
    "# Proposed repairs\n\nTick one box under a repair. "
    "Delete the line of a dismissed one, and it may be proposed again."
)

_HEAD = re.compile(r"\s*[-*+] .*?<!-- (repair|dismissed) ([\w-]+) (\w+) (\w+) -->")
_NOTE = re.compile(r"\s*[-*+] (?:Adds: (.*\S)|((?:The page|Found|\*\*Not carried out)\b.*\S))")


class RepairEntry(NamedTuple):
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


def listed(changeset: Changeset) -> list[RepairEntry]:
    """Each place once, with its unspent ticks. A conflict copy adds only what is ticked in it."""
    view, page = changeset.view, repairs_page(changeset.view)
    found: dict[tuple[str, str, str], RepairEntry] = {}
    tokens = changeset.repository and TickTokens(changeset.repository)
    for path in filter(view.files.__contains__, (page, *copies_of(view, page))):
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
    manager: TransactionManager, problems: Sequence[Problem], looked_at: Collection[str]
) -> Result:
    """List what waits for review. A page that was looked at loses the entries whose cause is gone."""
    with manager.begin("review", "Update the proposed repairs", verbatim=True) as changeset:
        present = {(one.path, one.kind, one.key) for one in problems}
        entries = {
            entry.place: entry
            for entry in listed(changeset)
            if entry.is_unwanted or entry.ticks or entry.path not in looked_at or entry.place in present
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


def carry_out_repair_ticks(manager: TransactionManager) -> list[str]:
    """Make one commit of each ticked repair, take what is settled off the page, and say what was done."""
    view = manager.view()
    page = repairs_page(view)
    if page in manager.busy or not any(path in view.files for path in (page, *copies_of(view, page))):
        return []
    scratch = manager.scratch(view)
    entries, places = listed(scratch), cache(partial(RepairSites, scratch))
    if not any(entry.ticks or not places(entry.path).takes(entry.repair) for entry in entries):
        return []
    notes, refused = [], {}
    for entry in (entry for entry in entries if REPAIR in entry.ticks):
        try:
            if _carry_out(manager, entry):
                notes.append(f"repaired {entry.path}: {entry.repair.kind}")
        except ConflictError:
            continue  # the tick stays, and the next run looks again
        except RefusedError as error:
            refused[entry.place] = f"{REFUSED} {escape_markdown(redact(refusal_summary(error)))}"
            notes.append(f"the tick on {entry.path} was not carried out: {refusal_summary(error)}")
    return notes + update_page(manager, "the proposed repairs", partial(_settle, refused))


def _settle(refused: Mapping[tuple[str, str, str], str], changeset: Changeset) -> None:
    entries = [_settled(entry, refused.get(entry.place)) for entry in listed(changeset)]
    if spent := [entry.ticks[DISMISS] for entry in entries if entry.dismissed and DISMISS in entry.ticks]:
        changeset.trailers[TRAILER] = " ".join(spent)
    _write(changeset, entries)


def _carry_out(manager: TransactionManager, entry: RepairEntry) -> bool:
    if DISMISS in entry.ticks:
        raise RefusedError("both boxes are ticked")
    if entry.repair.mark != entry.mark:
        raise RefusedError("the repair was edited here; untick it, and edit the page itself")
    with manager.begin("integrity", f"Repair {entry.path}") as changeset:
        RepairSites(changeset, entry.path).make([entry.repair])
        changeset.trailers |= {TRAILER: entry.ticks[REPAIR], INPUT: entry.mark}
    return bool(changeset.result.changed)


def _settled(entry: RepairEntry, refusal: str | None) -> RepairEntry:
    notes = [*(note for note in entry.notes if not note.startswith(REFUSED)), *filter(None, [refusal])]
    return entry._replace(notes=tuple(notes), dismissed=entry.dismissed or [*entry.ticks] == [DISMISS])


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
    for label in (REPAIR, DISMISS):
        token = entry.ticks.get(label) or tokens.issue(entry.path, entry.mark, label)
        yield f"\t{box(label, token, ticked=label in entry.ticks)}"
