"""The timing rules, on a clock that is stepped through whole days."""

from datetime import datetime, time
from itertools import pairwise
from zoneinfo import ZoneInfo

import pytest

from vaultkit.schedule import rules
from vaultkit.schedule.config import Job
from vaultkit.schedule.rules import JobState, RunOutcome
from vaultkit.schedule.tasks import TaskResult
from vaultkit.schedule.timing import Cron, Every, QuietHours, stagger

BERLIN = ZoneInfo("Europe/Berlin")
SPRING, AUTUMN = "2026-03-29T00:00+01:00", "2026-10-25T00:00+02:00"
JUNE = "2026-06-01T12:00+02:00"
NIGHT = QuietHours(time(22), time(7), BERLIN)


def at(text):
    return datetime.fromisoformat(text).timestamp()


def job(when, **options):
    return Job("job", "work", when, **{"stagger": 0} | options)


def starts(job, start, hours, kind="succeeded", step=60, state=None):
    """When the job starts, if the scheduler looks at it every `step` seconds."""
    found, state = [], state or JobState()
    for now in range(int(at(start)), int(at(start) + hours * 3600), step):
        state = rules.with_valid_origin(state, now)
        if rules.due(job, state) <= now:
            if held := rules.held_back(job, state, now):
                state = held[0]
            else:
                found.append(now)
                state = rules.ended(
                    job, rules.started(job, state, now), RunOutcome(kind, TaskResult("")), now
                )
    return found


def shown(instants, zone=BERLIN):
    return [f"{datetime.fromtimestamp(one, zone):%d %H:%M%z}"[:-2] for one in instants]


@pytest.mark.parametrize(
    ("cron", "start", "expected"),
    [
        ("30 2 * * *", SPRING, ["29 03:00+02", "30 02:30+02"]),
        ("0,30 2,3 * * 0", SPRING, ["29 03:00+02", "29 03:30+02"]),
        ("30 2 * * *", AUTUMN, ["25 02:30+02", "26 02:30+01"]),
        ("0 9 * * *", SPRING, ["29 09:00+02", "30 09:00+02"]),
        ("0 9 * * *", AUTUMN, ["25 09:00+01", "26 09:00+01"]),
    ],
)
def test_a_fixed_time_comes_once_on_the_day_of_a_clock_change(cron, start, expected):
    assert shown(starts(job(Cron(cron, BERLIN)), start, 46)) == expected


def test_a_run_in_the_repeated_hour_does_not_bring_back_its_first_pass():
    daily = job(Cron("30 2 * * *", BERLIN))
    state = JobState(origin=at(JUNE), served=at("2026-10-25T02:10+01:00"))
    assert shown([rules.due(daily, state)]) == ["26 02:30+01"]


@pytest.mark.parametrize("start", [SPRING, AUTUMN])
@pytest.mark.parametrize("when", [Cron("*/30 * * * *", BERLIN), Every(1800)], ids=str)
def test_frequent_jobs_keep_their_pace_through_a_clock_change(when, start):
    times = starts(job(when), start, 6)
    assert [later - earlier for earlier, later in pairwise(times)] == [1800] * 11


def test_a_clock_change_of_half_an_hour():
    zone = ZoneInfo("Australia/Lord_Howe")
    times = starts(job(Cron("15 2 * * *", zone)), "2026-10-04T00:00+10:30", 30)
    assert shown(times, zone) == ["04 02:30+11", "05 02:15+11"]


@pytest.mark.parametrize("when", [Cron("0 * * * *", BERLIN), Every(3600)], ids=str)
def test_missed_runs_fold_into_one(when):
    state = JobState(origin=at(JUNE), served=at(JUNE))
    assert shown(starts(job(when), "2026-06-20T08:20+02:00", 1, state=state)) == [
        "20 08:20+02",
        "20 09:00+02",
    ]


@pytest.mark.parametrize(
    ("policy", "expected"),
    [
        ("skip", ["01 18:00+02", "02 12:00+02"]),
        ("defer", ["01 18:00+02", "02 07:00+02", "02 12:00+02"]),
        ("silent-run", ["01 18:00+02", "02 00:00+02", "02 06:00+02", "02 12:00+02"]),
    ],
)
def test_quiet_hours(policy, expected):
    four_times = job(Cron("0 */6 * * *", BERLIN), quiet=NIGHT, when_quiet=policy)
    assert shown(starts(four_times, "2026-06-01T13:00+02:00", 24)) == expected


@pytest.mark.parametrize(
    ("start", "end", "expected"),
    [
        (SPRING, time(7), "29 07:00+02"),
        (AUTUMN, time(7), "25 07:00+01"),
        (SPRING, time(2, 30), "29 03:00+02"),
        (AUTUMN, time(2, 30), "25 02:30+02"),
    ],
)
def test_quiet_hours_end_by_the_wall_clock(start, end, expected):
    assert shown([NIGHT._replace(end=end).over(at(start) + 7)]) == [expected]


def test_jobs_are_staggered_by_their_names_and_none_of_their_times_is_lost():
    assert len({stagger(f"job-{number}", 300) for number in range(20)}) > 15
    delay = stagger("job", 300)
    times = starts(job(Cron("* * * * *", BERLIN), stagger=300), JUNE, 0.25, step=1)
    assert times == list(range(int(at(JUNE)) + delay, int(at(JUNE)) + 900, 60))


def test_retries_back_off_and_an_open_circuit_allows_one_trial_after_each_cooldown():
    failing = job(Every(3600), backoff=60, circuit=2, cooldown=5 * 3600)
    minutes = [(one - at(JUNE)) / 60 for one in starts(failing, JUNE, 12, "failed")]
    assert minutes == [0, 1, 3, 60, 61, 63, 363, 663]


def test_skipping_quiet_hours_never_drops_a_retry():
    failing = job(Cron("59 21 * * *", BERLIN), quiet=NIGHT, when_quiet="skip", retries=1, backoff=120)
    assert shown(starts(failing, JUNE, 24, "failed")) == ["01 21:59+02", "02 07:00+02"]


def test_a_job_that_ran_while_the_clock_was_years_ahead_does_not_wait_for_years():
    state = JobState(origin=at(JUNE), served=at("2036-01-01T00:00Z"), last_run=at("2036-01-01T00:00Z"))
    assert shown(starts(job(Cron("0 13 * * *", BERLIN)), JUNE, 2, state=state)) == ["01 13:00+02"]


def test_a_cron_jobs_interval_is_its_longest_gap():
    assert rules.period(job(Cron("0 9 * * 1-5", BERLIN)), at(JUNE)) == 3 * 86400
    assert rules.period(job(Every(900)), at(JUNE) + 0.123) == 900
