"""Finds where a claim denies what its source affirms, or the reverse."""

import re
from collections.abc import Iterator, Sequence
from itertools import groupby

from vaultkit.evidence.sentences import is_question
from vaultkit.evidence.source import Source
from vaultkit.evidence.terms import NOT, PRONOUNS, Term

SAME_STATEMENT = 0.6  # the share of a clause's terms from which a sentence speaks of the same thing
RELATED = 0.3  # and the share of the whole claim's
NEAR_TIE = 0.1  # a sentence whose share is only so much less may be the one that the claim rests on

# Words that deny or restrict without a negation, so that "not allowed" may report "prevented".
_IMPLICIT = re.compile(
    r"without|only|until|unless|except|if|whether|instead|rather|few|little|hardly|rarely|seldom|barely|yet"
    r"|(?:fail|refus|den[iy]|lack|prevent|avoid|stop|ceas|declin|reject|exclu|ignor|forb[aio]d|prohibit|miss"
    r"|discourag|disa|imposs|omit)\w*|bann?(?:ed|s)?|against|free|false|optional|un(?!der|i[toqv])\w{4,}|\w{3,}less"
    r"|ohne|nur|sans|sin|sem|senza|zonder|без|только|のみ|[無非未不].?"
)
_AT_CLAUSE_END = ("ja", "ko", "hi", "tr", "de", "nl", "fr", "sv", "da", "no")  # negation may follow its verb


def reversals(claim: Sequence[Term], source: Source) -> Iterator[int]:
    """Yield the number of each sentence that says the opposite of one of a claim's clauses."""
    whole = source.shares(claim)
    for clause in _clauses(claim):
        if sum(term.is_content for term in clause) < 2:
            continue
        shares = {
            at: share
            for at, share in source.shares(clause).items()
            if share >= SAME_STATEMENT and whole[at] >= RELATED
        }
        ranks = {at: share + whole.get(at, 0) for at, share in shares.items()}
        least = max(ranks.values(), default=0) - 2 * NEAR_TIE
        best = [
            at for at, rank in ranks.items() if rank >= least and not is_question(source.sentences[at].text)
        ]
        if best and all(_is_opposite(clause, source.terms[at], source.language) for at in best):
            yield max(best, key=ranks.__getitem__)


def _clauses(terms: Sequence[Term]) -> list[list[Term]]:
    return [list(clause) for _, clause in groupby(terms, lambda term: term.clause)]


def _is_opposite(clause: list[Term], sentence: list[Term], language: str) -> bool:
    keys = _content(clause)
    overlaps = [(len(keys & _content(other)), other) for other in _clauses(sentence)]
    most = max(count for count, _ in overlaps)
    return all(
        _denies(clause, other, sentence, language) or _denies(other, clause, clause, language)
        for count, other in overlaps
        if count == most or (count and count == most - 1 and any(term.key in PRONOUNS for term in other))
    )


def _denies(negative: list[Term], positive: list[Term], around: list[Term], language: str) -> bool:
    """Whether one clause negates a word that the other affirms. `around` is the other's sentence."""
    places = [at for at, term in enumerate(negative) if term.key == NOT]
    if not places or any(term.key == NOT for term in around if 0 <= positive[0].clause - term.clause <= 1):
        return False
    shared = {term.key for term in negative} & {term.key for term in positive}
    if any(
        _IMPLICIT.fullmatch(term.written.lower()) and term.key not in {NOT, *shared}
        for term in (*negative, *positive)
    ):
        return False
    after, before = negative[places[0] + 1 :], negative[: places[0]]
    if after and after[0].key in ("only", "just", "all", "every") and after[0].key not in shared:
        return False
    negated = [term.key for term in after if term.is_content][:2]
    if language in _AT_CLAUSE_END:
        negated += [term.key for term in before if term.is_content][-1:]
    return not shared.isdisjoint(negated)


def _content(terms: Sequence[Term]) -> set[str]:
    return {term.key for term in terms if term.is_content}
