"""Conversion between a file's bytes and its blob (line endings, filters, encodings), done by git."""

import os
import sys
import unicodedata
from collections import defaultdict
from collections.abc import Iterable, Mapping
from typing import TYPE_CHECKING

from vaultkit.disk.large import LargeFile, TemporaryFile, may_be_large
from vaultkit.git import Repository, join_paths, run_git, split_paths
from vaultkit.markdown.model import MAX_ATTACHMENT_BYTES

if TYPE_CHECKING:
    from vaultkit.git.objects import Objects

_FILTERS = ("filter", "ident", "working-tree-encoding")
# With these, git reads and writes a large blob piece by piece.
_STREAMING = (
    "-c",
    "core.bigFileThreshold=10m",
    "-c",
    "core.packedGitWindowSize=8m",
    "-c",
    "core.packedGitLimit=32m",
)


def git_config(repo: Repository) -> dict[str, str]:
    """Return git's settings and its variables, such as GIT_AUTHOR_IDENT."""
    lines = os.fsdecode(run_git(repo.root, "var", "-l")).split("\n")
    return {key: value if equals else "true" for key, equals, value in (row.partition("=") for row in lines)}


def is_off(value: str | None) -> bool:
    """Whether a git setting is present and false."""
    return value is not None and value.lower() in ("false", "no", "off", "0", "")


def git_spelling(config: Mapping[str, str], path: str) -> str:
    """Return a path as git records it. On macOS that is the composed Unicode form."""
    composes = sys.platform == "darwin" and not is_off(config.get("core.precomposeunicode", "false"))
    return unicodedata.normalize("NFC", path) if composes else path


def attributes_of(repo: Repository, paths: Iterable[str], *options: str) -> dict[str, dict[str, str]]:
    """Return git's attributes by path. Looking up any other path gives none."""
    found: dict[str, dict[str, str]] = defaultdict(dict)
    command = ("check-attr", *options, "-a", "-z", "--stdin")
    env = {**(repo.env or {}), "GIT_FLUSH": "0"}  # twice as quick
    fields = split_paths(run_git(repo.root, *command, stdin=join_paths(paths), env=env))
    for path, name, value in zip(fields[::3], fields[1::3], fields[2::3], strict=True):
        found[path.removeprefix("./")][name] = value
    return found


def filter_in(attributes: Mapping[str, str]) -> str | None:
    """Return the filter driver that the attributes name, such as 'git-crypt' or 'lfs'."""
    return None if (name := attributes.get("filter")) in ("set", "unset") else name


def without_filters(config: Mapping[str, str]) -> list[str]:
    """Return options that keep git from running any filter."""
    drivers = {key.rpartition(".")[0] for key in config if key.startswith("filter.")}
    settings = (f"{driver}.{key}" for driver in drivers for key in ("clean=", "process=", "required=false"))
    return [word for setting in settings for word in ("-c", setting)]


def is_in_git(repo: Repository, path: str, data: bytes) -> bool:
    """Whether git already has the blob that `git add` would make of this content."""
    blob = _hash_object(repo, path, data, write=False)
    local = {"GIT_NO_LAZY_FETCH": "1"}  # a partial clone would send its remote the hash of private text
    found = run_git(repo.root, "cat-file", "--batch-check", stdin=blob.encode(), env=local)
    return not found.endswith(b"missing\n")


def _hash_object(repo: Repository, path: str, data: bytes, *settings: str, write: bool) -> str:
    command = (*_STREAMING, *settings, "hash-object", *(["-w"] if write else []), f"--path={path}")
    if isinstance(data, LargeFile):
        return run_git(repo.root, *command, "--", str(data.file), env=repo.env).decode().strip()
    return run_git(repo.root, *command, "--stdin", stdin=data, env=repo.env).decode().strip()


