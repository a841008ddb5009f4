"""Adding a plan to a changeset: all that the vault doesn't have yet, and nothing else."""

import re
from collections.abc import Iterable, Mapping
from functools import partial

from vaultkit.checks.daily import daily_path
from vaultkit.disk.progress import with_progress
from vaultkit.errors import RefusedError, VaultError
from vaultkit.evidence.remarks import DECISION
from vaultkit.features.absorb import cues
from vaultkit.features.absorb.commitments import Commitment
from vaultkit.features.absorb.meeting import Statement
from vaultkit.features.absorb.names import Subject
from vaultkit.features.absorb.reading import Reading
from vaultkit.features.absorb.results import Absorbed, Decision, Draft, Entry, NewTask
from vaultkit.markdown.editing.escaping import escape_markdown, sanitize_value
from vaultkit.markdown.editing.in_place import appending
from vaultkit.markdown.editing.layout import append_entry, layout
from vaultkit.markdown.editing.properties import compose
from vaultkit.markdown.model import Link, Value
from vaultkit.markdown.reading.tasks import task_field
from vaultkit.markdown.splice import Splice, apply_splices, lines_for
from vaultkit.schema import Json
from vaultkit.writer.changeset import Changeset
from vaultkit.writer.daily_notes import ensure_daily_note
from vaultkit.writer.linking import link_target, link_to
from vaultkit.writer.names import add_page, file_stem
from vaultkit.writer.operations.text_builder import TextBuilder

LABEL = "absorb"  # the `agent` of the drafts, by which triage holds them for the owner
OPENING = "Absorbed"  # of the daily note's line

_TASK_END = re.compile(rb"(?<=\S)(?:\s+\^[A-Za-z0-9-]+)?\s*$")

Summaries = Mapping[tuple[Subject, Statement], str]


