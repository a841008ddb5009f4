"""Atomic file operations, and the check of which paths may be written."""

import errno
import os
import re
import stat
import sys
import time
from collections.abc import Callable, Iterable, Iterator
from contextlib import contextmanager, suppress
from functools import cache
from itertools import takewhile
from pathlib import Path

from vaultkit.disk.files import when_free
from vaultkit.disk.large import chunks
from vaultkit.errors import ConflictError, RefusedError, VaultError
from vaultkit.markdown.names import why_not_on_windows
from vaultkit.markdown.patterns import lazy_pattern

# Every name that macOS or Windows would take for '.git'.
_GIT_FOLDER = lazy_pattern(r"(\.git|git~1)[. ]*(:.*)?", re.IGNORECASE | re.DOTALL)
_IGNORED_BY_MACOS = lazy_pattern("[\u200c-\u200f\u202a-\u202e\u206a-\u206f\ufeff]")

_UNSUPPORTED = {errno.EINVAL, errno.ENOSYS, errno.ENOTSUP, errno.EOPNOTSUPP}
_NO_REPLACE, _EXCHANGE = (4, 2) if sys.platform == "darwin" else (1, 2)

_NEXT_STEPS = {
    errno.ENOSPC: "free some disk space and try again",
    errno.EDQUOT: "free some disk space and try again",
    errno.EACCES: "close any program that has it open, or make the folder writable, and try again"
    if sys.platform == "win32"
    else "make the folder writable and try again",
    errno.EPERM: "make the folder writable and try again",
    errno.EROFS: "make the folder writable and try again",
    errno.ENAMETOOLONG: "choose a shorter name",
}


def check_writable(root: Path, path: str) -> None:
    """Refuse a path that leaves the vault, or leads through a symlink, .git or a nested repository."""
    names = path.split("/")
    if any(name in ("", ".", "..") or "\0" in name for name in names):
        raise RefusedError(f"{path!r} is not a path inside the vault; write it like 'folder/page.md'")
    if sys.platform == "win32" and (reason := next(filter(None, map(why_not_on_windows, names)), None)):
        raise RefusedError(f"{path!r} can't be written: {reason}; choose another name")
    if any(_GIT_FOLDER.fullmatch(name) for name in re.split(r"[/\\]", _IGNORED_BY_MACOS.sub("", path))):
        raise RefusedError(f"{path}: .git belongs to git; choose another path")
    try:
        too_long = max(len(os.fsencode(name)) for name in names) > 255 and sys.platform == "linux"
    except UnicodeEncodeError:
        raise RefusedError(f"{path!r} is not valid Unicode; choose another name") from None
    if too_long:
        raise RefusedError(f"{path}: a name can have 255 bytes at most; choose a shorter one")
    for depth in range(1, len(names) + 1):
        step = "/".join(names[:depth])
        if _is_link(reached := os.path.join(root, step)):
            raise RefusedError(f"{path}: {step} is a symbolic link; edit the file where it really is")
        if os.path.lexists(os.path.join(reached, ".git")):
            raise RefusedError(f"{path}: {step} is a git repository of its own; make the change there")


def _is_link(file: str) -> bool:
    try:
        status = os.lstat(file)
    except OSError:
        return False
    windows_junction = 0xA0000003
    return stat.S_ISLNK(status.st_mode) or getattr(status, "st_reparse_tag", 0) == windows_junction


def create_file(root: Path, path: str, data: bytes) -> None:
    """Create a file atomically. Raise ConflictError if it exists."""
    check_writable(root, path)
    file = root / path
    with explain_write_errors(path):
        folders = missing_folders(file)
        staging = file.parents[len(folders)] / staging_name()
        try:
            write_new(staging, data)
            file.parent.mkdir(parents=True, exist_ok=True)
            if not place(staging, file):
                raise ConflictError(f"{path} already exists; choose another name")
        except BaseException:
            remove(staging)
            remove_empty(folders)
            raise
        for folder in file.parents[: len(folders) + 1]:
            sync_folder(folder)


def replace_file(root: Path, path: str, before: bytes, after: bytes) -> None:
    """Replace a file atomically, in a vault without git. Raise ConflictError if it has changed."""
    check_writable(root, path)
    file, staging = root / path, root / staging_name()
    with explain_write_errors(path):
        try:
            write_new(staging, after)
            copy_metadata(file, staging)
            if when_free(file.read_bytes) != before:
                raise ConflictError(f"{path} changed just now; run the command again")
            replace(staging, file)
        finally:
            remove(staging)


