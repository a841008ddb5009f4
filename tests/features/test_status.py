"""`vault status`: its figures, what an agent learns from them, and the day's note."""

import json
from datetime import date, datetime, timedelta

import pytest
from support import draft, durable, every_bit, git, grant, page, repository, vault, write

from vaultkit import Vault, VaultError
from vaultkit.markdown.date_format import format_date

TODAY = date.today()
NOTE = f"journal/{TODAY}.md"


@pytest.fixture
def commit(monkeypatch):
    def commit(root, days_ago, files):
        with monkeypatch.context() as patch:
            patch.setenv("GIT_COMMITTER_DATE", f"{TODAY - timedelta(days_ago)}T12:00:00")
            if not root.exists():
                return repository(root, files)
            git(write(root, files), "add", "-A")
            return git(root, "commit", "-qm", "Edit")

    return commit


def status(root, agent=None):
    with Vault.open(root) as opened:
        return opened.overview.status(agent=agent)


def test_growth_counts_promotions_and_neither_renames_nor_the_first_commit(tmp_path, commit):
    root = commit(tmp_path / "v", 25, {"atlas/a.md": durable("Clay.\n" * 30), "intake/w.md": draft("Wabi")})
    commit(root, 20, {"atlas/b.md": durable("Fire.\n" * 30), "intake/old.md": "Half a thought"})
    git(root, "mv", "atlas/a.md", "atlas/renamed.md")
    git(root, "mv", "intake/old.md", "intake/older.md")
    commit(root, 3, {"intake/new.md": "Another"})
    with Vault.open(root) as opened:
        opened.intake.triage()
        opened.writer.apply({"ops": [{"op": "move", "from": "b", "to": "atlas/concepts/c.md"}]})
    found = status(root)
    assert found.atlas[:4] == (True, 3, 1, 2)
    assert found.queue == (2, ("intake/older.md", 20))


def test_the_status_reads_no_more_history_than_it_shows(tmp_path, commit):
    root = commit(tmp_path / "v", 400, {"atlas/a.md": durable("Clay.\n" * 30)})
    ancient = git(root, "rev-parse", "HEAD:atlas").strip()
    commit(root, 300, {"atlas/b.md": durable("Fire.\n" * 30)})
    commit(root, 200, {"note.md": "Kiln"})
    git(root, "mv", "atlas/b.md", "atlas/renamed.md")
    commit(root, 10, {"atlas/c.md": durable("Ash.\n" * 30), "intake/d.md": "Half a thought"})
    write(root, {"intake/uncommitted.md": "Another"})
    (root / ".git/objects" / ancient[:2] / ancient[2:]).unlink()
    found = status(root)
    assert found.atlas[:4] == (True, 3, 0, 1)
    assert found.queue == (2, ("intake/d.md", 10))


def test_a_new_draft_is_not_as_old_as_a_deleted_one_of_its_name(tmp_path, commit):
    root = commit(tmp_path / "v", 90, {"intake/Untitled.md": "Half a thought"})
    (root / "intake/Untitled.md").unlink()
    commit(root, 80, {})
    assert status(write(root, {"intake/Untitled.md": "Another"})).queue == (1, ("intake/Untitled.md", 0))


def test_a_vault_below_the_root_of_its_repository_has_its_own_history(tmp_path, commit):
    root = commit(tmp_path / "v", 50, {"notes/a.md": "A", "code/b.md": "Quite another text"})
    git(root, "mv", "code/b.md", "notes/b.md")
    commit(root, 10, {"code/c.md": "C"})
    assert status(root / "notes").atlas[:4] == (False, 2, 0, 1)


def test_a_repository_without_a_commit_has_no_growth(tmp_path):
    git(write(tmp_path, {"a.md": ""}), "init", "-q")
    assert status(tmp_path).atlas[:4] == (False, 1, 0, 0)


def test_only_own_links_and_own_tasks_count_and_no_git_is_needed(tmp_path):
    generated = "<!-- vault:backlinks -->\n- [[a]]\n<!-- /vault:backlinks -->\n"
    files = {
        "a.md": "[[b]] [[b]] [[a]] [[nowhere]] ![[cup.png]]\n\n- [ ] one\n- [x] done\n",
        "b.md": f"- [ ] two\n- [ ] three\n\n{generated}",
        "cup.png": "",
        "templates/day.md": "- [ ] blank\n",
        "_review/pending.md": "- [ ] Promote\n",
        "intake/d.md": page("", created=TODAY - timedelta(9)),
        "intake/.observations/o.md": page("", status="pending"),
        "intake/.observations/p.md": page("", status="archived"),
    }
    found = status(write(tmp_path, files))
    assert found.atlas == (False, 2, None, None, 0.5, 1)
    assert found.tasks == (3, 2, "b.md")
    assert (found.queue, found.observations, found.days_since_triage) == ((1, ("intake/d.md", 9)), 1, None)


