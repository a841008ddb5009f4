"""Tells whether two statements about one subject can't both be true. In doubt, they can."""

import datetime
from collections.abc import Iterator, Sequence
from functools import lru_cache
from itertools import product, takewhile
from typing import NamedTuple, TypeAlias

from vaultkit.evidence.names import find_names, is_form_of
from vaultkit.evidence.terms import NOT, Term, language_of, read_terms

SAME_PERIOD = datetime.timedelta(days=30)  # statements that are further apart may describe a change
MOST_CLAUSES = 6

Topic: TypeAlias = frozenset[str]  # the stems of what a statement speaks of, apart from its details


def _words(text: str) -> frozenset[str]:
    return frozenset(text.split())


def _groups(*groups: str) -> dict[str, str]:
    """Return the first word of its group for each word."""
    return {word: group[0] for group in map(str.split, groups) for word in group}


_SUBJECT = Term("§", "§", 0, False)
_SEAT = "located"  # in the topic of each statement on where a thing is
_EVENT = "!"  # after an event's name in a topic
_PRONOUNS = _words("he she it they his her its their")
_KINDS = _words("company firm organization project school town city book")  # after "the"
_FILLERS = _words("a an the also is are was were do does did has have its of s about around roughly people")
_ARTICLES = _words("a an")
_PREPOSITIONS = _words("in on at by to for near from since")
_AUXILIARIES = _words("is are be been being has have a an the")  # before a participle
_PAST = _words(
    "was were had did took went made won met began wrote held sold bought paid ran came got gave spent "
    "lost saw sent ate drank drove flew slept grew fell rose threw brought kept left taught"
)
_SYNONYMS = _groups("high tall height", "long length", "employees employs staff", "cost costs price")
# What happens to a thing only once. The words of a group name the same event.
_ONCE = _groups(
    "born",
    "died",
    "founded established",
    "invented originated appeared emerged",
    "discovered",
    "built constructed",
    "written wrote",
    "published",
)
_GROUP_OF = _ONCE | _SYNONYMS
_WORDINGS = {
    group: tuple(word for word in _GROUP_OF if _GROUP_OF[word] == group) for group in _GROUP_OF.values()
}
_ONLY_AS_FIRST = _words("appeared")
# What has one date, though the same verb may be used of another place or edition.
_DATED = _words(
    "first began started ended opened closed launched released introduced created completed finished "
    "signed married graduated destroyed acquired place made developed brought named"
)
# Relations that have one value: those that lead up to a name, and roles, wherever the name stands.
_SEATED = _words("based located headquartered headquarters situated lies")
_HELD = _words("led run owned married reports")  # at a time
_MADE = _words("designed created developed made directed painted composed acquired")  # for good
_AT_A_PLACE = _words("works lives comes")
_ROLES = _words("capital ceo cto cfo president chair director head owner author inventor mayor")
_OF_MANY = _words("director owner author inventor")  # one can be that of several things
_LASTING = _words("tall high height long length deep wide melts boils freezes lies")
_CHANGE = _words(
    "now currently today formerly previously originally initially once until since longer anymore still "
    "yet recently later then again another former ago"
)
_DOUBT = _words("if unless when may might could would perhaps maybe example some sometimes or")
_LABELS = _words("step version room chapter page part phase level figure number cone week day")
# A town or region may lie in any of these.
_LANDS = _words(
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


class _Detail(NamedTuple):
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


class _Reading(NamedTuple):
    """A statement or its first clauses, as its details and the words around them."""

    topic: Topic
    details: tuple[_Detail, ...]
    words: frozenset[str] = frozenset()  # as written, in lower case
    is_event: bool = False  # one that happens once
    is_whole: bool = True
    is_past: bool = False
    is_negated: bool = False
    is_english: bool = True


def disagreement(one: Statement, other: Statement, names: tuple[str, ...]) -> str:
    """Return in what two statements disagree, such as "1605 or 1987", or "" if both may be true.

    `names` are those of the subject. A statement without a date may be of any time, so also of the other's.
    """
    for mine, theirs in product(_readings(one, names), _readings(other, names)):
        if mine.topic != theirs.topic or not (mine.is_whole or theirs.is_whole):
            continue
        if mine.is_event:
            found = _event_difference(mine, theirs)
        else:
            found = "" if _may_have_changed(one, other, mine, theirs) else _difference(mine, theirs)
        if found:
            return found
    return ""


def topics(statement: Statement, names: tuple[str, ...]) -> set[Topic]:
    """Return what a statement speaks of. Two statements can disagree only if they have a topic in common."""
    return {reading.topic for reading in _readings(statement, names)}


def yields_only_to_denial(statement: Statement, names: tuple[str, ...], topic: Topic) -> bool:
    """Whether only a negation could disagree with what a statement says on a topic, as with most prose."""
    return not any(
        reading.is_negated or any(reading.is_event or _has_one_value(one, reading) for one in reading.details)
        for reading in _readings(statement, names)
        if reading.topic == topic
    )


class Sieve(NamedTuple):
    """A quick test of whether a text in lower case may have a topic."""

    starts: tuple[str, ...]  # of words, all of which it has
    choices: tuple[tuple[str, ...], ...]  # it has one word of each

    def passing(self, texts: Sequence[str]) -> Sequence[int]:
        """Return the positions of the texts that pass."""
        left: Sequence[int] = range(len(texts))
        for start in self.starts:
            if not (left := [at for at in left if start in texts[at]]):
                return ()
        for words in self.choices:
            left = [at for at in left if any(map(texts[at].__contains__, words))]
        return left


def sieve(statement: Statement, topic: Topic) -> Sieve:
    """Return the sieve for one of a statement's topics."""
    own, starts, choices = statement.text.lower(), [], []
    for key in sorted(
        topic - {_SEAT}, key=lambda key: (-len(key), key)
    ):  # a long word is rare, and rules out most
        start = key[: min(len(key) - 1, 5)]  # a stem's last letter may not be the word's
        if wordings := _WORDINGS.get(key.removesuffix(_EVENT)):
            choices.append(wordings)
        elif start in own:
            starts.append(start)
    return Sieve(tuple(starts), tuple(choices))


def opening_name(text: str) -> str:
    """Return the proper name with which a text starts, or ""."""
    terms = _terms(text, language := _language(text))
    span = next(find_names(terms, language), None)
    return " ".join(term.written for term in terms[: span.stop]) if span and span.start == 0 else ""


def _event_difference(mine: _Reading, theirs: _Reading) -> str:
    """Return the first date, place or agent of an event on which two accounts differ."""
    for one, other in product(mine.details, theirs.details):
        is_same_slot = one.before == other.before or (one.is_date and other.is_date)
        if is_same_slot and _differ(one, other) and _lacks(theirs, one) and _lacks(mine, other):
            return f"{one} or {other}"
    return ""


def _difference(mine: _Reading, theirs: _Reading) -> str:
    """Return the one detail or negation in which two statements differ. With more, both may be true."""
    own = [one for one in mine.details if _lacks(theirs, one)]
    rival = [one for one in theirs.details if _lacks(mine, one)]
    if mine.is_negated or theirs.is_negated:
        return "one denies the other" if mine.is_negated != theirs.is_negated and not own + rival else ""
    is_one_date = all(one.is_date for one in own + rival)  # a day and its year are two amounts
    if len(own + rival) > 2 and not is_one_date:
        return ""
    pairs = (pair for pair in product(own, rival) if _differ(*pair))
    return next(
        (f"{a} or {b}" for a, b in pairs if _has_one_value(a, mine) and _has_one_value(b, theirs)), ""
    )


def _has_one_value(detail: _Detail, reading: _Reading) -> bool:
    """Whether no other detail could truly stand in this one's place, as in "visited Kyoto" one could."""
    words, before = reading.words, detail.before
    if not detail.terms[0].amount:
        if roles := _ROLES & words:
            return _ARTICLES.isdisjoint(words) and not (before == "of" and roles & _OF_MANY)
        is_placed = before in ("in", "at", "for", "from") and (_AT_A_PLACE & words or _SEAT in reading.topic)
        return bool(is_placed or (before in ("by", "to") and (_HELD | _MADE) & words))
    if not reading.is_english:
        return True
    if before in _LABELS or (detail.is_date and before == "the" and "century" not in str(detail)):
        return False
    if detail.is_date and reading.is_past:
        return _ARTICLES.isdisjoint(words) and not _DATED.isdisjoint(words)
    return not detail.is_date or all(one.is_date for one in reading.details)


def _may_have_changed(one: Statement, other: Statement, mine: _Reading, theirs: _Reading) -> bool:
    """Whether two statements may speak of different times."""
    if mine.is_past != theirs.is_past or not _CHANGE.isdisjoint(mine.words | theirs.words):
        return True
    is_dated = mine.is_past and all(any(one.is_date for one in side.details) for side in (mine, theirs))
    if is_dated or not (_LASTING | _MADE).isdisjoint(mine.words):
        return False
    if one.is_entry and other.is_entry and one.date and other.date:
        return one.date != other.date
    if mine.is_past and mine.is_negated == theirs.is_negated and not _names_occasion(mine):
        return not (one.is_entry and other.is_entry)
    if not (one.date and other.date) or (mine.is_past and not (one.is_entry or other.is_entry)):
        return False
    return abs(one.date - other.date) > SAME_PERIOD


def _names_occasion(reading: _Reading) -> bool:
    """Whether a past amount belongs to one occasion, as in "raised $2 million in its seed round"."""
    is_definite = not reading.words.isdisjoint(("the", "its", "his", "her", "their"))
    return is_definite and any(detail.terms[0].amount for detail in reading.details)


def _differ(one: _Detail, other: _Detail) -> bool:
    mine, theirs = one.terms[0].amount, other.terms[0].amount
    if mine or theirs:
        return bool(mine and theirs and mine.differs_from(theirs))
    return one.is_land == other.is_land


def _lacks(reading: _Reading, detail: _Detail) -> bool:
    return not any(_agree(detail, other) for other in reading.details)


def _agree(one: _Detail, other: _Detail) -> bool:
    """Whether two details may mean the same, as "Lena" and "Lena Park" do, or "about 50" and "48"."""
    mine, theirs = one.terms[0].amount, other.terms[0].amount
    if mine or theirs:
        return bool(mine and theirs and (mine.covers(theirs) or theirs.covers(mine)))
    fewer, more = sorted((one.terms, other.terms), key=len)
    return all(any(a.key == b.key or is_form_of(a.key, b.key) for b in more) for a in fewer)


@lru_cache(maxsize=4096)
def _readings(statement: Statement, names: tuple[str, ...]) -> tuple[_Reading, ...]:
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
                _Reading(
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
            keys.add(_SEAT if word in _SEATED else _SYNONYMS.get(word, term.key))
    keys.discard(_SUBJECT.key)
    return frozenset(keys | {_SEAT} if keys == {"in"} else keys)


def _with_subject(statement: Statement, names: tuple[str, ...], language: str) -> list[Term]:
    """Return a statement's terms, with one mark for each mention of the subject."""
    terms, title = _terms(statement.text, language), _terms(statement.title, language)
    first, second, *_ = [*(term.written.lower() for term in terms[:2]), "", ""]
    if first in _PRONOUNS or first in _ONCE or (first == "the" and second in _KINDS):
        terms = title + terms[0 if first in _ONCE else 1 if first in _PRONOUNS else 2 :]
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


def _details(terms: Sequence[Term], language: str) -> dict[int, _Detail]:
    """Return a statement's names and amounts, by their positions."""
    amounts = [range(at, at + 1) for at, term in enumerate(terms) if term.amount and not term.amount.is_loose]
    names = [span for span in find_names(terms, language) if terms[span[0]].written.lower() not in _ROLES]
    return {
        span[0]: _Detail(tuple(terms[span.start : span.stop]), _word_before(terms, span[0]))
        for span in sorted([*amounts, *names], key=lambda span: span[0])
    }


def _word_before(terms: Sequence[Term], at: int) -> str:
    return terms[at - 1].written.lower() if at else ""


def _is_past(terms: Sequence[Term], at: int) -> bool:
    word = terms[at].written
    is_participle = word in _ONCE or (word.endswith("ed") and not word.endswith("eed"))
    return word in _PAST or (is_participle and _word_before(terms, at) not in _AUXILIARIES)


def _events(terms: Sequence[Term], details: dict[int, _Detail]) -> Iterator[_Reading]:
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
        yield _Reading(
            about | {_ONCE[terms[at].written.lower()] + _EVENT}, (*opening.values(), *own), is_event=True
        )
        opening = {}


def _is_event(terms: Sequence[Term], at: int) -> bool:
    word = terms[at].written.lower()
    return word in _ONCE and (word not in _ONLY_AS_FIRST or _word_before(terms, at) == "first")


def _doers(terms: Sequence[Term]) -> set[str]:
    """Return the subject of a verb, given the terms before it, without who reports it or a description."""
    words = [term.written.lower() for term in terms]
    if _SUBJECT.key in words:
        at = words.index(_SUBJECT.key)
        rest, is_set_off = words[at + 1 :], at and terms[at - 1].clause != terms[at].clause
        if "that" in words[:at][-1:] or (is_set_off and words[0] == "according"):
            return _doers(terms[at:])
        is_apposition = rest[1:] and rest[0] in _ARTICLES and rest[-1] in ("was", "were")
        is_kind = rest[1:] and rest[1] in _ARTICLES and not any(_leads_away(one) for one in terms[at + 2 :])
        if not any(map(_tells, terms[:at])) and (is_apposition or (is_kind and rest[0] in ("is", "was"))):
            return {_SUBJECT.key}
    return {term.key for term in terms if _tells(term)}


def _leads_away(term: Term) -> bool:
    """Whether a word brings in another thing, as "of" does in "is a branch of Beta, founded in 1990"."""
    return not term.is_content and term.written not in (*_ARTICLES, "that", "which", "who", "was")


def _tells(term: Term) -> bool:
    return term.key == _SUBJECT.key or (term.is_content and term.written not in _CHANGE | {"first"})


def _is_circumstance(detail: _Detail) -> bool:
    return detail.is_date or (not detail.terms[0].amount and detail.before in ("in", "by"))


def _opens_clause(terms: Sequence[Term], at: int, details: dict[int, _Detail]) -> bool:
    """Whether a new statement starts here, unlike at the comma in "in Sakai, Japan, in 1522"."""
    is_pause = terms[at].clause != terms[at - 1].clause
    return is_pause and at not in details and terms[at].key not in _PREPOSITIONS
