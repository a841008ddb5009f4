"""Tells whether a sentence has the kind of thing that a question asks for: someone, a time or a number."""

import re
from collections.abc import Collection
from datetime import date
from typing import Literal, NamedTuple

from vaultkit.evidence.terms import Term, read_terms
from vaultkit.markdown.periods import find_periods

BEFORE, AFTER = 4, 6  # terms by which a number may stand before what it counts, and after it

_KINDS: dict[Literal["someone", "time", "count", "amount"], str] = {
    "someone": r"whom?\b(?!(?:['’]s| is| was| are| were) )",  # "who is Mina?" asks what she is
    "time": r"when\b|(?:what|which) (?:year|month|day|date|time)\b",
    "count": r"how many (?!times\b)(?P<counted>\w+)",
    "amount": r"how (?:much|long|old|far)\b",
}
_PEOPLE = re.compile(
    r"(?i)\w{2,}(?:er|or|ist|ian|[ae]nt|man|men|ee)s?|(?:any|every|no|some)(?:one|body)|i|we|s?he|they|you|by"
    r"|team|staff|people|family|friends?|child(?:ren)?|kids?|wife|husband|son|m[ou]m|dad|aunt|uncle"
)
_TIMES = re.compile(
    r"(?i)\b(?:when(?:ever)?|after|before|during|until|once|while|as soon as|every|ago|recently|\w*days?"
    r"|(?:week|month|year|night|morning|evening|hour)(?:s|ly|end)?"
    r"|daily|century|spring|summer|autumn|winter)\b"
)
_AMOUNTS = re.compile("(?i)unlimited|free|none|half|few|several|couple|both|since|until|forever")


class Wanted(NamedTuple):
    """What an English question asks for."""

    kind: str
    counted: str  # the stem of "kilns" in "how many kilns"
    asked: Collection[str]  # the stems of the question's own words, which are no answer to it

    def is_in(self, sentence: str) -> bool:
        terms = read_terms(sentence, "en")
        if self.kind == "someone":
            new = [term for term in terms if term.key not in self.asked and not term.amount]
            return "@" in sentence or any(map(_may_be_someone, new))
        if self.kind == "time":
            is_dated = any(one.amount and one.amount.tells_when for one in terms)
            return bool(is_dated or _TIMES.search(sentence) or find_periods(sentence, date.today()))
        numbers = [at for at, term in enumerate(terms) if self._is_number(term)]
        counted = [at for at, term in enumerate(terms) if term.key == self.counted]
        return any(-AFTER <= at - one <= BEFORE for one in numbers for at in counted or [one])

    def _is_number(self, term: Term) -> bool:
        if not term.amount:
            return bool(_AMOUNTS.fullmatch(term.written))
        return self.kind == "amount" or term.amount.kind not in ("day", "time")


def _may_be_someone(term: Term) -> bool:
    """Whether a term is a name, a word of another script, or a word for people such as "owner"."""
    word = term.written
    return bool(_PEOPLE.fullmatch(word)) or (term.is_content and not (word.islower() and word.isascii()))


def wanted_by(question: str) -> Wanted | None:
    """Return what a question asks for, if its first words tell."""
    for kind, opening in _KINDS.items():
        if found := re.match(rf"(?i)\W*(?:(?:in|on|at|to|for|since|with) )?(?:{opening})", question):
            counted = read_terms(found.groupdict().get("counted", ""), "en")
            asked = {term.key for term in read_terms(question, "en") if term.is_content}
            return Wanted(kind, counted[0].key if counted else "", asked)
    return None
