"""Running git for a vault, and `Repository`, which locates the vault in its work tree."""

import hashlib
import os
import subprocess
from collections.abc import Collection, Iterable, Mapping
from contextlib import suppress
from pathlib import Path
from typing import IO, NamedTuple

from vaultkit.config import PRIVATE_FOLDER
from vaultkit.errors import VaultError
from vaultkit.markdown.paths import in_private_folder

_LOCATION_VARIABLES = ("GIT_DIR", "GIT_WORK_TREE", "GIT_COMMON_DIR")
# `git --literal-pathspecs` and the like hand these to hooks, and they change what our pathspecs match.
_PATHSPEC_VARIABLES = tuple(f"GIT_{kind}_PATHSPECS" for kind in ("LITERAL", "GLOB", "NOGLOB", "ICASE"))


def git_environment(folder: Path) -> dict[str, str]:
    """Return an environment in which git finds the folder's own repository, even in another's hook."""
    dropped = _LOCATION_VARIABLES + _PATHSPEC_VARIABLES
    env = {name: value for name, value in os.environ.items() if name not in dropped}
    if index := env.get("GIT_INDEX_FILE"):  # a pre-commit hook needs it to see what is being committed
        home = Path(index).parent
        if (home / "HEAD").is_file() and home.resolve() != _git_dir_of(folder):
            del env["GIT_INDEX_FILE"]
    return env


def _git_dir_of(folder: Path) -> Path | None:
    """Return the nearest `.git` folder, or the one that a `.git` file points to."""
    folder = Path(folder).resolve()
    for top in (folder, *folder.parents):
        if (top / ".git").is_dir():
            return (top / ".git").resolve()
        if (top / ".git").is_file():
            pointer = os.fsdecode((top / ".git").read_bytes())
            return (top / pointer.removeprefix("gitdir: ").rstrip("\r\n")).resolve()
    return None


def run_git(
    folder: Path,
    *args: str,
    stdin: bytes = b"",
    env: Mapping[str, str] | None = None,
    ok: Iterable[int] = (0,),
    output: IO[bytes] | int = subprocess.PIPE,
) -> bytes:
    """Run git in a folder and return its output, unless that goes to a file. A status outside `ok` raises."""
    try:
        whole = {**git_environment(folder), **(env or {})}
        done = subprocess.run(
            ["git", *args], cwd=folder, input=stdin, stdout=output, stderr=subprocess.PIPE, env=whole
        )
    except FileNotFoundError:
        raise VaultError("git is not on the PATH; install it from https://git-scm.com") from None
    if done.returncode not in ok:
        command = next(word for word in args[::2] if word != "-c")
        raise VaultError(f"git {command} failed in {folder}: {os.fsdecode(done.stderr).strip()}")
    return done.stdout or b""


def split_paths(output: bytes) -> list[str]:
    """Split git's `-z` output into its fields."""
    return os.fsdecode(output).split("\0")[:-1]


def join_paths(paths: Iterable[str]) -> bytes:
    """Encode paths as input for git's `-z --stdin`."""
    # The leading ./ keeps a name that starts with ':' from being read as pathspec magic.
    return b"".join(os.fsencode(f"./{path}\0") for path in paths)


def pathspecs(paths: Collection[str]) -> list[str]:
    """Return literal pathspecs, or none for many paths.

    Many would overflow the command line, and git compares each with every entry.
    """
    return [f":(literal){path}" for path in paths] if len(paths) <= 30 else []


class TreeEntry(NamedTuple):
    """A file's mode and object id in a tree or in git's index."""

    mode: int
    id: str


