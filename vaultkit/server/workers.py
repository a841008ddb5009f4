"""Thread pools that run the actions, so that the event loop never blocks."""

import asyncio
import json
import threading
from concurrent.futures import Future, ThreadPoolExecutor
from functools import partial
from pathlib import Path

from vaultkit.disk.monitor import Monitor
from vaultkit.schema import Json
from vaultkit.server.actions import ACTIONS, call
from vaultkit.server.actions.declaration import Caller
from vaultkit.server.failures import Reply, error_reply, reply_for
from vaultkit.vault import Vault
from vaultkit.vault.wiring import Wiring
from vaultkit.writer.requests import MAX_REQUEST_BYTES

# Each kind has its own queue, so none waits behind another. Writes share the vault's lock anyway.
THREADS = {"read": 2, "write": 1, "fetch": 4}
TOO_LARGE = error_reply(413, "the request is over 1 MB; split it")


class Workers:
    """A thread pool for each kind of action. Each thread opens the vault for itself."""

    def __init__(self, root: Path) -> None:
        self.root = root
        self._pools = {kind: ThreadPoolExecutor(count, kind) for kind, count in THREADS.items()}
        # One more reader takes every read that finds it free, since each thread has its own caches to warm.
        self._first_reader = self._pools["first read"] = ThreadPoolExecutor(1, "first read")
        self._first_read: Future[Reply] | None = None
        self._own = threading.local()  # a vault's SQLite connections belong to the thread that opened it
        self._monitors: list[Monitor] = []

    async def call(self, name: str, given: Json, agent: str, channel: str) -> Reply:
        """Run an action on a thread of its kind. A failure is returned as a reply."""
        kind, work = ACTIONS[name].kind, partial(self._call, name, given, agent, channel)
        if kind == "read" and (self._first_read is None or self._first_read.done()):
            running = self._first_read = self._first_reader.submit(work)
        else:
            running = self._pools[kind].submit(work)
        return await asyncio.wrap_future(running)

    def close(self) -> None:
        """Finish the calls that have begun."""
        for pool in self._pools.values():
            pool.shutdown(cancel_futures=True)
        for monitor in self._monitors:
            monitor.close()

    def _open(self, *, is_reader: bool) -> Vault:
        """Open the vault for this thread. Readers rely on file events, while every write sweeps."""
        wiring = Wiring(self.root)
        if is_reader:
            wiring.storage.monitor = Monitor(wiring.storage.root)
            self._monitors.append(wiring.storage.monitor)
        return Vault(wiring)

    def _call(self, name: str, given: Json, agent: str, channel: str) -> Reply:
        try:
            request = json.dumps(given, ensure_ascii=False, separators=(",", ":"))
            if len(request.encode()) > MAX_REQUEST_BYTES:
                return TOO_LARGE
        except (UnicodeEncodeError, RecursionError):
            return error_reply(400, "the request is nested too deeply, or is not valid Unicode; correct it")
        try:
            if not hasattr(self._own, "vault"):
                self._own.vault = self._open(is_reader=ACTIONS[name].kind == "read")
            status, body = 200, call(Caller(self._own.vault, agent, channel), name, given)
        except Exception as error:
            status, body = reply_for(error, self.root, request)
        # A file's name need not be valid Unicode, and a reply must be.
        return Reply(status, json.loads(json.dumps(body, ensure_ascii=False).encode(errors="replace")))
