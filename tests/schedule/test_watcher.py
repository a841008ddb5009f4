"""The scheduler and notices inside the real watcher."""

import signal
import subprocess

from support import VAULT, configure, draft, until, vault, write

from vaultkit import Vault

COPY = "b.sync-conflict-20260101-101500-ABCDEFG.md"


def test_the_watcher_runs_jobs_and_announces_each_waiting_page_once(root, server):
    configure(
        root, notices={"urls": [server.url]}, schedule={"jobs": {"look": {"run": "index", "every": "1s"}}}
    )
    secret = draft("Merger", type="idea", sensitivity="restricted")
    for count, files in enumerate(
        [{"intake/a.md": "A note", "intake/Merger.md": secret}, {"b.md": "A", COPY: "B"}], 1
    ):
        write(root, files)
        with subprocess.Popen([VAULT, "-C", root, "watch", "--settle", "0.2"]) as watcher:
            try:
                until(lambda count=count: len(server.got) == count)
                until(lambda: "pages: " in vault(root, "schedule", "tail").stdout)
            finally:
                watcher.send_signal(signal.SIGTERM)
        assert watcher.returncode == 0
    assert [(title, body.splitlines()[:-1]) for _, title, body in server.got] == [
        ("2 new pages wait in vault", ["intake/a.md"]),
        ("1 new page waits in vault", [COPY]),
    ]


def test_the_watcher_announces_each_request_once_and_quotes_none(root, server):
    configure(root, notices={"urls": [server.url]}, agents={"scout": {"actions": {"add": "approve"}}})
    with (
        subprocess.Popen([VAULT, "-C", root, "watch", "--settle", "0.2"]) as watcher,
        Vault.open(root) as opened,
    ):
        try:
            for count, title in enumerate(["Hagi", "Shino"], 1):
                opened.requests.submit("scout", "add", {"title": title})
                until(lambda count=count: len(server.got) == count)
        finally:
            watcher.send_signal(signal.SIGTERM)
    body = "scout asks to add\nDecide in _review/pending.md, or with `vault review`."
    assert [notice[1:] for notice in server.got] == [("1 new request waits in vault", body)] * 2
