"""Finds the sentence that a claim repeats, apart from typography, articles and asides that it leaves out."""

import re
from collections.abc import Iterator, Sequence
from itertools import groupby, takewhile

from vaultkit.evidence.sentences import is_question
from vaultkit.evidence.source import Source
from vaultkit.evidence.terms import NOT, PRONOUNS, Term
from vaultkit.search.words import folded

FEWEST_TERMS = 3  # of a claim that repeats only a part of a sentence
MOST_CLAUSES = 12

_FILLERS = ("a", "an", "the", "also")
_BEFORE_ROLE = ("is", "was", "are", "were")  # after which "a founder" is not "the founder"
_PREPOSITIONS = ("in", "on", "at", "during", "after", "before", "since", "by", "from", "with", "for", "near")
# Words that hold only within limits: "the oldest" does not repeat "the oldest in Gifu".
_RANKING = re.compile(r"\w+est|most|least|worst|first|second|third|last|only|all|every|always")
_JOINING = ("and", "but", "which", "who", "because", "so")
# Words that make the rest of a sentence, or what stands under a heading, less than a statement of fact.
_DOUBT = re.compile(
    r"if|unless|(?:myth|false|wrong|untrue|incorrect|rumou?r|alleg|claim|den[iy]|doubt|suppos|assum|imagin"
    r"|believ|legend|reportedly|perhaps|maybe|possibl|probabl|hypothe|misconcept|mistak|erroneous|reject"
    r"|disput|debunk|refut|retract|hoax|dream|fiction|joke|theor|ideal|hope|propos)\w*"
)
# And those that do so only within a sentence.
_CONDITION = re.compile(
    r"whether|when|provided|until|except|only|or|would|could|might|may|should|once|according|say|says|said"
)
_STRUCK = re.compile(r"~~|</?(?:s|del|strike)>", re.IGNORECASE)
_TENSE = re.compile(r"(?:ed|ing)$|$")
_CASED_UNIT = re.compile(r"(?<![A-Za-z])(?:[mM](?:Wh?|J|Hz|V|Pa)|[KMGT][Bb](?:ps)?)$|$")  # mW is not MW


def repeated_sentence(claim: Sequence[Term], source: Source) -> int | None:
    """Return the number of a sentence that says what a claim says in the same words, if there is one."""
    shares = source.shares(claim)
    for at in sorted(shares, key=lambda at: (-shares[at], at))[:8]:
        sentence = source.sentences[at]
        if is_question(sentence.text) or _STRUCK.search(sentence.quote) or _has(source.contexts[at], _DOUBT):
            continue
        for said in _readings(at, source):
            if any(_repeats(one, said, source.language) for one in (claim, _opening_last(claim))):
                return at
    return None


def _readings(at: int, source: Source) -> Iterator[list[Term]]:
    """Yield a sentence as it stands, with its opening phrase last, and with the title for its pronoun."""
    terms = source.terms[at]
    yield terms
    yield _opening_last(terms)
    if at and terms[0].key in PRONOUNS:
        for title in filter(None, (source.title_terms, source.contexts[at])):
            if _keys(source.terms[at - 1])[: len(_keys(title))] == _keys(title):
                yield [*(term._replace(clause=0) for term in title), *terms[1:]]


def _opening_last(terms: Sequence[Term]) -> list[Term]:
    """Turn "In 1605, it appeared" into "it appeared in 1605"."""
    if not terms or terms[0].key not in _PREPOSITIONS:
        return list(terms)
    return sorted(terms, key=lambda term: term.clause == terms[0].clause)


def _repeats(claim: Sequence[Term], said: list[Term], language: str) -> bool:
    claim, said = _without_fillers(claim), _without_fillers(said)
    if _is_same(claim, said):
        return True
    if language != "en" or len(claim) < FEWEST_TERMS:  # only English words of doubt are known
        return False
    return any(
        _is_same(claim, kept) and not _has(left, _DOUBT, _CONDITION)
        for kept, left in _parts(said, len(claim))
    )


def _parts(said: list[Term], length: int) -> Iterator[tuple[list[Term], list[Term]]]:
    """Yield each way to keep so many terms of a sentence that leaves its sense, and what is left out."""
    clauses = [list(terms) for _, terms in groupby(said, lambda term: term.clause)][:MOST_CLAUSES]
    choices = [(said, list[Term]())]
    if clauses and (_is_setting(clauses[0]) or _keys(clauses[0]) == ["however"]):
        choices.append((said[len(clauses[0]) :], clauses[0]))
    for at, aside in enumerate(clauses[1:-1], 1):
        if clauses[at + 1][0].key not in _JOINING and aside[0].key not in ("and", "but"):
            choices.append(([term for term in said if term.clause != aside[0].clause], aside))
    for terms, left in choices:
        kept, rest = terms[:length], terms[length:]
        phrase = list(takewhile(lambda term: term.key not in _JOINING, rest))
        if not phrase or (_is_setting(phrase) and not _has(kept, _RANKING)):
            yield kept, left + rest


def _is_setting(phrase: list[Term]) -> bool:
    """Whether a phrase has only dates and names, unlike "in mice", which limits what is said."""
    return phrase[0].key in _PREPOSITIONS and all(
        term.key in _PREPOSITIONS or (term.amount.tells_when if term.amount else term.written[0].isupper())
        for term in phrase
    )


def _is_same(claim: Sequence[Term], said: Sequence[Term]) -> bool:
    return len(claim) == len(said) > 0 and all(map(_is_same_term, claim, said))


def _is_same_term(one: Term, other: Term) -> bool:
    if _differ_in(_CASED_UNIT, one, other):
        return False
    if one.amount and other.amount:
        return one.amount.equals(other.amount) and (
            one.amount.kind == "year" or not _are_other_digits(one.written, other.written)
        )
    if one.written[0].isupper() and other.written[0].isupper():  # Julia and Julie may share a stem
        return folded(one.written) == folded(other.written)
    return one.key == other.key and not _differ_in(_TENSE, one, other)


def _differ_in(ending: re.Pattern[str], one: Term, other: Term) -> bool:
    return ending.findall(one.written) != ending.findall(other.written)


def _are_other_digits(one: str, other: str) -> bool:
    """Whether two equal amounts may yet name different things, as 3.1 and 3.10 or 7 and 007 do."""
    marks = re.sub(r"\d", "", one)
    return one != other and marks in ("", ".", "::") and marks == re.sub(r"\d", "", other)


def _without_fillers(terms: Sequence[Term]) -> list[Term]:
    """Drop the articles, but for those that tell something: "plan A", "a few", "is a founder"."""
    return [
        term
        for at, term in enumerate(terms)
        if term.key not in _FILLERS
        or (at and (term.written == "A" or (terms[at - 1].key in _BEFORE_ROLE and term.key != "also")))
        or any(one.written in ("few", "little") for one in terms[at + 1 : at + 2])
    ]


def _keys(terms: Sequence[Term]) -> list[str]:
    return [term.key for term in terms if term.key not in _FILLERS]


def _has(terms: Sequence[Term], *patterns: re.Pattern[str]) -> bool:
    """Whether there is a negation among some terms, or a word that one of the patterns matches."""
    return any(term.key == NOT or one.fullmatch(term.written.lower()) for term in terms for one in patterns)
