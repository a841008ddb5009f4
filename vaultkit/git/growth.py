"""When today's pages came to be where they are, by one pass over git's log."""

import os
from collections.abc import Callable, Collection, Iterator
from datetime import date, datetime, time
from typing import NamedTuple

from vaultkit.git import LOG, Repository
from vaultkit.git.history import committed_paths, has_commits, stream
from vaultkit.git.messages import parse

_HEADERS = ("--format=%x00%ct %P%x00%B", "--topo-order")
_CHANGES = ("--name-status", "-M", "--diff-filter=AR", "--relative", "--root")


class Arrival(NamedTuple):
    day: date
    at_start: bool  # in the first commit, so it may be much older


def arrivals_of_pages(
    repo: Repository, paths: Collection[str], kind: Callable[[str], object], since: date | None = None
) -> dict[str, Arrival]:
    """The commit that brought each page that HEAD has. A move between paths of one kind brings nothing new.

    The log is read back only to the oldest of them, or to `since`, which leaves out those that came before.
    """
    if not paths or not has_commits(repo):
        return {}
    wanted = {path: path for path in committed_paths(repo).intersection(paths)}  # by its name at the time
    found: dict[str, Arrival] = {}
    additions = _additions(repo, since)
    while wanted and (addition := next(additions, None)):
        when, origins = addition
        for then, path in [(then, wanted.pop(then)) for then in origins if then in wanted]:
            if (origin := origins[then]) and kind(origin) == kind(then) and origin not in wanted:
                wanted[origin] = path
            found[path] = when
    older = set(wanted.values()) if since else set()
    return {path: when for path, when in found.items() if path not in older}


def _additions(repo: Repository, since: date | None) -> Iterator[tuple[Arrival, dict[str, str]]]:
    """Each commit, newest first, with the paths that it added and where each came from, if anywhere."""
    limit = [f"--max-age={datetime.combine(since, time()).timestamp():.0f}"] if since else []
    fields = map(os.fsdecode, stream(repo, *LOG, *_HEADERS, *_CHANGES, *limit, "HEAD", "--"))
    next(fields, None)
    for header in fields:
        seconds, *parents = header.split()
        stated = parse(next(fields))[2]
        origins = {}
        while status := next(fields, "").strip():
            guessed = next(fields) if status.startswith("R") else ""
            path = next(fields)
            origins[path] = stated.get(repo.prefix + path, repo.prefix + guessed).removeprefix(repo.prefix)
        yield Arrival(date.fromtimestamp(int(seconds or 0)), not parents), origins
