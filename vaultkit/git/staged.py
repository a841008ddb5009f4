"""Reading staged and committed content by running git, which alone knows which index a commit uses."""

import subprocess
from collections.abc import Iterator, Mapping, Sequence
from contextlib import nullcontext
from typing import NamedTuple

from vaultkit.checks.view import in_view
from vaultkit.config import Settings
from vaultkit.errors import VaultError
from vaultkit.git import Repository, git_environment, run_git, split_paths
from vaultkit.git.filters import Filters, default_filter, smudged
from vaultkit.git.log import read_diff
from vaultkit.index.parses import BATCH, Index, Unparsed
from vaultkit.index.snapshots import Snapshot, parse_key
from vaultkit.markdown.paths import holds_links, is_canvas

SUBMODULE = "160000"
REGULAR_FILE = "100"  # how the modes of plain and executable files start


class StagedChange(NamedTuple):
    """A staged change to one file, by blob ids."""

    path: str
    old: str | None
    new: str | None
    origin: str | None = None


def parents(repo: Repository, *, amend: bool = False) -> list[str]:
    """Return the parents of the commit being made: several in a merge, the empty tree for the first."""
    head = run_git(repo.root, "rev-parse", "--quiet", "--verify", "HEAD", ok=(0, 1))
    merged = repo.git_dir / "MERGE_HEAD"
    if head and amend:
        head = run_git(repo.root, "rev-parse", "HEAD^@")
    if not head:
        return [run_git(repo.root, "hash-object", "-t", "tree", "--stdin").decode().strip()]
    return (head + merged.read_bytes() if merged.exists() else head).decode().split()


def staged_changes(repo: Repository, parent: str) -> list[StagedChange]:
    """Return the differences between a parent commit and git's index."""
    options = ("--cached", "--find-renames=20%", "--ita-invisible-in-index")
    changes = []
    for entry in read_diff(repo, "diff-index", *options, parent):
        old = entry.old if entry.old_mode.startswith(REGULAR_FILE) else None
        new = entry.new if entry.new_mode.startswith(REGULAR_FILE) else None
        if entry.origin:
            changes += [
                StagedChange(entry.origin, old, None),
                StagedChange(entry.path, None, new, entry.origin),
            ]
        elif entry.status != "U":  # a file in conflict has nothing staged yet
            changes.append(StagedChange(entry.path, old, new))
    return changes


def read_versions(
    repo: Repository, versions: Sequence[tuple[str, str]], drivers: Mapping[str, str] | None = None
) -> Iterator[bytes | None]:
    """Yield each file version's content after git's filters, or None if it does not exist.

    A version is a path, and a blob's id or `REVISION:./PATH`. `drivers` names each path's filter, by default
    as the work tree has them.
    """
    if drivers is None:
        drivers = Filters(repo).drivers({path for path, _ in versions})
    for first in range(0, len(versions), BATCH):
        batch = versions[first : first + BATCH]
        found = dict(zip(batch, read_blobs(repo, [name for _, name in batch]), strict=True))
        for driver in {drivers[path] for path, _ in batch if path in drivers}:
            filtered = [one for one in found if drivers.get(one[0]) == driver and found[one] is not None]
            ids = _described(repo, [name for _, name in filtered], "objectname")
            blobs = [(path, blob) for (path, _), blob in zip(filtered, ids, strict=True)]
            found.update(zip(filtered, smudged(repo, driver, blobs), strict=True))
        yield from (found[one] for one in batch)


def stream_version(repo: Repository, path: str, blob: str, driver: str | None, size: int) -> Iterator[bytes]:
    """Yield a large blob's content after git's filters, in chunks of `size` bytes."""
    how = ("--filters", f"--path={repo.prefix}{path}") if driver else ("blob",)
    with default_filter(driver) if driver else nullcontext(()) as options:
        command = ["git", *options, "cat-file", *how, blob]
        env = git_environment(repo.top)
        with subprocess.Popen(command, cwd=repo.top, env=env, stdout=subprocess.PIPE) as git:
            assert git.stdout
            while piece := git.stdout.read(size):
                yield piece
    if git.returncode:
        raise VaultError(f"git can't read {path}; repair its filter, or run `git fsck`")


def read_blobs(repo: Repository, names: Sequence[str]) -> Iterator[bytes | None]:
    """Yield each object as git stores it, which may be encrypted, or None if it does not exist."""
    for first in range(0, len(names), BATCH):
        batch = names[first : first + BATCH]
        output = run_git(
            repo.root, "cat-file", "--batch", stdin="".join(f"{name}\n" for name in batch).encode()
        )
        at = 0
        for _ in batch:
            start = output.index(b"\n", at) + 1
            size = output[at:start].split()[-1]
            at = start + int(size) + 1 if size.isdigit() else start
            yield output[start : at - 1] if size.isdigit() else None


def blob_sizes(repo: Repository, ids: Sequence[str]) -> list[int]:
    return [int(size) for size in _described(repo, ids, "objectsize")]


def _described(repo: Repository, names: Sequence[str], field: str) -> list[str]:
    asked = "".join(f"{name}\n" for name in names).encode()
    found = run_git(repo.root, "cat-file", f"--batch-check=%({field})", stdin=asked) if names else b""
    return found.decode().split()


class CommittedView(Snapshot):
    """A view of the vault at one commit."""

    def __init__(
        self, index: Index, settings: Settings, repo: Repository, commit: str, filters: Filters | None = None
    ) -> None:
        self._repo = repo
        self._blobs: dict[str, str] = {}
        nested = []
        for entry in split_paths(run_git(repo.root, "ls-tree", "-r", "-z", commit)):
            about, _, path = entry.partition("\t")
            if about.startswith(REGULAR_FILE):
                if "/." not in f"/{path}" or in_view(path, settings):  # the first test only saves time
                    self._blobs[path] = about[len("100644 blob ") :]
            elif about.startswith(SUBMODULE):
                nested.append(path)
        self._drivers = (filters or Filters(repo)).at(commit).drivers(self._blobs)
        super().__init__(index, settings, self._blobs, nested)

    def _fill(self, *, trust: bool) -> dict[str, str]:
        keys = dict(self._blobs)  # a page's key is its blob id, which leaves few files to look at
        for path in [path for path in keys if not path.endswith(".md")]:
            blob = keys.pop(path)
            if holds_links(path):
                keys[path] = parse_key(path, blob)
        for path in self._drivers.keys() & keys.keys():  # a file with the blob's own bytes is another page
            keys[path] += f".{self._drivers[path]}"
        lacking = self._index.lacking(keys.values())
        paths = [path for path, key in keys.items() if key in lacking]
        contents = read_versions(self._repo, [(path, self._blobs[path]) for path in paths], self._drivers)
        pairs = zip(paths, contents, strict=True)
        self._store(Unparsed(keys[path], data or b"", is_canvas(path)) for path, data in pairs)
        return keys
