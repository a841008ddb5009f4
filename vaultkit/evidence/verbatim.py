"""Finds the sentence that a claim repeats, apart from typography, articles and asides that it leaves out."""

import re
from collections.abc import Iterator, Sequence
from itertools import groupby

from vaultkit.evidence.negation import is_question
from vaultkit.evidence.source import Source
from vaultkit.evidence.terms import NOT, Term
from vaultkit.search.words import folded

FEWEST_TERMS = 3  # of a claim that repeats only a part of a sentence
MOST_CLAUSES = 12

PRONOUNS = ("he", "she", "it", "they")
_FILLERS = ("a", "an", "the", "also")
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


def repeated_sentence(claim: Sequence[Term], source: Source) -> int | None:
    """Return the number of a sentence that says what a claim says in the same words, if there is one."""
    shares = source.shares(claim)
    for at in sorted(shares, key=lambda at: (-shares[at], at))[:8]:
        sentence = source.sentences[at]
        if is_question(sentence.text) or "~~" in sentence.quote or _has(source.contexts[at], _DOUBT):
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
    claim, said = ([term for term in terms if term.key not in _FILLERS] for terms in (claim, said))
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
    if clauses and clauses[0][0].key in (*_PREPOSITIONS, "however"):
        choices.append((said[len(clauses[0]) :], clauses[0]))
    for at, aside in enumerate(clauses[1:-1], 1):
        if clauses[at + 1][0].key not in _JOINING and aside[0].key not in ("and", "but"):
            choices.append(([term for term in said if term.clause != aside[0].clause], aside))
    for terms, left in choices:
        kept, rest = terms[:length], terms[length:]
        if (
            not rest
            or rest[0].clause != kept[-1].clause
            or (rest[0].key in _PREPOSITIONS and not _has(kept, _RANKING))
        ):
            yield kept, left + rest


def _is_same(claim: Sequence[Term], said: Sequence[Term]) -> bool:
    return len(claim) == len(said) > 0 and all(map(_is_same_term, claim, said))


def _is_same_term(one: Term, other: Term) -> bool:
    if one.amount and other.amount:
        return one.amount.equals(other.amount)
    if one.written[0].isupper() and other.written[0].isupper():  # Julia and Julie may share a stem
        return folded(one.written) == folded(other.written)
    return one.key == other.key


def _keys(terms: Sequence[Term]) -> list[str]:
    return [term.key for term in terms if term.key not in _FILLERS]


def _has(terms: Sequence[Term], *patterns: re.Pattern[str]) -> bool:
    """Whether there is a negation among some terms, or a word that one of the patterns matches."""
    return any(term.key == NOT or one.fullmatch(term.written.lower()) for term in terms for one in patterns)
