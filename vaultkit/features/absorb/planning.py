"""Choosing what a source adds: entries, tasks, decisions, drafts, and the names to ask about."""

import re
from collections.abc import Callable, Iterator, Sequence
from typing import NamedTuple

from vaultkit.disk.progress import with_progress
from vaultkit.features.absorb import cues
from vaultkit.features.absorb.commitments import Commitment, commitments, distinct
from vaultkit.features.absorb.meeting import Meeting, Statement
from vaultkit.features.absorb.names import Meaning, Named, Names, Subject
from vaultkit.features.absorb.newcomers import ORGANIZATION, PERSON
from vaultkit.markdown.reading.claims import reports_tweet
from vaultkit.markdown.secrets import redact

MAX_ENTRIES = 10  # on one page, from one source
MAX_SPOKEN = 5  # of those, since talk runs longer than notes
MAX_LISTED = 50  # tasks, and decisions
MAX_DRAFTS = 20
MAX_SENTENCE = 500  # characters

_INTERJECTION = re.compile(r"(?i)yeah|yes|yep|no|oh|ok|okay|so|well|wow|sure|right|and|dear")
_PRONOUN = re.compile(r"(?:S?[Hh]e|His|Her)\b")


class Doubt(NamedTuple):
    """A name that may mean several pages, or somebody else, and the sentences that depend on it."""

    meaning: Meaning
    statements: list[Statement]


class Plan(NamedTuple):
    """All that a source has for the vault, whether or not the vault has it already."""

    meeting: Meeting
    entries: dict[Subject, list[Statement]]  # a subject without a path is offered as a draft
    tasks: list[Commitment]
    decisions: list[Statement]
    doubts: list[Doubt]
    passed_over: int = 0  # sentences, tasks and drafts beyond the limits


def plan(meeting: Meeting, names: Names, may_quote: Callable[[Statement], bool]) -> Plan:
    """Read a source through. The same source and pages always give the same plan."""
    ranked: dict[Subject | Meaning, dict[str, tuple[int, Statement]]] = {}
    tasks, decisions = list[Commitment](), dict[str, Statement]()
    for statement, named, following in _sentences(meeting, names):
        text = statement.remark.text
        own = [] if meeting.is_clip else [*commitments(meeting, names, statement, named, following)]
        is_decision, about = False, []
        is_fragment = meeting.is_unedited and text[0].islower()
        if not (cues.is_question(text) or (statement.is_spoken and (is_fragment or cues.is_garbled(text)))):
            is_decision = not meeting.is_clip and cues.is_decision(text, statement.section)
            about = _about(meeting, statement, named, names, own, is_decision)
        if not (own or is_decision or about) or not (_is_fit(text) and may_quote(statement)):
            continue
        tasks += own
        if not ((is_decision or about) and statement.remark.is_quotable):
            continue
        if is_decision:
            decisions.setdefault(text, statement)
        has_number = any(map(str.isdigit, text))
        worth = 3 * cues.is_news(text) + 2 * is_decision + bool(own) + len(named[:2]) + has_number
        for meaning in about:
            key = meaning.subjects[0] if meaning.is_sure and meaning.subjects else meaning
            ranked.setdefault(key, {}).setdefault(text, (worth, statement))
    best = {key: _best(list(found.values())) for key, found in ranked.items()}
    new = sorted(names.new, key=lambda one: -len(ranked.get(one, ())))
    entries = {key: best[key] for key in best if isinstance(key, Subject) and key.path}
    entries |= {one: best.get(one, []) for one in new[:MAX_DRAFTS] if one in best or names.is_present(one)}
    doubts = [Doubt(key, best[key]) for key in best if isinstance(key, Meaning) and key.subjects]
    tasks = distinct(tasks)
    passed_over = sum(len(ranked[key]) - len(best[key]) for key in best) + len(new[MAX_DRAFTS:])
    passed_over += len(tasks[MAX_LISTED:]) + max(len(decisions) - MAX_LISTED, 0)
    return Plan(meeting, entries, tasks[:MAX_LISTED], [*decisions.values()][:MAX_LISTED], doubts, passed_over)


