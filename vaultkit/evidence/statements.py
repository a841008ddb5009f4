"""Reads a statement about a subject as a topic, with the names and amounts that it gives."""

import datetime
from collections.abc import Iterator, Sequence
from functools import lru_cache
from itertools import takewhile
from typing import NamedTuple, TypeAlias

from vaultkit.evidence.names import find_names
from vaultkit.evidence.terms import NOT, Term, language_of, read_terms
from vaultkit.markdown.english import PAST_AUXILIARIES, is_past

MOST_CLAUSES = 6

Topic: TypeAlias = frozenset[str]  # the stems of what a statement speaks of, apart from its details


def word_set(text: str) -> frozenset[str]:
    return frozenset(text.split())


def _groups(*groups: str) -> dict[str, str]:
    """Return the first word of its group for each word."""
    return {word: group[0] for group in map(str.split, groups) for word in group}


_SUBJECT = Term("§", "§", 0, False)
SEAT = "located"  # in the topic of each statement on where a thing is
EVENT = "!"  # after an event's name in a topic
_PRONOUNS = word_set("he she it they his her its their")
_KINDS = word_set("company firm organization project school town city book")  # after "the"
_FILLERS = word_set("a an the also is are was were do does did has have its of s about around roughly people")
ARTICLES = word_set("a an")
_PREPOSITIONS = word_set("in on at by to for near from since")
_AUXILIARIES = word_set("is are be been being has have a an the")  # before a participle
SYNONYMS = _groups("high tall height", "long length", "employees employs staff", "cost costs price")
# What happens to a thing only once. The words of a group name the same event.
ONCE = _groups(
    "born",
    "died",
    "founded established",
    "invented originated appeared emerged",
    "discovered",
    "built constructed",
    "written wrote",
    "published",
)
_ONLY_AS_FIRST = word_set("appeared")
_SEATED = word_set("based located headquartered headquarters situated lies")
# Each has one holder, wherever the name stands.
ROLES = word_set("capital ceo cto cfo president chair director head owner author inventor mayor")
CHANGE = word_set(
    "now currently today formerly previously originally initially once until since longer anymore still "
    "yet recently later then again another former ago"
)
_DOUBT = word_set("if unless when may might could would perhaps maybe example some sometimes or")
# A town or region may lie in any of these.
_LANDS = word_set(
    "africa america asia europe argentina australia austria belgium brazil britain canada chile china "
    "colombia denmark egypt england finland france germany greece hungary india indonesia iran ireland "
    "israel italy japan kenya korea mexico netherlands nigeria norway pakistan peru poland portugal russia "
    "scotland spain sweden switzerland taiwan thailand turkey uk ukraine us usa vietnam wales california "
    "texas states kingdom zealand"
)

# A statement is read once for each of its subjects, and a subject's names for each statement.
_terms, _language = lru_cache(8192)(read_terms), lru_cache(8192)(language_of)


class Statement(NamedTuple):
    """A sentence, as plain text, with where and when it was said."""

    text: str
    title: str = ""  # of its page, for which a pronoun at its start stands
    date: datetime.date | None = None
    is_entry: bool = False  # of a timeline or a diary, so that it speaks of that very day
    linked: tuple[str, ...] = ()  # the titles of the pages that it links to


class Detail(NamedTuple):
    """A name or an amount, with the word before it."""

    terms: tuple[Term, ...]
    before: str

    def __str__(self) -> str:
        return " ".join(term.written for term in self.terms)

    @property
    def is_date(self) -> bool:
        return bool((amount := self.terms[0].amount) and amount.kind in ("year", "day"))

    @property
    def is_land(self) -> bool:
        return self.terms[-1].written.lower() in _LANDS


class Reading(NamedTuple):
    """A statement or its first clauses, as its details and the words around them."""

    topic: Topic
    details: tuple[Detail, ...]
    words: frozenset[str] = frozenset()  # as written, in lower case
    is_event: bool = False  # one that happens once
    is_whole: bool = True
    is_past: bool = False
    is_negated: bool = False
    is_english: bool = True


