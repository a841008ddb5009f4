"""API key rotation. A throttled key is paused, also across restarts; only its hash is stored."""

import hashlib
import time
from collections.abc import Collection, Sequence

from vaultkit.resolvers.state import ResolverState

SUSPECT_SECONDS = 3600  # a key that was refused is tried last for this long


class Keys:
    """The API keys of one service, used in rotation by one resolver."""

    def __init__(self, state: ResolverState, service: str, resolver: str, keys: Sequence[str]) -> None:
        self._state = state
        self._scope = resolver  # services throttle each endpoint by itself
        self._hashes = {key: hashlib.sha256(f"{service}\0{key}".encode()).hexdigest() for key in keys or [""]}

    def others(self, keys: Collection[str]) -> list[str]:
        return [key for key in self._hashes if key not in keys]

    def take(self, without: Collection[str], interval: float, patience: float) -> tuple[str, float]:
        """Return the next key and the wait for it. Its slot is reserved if the wait is within `patience`."""
        with self._state.opened() as db:
            rows = db.execute("SELECT key, scope, until FROM rests WHERE scope IN (?, '')", (self._scope,))
            rests, now = {(key, scope): until for key, scope, until in rows}, time.time()

            def free_at(key: str) -> float:
                return float(rests.get((self._hashes[key], self._scope), 0))

            def order(key: str) -> tuple[bool, bool, float]:
                is_suspect = rests.get((self._hashes[key], ""), 0) > now
                return free_at(key) - now > patience, is_suspect, free_at(key)

            key = min(self.others(without), key=order)
            wait = max(free_at(key) - now, 0)
            if wait <= patience and (interval or len(self._hashes) > 1):
                booking = self._hashes[key], self._scope, now + wait + interval
                db.execute("REPLACE INTO rests VALUES (?, ?, ?)", booking)
        return key, wait

    def rest(self, key: str, seconds: float) -> None:
        self._set(key, self._scope, seconds)

    def suspect(self, key: str) -> None:
        """Mark a key as rejected, so that it is tried last."""
        self._set(key, "", SUSPECT_SECONDS)

    def _set(self, key: str, scope: str, seconds: float) -> None:
        rest = self._hashes[key], scope, time.time() + seconds
        with self._state.opened() as db:
            db.execute("REPLACE INTO rests VALUES (?, ?, ?)", rest)
