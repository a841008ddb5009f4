"""Telling from file events which folders a sweep must list again, which spares a server most of its work.

Linux queues an inotify event before the call that made the change returns. So if a folder was watched before
it was listed, and the queue holds no event for it, nothing in it has changed since. Of an event only its
folder is used, never the file's name or what befell it. An overflow, or an event about a folder itself, calls
for a whole sweep. watchdog can't show this, since it hands events over on another thread.
"""

import ctypes
import os
import struct
import sys
import time
from contextlib import suppress
from io import FileIO
from pathlib import Path
from typing import NamedTuple

from vaultkit.config import Settings
from vaultkit.disk.files import UNSETTLED, Sweep, list_folder, sweep

# Linux reports no write through a memory map that is still open, or through a hard link that was made from
# outside since the last sweep. To find those, a sweep is trusted for only this many times its duration.
TRUST = 200

# IN_MODIFY, IN_ATTRIB, IN_CLOSE_WRITE, both ends of a move, IN_CREATE, IN_DELETE, and a folder's own end.
_CHANGES = 0x2 | 0x4 | 0x8 | 0x40 | 0x80 | 0x100 | 0x200 | 0x400 | 0x800
# The events that are about one file in a folder: those above, but for a folder's own end.
_OF_A_FILE = _CHANGES & ~(0x400 | 0x800)
_EVENT = struct.Struct("iIII")  # its watch, its kind, a cookie, and the length of the name that follows
# As statfs names them. Others can change behind the kernel's back, as a network, FUSE or overlay mount does.
_LOCAL_FILE_SYSTEMS = {0xEF53: "ext4", 0x58465342: "xfs", 0x9123683E: "btrfs", 0x01021994: "tmpfs"}


class _Trusted(NamedTuple):
    """A sweep that holds, but for the folders with events, until its conditions change or it expires."""

    found: Sweep
    conditions: object
    expires: float


class _Listing(NamedTuple):
    """What one folder holds."""

    files: Sweep
    folders: set[str]


class Monitor:
    """Sweeps a vault, listing only the folders that may have changed. In any doubt it lists them all."""

    def __init__(self, root: Path) -> None:
        self._root = root
        self._events: FileIO | None = None
        self._last: _Trusted | None = None
        self._watched: dict[int, str] = {}  # each watch's folder
        self._listings: dict[str, _Listing] = {}
        self._unsettled: set[str] = set()  # folders with a page whose stamp is not final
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
        """Return what a sweep would find now. While nothing changes, that is the same object."""
        if not self._events:
            return sweep(self._root, settings)
        last, self._last = self._last, None
        changed, conditions = self._drain(), (settings, place := _place_of(self._root))
        holds = last and last.conditions == conditions and time.monotonic() < last.expires
        if last and holds and changed is not None and (found := self._updated(last.found, settings, changed)):
            self._last = last._replace(found=found)
            return found
        started = time.thread_time()
        is_trusted = self._list_all(settings)
        found = self._with_stamps({})
        for listing in self._listings.values():
            found.stamps.update(listing.files.stamps)
        if place and is_trusted:
            self._last = _Trusted(
                found, conditions, time.monotonic() + TRUST * (time.thread_time() - started)
            )
        return found

    def _drain(self) -> set[str] | None:
        """Empty the queue, and return the folders whose files had events, or None after any other event."""
        events = set()
        while self._events and (data := self._events.read(1 << 16)):
            at = 0
            while at < len(data):
                watch, kind, _, length = _EVENT.unpack_from(data, at)
                events.add((watch, kind))
                at += _EVENT.size + length
        if any(kind & ~_OF_A_FILE or watch not in self._watched for watch, kind in events):
            return None
        return {self._watched[watch] for watch, _ in events}

    def _updated(self, found: Sweep, settings: Settings, changed: set[str]) -> Sweep | None:
        """Return a sweep with some folders listed again, or None if a whole one is needed."""
        if not (folders := changed | self._unsettled):
            return found
        stamps = found.stamps.copy()
        for folder in folders:
            old = self._listings[folder]
            if not self._list(folder, settings) or (new := self._listings[folder]).folders != old.folders:
                return None
            for path in old.files.stamps.keys() - new.files.stamps.keys():
                del stamps[path]
            stamps |= new.files.stamps
        return self._with_stamps(stamps)

    def _list_all(self, settings: Settings) -> bool:
        """Watch and list every folder, and return whether each change from now on will be reported."""
        self._watched, self._listings, self._unsettled = {}, {}, set()
        folders, is_trusted = [""], True
        while folders:
            is_trusted &= self._watch(folder := folders.pop())
            is_trusted &= self._list(folder, settings)
            folders += self._listings[folder].folders
        return is_trusted

    def _list(self, folder: str, settings: Settings) -> bool:
        """List a folder. Return False if a page has a hard link, by which it can be written unseen."""
        folders, has_hard_link = list_folder(self._root, settings, folder, files := Sweep({}, [], [], []))
        self._listings[folder] = _Listing(files, set(folders))
        self._unsettled.discard(folder)
        if UNSETTLED in files.stamps.values():
            self._unsettled.add(folder)
        return not has_hard_link

    def _with_stamps(self, stamps: dict[str, int]) -> Sweep:
        """Return a sweep with these stamps, and all else that the folders hold."""
        found = Sweep(stamps, [], [], [])
        for files, _ in self._listings.values():
            found.attachments.extend(files.attachments)
            found.nested.extend(files.nested)
            found.symlinks.extend(files.symlinks)
        return found

    def _watch(self, folder: str) -> bool:
        """Watch a folder, and return whether each change in it will be reported as that folder's."""
        path = os.fsencode(self._root / folder)
        status = (ctypes.c_ulong * 32)()  # a statfs, which starts with the type
        if not self._events or self._libc.statfs(path, status) or status[0] not in _LOCAL_FILE_SYSTEMS:
            return False
        if (watch := self._libc.inotify_add_watch(self._events.fileno(), path, _CHANGES)) >= 0:
            return self._watched.setdefault(watch, folder) == folder  # a bind mount shows one folder twice
        if os.access(path, os.R_OK):  # so the user's watches are used up, and other programs need them more
            self.close()
        return False


def _place_of(root: Path) -> object:
    """Return what changes, with no event, when a folder above the vault is replaced or anything mounted."""
    with suppress(OSError):
        status = root.stat()
        return status.st_dev, status.st_ino, Path("/proc/self/mountinfo").read_bytes()
    return None
