"""Finding the tasks that a meeting gives, each with its owner and its due day."""

import re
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
_BEFORE_OWNER = re.compile(r"(?:[(@—–-]|[Oo]wner:) ?$")


class Commitment(NamedTuple):
    """A task that a sentence gives. One with a box is a task already."""

    statement: Statement
    owner: Meaning | None
    due: date | None


def commitment(
    meeting: Meeting, names: Names, statement: Statement, named: list[Named], following: Statement | None
) -> Commitment | None:
    """Return the task that a sentence gives, if any. `following` may accept a request."""
    text = statement.remark.text
    start = 0 if statement.has_box else cues.task_label(text, statement.section, statement.is_listed)
    if start is None and not cues.may_commit(text):
        return None
    due = due_day(text, statement.day)
    people = [one for one in named if one.meaning.subjects[0].kind in (PERSON, "")]
    if start is not None:
        owner = _listed_owner(names, statement, people, start)
    elif not (
        owner := _committer(names, statement, people, bool(due))
        or _accepter(names, statement, following, bool(due))
    ):
        return None
    is_known = meeting.is_dated or (due and str(due.year) in text)
    return Commitment(statement, owner, due if is_known else None)


def _person(names: Names, label: str) -> Meaning | None:
    return (names.meaning(label) or Meaning(label, ())) if label else None


def _listed_owner(names: Names, statement: Statement, people: list[Named], start: int) -> Meaning | None:
    """Return who opens an action item, or stands after it as in `(Mina)`, or above it."""
    text = statement.remark.text
    opening = (one.meaning for one in people if one.start <= start + 1)
    aside = (one.meaning for one in people if _BEFORE_OWNER.search(text, 0, one.start))
    unknown = _OWNER.match(text, start)
    label = statement.remark.speaker or (unknown[1] if unknown else "")
    return next(opening, None) or _person(names, label) or next(aside, None) or names.topic(statement.section)


def _committer(names: Names, statement: Statement, people: list[Named], has_date: bool) -> Meaning | None:
    """Return who will do something, by a sentence's own words. An unnamed "I" has no name."""
    text, label, is_spoken = statement.remark.text, statement.remark.speaker, statement.is_spoken
    if cues.is_question(text):
        return None
    if cues.speaker_commits(text, has_date):
        return _person(names, label) or Meaning("", ())
    if label and cues.is_assigned(text, f" {text[0].lower()}{text[1:]}", has_date, is_spoken):
        return _person(names, label)  # "Ken: will send it"
    for one in people:
        end = together.end() if (together := _AND.match(text, one.end)) else one.end
        is_object = one.start and text.startswith(" to ", end) and not text.endswith("sked ", 0, one.start)
        if not is_object and cues.is_assigned(text, text[end:], has_date, is_spoken):
            return one.meaning
    unknown = _OWNER.match(text)
    if (
        unknown
        and has_date
        and names.may_be_name(unknown[1])
        and cues.is_assigned(text, text[unknown.end() :], True, is_spoken)
    ):
        return _person(names, unknown[1])
    return None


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
        words = cues.content_words(task.statement.remark.text) - cues.content_words(
            task.owner.name if task.owner else ""
        )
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
