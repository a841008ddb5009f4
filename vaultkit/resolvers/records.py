"""The cache of resolvers' answers, and the log of their calls."""

import datetime
import json
import sqlite3
import time
from collections import Counter, defaultdict
from statistics import median
from typing import NamedTuple

from vaultkit.resolvers.contract import DAY, Resolution, compact_json

LOG_DAYS = 90


class Usage(NamedTuple):
    """Call statistics of one resolver. Each call is counted once, in `direct` or `cached`."""

    id: str
    direct: int
    cached: int
    fallback: int  # the direct calls after which a model was asked
    empty: int
    failed: int
    median_seconds: float


def cached(db: sqlite3.Connection, request: str) -> Resolution | None:
    query = "SELECT resolution FROM answers WHERE request = ? AND expires > ?"
    if not (row := db.execute(query, (request, time.time())).fetchone()):
        return None
    stored = json.loads(row[0])
    return Resolution(**stored | {"time": datetime.datetime.fromisoformat(stored["time"])})


def keep(db: sqlite3.Connection, request: str, resolution: Resolution, seconds: float) -> None:
    """Cache an answer for so many seconds, and delete the expired ones."""
    again = resolution._replace(cost=0.0, cached=True)._asdict() | {"time": resolution.time.isoformat()}
    db.execute("DELETE FROM answers WHERE expires < ?", (time.time(),))
    db.execute("REPLACE INTO answers VALUES (?, ?, ?)", (request, time.time() + seconds, compact_json(again)))


def log(db: sqlite3.Connection, resolver: str, path: str, outcome: str, seconds: float = 0) -> None:
    """Log a call. Nothing of the request is stored, so the log holds no private text."""
    db.execute("DELETE FROM calls WHERE at < ?", (time.time() - LOG_DAYS * DAY,))
    db.execute("INSERT INTO calls VALUES (?, ?, ?, ?, ?)", (time.time(), resolver, path, outcome, seconds))


def usage(db: sqlite3.Connection) -> list[Usage]:
    counts: dict[str, Counter[str]] = defaultdict(Counter)
    times = defaultdict(list)
    for resolver, path, outcome, seconds in db.execute("SELECT resolver, path, outcome, seconds FROM calls"):
        counts[resolver].update((path, outcome))
        if path == "direct":
            times[resolver].append(seconds)
    kinds = Usage._fields[1:-1]
    return [
        Usage._make([name, *(counts[name][kind] for kind in kinds), round(median(times[name] or [0]), 3)])
        for name in sorted(counts)
    ]
