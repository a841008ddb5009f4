"""Notices through the real apprise, to a server on loopback."""

import logging
import math
import subprocess
import sys

import pytest
from scheduling import until
from support import configure

from vaultkit.git import Repository
from vaultkit.schedule.notices import Notices


@pytest.fixture
def notices(root, clock):
    notices = Notices(Repository.find(root), clock)
    notices.told = []
    notices.report = notices.told.append
    return notices


def test_without_a_url_nothing_is_kept(root, notices):
    notices.post("key", "Title", "Body")
    assert notices.flush() == math.inf
    assert not (root / ".git/vaultkit").exists()


def test_a_key_is_sent_once_ever(root, notices, server, clock):
    configure(root, notices={"urls": [server.url]})
    for one in (notices, Notices(Repository.find(root), clock)):
        one.post("key", "侘寂", "Body <b>")
        one.post("key", "Other", "Other")
        assert one.flush(60) == math.inf
    assert server.got == [("/", "侘寂", "Body <b>")]


def test_notices_wait_for_the_end_of_quiet_hours(root, notices, server, clock):
    configure(root, schedule={"timezone": "Asia/Tokyo", "quiet_hours": "22-7"}, notices={"urls": server.url})
    clock.set("2026-06-02T06:59:30+09:00")
    notices.post("key", "Title", "")
    assert (notices.flush(60), server.got) == (30, [])
    clock.now += 30
    assert (notices.flush(60), len(server.got)) == (math.inf, 1)


def test_only_the_url_that_failed_is_tried_again_and_no_url_is_shown(root, notices, server, clock, caplog):
    caplog.set_level(logging.INFO)
    configure(root, notices={"urls": [f"{server.url}/hush", f"{server.url}/up", "nonesuch://hush"]})
    server.down.add("/hush")
    notices.post("key", "Title", "Body")
    assert notices.flush(60) == notices.flush(60) == 30
    server.down.clear()
    clock.now += 30
    assert notices.flush(60) == 60
    assert [path for path, _, _ in server.got] == ["/up", "/hush"]
    assert [message[:22] for message in notices.told] == ["notices.urls, number 1", "notices.urls, number 3"]
    stored = [file.read_text() for file in (root / ".git/vaultkit").rglob("*") if file.is_file()]
    assert "hush" not in repr([stored, notices.told, caplog.text])


def test_a_slow_service_does_not_hold_up_the_caller(root, notices, server):
    configure(root, notices={"urls": server.url})
    server.answering.clear()
    notices.post("key", "Title", "Body")
    assert notices.flush(0) == 2
    until(lambda: server.got)
    notices.post("next", "Next", "Body")
    server.answering.set()
    until(lambda: notices.flush() == math.inf)
    assert [title for _, title, _ in server.got] == ["Title", "Next"]


def test_a_crash_in_mid_send_is_reported_and_doubles_nothing(root, notices, server):
    configure(root, notices={"urls": f"{server.url}?rto=60"})
    server.answering.clear()
    notices.post("key", "Title", "Body")
    script = "import sys, vaultkit; vaultkit.Vault.open(sys.argv[1])._wiring.notices.flush(60)"
    with subprocess.Popen([sys.executable, "-c", script, root]) as sender:
        until(lambda: server.got)
        assert notices.flush(60) < math.inf
        sender.kill()
    server.answering.set()
    notices.post("key", "Title", "Body")
    assert (notices.flush(60), len(server.got)) == (math.inf, 1)
    assert ["may not have arrived" in message for message in notices.told] == [True]


def test_neither_a_wrong_config_nor_a_damaged_notice_costs_another(root, notices, server):
    configure(root, notices={"urls": server.url, "quiet_hours": "late"})
    notices.post("key", "Title", "Body")
    assert notices.flush(60) == 60
    damaged = root / ".git/vaultkit/schedule/outbox/other.json"
    damaged.write_text("{")
    configure(root, notices={"urls": server.url})
    notices.flush(60)
    assert (len(server.got), damaged.exists()) == (1, True)
    assert ("quiet_hours" in notices.told[0], "damaged" in notices.told[1], len(notices.told)) == (
        True,
        True,
        2,
    )
