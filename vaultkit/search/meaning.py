"""Ranking by meaning."""

from vaultkit.search.candidates import Candidates
from vaultkit.search.index import TextIndex
from vaultkit.search.keywords import Match
from vaultkit.search.vectors import Vectors


def rank(index: TextIndex, vectors: Vectors, candidates: Candidates) -> dict[int, Match]:
    pages, starts, matrix = vectors.space
    near = matrix @ vectors.of_query(candidates.request.query.text)
    own = {page: near[starts[at] : starts[at + 1]].tolist() for at, page in enumerate(pages)}
    best = candidates.best({page: max(scores) for page, scores in own.items()})
    return {page: Match(max(own[page]), dict(enumerate(own[page]))) for page in best}
