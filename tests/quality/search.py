"""How high search ranks the right page."""

from collections import Counter, defaultdict
from math import log
from pathlib import Path
from statistics import fmean

import Stemmer

from quality.data import Mode, pages_in, vault_of, xquad
from vaultkit.markdown.editing.properties import unset_property
from vaultkit.markdown.parse import parse
from vaultkit.search.words import tokens


def mrr(rank, queries):
    """Return the mean reciprocal rank, within ten, of each query's page among those that `rank` gives."""
    rankings = ((rank(query)[:10], right) for query, right in queries)
    return fmean(1 / (paths.index(right) + 1) if right in paths else 0 for paths, right in rankings)


def _searching(vault, mode="keyword"):
    return lambda query: [hit.path for hit in vault.search(query, mode=mode, limit=10)]


def _described(pages):
    """Return each page's path and description, by the name that it has in every translation."""
    properties = {path: parse(data).properties for path, data in pages.items()}
    return {own.get("permalink") or path: (path, own.get("description")) for path, own in properties.items()}


def search(vault: Path, translation: Path | None = None, mode: Mode = "keyword"):
    """Find each page of a vault by its description, which is removed, or by that of its translation."""
    pages = pages_in(vault)
    own = _described(pages)
    asked = _described(pages_in(translation)) if translation else own
    uses = Counter(text for _, text in asked.values())
    queries = [
        (text, own[key][0]) for key, (_, text) in asked.items() if text and uses[text] == 1 and key in own
    ]
    pages |= {path: unset_property(pages[path], "description") for path, text in own.values() if text}
    with vault_of(pages, mode) as opened:
        return {"queries": len(queries), "MRR@10": mrr(_searching(opened, mode), queries)}


def languages(files: list[Path], every: int = 1, bm25: str = ""):
    """Find XQuAD's paragraphs by keyword. Several files share one vault.

    With --bm25 LANGUAGE, plain BM25 over that language's Snowball stems ranks them in vaultkit's place.
    """
    pages, queries = {}, defaultdict(list)
    for file in files:
        for text, questions in (paragraph for article in xquad(file) for paragraph in article):
            pages[path := f"{len(pages)}.md"] = f"{text}\n"
            queries[file] += [(question, path) for question in questions]
    with vault_of(pages) as vault:
        rank = _bm25(pages, bm25) if bm25 else _searching(vault)
        return {f"MRR@10, {file.name}": mrr(rank, own[::every]) for file, own in queries.items()}


def _bm25(pages, language, k1=1.2, b=0.75):
    stems = Stemmer.Stemmer(language).stemWords
    counts = {path: Counter(stems(tokens(text))) for path, text in pages.items()}
    usual = fmean(own.total() for own in counts.values())
    holders = Counter(stem for own in counts.values() for stem in own)

    def weight(stem, own):
        rarity = log((len(pages) + 1) / (holders[stem] + 0.5))
        return rarity * own[stem] / (own[stem] + k1 * (1 - b + b * own.total() / usual))

    def rank(query):
        asked = set(stems(tokens(query)))
        return sorted(
            pages, key=lambda path: -sum(weight(one, counts[path]) for one in asked & {*counts[path]})
        )

    return rank