def test_a_triage_that_changes_nothing_is_known_and_a_dry_run_is_not(vault_of):
    opened = vault_of({"atlas/a.md": durable()})
    before = every_bit(opened.root)
    opened.intake.held()
    assert opened.overview.status().days_since_triage is None
    opened.intake.triage()
    assert opened.overview.status().days_since_triage == 0
    assert every_bit(opened.root) == before
    (opened.root / ".git/vaultkit/triaged.json").write_text('{"format"')
    assert opened.overview.status().days_since_triage is None


def test_private_pages_change_nothing_for_an_agent_or_in_the_note(tmp_path, commit, machine):
    root = commit(tmp_path / "v", 9, {"a.md": "[[merger]]\n\n- [ ] one\n"})
    alone = status(root, "scout")
    secret = {"sensitivity": "confidential"}
    private = {
        "atlas/merger.md": durable("[[a]]\n\n- [ ] one\n- [ ] two\n", **secret),
        "intake/merger-plan.md": draft("Merger plan", **secret),
        "intake/.observations/merger.md": page("", **secret),
        "private/merger-diary.md": "- [ ] one\n",
    }
    commit(root, 2, private)
    assert status(root, "scout") == alone != status(root)
    grant(machine, root, {"scout": {"private": True}})
    assert status(root, "scout") == status(root)
    with Vault.open(root) as opened:
        opened.overview.write_status()
    assert "merger" not in (text := (root / NOTE).read_text()) and "**Queue:** empty" in text


def test_requests_and_conflicts_wait_and_an_agent_counts_only_its_own_and_those_in_sight(vault_of, machine):
    copy = "{}.sync-conflict-20260101-101500-ABCDEFG.md".format
    opened = vault_of({"a.md": "A", "merger.md": page("", sensitivity="restricted")})
    assert not {"Requests", "Conflicts"} & set(vault(opened.root, "status").stdout.split())
    waits = {"actions": {"add": "approve"}}
    grant(machine, opened.root, {"scout": waits, "other": waits, "keeper": {"private": True}})
    for agent, title in (("Scout", "Hagi"), ("other", "Shino"), ("other", "Raku")):
        receipt = opened.requests.submit(agent, "add", {"title": title})
    write(opened.root, {copy("a"): "B", copy("merger"): "No property", copy("_review/pending"): ""})
    found = {agent: status(opened.root, agent) for agent in (None, "keeper", "scout", "stranger")}
    assert [(one.requests, one.conflicts) for one in found.values()] == [(3, 3), (3, 3), (1, 1), (0, 1)]
    opened.requests.reject(receipt.fingerprint)
    assert vault(opened.root, "status").stdout.splitlines()[2:4] == [
        "Requests      2 waiting for approval; see `vault review`",
        "Conflicts     3 waiting to be merged; see `vault sync status`",
    ]
    shown = json.loads(vault(opened.root, "status", "--json").stdout)
    assert (shown["requests"], shown["conflicts"]) == (2, 3)


def test_a_repeat_replaces_the_status_and_keeps_the_words_around_it(vault_of):
    opened = vault_of({NOTE: "\ufeffMorning.\r\n"})
    assert opened.overview.write_status().changed == (NOTE,)
    assert opened.overview.write_status().commit is None
    file = opened.root / NOTE
    write(opened.root, {NOTE: file.read_bytes() + b"\r\nEvening.\r\n", "intake/[[a]] #b.md": ""})
    opened.overview.write_status()
    text = file.read_bytes().decode()
    assert text.startswith("\ufeffMorning.\r\n") and text.endswith("Evening.\r\n")
    assert text.count("**Queue:**") == text.count("**Queue:** 1 draft") == 1
    assert opened.links(NOTE) == []


def daily_notes(**options):
    return {".obsidian/daily-notes.json": json.dumps(options)}


