"""The `schedule` and `notices` sections of the machine's config."""

import re
from collections.abc import Callable, Collection, Mapping
from datetime import UTC, datetime, time, tzinfo
from pathlib import Path
from typing import Any, Generic, NamedTuple, TypeVar

from cronsim import CronSim, CronSimError

from vaultkit.config.entries import ConfigValue
from vaultkit.disk.files import read_file
from vaultkit.disk.machine import machine_file, machine_section, time_zone
from vaultkit.schedule.timing import Cron, Every, QuietHours

T = TypeVar("T")

_ID = re.compile(r"\w[\w-]{0,47}")
_SPAN = re.compile(r"(\d{1,8}(?:\.\d{1,6})?) ?(second|sec|minute|min|hour|day|week|[smhdw](?!s))s? ?")
_UNITS = {"s": 1, "m": 60, "h": 3600, "d": 86400, "w": 604800}
_YEAR = 366 * 86400
_HOURS = re.compile(r"(\d\d?)(?::(\d\d))? ?(?:-|–|to) ?(\d\d?)(?::(\d\d))?")
_NICKNAMES = {"@hourly": "0 * * * *", "@daily": "0 0 * * *", "@weekly": "0 0 * * 0", "@monthly": "0 0 1 * *"}


class Job(NamedTuple):
    """One entry under `jobs`. Durations are in seconds."""

    id: str
    run: str  # the name of its task
    when: Cron | Every | None = None  # without one, only `vault schedule run` starts it
    quiet: QuietHours | None = None
    when_quiet: str = "defer"
    stagger: float = 60
    timeout: float = 600
    retries: int = 2
    backoff: float = 10
    circuit: int = 3  # so many failed runs in a row open it
    cooldown: float = 6 * 3600


class ScheduleConfig(NamedTuple):
    """The jobs of a vault, and how many may run at once."""

    jobs: Mapping[str, Job] = {}
    max_concurrent: int = 2


class Recipients(NamedTuple):
    """The apprise URLs that notices go to, and the hours in which none is sent."""

    urls: tuple[str, ...] = ()
    quiet: QuietHours | None = None

    def __repr__(self) -> str:
        return f"Recipients({len(self.urls)} secret URLs)"


class ReloadingConfig(Generic[T]):
    """A callable that returns the current config, parsed again only when the file has changed."""

    def __init__(self, parse: Callable[[], T]) -> None:
        self._parse = parse
        self._last: tuple[bytes | None, T] | None = None

    def __call__(self) -> T:
        file = machine_file()
        data = read_file(file.parent, file.name)
        if self._last is None or self._last[0] != data:
            self._last = data, self._parse()
        return self._last[1]


def _seconds(entry: ConfigValue, least: float = 0) -> float:
    text = " ".join(entry.text().lower().split())
    seconds = sum(float(number) * _UNITS[unit[0]] for number, unit in _SPAN.findall(text))
    if (text != "0" and _SPAN.sub("", text)) or not least <= seconds <= _YEAR:
        entry.fail(f"should be a span such as 30s, 15m, 1h30m or 7d, from {least:g}s to a year")
    return float(seconds)


_OPTIONS: dict[str, Callable[[ConfigValue], Any]] = {
    "when_quiet": lambda entry: entry.choice(("skip", "defer", "silent-run")),
    "stagger": _seconds,
    "timeout": lambda entry: _seconds(entry, 1),
    "retries": lambda entry: entry.number(0, 20),
    "backoff": _seconds,
    "circuit": lambda entry: entry.number(1, 1000),
    "cooldown": _seconds,
}
_CLOCK = ("timezone", "quiet_hours")
_SHARED = (*_CLOCK, *_OPTIONS)  # given beside `jobs`, these hold for each job that does not set them


def load_schedule(root: Path, tasks: Collection[str]) -> ScheduleConfig:
    """Read a vault's jobs from the machine's config. `tasks` names what a job can run."""
    given = machine_section(root, "schedule").section(("jobs", "max_concurrent", *_SHARED))
    jobs: dict[str, Job] = {}
    for name, entry in given["jobs"].items(empty=True):
        if not _ID.fullmatch(name) or name.lower() in jobs:
            entry.fail("should have a name of its own, of up to 48 letters, digits and hyphens")
        jobs[name.lower()] = _job(name.lower(), entry, given, tasks)
    if "max_concurrent" in given:
        return ScheduleConfig(jobs, given["max_concurrent"].number(1, 64))
    return ScheduleConfig(jobs)


def _job(name: str, entry: ConfigValue, shared: Mapping[str, ConfigValue], tasks: Collection[str]) -> Job:
    given = {**shared, **entry.section(("run", "cron", "every", *_SHARED))}
    if "run" not in given and name not in tasks:
        entry.fail(f"should say what to `run`: one of {', '.join(tasks)}")
    if "cron" in given and "every" in given:
        entry.fail("should have `cron` or `every`, not both")
    every = Every(_seconds(given["every"], 1)) if "every" in given else None
    return Job(
        id=name,
        run=given["run"].choice(tasks) if "run" in given else name,
        when=_cron(given["cron"], time_zone(given.get("timezone"))) if "cron" in given else every,
        quiet=_quiet_hours(given),
        **{key: read(given[key]) for key, read in _OPTIONS.items() if key in given},
    )


def _cron(entry: ConfigValue, zone: tzinfo) -> Cron:
    fields = _NICKNAMES.get(entry.text().lower(), entry.text()).split()
    should = 'should be minute, hour, day, month and weekday, such as "30 3 * * *"'
    if len(fields) != 5:
        entry.fail(should)
    try:
        CronSim(" ".join(fields), datetime.now(UTC))
    except CronSimError as error:
        entry.fail(f"{should} ({str(error).lower()})")
    return Cron(" ".join(fields), zone)


def _quiet_hours(given: Mapping[str, ConfigValue]) -> QuietHours | None:
    entry = given.get("quiet_hours")
    if entry is None or entry.text().lower() in ("none", "off"):
        return None
    found = _HOURS.fullmatch(entry.text())
    h1, m1, h2, m2 = map(int, found.groups("0")) if found else (0, 0, 0, 0)
    if max((h1, m1), (h2, m2)) > (24, 0) or max(m1, m2) > 59 or (h1 % 24, m1) == (h2 % 24, m2):
        entry.fail("should be two different times, such as 22:00-07:00, or `none`")
    return QuietHours(time(h1 % 24, m1), time(h2 % 24, m2), time_zone(given.get("timezone")))


def load_recipients(root: Path) -> Recipients:
    """Read from the machine's config where a vault's notices go."""
    own = machine_section(root, "notices").section(("urls", *_CLOCK))
    if "urls" not in own:
        return Recipients()
    should = "a list of apprise URLs, such as ntfys://HOST/TOPIC"
    urls = dict.fromkeys(entry.matching(r"(?s).*://.*", should) for entry in own["urls"].each())
    shared = {key.lower(): entry for key, entry in machine_section(root, "schedule").items()}
    return Recipients(tuple(urls), _quiet_hours(shared | own))