def overwrite(file: Path, data: bytes, mode: int) -> None:
    """Create or replace a file atomically, with no check for changes. It is not for pages."""
    file.parent.mkdir(parents=True, exist_ok=True)
    staging = file.with_name(staging_name())
    try:
        write_new(staging, data, mode)
        replace(staging, file)
    finally:
        remove(staging)


@contextmanager
def explain_write_errors(name: str) -> Iterator[None]:
    """Turn an OSError from writing `name` into a VaultError that says what to do."""
    try:
        yield
    except OSError as error:
        next_step = _NEXT_STEPS.get(error.errno or 0, "check the folder and its disk, then try again")
        raise VaultError(f"can't write {name}: {error.strerror or error}; {next_step}") from error


def staging_name() -> str:
    """Return a temporary file name that Syncthing never copies and Obsidian never shows."""
    return f".syncthing.vaultkit-{os.urandom(8).hex()}.tmp"


def missing_folders(file: Path) -> list[Path]:
    """Return a file's parent folders that don't exist yet, deepest first."""
    return list(takewhile(lambda folder: not folder.is_dir(), file.parents))


def remove(file: Path) -> None:
    # Asking first matters on a read-only disk, where even removing nothing fails.
    if os.path.lexists(file):
        _clear_read_only(file)
        when_free(file.unlink)


def replace(source: Path, target: Path) -> None:
    """Rename a file over another."""
    _clear_read_only(target)
    when_free(source.replace, target)


def _clear_read_only(file: Path) -> None:
    """Make a file writable on Windows, which neither replaces nor removes a read-only one."""
    if sys.platform == "win32" and file.is_file() and not os.access(file, os.W_OK):
        file.chmod(stat.S_IWRITE)


def remove_empty(folders: list[Path]) -> None:
    for folder in folders:
        with suppress(OSError):
            folder.rmdir()


def write_new(file: Path, data: bytes, mode: int = 0o666) -> None:
    """Create a file, which must not exist, and sync it."""
    with new_file(file, data, mode) as descriptor:
        sync(descriptor)


@contextmanager
def new_file(file: Path, data: bytes, mode: int) -> Iterator[int]:
    """Create a file, which must not exist, and yield its descriptor. It is not synced yet."""
    descriptor = os.open(file, os.O_WRONLY | os.O_CREAT | os.O_EXCL | getattr(os, "O_BINARY", 0), mode)
    try:
        for chunk in chunks(data):
            rest = memoryview(chunk)
            while rest:
                rest = rest[os.write(descriptor, rest) :]
        yield descriptor
    finally:
        os.close(descriptor)


def sync(descriptor: int, *, flush: bool = True) -> None:
    """Make a file durable.

    On macOS, fsync leaves the data in the drive's cache. Flushing that is slow, and covers all that was
    synced before, so in a series of files only the last needs `flush`.
    """
    os.fsync(descriptor)
    if flush and sys.platform == "darwin":
        import fcntl

        try:
            fcntl.fcntl(descriptor, fcntl.F_FULLFSYNC)
        except OSError as error:
            if error.errno not in {*_UNSUPPORTED, errno.ENOTTY}:  # as on a network share
                raise


def duplicate(file: Path, copy: Path) -> None:
    """Hard-link a file, or else copy it with its times. Nobody may change it in place."""
    if sys.platform != "win32":  # there, a program that holds the file open would hold the link too
        with suppress(OSError):
            os.link(file, copy)
            return
    status = file.stat()
    write_new(copy, when_free(file.read_bytes))
    os.utime(copy, ns=(status.st_atime_ns, status.st_mtime_ns))


def move(file: Path, target: Path) -> None:
    """Rename a file or, to another file system, copy it."""
    try:
        when_free(file.rename, target)
    except OSError as error:
        if error.errno != errno.EXDEV:
            raise
        import shutil

        write_new(target, b"", 0o600)
        with file.open("rb") as source, target.open("wb") as copy:
            shutil.copyfileobj(source, copy)
            copy.flush()
            sync(copy.fileno())
        copy_metadata(file, target)
        with suppress(PermissionError):  # FAT has no modes
            shutil.copystat(file, target)


