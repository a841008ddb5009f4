"""The scheduler with real processes. The clock is a fake one, except for timeouts."""

import json
import math
import os
import signal
import subprocess
import sys

import pytest
import scheduling
from scheduling import lines, scheduler_of, settle, until
from support import configure

from vaultkit import VaultError
from vaultkit.git import Repository
from vaultkit.schedule.notices import Notices
from vaultkit.schedule.store import LOG_BYTES, ScheduleStore

posix = pytest.mark.skipif(sys.platform == "win32", reason="needs signals")
NIGHT = {"timezone": "UTC", "quiet_hours": "22-7"}


@pytest.fixture
def scheduler(root, clock):
    scheduler = scheduler_of(root, clock)
    scheduler.told = []
    scheduler.report = scheduler.told.append
    yield scheduler
    scheduler.stop()


def plan(root, server=None, **options):
    notices = {"urls": server.url, "quiet_hours": "none"} if server else None
    configure(root, schedule={"jobs": {"job": {"run": "work", "stagger": 0} | options}}, notices=notices)


def story(scheduler):
    return [event.event for event in scheduler.events("job")]


def turns(root):
    return [json.loads(line) for line in lines(root / "turns")]


def pids(root):
    return [int(pid) for pid in until(lambda: lines(root / "pids"))[-1].split()]


def is_gone(pid):
    try:
        os.kill(pid, 0)
        with open(f"/proc/{pid}/stat") as status:  # in a container, nobody may reap an orphan
            return ") Z " in status.read()
    except OSError as error:
        return isinstance(error, ProcessLookupError)


def test_without_jobs_it_wants_no_tick_and_writes_nothing(root, scheduler):
    assert scheduler.tick() == math.inf
    assert not (root / ".git/vaultkit").exists()


def test_a_job_runs_when_due_and_is_given_its_memory_and_the_busy_pages(root, scheduler, clock):
    plan(root, every="30s")
    scheduler.busy = lambda: {"a.md"}
    settle(scheduler)
    assert scheduler.tick() == 30
    clock.now += 86400
    settle(scheduler_of(root, clock))
    first, second = turns(root)
    assert (first[1:], second[1:]) == (["", "", ["a.md"]], ["w", "hash", []])
    assert first[0] != second[0]


def test_a_wrong_config_is_told_once_and_the_last_good_one_holds(root, scheduler):
    plan(root, cron="0 3 * * *")
    scheduler.tick()
    plan(root, cron="0 33 * * *")
    assert scheduler.tick() == scheduler.tick() == 60
    assert ["job.cron should" in message for message in scheduler.told] == [True]
    configure(root)
    assert scheduler.tick() == math.inf


def test_failures_open_the_circuit_which_is_told_once_and_enforced(root, scheduler, clock, server):
    plan(root, server, every="1h", retries=1, circuit=1)
    (root / "mood").write_text("fail")
    for _ in range(3):
        settle(scheduler)
        clock.now += 3600
    assert scheduler.run("job").detail == "its circuit is open"
    assert story(scheduler) == ["started", "failed", "started", "failed", "circuit-opened", "skipped"]
    (status,) = scheduler.statuses()
    assert (status.circuit, status.consecutive_failures, status.interval) == ("open", 1, 3600)
    (root / "mood").write_text("crash")
    assert "KeyError: 'oops'" in scheduler.run("job", force=True).detail
    Notices(Repository.find(root), clock).flush(60)
    assert [title for _, title, _ in server.got] == ["vault: the job job keeps failing"]
    (root / "mood").unlink()
    scheduler.resume("job")
    assert scheduler.run("job").event == "succeeded"
    assert len({turn[0] for turn in turns(root)}) == 1


def test_a_run_from_cron_makes_its_own_retries(root, scheduler):
    plan(root, retries=1, backoff=0)
    (root / "mood").write_text("fail")
    assert scheduler.run("job")[2:] == ("failed", "it broke")
    assert (len(turns(root)), scheduler.statuses()[0].consecutive_failures) == (2, 1)


def test_meeting_an_edit_is_no_failure(root, scheduler, clock):
    plan(root, every="1d", retries=0, circuit=1)
    (root / "mood").write_text("busy")
    settle(scheduler)
    (status,) = scheduler.statuses()
    assert (status.state, status.last_outcome) == ("idle", "postponed")
    assert status.next_run.timestamp() == clock.now + 60


def test_a_pause_and_quiet_hours_hold_for_cron_too(root, scheduler, clock):
    plan(root, **NIGHT)
    scheduler.pause("job")
    assert scheduler.run("job").detail == "it is paused"
    scheduler.resume("job")
    clock.set("2026-06-01T23:00Z")
    assert scheduler.run("job").event == "deferred"
    settle(scheduler)
    assert not turns(root)
    clock.set("2026-06-02T07:00Z")
    settle(scheduler)
    assert len(turns(root)) == 1


def test_a_silent_run_keeps_its_notice_until_morning(root, scheduler, clock, server):
    plan(root, server, when_quiet="silent-run", **NIGHT)
    (root / "mood").write_text("tell")
    clock.set("2026-06-01T23:00Z")
    assert scheduler.run("job").event == "succeeded"
    notices = Notices(Repository.find(root), clock)
    assert (notices.flush(60), server.got) == (60, [])
    clock.set("2026-06-02T07:00Z")
    assert (notices.flush(60), server.got) == (math.inf, [("/", "vault: job", "news")])


