"""One file's history in git: its versions across renames, and where it was moved."""

from collections.abc import Iterator, Mapping, Sequence
from itertools import pairwise
from typing import NamedTuple

from vaultkit.disk.files import change_time
from vaultkit.git import Repository, history, run_git
from vaultkit.git.conversion import Converter, git_config
from vaultkit.git.edits import kept
from vaultkit.git.log import WITH_CHANGES, LogRecord, log_items
from vaultkit.git.messages import OPERATION, parse
from vaultkit.git.plumbing import open_objects

MAX_VERSIONS = 100  # that are read and compared for one merge


class Version(NamedTuple):
    """A file as a commit left it or, if the commit deleted it, as it was before."""

    commit: str
    time: int
    status: str  # git's A, M or D
    path: str
    blob: str
    trailers: Mapping[str, str]
    moved: Mapping[str, str]


def changes(repo: Repository, path: str, start: str = "HEAD") -> Iterator[Version]:
    """Yield a version for each commit that touched a path, newest first. History is read lazily."""
    for item in log_items(repo, *WITH_CHANGES, "--ignore-missing", start, path=path):
        if isinstance(item, LogRecord):
            commit = item
        elif item.path == path:
            blob = item.old if item.status == "D" else item.new
            _, trailers, moved = parse(commit.message)
            yield Version(commit.id, int(commit.author_time or 0), item.status, path, blob, trailers, moved)


def lineage(repo: Repository, path: str) -> Iterator[Version]:
    """Yield the versions of the file that HEAD has at a path, newest first, following renames."""
    found = changes(repo, path)
    while (version := next(found, None)) and version.status != "D":
        yield version
        if version.status == "A" or repo.prefix + version.path in version.moved:
            if not (origin := _origins(repo, version).get(version.path)):
                return
            found = changes(repo, origin, f"{version.commit}^")


def moved_to(repo: Repository, path: str) -> str | None:
    """Return the path in HEAD of the file that was last here. None if it was deleted, or never committed."""
    version = next(changes(repo, path), None)
    while version and version.status == "D":
        new = next((new for new, old in _origins(repo, version).items() if old == version.path), None)
        if new is None:
            return None
        since = list(changes(repo, new, f"{version.commit}..HEAD"))
        if not (version := next((one for one in reversed(since) if one.status == "D"), None)):
            return new
    return version.path if version else None


def _origins(repo: Repository, version: Version) -> dict[str, str]:
    """Map a commit's moved files to their old paths, from its trailers or else by git's guess."""
    if OPERATION in version.trailers:
        return {new[len(repo.prefix) :]: old[len(repo.prefix) :] for new, old in version.moved.items()}
    return history.guessed_origins(repo, version.commit)


def older_than(repo: Repository, copy: str, versions: Sequence[Version]) -> list[Version]:
    """Return the versions from before a conflict copy arrived. Later ones hold the other side's edits."""
    arrived = change_time(repo.root / copy)  # its mtime is the sender's
    later: Sequence[str] = ()
    if first := _first_commit(repo, copy):
        later = run_git(repo.root, "rev-list", "HEAD", "--not", f"{first}^@").decode().split()
    return [version for version in versions if version.time <= arrived and version.commit not in later]


def _first_commit(repo: Repository, copy: str) -> str | None:
    """Return the commit that added a conflict copy, if any. An earlier copy may have had the same name."""
    versions = list(changes(repo, copy))
    if not versions or versions[0].status == "D":
        return None
    for version, earlier in pairwise(versions):
        if earlier.status == "D" and earlier.blob != version.blob:  # an undo brings the same one back
            return version.commit
    return versions[-1].commit


def contents(repo: Repository, versions: Sequence[Version]) -> list[bytes]:
    """Return the bytes of up to MAX_VERSIONS of the newest versions, oldest first."""
    config = git_config(repo)
    with open_objects(repo, config) as objects:
        converter = Converter(repo, objects, config, {version.path for version in versions})
        return [converter.from_blob(one.path, one.blob) for one in reversed(versions[:MAX_VERSIONS])]


def kept_contents(repo: Repository, path: str) -> list[bytes]:
    """Return the versions of a file that git ignores, oldest first, from the undo records."""
    edits = (
        edit for commit in history.log(repo, path) for edit in kept(repo, commit.kept_as) if edit.path == path
    )
    found = [data for edit in edits for data in (edit.after, edit.before) if data is not None]
    return [*dict.fromkeys(found)][:MAX_VERSIONS][::-1]
