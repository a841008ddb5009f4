"""Telling from file events that a sweep would find nothing new, which spares a server most sweeps.

Linux queues an inotify event before the call that made the change returns. So if each folder was watched
before the last sweep listed it, an empty queue shows that nothing has changed since. Events are never
interpreted: any at all, an overflow included, calls for a sweep. watchdog can't show this, since it hands
events over on another thread.
"""

import ctypes
import os
import sys
import time
from contextlib import suppress
from io import FileIO
from pathlib import Path
from typing import NamedTuple

from vaultkit.config import Settings
from vaultkit.disk.files import UNSETTLED, Sweep, sweep

# Linux reports no write through a memory map that is still open, or through a hard link that was made from
# outside since the last sweep. To find those, a sweep is trusted for only this many times its duration.
TRUST = 200

# IN_MODIFY, IN_ATTRIB, IN_CLOSE_WRITE, both ends of a move, IN_CREATE, IN_DELETE, and a folder's own end.
_CHANGES = 0x2 | 0x4 | 0x8 | 0x40 | 0x80 | 0x100 | 0x200 | 0x400 | 0x800
# As statfs names them. Others can change behind the kernel's back, as a network, FUSE or overlay mount does.
_LOCAL_FILE_SYSTEMS = {0xEF53: "ext4", 0x58465342: "xfs", 0x9123683E: "btrfs", 0x01021994: "tmpfs"}


class _Trusted(NamedTuple):
    """A sweep that holds until an event comes, its conditions change or it expires."""

    found: Sweep
    conditions: object
    expires: float


class Monitor:
    """Sweeps a vault, unless the last sweep is known to hold. In any doubt it sweeps."""

    def __init__(self, root: Path) -> None:
        self._root = root
        self._events: FileIO | None = None
        self._last: _Trusted | None = None
        if sys.platform == "linux":
            self._libc = ctypes.CDLL(None)
            if (descriptor := self._libc.inotify_init1(os.O_NONBLOCK | os.O_CLOEXEC)) >= 0:
                self._events = FileIO(descriptor)

    def close(self) -> None:
        """Give the watches back. From then on no sweep is trusted."""
        if self._events:
            self._events.close()
        self._events = None

    def sweep(self, settings: Settings) -> Sweep:
        """Return the last sweep if nothing has changed since it began, and otherwise a new one."""
        if not self._events:
            return sweep(self._root, settings)
        last, self._last = self._last, None
        has_events, conditions = self._drain(), (settings, place := _place_of(self._root))
        if last and not has_events and last.conditions == conditions and time.monotonic() < last.expires:
            self._last = last
            return last.found
        started, watched = time.thread_time(), list[bool]()
        found = sweep(self._root, settings, lambda path: watched.append(self._watch(path)))
        if place and all(watched) and UNSETTLED not in found.stamps.values():
            self._last = _Trusted(
                found, conditions, time.monotonic() + TRUST * (time.thread_time() - started)
            )
        return found

    def _drain(self) -> bool:
        """Empty the queue, and return whether it held an event."""
        had_events = False
        while self._events and self._events.read(1 << 16):
            had_events = True
        return had_events

    def _watch(self, folder: str) -> bool:
        """Watch a folder, and return whether each change in it will be reported."""
        if not os.path.isdir(folder):  # a page with a hard link, by which it can be written unseen
            return False
        path, status = os.fsencode(folder), (ctypes.c_ulong * 32)()  # a statfs, which starts with the type
        if not self._events or self._libc.statfs(path, status) or status[0] not in _LOCAL_FILE_SYSTEMS:
            return False
        if self._libc.inotify_add_watch(self._events.fileno(), path, _CHANGES) >= 0:
            return True
        if os.access(path, os.R_OK):  # so the user's watches are used up, and other programs need them more
            self.close()
        return False


def _place_of(root: Path) -> object:
    """Return what changes, with no event, when a folder above the vault is replaced or anything mounted."""
    with suppress(OSError):
        status = root.stat()
        return status.st_dev, status.st_ino, Path("/proc/self/mountinfo").read_bytes()
    return None