class Repository(NamedTuple):
    """The work tree that holds a vault. Paths given to its methods are relative to the vault."""

    root: Path  # the vault
    git_dir: Path  # this work tree's own: HEAD, index, and our lock and journal
    common_dir: Path  # shared between work trees: objects and refs
    prefix: str  # the vault's path in the work tree: empty, or ending in '/'
    env: Mapping[str, str] | None = None  # what git needs to know if `root` is in a temporary work tree

    @classmethod
    def find(cls, root: Path) -> "Repository | None":
        if not _git_dir_of(root):
            return None
        found = run_git(root, "rev-parse", "--absolute-git-dir", "--git-common-dir", "--show-prefix")
        git_dir, common_dir, prefix = os.fsdecode(found).split("\n")[:3]
        return cls(root, Path(git_dir), (root / common_dir).resolve(), prefix)

    @staticmethod
    def has_journal(root: Path) -> bool:
        """Whether a vault's `journal_folder` exists. Every command asks, so this runs no git."""
        git_dir = _git_dir_of(root)
        return bool(git_dir and Repository(root, git_dir, git_dir, "").journal_folder.exists())

    @property
    def state_dir(self) -> Path:
        """The folder for local state. It is in the git directory, which Syncthing never copies."""
        return self.git_dir / "vaultkit"

    @property
    def journal_folder(self) -> Path:
        """The folder that exists while a commit is in progress, or after one was interrupted."""
        return self.state_dir / "landing"

    def head_mark(self) -> list[bytes]:
        """Return a value that changes whenever HEAD moves. Servers ask at each read, so it runs no git."""

        def read(file: Path) -> bytes:
            with suppress(OSError):
                return file.read_bytes()
            return b""

        head = read(self.git_dir / "HEAD")
        refs = os.fsdecode(head.removeprefix(b"ref:").strip()), "packed-refs", "reftable/tables.list"
        return [head, *(read(self.common_dir / name) for name in refs)]

    def own_state(self, name: str) -> Path:
        """Return a path in `state_dir` for this vault alone, since one repository may hold several."""
        mark = hashlib.sha256(self.prefix.encode(errors="backslashreplace")).hexdigest()[:8]
        return self.state_dir / (f"{name}-{mark}" if self.prefix else name)

    @property
    def top(self) -> Path:
        """The root of the work tree."""
        return (self.root / ("../" * self.prefix.count("/"))).resolve()

    def staged(self, paths: Iterable[str]) -> dict[str, TreeEntry]:
        """Return the entries in git's index for those of the paths that it tracks."""
        wanted = set(paths)
        rows = (line.split("\t", 1) for line in self._listing(wanted, "--stage"))
        return {
            path: TreeEntry(int(entry[:6], 8), entry.split()[1]) for entry, path in rows if path in wanted
        }

    def never_committed(self, paths: Iterable[str]) -> set[str]:
        """Return the paths that are not in HEAD, except those ignored or in a nested repository."""
        wanted = set(paths)
        command = ("ls-tree", "-r", "-z", "--name-only", "HEAD", "--", *pathspecs(wanted))
        wanted -= set(
            split_paths(run_git(self.root, *command, ok=(0, 128))) if wanted else ()
        )  # it may be unborn
        listed = wanted.intersection(self._listing(wanted, "--cached", "--others", "--exclude-standard"))
        return {path for path in listed if not in_private_folder(path)}

    def _listing(self, wanted: set[str], *options: str) -> list[str]:
        """Return the lines of `git ls-files` for these paths, and perhaps for others."""
        command = ("ls-files", *options, "-z", "--", *pathspecs(wanted))
        return split_paths(run_git(self.root, *command, env=self.env)) if wanted else []

    def ignored(self, paths: Iterable[str]) -> set[str]:
        """Return the untracked paths that git ignores or that are in the private folder."""
        matched = self.ignore_rules(paths).keys()
        return matched - self.staged(matched).keys()

    def ignore_rules(self, paths: Iterable[str]) -> dict[str, str]:
        """Return the ignore pattern that matches each path, if one does, even for tracked files."""
        asked = join_paths(paths := list(paths))
        if not asked:
            return {}
        # Given the index, git would take 'a[1].md' for a pattern and call it tracked because 'a1.md' is.
        command = ("check-ignore", "--no-index", "--verbose", "-z", "--stdin")
        fields = split_paths(run_git(self.root, *command, stdin=asked, env=self.env, ok=(0, 1)))
        matches = zip(fields[2::4], fields[3::4], strict=True)
        rules = {path.removeprefix("./"): rule for rule, path in matches if not rule.startswith("!")}
        return rules | dict.fromkeys(filter(in_private_folder, paths), f"{PRIVATE_FOLDER}/")