class Converter:
    """Converts the content of some paths, and starts git only for those that it could change."""

    def __init__(
        self, repo: Repository, objects: "Objects", config: Mapping[str, str], paths: Iterable[str]
    ) -> None:
        self._repo, self._objects, self._config = repo, objects, config
        self._autocrlf = config.get("core.autocrlf", "false").lower()
        self._eol = config.get("core.eol", "native").lower()
        self._attributes = attributes_of(repo, paths)

    def filter_of(self, path: str) -> str | None:
        return filter_in(self._attributes[path])

    def to_blob(self, path: str, data: bytes, previous: str | None) -> str:
        """Store the blob that `git add` would make of these bytes over `previous`, and return its id."""
        is_converted = self._is_converted(path, data, previous)
        if not is_converted and previous and previous == self._objects.blob_id(data):
            return previous
        if not (is_converted or isinstance(data, LargeFile)):
            return self._objects.add_blob(data)
        settings = ["-c", "core.fsync=loose-object,pack,pack-metadata"]
        driver = f"filter.{self.filter_of(path)}"
        if self._config.get(f"{driver}.clean") or self._config.get(f"{driver}.process"):
            settings += ["-c", f"{driver}.required=true"]  # else git stores the plain text if it fails
        return self._objects.added_by_git(_hash_object(self._repo, path, data, *settings, write=True))

    def is_blob(self, path: str, data: bytes, blob: str | None) -> bool:
        """Whether `git add` would make this blob of these bytes. Nothing is stored."""
        if blob and self._is_converted(path, data, blob):
            return blob == _hash_object(self._repo, path, data, write=False)
        return blob == self._objects.blob_id(data)

    def from_blob(self, path: str, blob: str) -> bytes:
        """Return the bytes that a checkout would write, or a LargeFile."""
        is_converted = self._filtered(path) or self._gets_crlf(path)
        form = ("--filters", f"--path={self._repo.prefix}{path}") if is_converted else ("blob",)
        if may_be_large(path) and (is_converted or self._is_large(blob)):
            return self._through_file(path, *_STREAMING, "cat-file", *form, blob)
        return run_git(self._repo.top, "cat-file", *form, blob) if is_converted else self._objects.blob(blob)

    def _is_large(self, blob: str) -> bool:
        return int(run_git(self._repo.root, "cat-file", "-s", blob)) > MAX_ATTACHMENT_BYTES

    def _through_file(self, path: str, *command: str) -> bytes:
        """Run git with its output in a temporary file, and return that content."""
        temporary = TemporaryFile()
        with temporary.file.open("wb") as output:
            run_git(self._repo.top, *command, output=output)
        return temporary.content(path)

    def is_exact(self, path: str, data: bytes | None) -> bool:
        """Whether a checkout is sure to give these bytes back."""
        if data is None:
            return True
        has_crlf = b"\r\n" in data or isinstance(data, LargeFile)  # for all we know
        changes_line_ends = self._gets_crlf(path) or (has_crlf and self._text(path) != "unset")
        return not (self._filtered(path) or changes_line_ends)

    def _is_converted(self, path: str, data: bytes, previous: str | None) -> bool:
        return self._filtered(path) or (b"\r\n" in data and self._normalized(path, previous))

    def _filtered(self, path: str) -> bool:
        return any(self._attributes[path].get(name, "unset") != "unset" for name in _FILTERS)

    def _text(self, path: str) -> str:
        """Return the effective `text` attribute: 'unset', 'auto', or a value that means text."""
        attributes = self._attributes[path]
        default = "set" if "eol" in attributes else "unset" if is_off(self._autocrlf) else "auto"
        return attributes.get("text") or attributes.get("crlf") or default

    def _normalized(self, path: str, previous: str | None) -> bool:
        if self._text(path) == "auto":  # git leaves alone a file that was committed with CRLF
            return not (previous and b"\r\n" in self._objects.blob(previous))
        return self._text(path) != "unset"

    def _gets_crlf(self, path: str) -> bool:
        if self._text(path) == "unset":
            return False
        if eol := self._attributes[path].get("eol"):
            return eol != "lf"
        if not is_off(self._autocrlf):
            return self._autocrlf != "input"
        return self._eol == "crlf" or (self._eol != "lf" and os.linesep == "\r\n")