class Absorber:
    """Writes what one source has for the vault, and reports it in `result`."""

    def __init__(self, changeset: Changeset, reading: Reading, result: Absorbed) -> None:
        self._changeset, self._reading, self._result = changeset, reading, result
        self._source, self._meeting = reading.path, reading.plan.meeting
        self._pages: dict[Subject, str] = {}  # the drafts
        self.is_whole = True  # nothing was left out that the owner could still add

    def write(self, summaries: Summaries, *, with_drafts: bool) -> None:
        plan, view = self._reading.plan, self._changeset.view
        is_private = view.is_private(self._source)
        if is_private and not any(one.path and view.is_private(one.path) for one in plan.entries):
            raise RefusedError(
                f"{self._source} is private, and its words can't go into shared pages;",
                code="private",
                hint="to share it, first move it with `vault mv`, or lower its `sensitivity`",
            )
        for subject, statements in with_progress("Writing entries", plan.entries.items()):
            if not subject.path and with_drafts and not is_private:
                self._draft(subject)
            if path := subject.path or self._pages.get(subject):
                self.entries(path, {one: summaries.get((subject, one), "") for one in statements})
        if is_private:
            self._note("it is private, so only private pages were added to")
        else:
            is_first = not any(
                _line_end(self._changeset, one, self._source) for one in view.referrers(self._source)
            )
            self._daily_note()
            self._own_boxes(is_first)
        if plan.passed_over:
            self._note(
                f"{plan.passed_over:,} lesser or later findings were left out, so as not to flood a page"
            )
        if not self._meeting.is_dated:
            self._note("it states no date, so the day on which it was saved stands in; give it a `date`")

    def _note(self, text: str) -> None:
        self._result.notes.append(f"{self._source}: {text}")

    def _draft(self, subject: Subject) -> None:
        changeset, view, day = self._changeset, self._changeset.view, self._meeting.day
        if subject.kind not in view.types or not self._reading.may_name(subject.name):
            return
        properties: dict[str, Value] = {
            "type": subject.kind,
            "description": sanitize_value(f"{subject.name}, first named in a source of {day}"),
            "source": f"[[{link_target(view, self._source, '', 'shortest')}]]",
            "source_date": str(day),
            "status": "draft",
            "agent": changeset.actor.name or LABEL,
        }
        data = compose(properties, f"# {escape_markdown(subject.name)}\n")
        path = add_page(changeset, view.settings.folders.intake, file_stem(view.settings, subject.name), data)
        self._pages[subject] = path
        self._result.drafts.append(Draft(path, subject.name, subject.kind))

    def entries(self, path: str, statements: Mapping[Statement, str]) -> None:
        """Add the sentences that a page's timeline lacks, each perhaps after a summary."""
        changeset = self._changeset
        new = lacking(changeset, self._reading, path, statements)
        if not new:
            return
        if path not in self._pages.values():
            changeset.actor.require_write(changeset.view, path)
        builder, before = TextBuilder(changeset, path), changeset.content(path)
        try:
            with changeset.step():
                for one in new:
                    text = f"{escape_markdown(statements[one])} {one.remark.quotation}".strip()
                    entry = builder.entry(str(one.day), text, [self._cited(one)])
                    changeset.edit(path, partial(append_entry, entry=entry))
        except RefusedError as error:
            self.is_whole = False
            self._note(f"no entry was added to {error}")
            return
        builder.unverify(before)
        for one in new:
            remark, summary = one.remark, statements[one] or None
            self._result.entries.append(
                Entry(
                    path,
                    str(one.day),
                    remark.quote,
                    self._source,
                    remark.line,
                    remark.speaker or None,
                    summary,
                )
            )

    def _cited(self, statement: Statement) -> Json:
        turn = statement.remark.turn
        anchor = f"^{turn.block}" if turn and turn.block and "#" not in self._source else ""
        is_there = anchor and self._changeset.view.anchor_ok(Link(self._source, anchor, 1), self._source)
        return {"page": f"{self._source}#{anchor}" if is_there else self._source}

    def _daily_note(self) -> None:
        """Add the source's line to its day's note, with its decisions and tasks below."""
        changeset, view, plan = self._changeset, self._changeset.view, self._reading.plan
        others = (one for one in view.referrers(self._source) if view.tier(one) != "review")
        known = {path: changeset.peek(path) for path in others if changeset.actor.sees(view, path)}
        listing = (path for path in sorted(known) if _line_end(changeset, path, self._source))
        path = next(filter(view.is_shared, listing), None) or daily_path(view, self._meeting.day)
        if not changeset.actor.may_write(view, path):
            self.is_whole = False
            self._note(
                f"{changeset.actor.label} may not write the daily note, so it has no line, task or decision"
            )
            return
        boxes = b"\n".join(
            re.findall(rb"(?m)^\s*[-*+] \[.\] .*", b"\n".join([*known.values(), changeset.peek(path)]))
        )
        decisions = [
            one
            for one in plan.decisions
            if _quoted(one.remark.text) not in changeset.peek(path) and path != self._source
        ]
        tasks = [one for one in plan.tasks if not one.statement.has_box and _quoted(one.words) not in boxes]
        decisions = list(filter(self._reading.is_shared, decisions))
        tasks = [one for one in tasks if self._reading.is_shared(one.statement)]
        try:
            with changeset.step():
                if path not in view.files:
                    path = ensure_daily_note(changeset, self._meeting.day)
                if not changeset.view.is_editable(path):
                    raise RefusedError(f"{path} can't be edited")
                self._list(
                    path,
                    [
                        *(self._decision(path, one) for one in decisions),
                        *(self._task(path, one) for one in tasks),
                    ],
                )
        except VaultError as error:
            raise RefusedError(f"the daily note of {self._meeting.day} can't be added to: {error}") from None
        self._result.decisions.extend(
            Decision(path, str(one.day), one.remark.quote, self._source) for one in decisions
        )
        self._result.tasks.extend(self._reported(path, one) for one in tasks)

    def _list(self, path: str, items: list[str]) -> None:
        changeset = self._changeset
        if at := _line_end(changeset, path, self._source):
            lines = "".join(f"\n{item}" for item in items)
            changeset.edit(path, lambda data: apply_splices(data, [Splice(at, at, lines_for(data, lines))]))
            return
        if path != self._source:
            items = [f"{OPENING} {link_to(changeset.view, self._source, path)}", *items]
        if text := "\n".join(items):
            changeset.edit(
                path, lambda data: apply_splices(data, [appending(data, layout(data).truth, text)])
            )

    def _citation(self, path: str, statement: Statement) -> str:
        return (
            ""
            if path == self._source
            else TextBuilder(self._changeset, path).citations([self._cited(statement)])[0]
        )

    def _decision(self, path: str, statement: Statement) -> str:
        label = "" if cues.has_decision_label(statement.remark.text) else f"**{DECISION}:** "
        return f"- {label}{statement.remark.quotation} {self._citation(path, statement)}"

    def _task(self, path: str, task: Commitment) -> str:
        view, (name, page) = self._changeset.view, self._owner(task)
        owner = link_to(view, page, path, escape_markdown(name)) if page else escape_markdown(name)
        parts = [
            view.settings.obsidian.tasks.global_filter,
            owner and f"{owner}:",
            _quoted(task.words).decode(),
            self._citation(path, task.statement),
            f"📅 {task.due}" if task.due and not task_field(task.words, "due") else "",
        ]
        return f"- [ ] {' '.join(filter(None, parts))}"

    def _owner(self, task: Commitment) -> tuple[str, str]:
        """Return the name of a task's owner and, if there is no doubt and it is shared, their page."""
        if not (owner := task.owner):
            return "", ""
        if not (owner.is_sure and owner.subjects):
            return owner.name, ""
        subject = owner.subjects[0]
        page = subject.path or self._pages.get(subject, "")
        if page and self._changeset.view.is_private(page):
            return owner.name * self._reading.may_name(owner.name), ""
        return subject.name, page

    def _reported(self, path: str, task: Commitment) -> NewTask:
        due = str(task.due) if task.due else None
        return NewTask(path, task.words, self._owner(task)[0] or None, due, self._source)

    def _own_boxes(self, is_first: bool) -> None:
        """Give their due day to the source's open boxes. Those are tasks already, so they are not copied."""
        changeset, path = self._changeset, self._source
        boxes = {box.line: box.text for box in changeset.view.page(path).tasks if box.status == " "}
        lines = changeset.content(path).split(b"\n")
        for task in (one for one in self._reading.plan.tasks if one.statement.remark.line in boxes):
            at = task.statement.remark.line
            if own := task_field(boxes[at], "due"):
                task = task._replace(due=own.day)
            if is_dated := task.due and not own and changeset.actor.is_owner:
                lines[at - 1] = _TASK_END.sub(f" 📅 {task.due}".encode() + rb"\g<0>", lines[at - 1], count=1)
            if is_dated or (is_first and self._reading.is_shared(task.statement)):
                self._result.tasks.append(self._reported(path, task))
        changeset.edit(path, lambda _: b"\n".join(lines))


