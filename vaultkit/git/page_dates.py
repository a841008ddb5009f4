"""The dates on which the current pages were added, found in one pass over git's log."""

from collections.abc import Callable, Collection, Iterator
from datetime import date, datetime, time
from typing import NamedTuple

from vaultkit.git import Repository
from vaultkit.git.history import committed_paths, has_commits
from vaultkit.git.log import WITH_RENAMES, LogRecord, log_items
from vaultkit.git.messages import parse


class Arrival(NamedTuple):
    """When a page was added."""

    day: date
    at_start: bool  # in the first commit, so it may be much older


def arrivals_of_pages(
    repo: Repository, paths: Collection[str], kind: Callable[[str], object], since: date | None = None
) -> dict[str, Arrival]:
    """Return when each of the paths in HEAD was added. A move between paths of one `kind` doesn't count.

    The log is read back only to the oldest of them, or to `since`, which leaves out those that came before.
    """
    if not paths or not has_commits(repo):
        return {}
    wanted = {path: path for path in filter(committed_paths(repo).__contains__, paths)}  # by its name then
    found: dict[str, Arrival] = {}
    additions = _additions(repo, since)
    while wanted and (addition := next(additions, None)):
        when, origins = addition
        for then, path in {then: wanted.pop(then) for then in origins if then in wanted}.items():
            if (origin := origins[then]) and kind(origin) == kind(then) and origin not in wanted:
                wanted[origin] = path
            found[path] = when
    older = set(wanted.values()) if since else set()
    return {path: when for path, when in found.items() if path not in older}


def _additions(repo: Repository, since: date | None) -> Iterator[tuple[Arrival, dict[str, str]]]:
    """Yield each commit's date, newest first, with the paths that it added and their old paths, if any."""
    limit = [f"--max-age={datetime.combine(since, time()).timestamp():.0f}"] if since else []
    when, origins, stated = None, dict[str, str](), dict[str, str]()
    # Change by change, since one commit may add the whole vault.
    for item in log_items(repo, *WITH_RENAMES, "--diff-filter=AR", "--topo-order", *limit, "HEAD"):
        if isinstance(item, LogRecord):
            if when:
                yield when, origins
            when, origins = Arrival(date.fromtimestamp(item.commit_time), item.is_root), {}
            stated = dict(parse(item.message)[2])
        else:
            moved_from = stated.get(repo.prefix + item.path, "").removeprefix(repo.prefix)
            origins[item.path] = moved_from or item.origin or ""
    if when:
        yield when, origins
