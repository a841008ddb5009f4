"""The built-in tasks, and the commands that run them."""

import json
import subprocess
import sys
import time

from scheduling import settle
from support import configure, draft, durable, git, repository, vault, write

from vaultkit.schedule.tasks import TaskInput
from vaultkit.watch import tasks

FIRST = TaskInput("key", "", "")
MENTION = durable("# Tea\n\nWabi sabi and golden joinery matter here.\n")


def after(done):
    return TaskInput("next", done.watermark, done.content_hash)


def test_a_link_that_was_taken_out_is_not_woven_again(vault_of):
    opened = vault_of({"atlas/concepts/tea.md": MENTION, "intake/a.md": draft("Wabi Sabi")})
    tasks.triage(opened._manager, FIRST)
    done = tasks.reweave(opened._manager, FIRST)
    head = git(opened.root, "rev-parse", "HEAD")
    assert "|Wabi sabi]]" in opened.read("tea").text
    tasks.reweave(opened._manager, FIRST)  # as after a crash, before the watermark was stored
    tasks.reweave(opened._manager, TaskInput("key", "0" * 40, ""))  # as after history was rewritten
    assert git(opened.root, "rev-parse", "HEAD") == head
    opened.undo()
    write(opened.root, {"intake/b.md": draft("Golden Joinery", "Lacquer mends a broken bowl.")})
    tasks.triage(opened._manager, FIRST)
    tasks.reweave(opened._manager, after(done))
    assert "Wabi sabi and [[" in opened.read("tea").text


def test_triage_from_cron_tells_of_requests_and_conflict_copies_once(vault_of):
    opened = vault_of({"a.md": "A"})
    configure(opened.root, agents={"scout": {"actions": {"add": "approve"}}})
    opened.requests.submit("scout", "add", {"title": "Hagi"})
    done = tasks.triage(opened._manager, FIRST)
    assert done.notice == "Requests that wait for approval: 1"
    assert tasks.triage(opened._manager, after(done)).notice == ""
    write(opened.root, {"gone.sync-conflict-20260101-101500-ABCDEFG.md": "B"})
    notice = tasks.triage(opened._manager, after(done)).notice
    assert notice == "Pages that wait on the review page: 1. Requests that wait for approval: 1"


def test_fix_rests_until_the_vault_changes(vault_of):
    opened = vault_of({"atlas/concepts/a.md": durable("A.\n"), "atlas/concepts/b.md": durable("B.\n")})
    done = tasks.fix(opened._manager, after(tasks.fix(opened._manager, FIRST)))
    assert done.summary.startswith("nothing has changed")
    write(opened.root, {"atlas/concepts/a.md": durable("See [[b]].\n")})
    assert tasks.fix(opened._manager, after(done)).summary == "pages changed: 1"


def test_check_tells_of_the_same_errors_once(vault_of):
    opened = vault_of({"atlas/concepts/a.md": durable("A.\n", status="odd")})
    done = tasks.check(opened._manager, FIRST)
    assert done.notice.startswith("errors: 1")
    write(opened.root, {"note.md": "Unrelated.\n"})
    assert not tasks.check(opened._manager, after(done)).notice


def test_triage_tells_of_the_same_waiting_pages_once(vault_of):
    opened = vault_of({"intake/a.md": "A bare note.\n"})
    done = tasks.triage(opened._manager, FIRST)
    assert done.notice.endswith(": 1")
    assert not tasks.triage(opened._manager, after(done)).notice
    assert not tasks.triage(opened._manager, FIRST._replace(watched=True)).notice


def test_a_job_keeps_off_the_pages_that_are_being_edited(vault_of):
    opened = vault_of({"intake/a.md": draft("Wabi Sabi"), "intake/b.md": draft("Kintsugi", "Gold mends it.")})
    configure(opened.root, schedule={"jobs": {"triage": {"every": "1h", "stagger": 0}}})
    opened._wiring.scheduler.busy = lambda: {"intake/a.md"}
    settle(opened._wiring.scheduler)
    assert opened._wiring.scheduler.events()[-1].detail == "1 promoted, 0 held"
    assert [file.name for file in opened.root.glob("intake/*")] == ["a.md"]


def test_a_page_saved_after_the_watcher_looked_is_busy_too(vault_of):
    opened = vault_of({"intake/a.md": draft("Wabi Sabi")})
    looked = time.time()
    time.sleep(0.05)  # a file's time is coarser than the clock's
    write(opened.root, {"intake/b.md": "Half a"})
    tasks.mark_busy_pages(opened._manager, [], looked)
    assert opened._manager.busy == {"intake/b.md"}


def test_the_commands(tmp_path, server):
    root = repository(tmp_path / "vault", {"vault.yaml": "naming: wrong\n"})
    jobs = {"index": {"cron": "@daily", "timezone": "UTC", "circuit": 1, "retries": 0}}
    configure(root, schedule={"jobs": jobs}, notices={"urls": server.url})
    failed = vault(root, "schedule", "run", "index", "--json")
    assert (failed.returncode, json.loads(failed.stdout)["event"], len(server.got)) == (1, "failed", 1)
    (job,) = json.loads(vault(root, "schedule", "list", "--json").stdout)["jobs"]
    assert (job["circuit"], job["consecutive_failures"], job["interval"]) == ("open", 1, 86400)
    assert vault(root, "schedule", "resume", "index").returncode == 0
    assert vault(root, "schedule", "pause", "Index").returncode == 0
    assert "index: paused" in vault(root, "schedule", "list").stdout
    shown = vault(root, "schedule", "tail", "--limit", "2").stdout.splitlines()
    assert [line.split()[-1] for line in shown] == ["resumed", "paused"]
    unknown = vault(root, "schedule", "run", "idx")
    assert (unknown.returncode, "use one of: index" in unknown.stderr) == (2, True)


def test_the_tasks_of_other_features_run_as_jobs(vault_of, tmp_path):
    opened = vault_of({"atlas/concepts/tea.md": durable()})
    jobs = {
        name: {"cron": "@daily", "timezone": "UTC"} for name in ("doctor", "integrity", "enrich", "export")
    }
    paid = {"services": {"perplexity": {"keys": ["k"]}}, "budget": {"day": 1}}  # no page is due
    configure(opened.root, schedule={"jobs": jobs}, export={"out": str(tmp_path / "out")}, **paid)
    events = [json.loads(vault(opened.root, "schedule", "run", name, "--json").stdout) for name in jobs]
    assert [event["event"] for event in events] == ["succeeded"] * 4, events
    assert (tmp_path / "out/atlas/concepts/tea.md").exists()


def test_other_commands_do_not_import_the_scheduler():
    script = "import sys, vaultkit.cli; print(*sys.modules)"
    loaded = subprocess.run([sys.executable, "-c", script], capture_output=True, text=True, check=True)
    assert not {"apprise", "cronsim", "tzlocal", "vaultkit.schedule"} & set(loaded.stdout.split())
