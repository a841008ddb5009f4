"""The file times that Python's `os` can't read or set on Windows, where `st_ctime` is the creation time."""

import ctypes
import struct
import sys
from collections.abc import Iterator
from contextlib import contextmanager
from ctypes import wintypes
from pathlib import Path

assert sys.platform == "win32"

_LIST_FOLDER, _READ_ATTRIBUTES, _WRITE_ATTRIBUTES = 0x1, 0x80, 0x100
_SHARE_ALL, _OPEN_EXISTING, _FOLDERS_AND_LINKS_TOO = 0x7, 3, 0x02200000
_UNIX_EPOCH = 116_444_736_000_000_000  # in Windows' ticks of 100 ns

_BASIC_INFO, _FOLDER_INFO = 0, 10
_BASIC = struct.Struct("<16xqq8x")  # of FILE_BASIC_INFO: LastWriteTime and ChangeTime
# Of FILE_ID_BOTH_DIR_INFO: NextEntryOffset, LastWriteTime, ChangeTime and FileNameLength. The name follows.
_ENTRY = struct.Struct("<I20xqq20xI40x")

_kernel = ctypes.WinDLL("kernel32", use_last_error=True)
_kernel.CreateFileW.restype = wintypes.HANDLE


def change_time(file: Path) -> int:
    """Return when a file last changed in any way, in nanoseconds."""
    info = ctypes.create_string_buffer(_BASIC.size)
    with _opened(str(file), _READ_ATTRIBUTES) as handle:
        if not _kernel.GetFileInformationByHandleEx(handle, _BASIC_INFO, info, len(info)):
            raise ctypes.WinError(ctypes.get_last_error())
    return _nanoseconds(*_BASIC.unpack(info))


def change_times(folder: str) -> dict[str, int]:
    """Return the `change_time` of all that is in a folder, by name, without opening any of it."""
    times, info = {}, ctypes.create_string_buffer(1 << 16)
    with _opened(folder, _LIST_FOLDER) as handle:
        while _kernel.GetFileInformationByHandleEx(handle, _FOLDER_INFO, info, len(info)):
            at, step = 0, -1
            while step:
                step, written, changed, size = _ENTRY.unpack_from(info, at)
                name = ctypes.string_at(ctypes.addressof(info) + at + _ENTRY.size, size)
                times[name.decode("utf-16-le", "surrogatepass")] = _nanoseconds(written, changed)
                at += step
    return times


def copy_creation_time(model: Path, file: Path) -> None:
    created = wintypes.FILETIME()
    with _opened(str(model), _READ_ATTRIBUTES) as old, _opened(str(file), _WRITE_ATTRIBUTES) as new:
        if _kernel.GetFileTime(old, ctypes.byref(created), None, None):
            _kernel.SetFileTime(new, ctypes.byref(created), None, None)


def _nanoseconds(written: int, changed: int) -> int:
    return ((changed or written) - _UNIX_EPOCH) * 100  # FAT keeps no change time


@contextmanager
def _opened(path: str, access: int) -> Iterator[wintypes.HANDLE]:
    handle = _kernel.CreateFileW(path, access, _SHARE_ALL, None, _OPEN_EXISTING, _FOLDERS_AND_LINKS_TOO, None)
    if handle == wintypes.HANDLE(-1).value:
        raise ctypes.WinError(ctypes.get_last_error())
    try:
        yield wintypes.HANDLE(handle)
    finally:
        _kernel.CloseHandle(wintypes.HANDLE(handle))
