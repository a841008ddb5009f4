"""Listing and reading the vault's files, and those that come with vaultkit."""

import hashlib
import os
import sys
import time
from collections.abc import Callable, Iterator
from contextlib import ExitStack, suppress
from pathlib import Path
from typing import NamedTuple, TypeVar

from vaultkit.config import SETTINGS_FILE, Settings
from vaultkit.disk.large import content_of
from vaultkit.errors import RefusedError, VaultError
from vaultkit.markdown.model import MAX_PAGE_BYTES
from vaultkit.markdown.paths import holds_links

if sys.platform == "win32":
    from vaultkit.disk import windows

T = TypeVar("T")

IN_USE_SECONDS = 2.0  # how long to wait for a file that another program holds open
UNSETTLED = 0  # the stamp of a file that could change again without its times showing it
CLOCK_TICK_NS = 2_000_000_000  # FAT keeps the coarsest times

_PLACEHOLDER = ".icloud"
_EVICTED = "iCloud keeps it in the cloud only; download it first"

_PACKAGE = Path(__file__).parents[1]


class Sweep(NamedTuple):
    """The result of listing a vault's files."""

    stamps: dict[str, int]  # each page and canvas, with a number that changes when it does
    attachments: list[str]
    nested: list[str]  # folders that are git repositories of their own
    symlinks: list[str]


def sweep(root: Path, settings: Settings) -> Sweep:
    """List the vault with one stat for each page. Symlinks are not followed, so nothing outside is read."""
    found, folders = Sweep({}, [], [], []), [""]
    while folders:
        folders += list_folder(root, settings, folders.pop(), found)[0]
    return found


def list_folder(root: Path, settings: Settings, folder: str, found: Sweep) -> tuple[list[str], bool]:
    """Add one folder's files to `found`. Return its folders, and whether a page has a hard link.

    A folder's path ends with a slash, except the root's, which is empty.
    """
    folders, has_hard_link, stamps = [], False, found.stamps
    settled = time.time_ns() - CLOCK_TICK_NS
    change_times = _change_times(place := os.path.join(root, folder))
    for entry in _entries(place):
        name = entry.name
        if name[0] == "." and folder + name != settings.folders.observations:
            _add_hidden(found, root, folder, name)
        elif not entry.is_file(follow_symlinks=False):
            if entry.is_dir(follow_symlinks=False):
                folders.append(f"{folder}{name}/")
            elif entry.is_symlink():
                found.symlinks.append(folder + name)
        elif not (name.endswith(".md") or holds_links(name)):  # the first test only saves time
            found.attachments.append(folder + name)
        elif stat := _stat(entry):
            stamps[folder + name] = _stamp(name, stat, settled, change_times)
            if stat.st_nlink > 1:
                has_hard_link = True
    return folders, has_hard_link


def _add_hidden(found: Sweep, root: Path, folder: str, name: str) -> None:
    """Note what a hidden name stands for, if it is a nested repository or a file that iCloud evicted."""
    if name == ".git" and folder:
        found.nested.append(folder[:-1])
    elif (real := _evicted_path(folder + name)) and is_evicted(root, real):
        if holds_links(real):
            found.stamps[real] = UNSETTLED
        else:
            found.attachments.append(real)


def _entries(folder: str) -> Iterator[os.DirEntry[str]]:
    """List a folder, by its descriptor where possible, which saves each stat the path lookup."""
    with suppress(FileNotFoundError, NotADirectoryError, PermissionError), ExitStack() as stack:
        place: int | str = folder
        if sys.platform != "win32":
            place = os.open(folder, os.O_RDONLY | os.O_DIRECTORY)
            stack.callback(os.close, place)
        yield from stack.enter_context(os.scandir(place))


def _change_times(folder: str) -> dict[str, int]:
    """Return the change times of a folder's files by name, on the one system whose stat lacks them."""
    if sys.platform == "win32":
        with suppress(OSError):
            return windows.change_times(folder)
    return {}


def change_time(file: Path) -> float:
    """Return when a file was last written, renamed or otherwise changed. No program can set that time."""
    if sys.platform == "win32":
        return windows.change_time(file) / 1e9
    return file.lstat().st_ctime


def file_stamp(file: Path) -> int:
    """Return a number that changes when a file does, or UNSETTLED."""
    settled, change_times = time.time_ns() - CLOCK_TICK_NS, _change_times(str(file.parent))
    return _stamp(file.name, stat, settled, change_times) if (stat := _stat(file)) else UNSETTLED