def test_a_new_note_has_obsidians_folder_name_and_template(vault_of):
    options = daily_notes(folder="Days/", format="YYYY/MM/[Day] DD", template="templates/Day")
    opened = vault_of(
        {**options, "templates/Day.md": "# {{title}}\n\n{{date}} {{Date:YY}}\n\n- [ ] Stretch\n"}
    )
    [path] = opened.overview.write_status().changed
    assert path == f"Days/{TODAY:%Y/%m/Day %d}.md"
    assert (
        (opened.root / path)
        .read_text()
        .startswith(f"# Day {TODAY:%d}\n\n{TODAY} {TODAY:%y}\n\n- [ ] Stretch\n")
    )
    assert opened.overview.write_status().commit is None


def test_markers_in_the_template_say_where_the_status_goes(vault_of):
    template = "<!-- vault:status -->\n<!-- /vault:status -->\n\n## Log\n"
    opened = vault_of({**daily_notes(folder="journal", template="templates/d"), "templates/d.md": template})
    opened.overview.write_status()
    assert (opened.root / NOTE).read_text().endswith(" -->\n<!-- /vault:status -->\n\n## Log\n")


def test_periodic_notes_decides_where_it_keeps_the_daily_notes(vault_of):
    daily = {"enabled": True, "folder": "Days/", "format": "YYYYMMDD"}
    files = {
        ".obsidian/community-plugins.json": '["periodic-notes"]',
        ".obsidian/plugins/periodic-notes/data.json": json.dumps({"daily": daily}),
    }
    opened = vault_of(files | daily_notes(folder="Old"))
    assert opened.overview.write_status().changed == (f"Days/{TODAY:%Y%m%d}.md",)


def test_a_new_note_takes_no_links_from_a_namesake(vault_of):
    opened = vault_of({f"Meetings/Studio/{TODAY}.md": "", "a.md": f"[[{TODAY}]]"})
    opened.overview.write_status()
    assert [link.resolved for link in opened.links("a")] == [f"Meetings/Studio/{TODAY}.md"]


def test_daily_notes_that_are_kept_at_the_top_stay_there(vault_of):
    assert vault_of({"2020-01-01.md": ""}).overview.write_status().changed == (f"{TODAY}.md",)


@pytest.mark.parametrize(
    ("files", "cause"),
    [
        ({**daily_notes(template="t"), "t.md": "<% tp.system.prompt() %>"}, "Templater"),
        (daily_notes(template="gone"), "missing"),
        (daily_notes(format="LL"), "'LL'"),
        ({**daily_notes(format="dddd YYYY-MM-DD"), f"Montag {TODAY}.md": ""}, "English"),
        (daily_notes(folder="../out"), r"\.\./out"),
        ({NOTE: b"\xff\xfe"}, "unreadable"),
    ],
)
def test_a_note_that_cannot_be_made_right_is_not_made(vault_of, files, cause):
    opened = vault_of(files)
    before = every_bit(opened.root)
    with pytest.raises(VaultError, match=cause):
        opened.overview.write_status()
    assert every_bit(opened.root) == before


@pytest.mark.parametrize(
    ("when", "pattern", "expected"),
    [
        ("2023-01-01", "YYYY/MMMM/YYYY-MMM-DD", "2023/January/2023-Jan-01"),
        ("2026-02-22", "dddd, MMMM Do YY", "Sunday, February 22nd 26"),
        ("2026-03-11", "D.M.Y ddd dd d Do [Q]Q DDDD", "11.3.2026 Wed We 3 11th Q1 070"),
        ("2026-12-27", "gggg-[W]ww GGGG-[W]WW-E", "2027-W01 2026-W52-7"),
        ("2026-03-04T00:05", "YYYYMMDDTHHmm h A", "20260304T0005 12 AM"),
        ("2026-03-04", "YYYY年M月D日", "2026年3月4日"),
    ],
)
def test_moment_formats(when, pattern, expected):
    assert format_date(datetime.fromisoformat(when), pattern) == expected


def test_the_command(tmp_path):
    root = repository(tmp_path, {"atlas/a.md": durable(), "intake/b.md": ""})
    assert (
        vault(root, "status").stdout.splitlines()[0]
        == "Queue         1 draft; the oldest came today: intake/b.md"
    )
    rehearsed = json.loads(vault(root, "status", "--note", "--dry-run", "--json").stdout)
    assert rehearsed["changed"] == [NOTE] and "+## Vault status" in rehearsed["diff"]
    assert rehearsed["atlas"]["pages"] == 1 and not (root / NOTE).exists()