def lacking(
    changeset: Changeset, reading: Reading, path: str, statements: Iterable[Statement]
) -> list[Statement]:
    """Return the sentences that may go into a page, and that its timeline doesn't quote yet."""
    data, view = changeset.content(path), changeset.view
    entries = [(day, data[start:end]) for day, start, end in layout(data).entries]
    any_day = not reading.plan.meeting.is_dated and reading.path in view.linked(path)
    return [
        one
        for one in statements
        if (view.is_private(path) or reading.is_shared(one))
        and not any(
            _quoted(one.remark.text) in text and (any_day or day == str(one.day)) for day, text in entries
        )
    ]


def _quoted(words: str) -> bytes:
    return escape_markdown(f"“{words}”").encode()


def _line_end(changeset: Changeset, path: str, source: str) -> int:
    """Return where a source's line in a daily note ends, with the list below it. 0 if it has none."""
    data, view = changeset.peek(path), changeset.view
    if path not in view.files or OPENING.encode() not in data:
        return 0
    linked = {link.line for link, target in view.links(path) if target == source}
    for found in re.finditer(
        rb"(?m)^%b \[[^\r\n]*(?:\r?\n(?:- |[ \t]+\S)[^\r\n]*)*" % OPENING.encode(), data
    ):
        if data.count(b"\n", 0, found.start()) + 1 in linked:
            return found.end()
    return 0