def opening_name(text: str) -> str:
    """Return the proper name with which a text starts, or ""."""
    terms = _terms(text, language := _language(text))
    span = next(find_names(terms, language), None)
    return " ".join(term.written for term in terms[: span.stop]) if span and span.start == 0 else ""


@lru_cache(maxsize=4096)
def readings(statement: Statement, names: tuple[str, ...]) -> tuple[Reading, ...]:
    """Read a statement whole, up to each of its pauses, and as the events that it tells of."""
    language = _language(statement.text)
    terms = _with_subject(statement, names, language)
    words = frozenset(term.written.lower() for term in terms)
    if not _DOUBT.isdisjoint(term.written for term in terms) or "if" in words:
        return ()
    if statement.title not in names and not any(term.key == _SUBJECT.key for term in terms):
        return ()
    details = _details(terms, language)
    found = list(_events(terms, details))
    ends = [at for at in range(1, len(terms)) if terms[at].clause != terms[at - 1].clause][:MOST_CLAUSES]
    for end in (len(terms), *ends):
        part, own = terms[:end], {at: one for at, one in details.items() if at < end}
        taken = {at + step for at, one in own.items() for step in range(len(one.terms))}
        frame = [term for at, term in enumerate(part) if at not in taken and term.key != NOT]
        is_named = any(term.key == _SUBJECT.key for term in frame)
        if sum(term.is_content for term in frame) + is_named >= (1 if end == len(terms) else 2):
            found.append(
                Reading(
                    _topic(frame),
                    tuple(own.values()),
                    words,
                    is_whole=end == len(terms),
                    is_past=any(_is_past(part, at) for at in range(end)),
                    is_negated=any(term.key == NOT for term in part),
                    is_english=language == "en",
                )
            )
    return tuple(found)


def _topic(frame: Sequence[Term]) -> Topic:
    """Return what a statement speaks of, the same for the usual ways of wording it."""
    keys = set()
    for term, following in zip(frame, [*frame[1:], None], strict=True):
        word = term.written.lower()
        if word not in _FILLERS and not (word == "for" and following and following.key == _SUBJECT.key):
            keys.add(SEAT if word in _SEATED else SYNONYMS.get(word, term.key))
    keys.discard(_SUBJECT.key)
    return frozenset(keys | {SEAT} if keys == {"in"} else keys)


def _with_subject(statement: Statement, names: tuple[str, ...], language: str) -> list[Term]:
    """Return a statement's terms, with one mark for each mention of the subject."""
    terms, title = _terms(statement.text, language), _terms(statement.title, language)
    first, second, *_ = [*(term.written.lower() for term in terms[:2]), "", ""]
    if first in _PRONOUNS or first in ONCE or (first == "the" and second in _KINDS):
        terms = title + terms[0 if first in ONCE else 1 if first in _PRONOUNS else 2 :]
    spellings = [[term.key for term in _terms(name, language)] for name in names]
    ends = [*(full := _terms(names[0], language))[:1], *full[-1:]]
    if names[0] in (statement.title, *statement.linked) and all(end.written.istitle() for end in ends):
        spellings += [[end.key] for end in ends]  # on a person's page or in a link to it, one name is enough
    keys, marked, at = [term.key for term in terms], list[Term](), 0
    while at < len(terms):
        length = max((len(one) for one in spellings if keys[at : at + len(one)] == one), default=0)
        marked.append(_SUBJECT._replace(clause=terms[at].clause) if length else terms[at])
        at += length or 1
    return marked


def _details(terms: Sequence[Term], language: str) -> dict[int, Detail]:
    """Return a statement's names and amounts, by their positions."""
    amounts = [range(at, at + 1) for at, term in enumerate(terms) if term.amount and not term.amount.is_loose]
    names = [span for span in find_names(terms, language) if terms[span[0]].written.lower() not in ROLES]
    return {
        span[0]: Detail(tuple(terms[span.start : span.stop]), _word_before(terms, span[0]))
        for span in sorted([*amounts, *names], key=lambda span: span[0])
    }


