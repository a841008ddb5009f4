"""Cron schedules, intervals and quiet hours. An instant is in seconds since the epoch."""

import hashlib
from datetime import datetime, time, tzinfo
from typing import NamedTuple

from cronsim import CronSim

NEVER = float("inf")


class Cron(NamedTuple):
    """A cron schedule. As in Debian's cron, a time that a clock change skips or repeats comes once."""

    expression: str
    zone: tzinfo

    def after(self, instant: float, origin: float) -> float:
        """Return the next scheduled instant after this one."""
        # Asked within a repeated hour, cronsim may answer with that hour's first pass.
        times = CronSim(self.expression, datetime.fromtimestamp(instant, self.zone))
        return next((one for one in map(datetime.timestamp, times) if one > instant), NEVER)

    def __str__(self) -> str:
        return f"{self.expression} ({self.zone})"


class Every(NamedTuple):
    """A fixed interval, counted from an origin so that a late run does not delay the next."""

    seconds: float

    def after(self, instant: float, origin: float) -> float:
        """Return the next scheduled instant after this one."""
        return origin + max(0, (instant - origin) // self.seconds + 1) * self.seconds

    def __str__(self) -> str:
        return f"every {format_duration(self.seconds)}"


class QuietHours(NamedTuple):
    """A daily span of local time, which may cross midnight."""

    start: time
    end: time
    zone: tzinfo

    def cover(self, instant: float) -> bool:
        """Whether an instant falls within the quiet hours."""
        clock = datetime.fromtimestamp(instant, self.zone).time()
        return self.start <= clock < self.end if self.start < self.end else not self.end <= clock < self.start

    def over(self, instant: float) -> float:
        """Return the first instant, from this one on, that is outside the quiet hours."""
        # Walking is right also when a clock change skips or repeats the time at which they end.
        while self.cover(instant):
            instant = instant // 60 * 60 + 60
        return instant


def stagger(key: str, window: float) -> int:
    """Return a delay in whole seconds within the window, always the same for one key."""
    return int.from_bytes(hashlib.sha256(key.encode()).digest()[:8]) % max(1, int(window))


def backoff(first: float, tries: int) -> float:
    """Return the wait after so many failed tries. It doubles each time, up to an hour."""
    return min(first * (1 << min(tries - 1, 32)), max(first, 3600))


def format_duration(seconds: float) -> str:
    """Format seconds in the largest unit that divides them, such as `15m`."""
    for unit, size in (("d", 86400), ("h", 3600), ("m", 60)):
        if seconds and not seconds % size:
            return f"{seconds / size:g}{unit}"
    return f"{seconds:g}s"
