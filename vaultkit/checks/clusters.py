"""Clustering pages by their links, with Louvain community detection."""

from collections.abc import Iterable

from vaultkit.checks.view import View


def clusters(view: View, paths: Iterable[str]) -> list[list[str]]:
    """Partition pages into clusters, the largest first. A page with no link to the others is its own.

    Only a page's own links count, in either direction. The same pages and links give the same answer.
    """
    import networkx

    pages = sorted(set(paths))
    view.load(pages)
    # Numbers, because a set of strings has another order in each process.
    numbers = {path: number for number, path in enumerate(pages)}
    links = ((path, target) for path in pages for target in view.cited(path) if target in numbers)
    graph: networkx.Graph[int] = networkx.Graph()
    graph.add_edges_from(sorted((numbers[path], numbers[target]) for path, target in links))
    groups = networkx.community.louvain_communities(graph, seed=0, threshold=1e-4)
    found = [[pages[number] for number in sorted(group)] for group in groups]
    found += ([path] for path, number in numbers.items() if number not in graph)
    return sorted(found, key=lambda cluster: (-len(cluster), cluster))