def _word_before(terms: Sequence[Term], at: int) -> str:
    return terms[at - 1].written.lower() if at else ""


def _is_past(terms: Sequence[Term], at: int) -> bool:
    word = terms[at].written
    looks_past = word in ONCE or word in ("rose", "used") or is_past(word)
    return word in PAST_AUXILIARIES or (looks_past and _word_before(terms, at) not in _AUXILIARIES)


def _events(terms: Sequence[Term], details: dict[int, Detail]) -> Iterator[Reading]:
    """Yield what a statement says happened once: to whom as the topic, and when, where and by whom."""
    verbs = [at for at in range(len(terms)) if _is_event(terms, at)]
    if not verbs or any(term.key == NOT for term in terms):
        return
    opening = {at: one for at, one in details.items() if at < verbs[0] and one.is_date}
    doers = _doers([term for at, term in enumerate(terms[: verbs[0]]) if at not in opening])
    for at, following in zip(verbs, [*verbs[1:], len(terms)], strict=True):
        is_of_another = at > verbs[0] and _word_before(terms, at) != "and"
        if is_of_another or _word_before(terms, at) in _AUXILIARIES:
            return
        after = [
            one for one in terms[at + 1 : following] if one.clause == terms[at].clause and not one.amount
        ]
        done = {one.key for one in takewhile(lambda one: one.key not in _PREPOSITIONS, after) if _tells(one)}
        end = next((to for to in range(at + 1, following) if _opens_clause(terms, to, details)), following)
        own = [one for to, one in details.items() if at < to < end and _is_circumstance(one)]
        about = frozenset(done if done == {_SUBJECT.key} else doers | done)
        yield Reading(
            about | {ONCE[terms[at].written.lower()] + EVENT}, (*opening.values(), *own), is_event=True
        )
        opening = {}


def _is_event(terms: Sequence[Term], at: int) -> bool:
    word = terms[at].written.lower()
    return word in ONCE and (word not in _ONLY_AS_FIRST or _word_before(terms, at) == "first")


def _doers(terms: Sequence[Term]) -> set[str]:
    """Return the subject of a verb, given the terms before it, without who reports it or a description."""
    words = [term.written.lower() for term in terms]
    if _SUBJECT.key in words:
        at = words.index(_SUBJECT.key)
        rest, is_set_off = words[at + 1 :], at and terms[at - 1].clause != terms[at].clause
        if "that" in words[:at][-1:] or (is_set_off and words[0] == "according"):
            return _doers(terms[at:])
        is_apposition = rest[1:] and rest[0] in ARTICLES and rest[-1] in ("was", "were")
        is_kind = rest[1:] and rest[1] in ARTICLES and not any(_leads_away(one) for one in terms[at + 2 :])
        if not any(map(_tells, terms[:at])) and (is_apposition or (is_kind and rest[0] in ("is", "was"))):
            return {_SUBJECT.key}
    return {term.key for term in terms if _tells(term)}


def _leads_away(term: Term) -> bool:
    """Whether a word brings in another thing, as "of" does in "is a branch of Beta, founded in 1990"."""
    return not term.is_content and term.written not in (*ARTICLES, "that", "which", "who", "was")


def _tells(term: Term) -> bool:
    return term.key == _SUBJECT.key or (term.is_content and term.written not in CHANGE | {"first"})


def _is_circumstance(detail: Detail) -> bool:
    return detail.is_date or (not detail.terms[0].amount and detail.before in ("in", "by"))


def _opens_clause(terms: Sequence[Term], at: int, details: dict[int, Detail]) -> bool:
    """Whether a new statement starts here, unlike at the comma in "in Sakai, Japan, in 1522"."""
    is_pause = terms[at].clause != terms[at - 1].clause
    return is_pause and at not in details and terms[at].key not in _PREPOSITIONS