def _stat(entry: os.DirEntry[str] | Path) -> os.stat_result | None:
    try:
        return entry.stat(follow_symlinks=False)
    except OSError:
        return None


def _stamp(name: str, stat: os.stat_result, settled: int, change_times: dict[str, int]) -> int:
    changed = change_times.get(name, stat.st_mtime_ns) if sys.platform == "win32" else stat.st_ctime_ns
    if changed > settled:
        return UNSETTLED
    # Syncthing keeps the sender's mtime and inode numbers recur, so it takes all four.
    return hash((stat.st_size, stat.st_mtime_ns, changed, stat.st_ino))


def when_free(action: Callable[..., T], *arguments: object) -> T:
    """Call a function on a file. On Windows, retry while an editor, scanner or sync service holds it open."""
    deadline = time.monotonic() + IN_USE_SECONDS
    while sys.platform == "win32" and time.monotonic() < deadline:
        try:
            return action(*arguments)
        except PermissionError:
            time.sleep(0.02)
    return action(*arguments)


def is_evicted(root: Path, path: str) -> bool:
    """Whether iCloud has replaced a file with a placeholder. The file exists, but not on this disk."""
    folder, name = os.path.split(file := os.path.join(root, path))
    return os.path.lexists(os.path.join(folder, f".{name}{_PLACEHOLDER}")) and not os.path.lexists(file)


def _evicted_path(path: str) -> str | None:
    """Return the path that an iCloud placeholder stands for, or None for any other file."""
    folder, slash, name = path.rpartition("/")
    real = name[1:].removesuffix(_PLACEHOLDER)
    return folder + slash + real if name == f".{real}{_PLACEHOLDER}" and real[:1] not in ("", ".") else None


def files_under(root: Path, folder: str) -> list[str]:
    """Return every file below a folder, including hidden files and symbolic links."""
    top = root / folder
    if not os.path.isdir(top) or top.resolve() != root.resolve() / folder:
        return []
    paths = (Path(at, name) for at, folders, names in os.walk(top) for name in (*folders, *names))
    files = (path.relative_to(root).as_posix() for path in paths if path.is_symlink() or not path.is_dir())
    return sorted({_evicted_path(file) or file for file in files})


def read_file(root: Path, path: str) -> bytes | None:
    """Return a file's bytes, or None if it does not exist."""
    return _read(root, path, Path.read_bytes)


def read_content(root: Path, path: str) -> bytes | None:
    """Return a file's bytes, a LargeFile for a large attachment, or None if it does not exist."""
    return _read(root, path, lambda file: content_of(file, path))


def _read(root: Path, path: str, read: Callable[[Path], bytes]) -> bytes | None:
    try:
        return when_free(read, root / path)
    except (FileNotFoundError, NotADirectoryError):
        if is_evicted(root, path):
            raise RefusedError(f"{path}: {_EVICTED}") from None
        return None
    except OSError as error:
        raise VaultError(f"cannot read {path}: {error.strerror}") from None


def read_page(root: Path, path: str) -> bytes:
    """Return a page's bytes. One that is over the size limit is cut off just past the limit."""
    try:
        with when_free(lambda: open(os.path.join(root, path), "rb")) as file:
            # Reading up to a limit sets that much memory aside, however small the file.
            return file.read(MAX_PAGE_BYTES + 1 if os.fstat(file.fileno()).st_size > MAX_PAGE_BYTES else -1)
    except FileNotFoundError as error:
        if is_evicted(root, path):
            error.strerror = _EVICTED
        raise


def blob_id(data: bytes) -> str:
    """Return git's SHA-1 blob id for these bytes."""
    return hashlib.sha1(b"blob %d\0%b" % (len(data), data), usedforsecurity=False).hexdigest()


def find_root(start: Path) -> Path:
    """Return the enclosing vault: the nearest folder with vault.yaml, else .obsidian, else .git."""
    for mark in (SETTINGS_FILE, ".obsidian", ".git"):
        for folder in (start, *start.parents):
            if (folder / mark).exists():
                return folder
    raise VaultError(
        f"{start} is in no vault; read it as one with `vault -C .`, name another, or run `vault init`"
    )


def bundled(path: str) -> Path:
    """Return a file that comes with vaultkit: in the package if installed, and beside it in a checkout."""
    return (_PACKAGE / "bundled" if (_PACKAGE / "bundled").is_dir() else _PACKAGE.parent) / path


def bundled_text(path: str) -> str:
    """Return a bundled file's text with LF line endings, whatever the checkout made of them."""
    return bundled(path).read_text(encoding="utf-8")
