"""Pages' former names, read from git, so that a broken link can be traced to a private page."""

from collections.abc import Collection, Iterator
from typing import NamedTuple

from vaultkit.checks.view import FormerNames, View
from vaultkit.git import Repository, history, messages, pathspecs, run_git, split_paths
from vaultkit.git.log import WITH_RENAMES, read_diff, read_log
from vaultkit.git.staged import read_blobs
from vaultkit.index.snapshots import DiskView, Version
from vaultkit.markdown import fields
from vaultkit.markdown.model import Page
from vaultkit.markdown.names import name_key
from vaultkit.markdown.parse import parse
from vaultkit.markdown.paths import is_markdown, stem_of
from vaultkit.markdown.reading.sensitivity import CONFIDENTIAL

_NOTE = "former names"


class _Removal(NamedTuple):
    """A page that was deleted or moved away."""

    path: str
    moved_to: str  # empty if git does not know
    was_private: bool = False
    opening: str = ""  # by which the page is recognized in a folder that git ignores


class _Missing(NamedTuple):
    """The pages that a commit has and a view of the disk lacks."""

    head: str
    version: Version
    blobs: dict[str, str]  # by path


class NameHistory:
    """Reads one vault's former names. From the second time on, it looks only at what has changed."""

    def __init__(self, repo: Repository) -> None:
        self._repo = repo
        self._last: _Missing | None = None

    def former_names(self, disk: DiskView) -> FormerNames:
        """Map each former page name to the current paths. None stands for an unknown private page."""
        if not (head := history.commit_named(self._repo, "HEAD")):
            return {}
        return _traced(disk, [*_committed(self._repo, disk, head), *self._uncommitted(disk, head)])

    def _uncommitted(self, disk: DiskView, head: str) -> Iterator[_Removal]:
        repo, last, paths = self._repo, self._last, None
        if last and (last.head == head or history.commit_named(repo, last.head)):
            changes = read_diff(repo, "diff-tree", "-r", last.head, head) if last.head != head else []
            changed = disk.changed_since(last.version).union(last.blobs, (one.path for one in changes))
            paths = [path for path in changed if path not in disk.files and is_markdown(path)]
        self._last = _Missing(head, disk.version, blobs := _missing_blobs(repo, disk, head, paths))
        gone = [(_Removal(path, ""), blob) for path, blob in blobs.items() if not (repo.root / path).exists()]
        return _described(repo, gone)


def _missing_blobs(repo: Repository, disk: View, head: str, among: Collection[str] | None) -> dict[str, str]:
    """Return the blob of each page that a commit has and the disk lacks. Without `among`, look at all."""
    if among is not None and not among:
        return {}
    lines = split_paths(run_git(repo.root, "ls-tree", "-r", "-z", head, "--", *pathspecs(among or ())))
    return {
        path: about.split()[2]
        for about, _, path in (line.partition("\t") for line in lines)
        if path not in disk.files and is_markdown(path) and about.startswith("100")
    }


def _traced(disk: View, removals: list[_Removal]) -> FormerNames:
    """Follow each removal, given oldest first, to where its page is now."""
    ends: dict[str, list[str | None]] = {}  # what became of the page at each path
    found: dict[str, list[str | None]] = {}
    openings = _private_openings(disk) if any(one.opening for one in removals) else set()
    for path, moved_to, was_private, opening in reversed(removals):
        if moved_to:
            ends[path] = ends.get(moved_to, [moved_to])
        else:
            ends[path] = [None] if was_private or opening in openings else []
        found.setdefault(name_key(stem_of(path)), []).extend(ends[path])
    return found


def _opening(page: Page) -> str:
    return page.first_sentence or page.opening_heading


def _private_openings(view: View) -> set[str]:
    private = [path for path in view.maybe_hidden() if is_markdown(path) and view.is_private(path)]
    view.load(private)
    return {_opening(view.page(path)) for path in private} - {""}


def _committed(repo: Repository, disk: DiskView, head: str) -> list[_Removal]:
    """Return the committed removals, oldest first. The index caches them, so only new commits are read."""
    last, rows = disk.recall(_NOTE) or ("", [])
    known = list(map(_Removal._make, rows))
    if last != head:
        if not (last and history.commit_named(repo, last)):  # after a rebase, what was known is still true
            last, known = "", []
        known += _logged(repo, f"{last}..{head}" if last else head)
        disk.remember(_NOTE, (head, known))
    return known


def _logged(repo: Repository, commits: str) -> list[_Removal]:
    found: list[tuple[_Removal, str]] = []
    for record in read_log(repo, *WITH_RENAMES, "--diff-filter=DR", "--reverse", commits):
        _, trailers, origins = messages.parse(record.message)
        stated = {old.removeprefix(repo.prefix): new for new, old in origins.items()}
        is_move = trailers.get(messages.OPERATION) == "move"
        for change in record.changes:
            path, guessed = (change.origin, change.path) if change.origin else (change.path, "")
            moved_to = stated.get(path, "").removeprefix(repo.prefix) or guessed
            if is_markdown(path):  # a move that names no destination went to a folder that git ignores
                found.append((_Removal(path, moved_to, was_private=is_move and not moved_to), change.old))
    return list(_described(repo, found))


def _described(repo: Repository, removals: list[tuple[_Removal, str]]) -> Iterator[_Removal]:
    """Yield the removals. Where the destination is unknown, add the last version's privacy and opening."""
    blobs = read_blobs(repo, [blob for one, blob in removals if not one.moved_to])
    for one, _ in removals:
        if one.moved_to:
            yield one
            continue
        page = parse(next(blobs) or b"")  # a partial clone may lack the blob
        is_private = one.was_private or fields.secrecy(page) >= CONFIDENTIAL
        yield one._replace(was_private=is_private, opening=_opening(page))
