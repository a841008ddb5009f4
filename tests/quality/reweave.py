"""How many hidden links reweave suggests again."""

import random
from collections import Counter, defaultdict
from pathlib import Path
from statistics import fmean

from quality.data import pages_in, vault_of
from vaultkit.markdown.reading.body import read_body, why_not_text
from vaultkit.markdown.reading.links import wikilink_span


def reweave(vault: Path, seeds: int = 5):
    """Turn a fifth of a vault's linked pairs into plain words, and look for them among the suggestions."""
    pages = pages_in(vault)
    links = hideable(pages)
    runs = [_score(pages, links, seed) for seed in range(seeds)]
    figures = {name: [run[name] for run in runs] for name in runs[0]}
    return {name: f"{fmean(own):.2f} ({min(own):.2f}–{max(own):.2f})" for name, own in figures.items()}


def hideable(pages):
    """Return {(source, target): the start, end and words of each link}, for pairs that only wikilinks join.

    An embed, a Markdown link, or a link in a property or comment would give the pair away.
    """
    found = {}
    with vault_of(pages) as vault:
        view = vault._storage.disk()
        for path in (path for path in view.paths() if path in pages and not why_not_text(pages[path])):
            data, plain, every = pages[path], defaultdict(list), [target for _, target in view.links(path)]
            for start, end in read_body(data).document.wikilinks:
                if (site := wikilink_span(data, start, end, 0, "body")) and not site.link.embed:
                    words = data[start + 2 : end - 2].partition(b"|")[2] or site.link.shown.encode()
                    plain[view.resolver.resolve(site.link.target, path)].append((start, end, words))
            for target, own in plain.items():
                if target in pages and target != path and len(own) == every.count(target):
                    found[path, target] = own
    return found


def _score(pages, links, seed):
    hidden, pages = set(random.Random(seed).sample(sorted(links), round(len(links) / 5))), dict(pages)
    if not hidden:
        raise SystemExit("the vault has too few links to hide a fifth")
    for (start, end, words), path in sorted((one, pair[0]) for pair in hidden for one in links[pair])[::-1]:
        pages[path] = pages[path][:start] + words + pages[path][end:]
    with vault_of(pages) as vault:
        suggested = {
            (one.source, one.target): one for one in vault.reweave.suggest(all=True, per_page=20, limit=0)
        }
    by_page = defaultdict(list)
    for pair in suggested:
        by_page[pair[0]].append(pair)
    per_page = Counter(source for source, _ in hidden)
    confident = [pair in hidden for pair, one in suggested.items() if one.confident]
    return {
        "recall@5": fmean(pair in by_page[pair[0]][:5] for pair in hidden),
        "precision@N": sum(pair in hidden for pair in list(suggested)[: len(hidden)]) / len(hidden),
        "the most that recall@5 could be": sum(min(count, 5) for count in per_page.values()) / len(hidden),
        "confident ones that were hidden": fmean(confident or [0]),
    }