def _sentences(meeting: Meeting, names: Names) -> Iterator[tuple[Statement, list[Named], Statement | None]]:
    """Yield each sentence with its names, and the next one. "She" is the one person named just before."""
    before, line = list[Named](), 0
    statements = with_progress("Reading sentences", meeting.statements)
    for statement, following in zip(statements, [*meeting.statements[1:], None], strict=False):
        named = names.in_sentence(statement)
        people = [one for one in before if one.meaning.subjects[0].kind == PERSON]
        pronoun = _PRONOUN.match(statement.remark.text)
        if pronoun and line == statement.remark.line and len(people) == 1 and not people[0].start:
            named.insert(0, Named(people[0].meaning, 0, pronoun.end()))
        yield statement, named, following
        before, line = named, statement.remark.line


def _is_fit(text: str) -> bool:
    """Whether a sentence can stand in a page, and pass its checks."""
    return len(text) <= MAX_SENTENCE and redact(text) == text and not reports_tweet(text.encode())


def _about(
    meeting: Meeting,
    statement: Statement,
    named: list[Named],
    names: Names,
    tasks: list[Commitment],
    is_decision: bool,
) -> list[Meaning]:
    """Return whom a sentence tells something of."""
    text, is_spoken = statement.remark.text, statement.is_spoken
    if tasks:  # "send the glaze recipe" tells nothing of glazes
        named = [one for one in named if not one.meaning.name.islower()]
    about = [one.meaning for one in named if not (is_spoken and _is_addressed(text, one))]
    speaker = names.meaning(statement.remark.speaker)
    if speaker and (
        not is_spoken or cues.is_about_speaker(text, names_another=bool(about), only_news=meeting.is_unedited)
    ):
        about.append(speaker)
    if not statement.remark.turn and (topic := names.topic(statement.section)):
        about.append(topic)
    about += (task.owner for task in tasks if task.owner)
    if not about or tasks or is_decision or cues.is_news(text):
        return about
    if is_spoken and cues.is_vague(text):
        return []
    rest = _without(text, named)
    telling = len(cues.content_words(rest)) + (len(named) > 1 or len(about) > 1)
    kinds = {one.subjects[0].kind for one in about}
    is_business = kinds != {PERSON} or (not is_spoken and any(map(str.isdigit, text)))
    if cues.is_small_talk(rest, is_business=is_business):
        return []
    if is_spoken:
        return about if telling >= (cues.FEWEST_WORDS if meeting.is_unedited else 2) else []
    return about if telling >= (1 if kinds & {PERSON, ORGANIZATION} else 2) else []


def _without(text: str, named: list[Named]) -> str:
    """Return a sentence with its names blanked out, since one may be `Sunny Coffee`."""
    for one in reversed(named):
        text = f"{text[: one.start]}X{text[one.end :]}"
    return text


def _is_addressed(text: str, name: Named) -> bool:
    """Whether a name only says who is spoken to: "Mina, look", "over to you, Mina"."""
    before, after = text[: name.start].rstrip(), text[name.end :].lstrip()
    is_set_off = (before[-1:] in ("", ",") or bool(_INTERJECTION.fullmatch(before))) and after[:1] in (
        "",
        ",",
        ".",
        "!",
        "?",
    )
    is_described = before and re.match(r", (?:who|our|their|the|from)\b", after)
    return name.meaning.subjects[0].kind == PERSON and is_set_off and not is_described


def _best(found: Sequence[tuple[int, Statement]]) -> list[Statement]:
    """Return the few sentences that are worth most, in the source's order."""
    ranked = sorted(range(len(found)), key=lambda at: -found[at][0])
    surplus = set([at for at in ranked if found[at][1].is_spoken][MAX_SPOKEN:])
    chosen = [at for at in ranked if at not in surplus][:MAX_ENTRIES]
    return [found[at][1] for at in sorted(chosen)]