def copy_metadata(model: Path, file: Path) -> None:
    """Give a file another's mode, owner, creation time and extended attributes, as far as the system can."""
    status = model.stat()
    if sys.platform == "win32":
        from vaultkit.disk.windows import copy_creation_time

        copy_creation_time(model, file)
    else:
        with suppress(OSError):  # only root can give a file away
            os.chown(file, status.st_uid, status.st_gid)
    if sys.platform == "linux":
        with suppress(OSError):
            for name in os.listxattr(model):
                with suppress(OSError):
                    os.setxattr(file, name, os.getxattr(model, name))
    elif sys.platform == "darwin":
        import ctypes

        acl_and_attributes = 0b101
        ctypes.CDLL(None).copyfile(os.fsencode(model), os.fsencode(file), None, acl_and_attributes)
        os.utime(file, (status.st_atime, status.st_birthtime))  # an earlier time moves the creation time back
        os.utime(file)
    with suppress(PermissionError):  # FAT has no modes
        file.chmod(stat.S_IMODE(status.st_mode))


def sync_folder(folder: Path) -> None:
    """Fsync a folder, to make its renames durable, where the system supports that."""
    if sys.platform == "win32":
        return
    descriptor = os.open(folder, os.O_RDONLY)
    try:
        sync(descriptor)
    except OSError as error:
        if error.errno not in _UNSUPPORTED:
            raise
    finally:
        os.close(descriptor)


def await_writers(files: Iterable[Path]) -> None:
    """Wait briefly for programs that have the files open for writing. Only Linux can detect them."""
    deadline = time.monotonic() + 0.25
    for file in files:
        while _has_writer(file) and time.monotonic() < deadline:
            time.sleep(0.001)


def stays_open(file: Path) -> bool:
    """Whether a program still has a file open for writing after a moment's wait."""
    if not _has_writer(file):
        return False
    await_writers([file])
    # A network file system may claim a writer for every file, so that is tested on one of our own.
    probe = file.with_name(staging_name())
    try:
        probe.touch(exist_ok=False)
        return _has_writer(file) and not _has_writer(probe)
    finally:
        remove(probe)


def _has_writer(file: Path) -> bool:
    if sys.platform == "linux" and file.is_file():
        import fcntl
        import signal

        try:
            with open(file, "rb", buffering=0) as stream:
                # A lease is refused while there is a writer. Its default signal would end this process.
                fcntl.fcntl(stream, fcntl.F_SETSIG, signal.SIGURG)
                fcntl.fcntl(stream, fcntl.F_SETLEASE, fcntl.F_RDLCK)
        except OSError as error:
            return error.errno == errno.EAGAIN
    return False


def exchange(one: Path, other: Path) -> bool:
    """Swap two files in one step. False if this file system can't."""
    return _rename(one, other, _EXCHANGE)


def place(source: Path, target: Path) -> bool:
    """Rename a file without overwriting. False if the name is taken."""
    try:
        if not _rename(source, target, _NO_REPLACE):
            _place_portably(source, target)
    except FileExistsError:
        return False
    return True


def _place_portably(source: Path, target: Path) -> None:
    if sys.platform == "win32":
        when_free(source.rename, target)  # Windows never overwrites
        return
    try:
        os.link(source, target)
    except OSError:
        if os.path.lexists(target):
            raise FileExistsError(target) from None
        source.rename(target)  # FAT has no hard links
    else:
        source.unlink()


def _rename(source: Path, target: Path, flag: int) -> bool:
    code = _system_rename()(os.fsencode(source), os.fsencode(target), flag)
    if code and code not in _UNSUPPORTED:
        raise OSError(code, os.strerror(code), str(target))
    return not code


@cache
def _system_rename() -> Callable[[bytes, bytes, int], int]:
    """Return the system's rename with flags, as a function that returns an error number."""
    import ctypes

    libc = None if sys.platform == "win32" else ctypes.CDLL(None, use_errno=True)
    current_folder = -100
    if linux := getattr(libc, "renameat2", None):
        return lambda old, new, flag: (
            linux(current_folder, old, current_folder, new, flag) and ctypes.get_errno()
        )
    if macos := getattr(libc, "renamex_np", None):
        return lambda old, new, flag: macos(old, new, flag) and ctypes.get_errno()
    return lambda old, new, flag: errno.ENOSYS
