"""Tells whether two statements about one subject can't both be true. In doubt, they can."""

import datetime
from collections.abc import Sequence
from itertools import product
from typing import NamedTuple

from vaultkit.evidence.names import is_form_of
from vaultkit.evidence.statements import (
    ARTICLES,
    CHANGE,
    EVENT,
    ONCE,
    ROLES,
    SEAT,
    SYNONYMS,
    Detail,
    Reading,
    Statement,
    Topic,
    readings,
    word_set,
)

SAME_PERIOD = datetime.timedelta(days=30)  # statements that are further apart may describe a change
_GROUP_OF = ONCE | SYNONYMS
_WORDINGS = {
    group: tuple(word for word in _GROUP_OF if _GROUP_OF[word] == group) for group in _GROUP_OF.values()
}
# What has one date, though the same verb may be used of another place or edition.
_DATED = word_set(
    "first began started ended opened closed launched released introduced created completed finished "
    "signed married graduated destroyed acquired place made developed brought named"
)
# Relations that have one value, besides `ROLES` and a thing's seat. Each leads up to a name.
_HELD = word_set("led run owned married reports")  # at a time
_MADE = word_set("designed created developed made directed painted composed acquired")  # for good
_AT_A_PLACE = word_set("works lives comes")
_OF_MANY = word_set("director owner author inventor")  # one can be that of several things
_LASTING = word_set("tall high height long length deep wide melts boils freezes lies")
_LABELS = word_set("step version room chapter page part phase level figure number cone week day")


def disagreement(one: Statement, other: Statement, names: tuple[str, ...]) -> str:
    """Return in what two statements disagree, such as "1605 or 1987", or "" if both may be true.

    `names` are those of the subject. A statement without a date may be of any time, so also of the other's.
    """
    for mine, theirs in product(readings(one, names), readings(other, names)):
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
    return {reading.topic for reading in readings(statement, names)}


def yields_only_to_denial(statement: Statement, names: tuple[str, ...], topic: Topic) -> bool:
    """Whether only a negation could disagree with what a statement says on a topic, as with most prose."""
    return not any(
        reading.is_negated or any(reading.is_event or _has_one_value(one, reading) for one in reading.details)
        for reading in readings(statement, names)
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
        topic - {SEAT}, key=lambda key: (-len(key), key)
    ):  # a long word is rare, and rules out most
        start = key[: min(len(key) - 1, 5)]  # a stem's last letter may not be the word's
        if wordings := _WORDINGS.get(key.removesuffix(EVENT)):
            choices.append(wordings)
        elif start in own:
            starts.append(start)
    return Sieve(tuple(starts), tuple(choices))


def _event_difference(mine: Reading, theirs: Reading) -> str:
    """Return the first date, place or agent of an event on which two accounts differ."""
    for one, other in product(mine.details, theirs.details):
        is_same_slot = one.before == other.before or (one.is_date and other.is_date)
        if is_same_slot and _differ(one, other) and _lacks(theirs, one) and _lacks(mine, other):
            return f"{one} or {other}"
    return ""


def _difference(mine: Reading, theirs: Reading) -> str:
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


def _has_one_value(detail: Detail, reading: Reading) -> bool:
    """Whether no other detail could truly stand in this one's place, as in "visited Kyoto" one could."""
    words, before = reading.words, detail.before
    if not detail.terms[0].amount:
        if roles := ROLES & words:
            return ARTICLES.isdisjoint(words) and not (before == "of" and roles & _OF_MANY)
        is_placed = before in ("in", "at", "for", "from") and (_AT_A_PLACE & words or SEAT in reading.topic)
        return bool(is_placed or (before in ("by", "to") and (_HELD | _MADE) & words))
    if not reading.is_english:
        return True
    if before in _LABELS or (detail.is_date and before == "the" and "century" not in str(detail)):
        return False
    if detail.is_date and reading.is_past:
        return ARTICLES.isdisjoint(words) and not _DATED.isdisjoint(words)
    return not detail.is_date or all(one.is_date for one in reading.details)


def _may_have_changed(one: Statement, other: Statement, mine: Reading, theirs: Reading) -> bool:
    """Whether two statements may speak of different times."""
    if mine.is_past != theirs.is_past or not CHANGE.isdisjoint(mine.words | theirs.words):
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


def _names_occasion(reading: Reading) -> bool:
    """Whether a past amount belongs to one occasion, as in "raised $2 million in its seed round"."""
    is_definite = not reading.words.isdisjoint(("the", "its", "his", "her", "their"))
    return is_definite and any(detail.terms[0].amount for detail in reading.details)


def _differ(one: Detail, other: Detail) -> bool:
    mine, theirs = one.terms[0].amount, other.terms[0].amount
    if mine or theirs:
        return bool(mine and theirs and mine.differs_from(theirs))
    return one.is_land == other.is_land


def _lacks(reading: Reading, detail: Detail) -> bool:
    return not any(_agree(detail, other) for other in reading.details)


def _agree(one: Detail, other: Detail) -> bool:
    """Whether two details may mean the same, as "Lena" and "Lena Park" do, or "about 50" and "48"."""
    mine, theirs = one.terms[0].amount, other.terms[0].amount
    if mine or theirs:
        return bool(mine and theirs and (mine.covers(theirs) or theirs.covers(mine)))
    fewer, more = sorted((one.terms, other.terms), key=len)
    return all(any(a.key == b.key or is_form_of(a.key, b.key) for b in more) for a in fewer)
