"""A service's keys take turns. One that is throttled rests, also across restarts; only its hash is stored."""

import hashlib
import time
from collections.abc import Collection, Sequence

from vaultkit.resolvers.state import ResolverState

SUSPECT_SECONDS = 3600  # a key that was refused is tried last for this long


class Keys:
    def __init__(self, state: ResolverState, service: str, resolver: str, keys: Sequence[str]) -> None:
        self._state = state
        self._scope = resolver  # services throttle each endpoint by itself
        self._hashes = {key: hashlib.sha256(f"{service}\0{key}".encode()).hexdigest() for key in keys or [""]}

    def others(self, keys: Collection[str]) -> list[str]:
        return [key for key in self._hashes if key not in keys]

    def take(self, without: Collection[str], interval: float, patience: float) -> tuple[str, float]:
        """The key whose turn is next, and the wait for it. The turn is booked if that is short enough."""
        with self._state.opened() as db:
            rows = db.execute("SELECT key, scope, until FROM rests WHERE scope IN (?, '')", (self._scope,))
            rests, now = {(key, scope): until for key, scope, until in rows}, time.time()

            def free_at(key: str) -> float:
                return float(rests.get((self._hashes[key], self._scope), 0))

            def turn(key: str) -> tuple[bool, bool, float]:
                is_suspect = rests.get((self._hashes[key], ""), 0) > now
                return free_at(key) - now > patience, is_suspect, free_at(key)

            key = min(self.others(without), key=turn)
            wait = max(free_at(key) - now, 0)
            if wait <= patience and (interval or len(self._hashes) > 1):
                booking = self._hashes[key], self._scope, now + wait + interval
                db.execute("REPLACE INTO rests VALUES (?, ?, ?)", booking)
        return key, wait

    def rest(self, key: str, seconds: float) -> None:
        self._set(key, self._scope, seconds)

    def suspect(self, key: str) -> None:
        self._set(key, "", SUSPECT_SECONDS)

    def _set(self, key: str, scope: str, seconds: float) -> None:
        rest = self._hashes[key], scope, time.time() + seconds
        with self._state.opened() as db:
            db.execute("REPLACE INTO rests VALUES (?, ?, ?)", rest)
