"""Finding the tasks that a meeting gives, each with its owner and its due day."""

import re
from collections.abc import Iterator
from datetime import date
from typing import NamedTuple

from vaultkit.features.absorb import cues
from vaultkit.features.absorb.deadlines import due_day
from vaultkit.features.absorb.meeting import Meeting, Statement
from vaultkit.features.absorb.names import Meaning, Named, Names
from vaultkit.features.absorb.newcomers import PERSON

SAME_TASK = 0.75  # the share of their words that two wordings of one task have in common
MAX_COMPARED = 500

_NAME = r"(?!(?:I|We|You|It|This|That|They|S?[Hh]e|There|The|Need|Remember)\b)[A-Z]\w+(?: [A-Z]\w+)?"
_OWNER = re.compile(rf"@?({_NAME})(?=:| will | to | [-–—] )")
_AND = re.compile(rf"(?:,|,? and| &) {_NAME}")
_NEXT_TASK = re.compile(
    r"(?:, and|;|(?<=day) and|(?<=day),) (?=(?:I|[A-Z]\w+(?: [A-Z]\w+)?)(?:['’]ll| will| to) )"
)
_BEFORE_SUBJECT = re.compile(r"(?i)(?:^|[,;:.] |\b(?:and|so|then|that|but|said|agreed|decided|ok|okay) )@?$")
_OWNER_COLUMN = re.compile(r"(?i)\b(?:owner|who|assignee|responsible): ")
_TASK_COLUMN = re.compile(r"(?i)(?:^|; )(?:action(?: item)?|task|to[- ]?do): ")
_BEFORE_OWNER = re.compile(rf"(?:[(@—–-] ?|{_OWNER_COLUMN.pattern[4:]})$", re.IGNORECASE)


class Commitment(NamedTuple):
    """A task that a sentence gives. One with a box is a task already."""

    statement: Statement
    words: str  # the sentence, or its clause if it gives several
    owner: Meaning | None
    due: date | None


def commitments(
    meeting: Meeting, names: Names, statement: Statement, named: list[Named], following: Statement | None
) -> Iterator[Commitment]:
    """Yield the tasks that a sentence gives. `following` may accept a request."""
    whole, section = (
        statement.remark.text,
        statement.outer if names.topic(statement.section) else statement.section,
    )
    is_row = statement.remark.quote.startswith("|")
    label = 0 if statement.has_box else cues.task_label(whole, section, statement.is_listed or is_row)
    if is_row:
        if not _OWNER_COLUMN.search(whole):
            return  # any table may have a column of actions
        label = 0 if _TASK_COLUMN.search(whole) else label
    elif statement.remark.speaker == "AI" and named and not named[0].start:
        label = 0  # short for "action item"
    if label is None and not cues.may_commit(whole):
        return
    people = [one for one in named if one.meaning.subjects[0].kind in (PERSON, "")]
    cuts = [] if statement.has_box else [found.span() for found in _NEXT_TASK.finditer(whole)]
    for start, end in zip(
        [0, *(cut[1] for cut in cuts)], [*(cut[0] for cut in cuts), len(whole)], strict=True
    ):
        text, due = whole[start:end], due_day(whole[start:end], statement.day)
        clause = statement._replace(remark=statement.remark._replace(text=text))
        own = [
            Named(one.meaning, one.start - start, one.end - start)
            for one in people
            if start <= one.start < end
        ]
        if label is not None:
            owner = _listed_owner(names, clause, own, 0 if start else label)
        else:
            owner = _committer(names, clause, own, bool(due)) or _accepter(
                names, clause, following, bool(due)
            )
        if owner or label is not None:
            is_known = meeting.is_dated or (due and str(due.year) in text)
            yield Commitment(statement, text, owner, due if is_known else None)


def _person(names: Names, label: str) -> Meaning | None:
    return (names.meaning(label) or Meaning(label, ())) if label else None


def _listed_owner(names: Names, statement: Statement, people: list[Named], start: int) -> Meaning | None:
    """Return who opens an action item, or stands after it as in `(Mina)`, or above it."""
    text = statement.remark.text
    opening = (one.meaning for one in people if one.start <= start + 1)
    aside = (one.meaning for one in people if _BEFORE_OWNER.search(text, 0, one.start))
    unknown = _OWNER.match(text, start)
    label = statement.remark.speaker or (unknown[1] if unknown and names.may_be_name(unknown[1]) else "")
    return next(opening, None) or _person(names, label) or next(aside, None) or names.topic(statement.section)


def _committer(names: Names, statement: Statement, people: list[Named], has_date: bool) -> Meaning | None:
    """Return who will do something, by a sentence's own words. An unnamed "I" has no name."""
    text, label, is_spoken = statement.remark.text, statement.remark.speaker, statement.is_spoken
    if cues.is_question(text):
        return None
    if cues.speaker_commits(text, has_date):
        return _person(names, label) or Meaning("", ())
    if label and text.lower().startswith("will " if is_spoken else ("will ", "to ")):  # "Ken: will send it"
        is_work = cues.is_assigned("", f" {text[0].lower()}{text[1:]}", has_date, is_noted=not is_spoken)
        return _person(names, label) if is_work else None
    for one in people:
        end = together.end() if (together := _AND.match(text, one.end)) else one.end
        is_subject = bool(_BEFORE_SUBJECT.search(text, 0, one.start))
        if text.startswith(" to ", end):
            is_subject = not is_spoken and (
                not one.start or text.endswith(("sked ", ", ", "; "), 0, one.start)
            )
        is_noted = not is_spoken and one.meaning.subjects[0].kind == PERSON
        if is_subject and cues.is_assigned(text[: one.start], text[end:], has_date, is_noted=is_noted):
            return one.meaning
    if not (has_date and (unknown := _OWNER.match(text)) and names.may_be_name(unknown[1])):
        return None
    return (
        _person(names, unknown[1])
        if cues.is_assigned("", text[unknown.end() :], True, is_noted=False)
        else None
    )


def _accepter(
    names: Names, request: Statement, following: Statement | None, has_date: bool
) -> Meaning | None:
    """Return who agrees, in the next turn, to do what a sentence asks."""
    asker, reply = request.remark.speaker, following and following.remark
    if (
        asker
        and reply
        and reply.speaker != asker
        and cues.is_accepted_request(request.remark.text, reply.text, has_date)
    ):
        return _person(names, reply.speaker)
    return None


def distinct(tasks: list[Commitment]) -> list[Commitment]:
    """Drop the tasks that repeat another, or are a list item's further sentences. Boxes and dates win."""
    kept: list[tuple[Commitment, set[str]]] = []
    for task in sorted(tasks, key=lambda one: (not one.statement.has_box, not one.due))[:MAX_COMPARED]:
        words = cues.content_words(task.words) - cues.content_words(task.owner.name if task.owner else "")
        if not any(_repeats(task, words, *other) for other in kept):
            kept.append((task, words))
    return [task for task, _ in kept]


def _repeats(task: Commitment, words: set[str], other: Commitment, others: set[str]) -> bool:
    if task.statement.is_listed and task.statement.remark.line == other.statement.remark.line:
        return task.statement.has_box or not task.owner or task.owner == other.owner
    owners = {one.owner and (one.owner.subjects or one.owner.name) for one in (task, other)}
    if task.statement.has_box or len(owners) > 1 or task.due not in (None, other.due):
        return False
    return (
        words <= others
        or (others <= words and len(others) >= 2)
        or len(words & others) >= SAME_TASK * len(words | others)
    )