@posix
def test_two_schedulers_share_the_cap_and_never_run_a_job_twice_at_once(root, scheduler, clock):
    jobs = {"job": {"run": "hang"}, "work": {}}
    jobs = {name: job | {"every": "1h", "stagger": 0} for name, job in jobs.items()}
    configure(root, schedule={"max_concurrent": 1, "jobs": jobs})
    scheduler.tick()
    running, other = pids(root), scheduler_of(root, clock)
    settle(other)
    assert other.run("job", force=True).detail == "it is running already"
    assert [(one.state, one.last_outcome) for one in other.statuses()] == [("running", None), ("idle", None)]
    scheduler.stop()
    until(lambda: all(map(is_gone, running)))
    until(lambda: other.tick() and other.statuses()[1].last_outcome)  # the one that waited goes first
    other.stop()
    assert story(scheduler)[:3] == ["started", "skipped", "stopped"]
    assert scheduler.statuses()[0].consecutive_failures == 0


@posix
def test_a_timeout_ends_a_job_that_will_not_listen_and_its_children(root, scheduler):
    plan(root, run="stubborn", every="1h", timeout="3s", retries=0)
    settle(scheduler)
    assert scheduler.told == ["job job timed-out: it took over 3s"]
    until(lambda: all(map(is_gone, pids(root))))


@posix
def test_a_killed_job_leaves_no_child_and_is_retried_with_the_same_key(root, scheduler, clock):
    plan(root, run="hang", every="1h")
    scheduler.tick()
    job, child = pids(root)
    os.kill(job, signal.SIGKILL)
    settle(scheduler)
    until(lambda: is_gone(child))
    assert scheduler.told == ["job job failed: it was killed by signal 9; it is tried again in 10s"]
    (root / "mood").write_text("work")
    clock.now += 10
    settle(scheduler)
    assert story(scheduler)[-1] == "succeeded"
    assert turns(root)[0] == turns(root)[1]


@posix
@pytest.mark.parametrize("task", ["hang", "stubborn"])
def test_a_killed_scheduler_takes_its_job_along_and_the_next_repeats_the_run(root, task):
    plan(root, run=task, backoff=0)
    with subprocess.Popen([sys.executable, scheduling.__file__, root, "job"]) as first:
        job, child = pids(root)
        first.kill()
    (root / "mood").write_text("work")
    second = scheduler_of(root)
    assert second.statuses()[0].last_outcome == "interrupted"
    settle(second)
    assert is_gone(job)
    until(lambda: is_gone(child))
    assert story(second) == ["started", "interrupted", "started", "succeeded"]
    assert turns(root)[0][0] == turns(root)[1][0]


FORMAT_1 = {
    "format": 1,
    "origin": 1780000000.5,
    "served": 1780000100.0,
    "again": 0.0,
    "attempts": 0,
    "running": False,
    "paused": True,
    "failures": 2,
    "opened": 0.0,
    "last_run": 1780000100.0,
    "last_success": 0.0,
    "last_outcome": "failed",
    "key": "k",
    "watermark": "m",
    "content_hash": "h",
}


def store(root, data):
    file = root / ".git/vaultkit/schedule/jobs/job.json"
    file.parent.mkdir(parents=True)
    file.write_bytes(data if isinstance(data, bytes) else json.dumps(data).encode())
    return file


def test_state_of_the_first_format_opens(root, scheduler):
    plan(root)
    store(root, FORMAT_1)
    assert (scheduler.statuses()[0].state, scheduler.statuses()[0].consecutive_failures) == ("paused", 2)
    scheduler.run("job", force=True)
    assert turns(root) == [["k", "m", "h", []]]


@pytest.mark.parametrize(
    "data",
    [b"", b"\xff\0", b'{"format": 1, "ori', b"[]", {"format": 1}, {"format": 2}]
    + [FORMAT_1 | {"served": value} for value in ("soon", math.nan, 1e300, True)],
)
def test_damaged_state_is_reported_and_kept_until_a_person_resets_it(root, scheduler, server, data):
    plan(root, server, every="1h")
    file = store(root, data)
    before = file.read_bytes()
    assert scheduler.tick() == scheduler.tick() == 60
    assert scheduler.told == [scheduler.statuses()[0].problem]
    assert ("newer vaultkit" if data == {"format": 2} else "--reset") in scheduler.told[0]
    assert len(list(root.glob(".git/vaultkit/schedule/outbox/*"))) == 1
    for action in (scheduler.run, scheduler.pause, scheduler.resume):
        with pytest.raises(VaultError, match=r"job\.json"):
            action("job")
    scheduler.resume("job", reset=True)
    assert [old.read_bytes() for old in file.parent.glob("*.old")] == [before]
    assert (scheduler.statuses()[0].state, turns(root)) == ("idle", [])


def test_a_folder_that_cannot_be_made_is_reported_and_survived(root, scheduler):
    plan(root, every="1h")
    (root / ".git/vaultkit").write_text("in the way")
    assert scheduler.tick() == 60
    assert ["can't write" in message for message in scheduler.told] == [True]


def test_the_log_is_bounded_and_survives_a_torn_line(root, clock):
    ledger = ScheduleStore(Repository.find(root), clock)
    for number in range(1100):
        ledger.log("job", str(number), "x" * 600)
    assert sum(file.stat().st_size for file in ledger.folder.glob("events*")) <= 2 * LOG_BYTES
    with (ledger.folder / "events.jsonl").open("a") as log:
        log.write('{"at": 17')
    ledger.log("job", "last")
    assert [event.event for event in ledger.events()[-3:]] == ["1099", "damaged", "last"]
