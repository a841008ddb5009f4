"""`vault tasks`, `set_task` and `daily:` names, for the owner and for agents."""

import json
import re
from datetime import date, timedelta

import pytest
from support import grant, repository, vault, write

from vaultkit import RefusedError, Vault, VaultError

TODAY = date.today()
YESTERDAY = TODAY - timedelta(1)
TASKS_OPTIONS = ".obsidian/plugins/obsidian-tasks-plugin/data.json"
PLAN = f"""- [ ] Call Ana
- [ ] Call Ana about the **kiln** 📅 {TODAY}
- [/] Order clay [due:: {YESTERDAY}]
- [-] Order sand
- [x] Sweep
- [?] 窯を掃除する #task
"""


def with_plugin(**options):
    return {
        ".obsidian/community-plugins.json": '["obsidian-tasks-plugin"]',
        TASKS_OPTIONS: json.dumps(options, indent=2),
    }


def texts(root, **options):
    with Vault.open(root) as opened:
        return [task.text.split(" [")[0].split(" 📅")[0] for task in opened.tasks(**options)]


def test_the_owners_open_tasks_are_listed_soonest_first(tmp_path):
    others = dict.fromkeys(("templates/t.md", "_review/pending.md", "agents/a.md", "day.md"), "- [ ] No\n")
    root = write(tmp_path, {"plan.md": PLAN, ".obsidian/daily-notes.json": '{"template": "day"}', **others})
    assert texts(root) == ["Order clay", "Call Ana about the **kiln**", "Call Ana"]
    assert texts(root, due="yesterday") == texts(root, due=YESTERDAY) == ["Order clay"]
    with pytest.raises(VaultError, match="is not a date"):
        texts(root, due="03/04/2026")
    with Vault.open(root) as opened:
        due = opened.overview.status().due
    assert (due.tasks, due.overdue, [task.line for task in due.first]) == (2, 1, [2, 3])


def test_the_tasks_plugins_statuses_and_filter_are_followed(tmp_path):
    statuses = {"customStatuses": [{"symbol": "/", "type": "NON_TASK"}]}
    root = write(tmp_path, {"plan.md": PLAN, **with_plugin(statusSettings=statuses)})
    assert texts(root) == ["Call Ana about the **kiln**", "Call Ana", "窯を掃除する #task"]
    assert texts(write(root, with_plugin(globalFilter="#task"))) == ["窯を掃除する #task"]


def test_words_tick_one_task_or_show_the_candidates(tmp_path):
    root = repository(tmp_path / "v", {"plan.md": PLAN, **with_plugin()})
    with Vault.open(root) as opened:
        with pytest.raises(RefusedError, match=r"2 tasks have those words: plan.md:2 .* plan.md:1"):
            opened.complete_task("ana")
        with pytest.raises(RefusedError, match=r"the nearest: plan.md:3"):
            opened.complete_task("order cla")
        for words in ("call ana", "kiln ana", "掃除"):
            assert opened.complete_task(words).changed == ("plan.md",)
        assert texts(root) == ["Order clay"]
        again = {"op": "set_task", "page": "plan", "task": "Call Ana", "done": True}
        assert opened.writer.apply({"ops": [again]}).commit is None
        opened.writer.apply({"ops": [again | {"done": False}]})
    assert (root / "plan.md").read_text().splitlines()[:2] == [
        "- [ ] Call Ana",
        f"- [x] Call Ana about the **kiln** 📅 {TODAY} ✅ {TODAY}",
    ]


def test_the_command_chooses_among_twins_by_page_and_line(tmp_path):
    root = repository(tmp_path / "v", {"a.md": "- [ ] Wedge\n- [ ] Wedge\n", "b.md": "- [ ] Wedge\n"})
    vault(root, "tasks", "a", "--done", "wedge", "--line", "2")
    assert (root / "a.md").read_text() == "- [ ] Wedge\n- [x] Wedge\n"


def test_an_agent_learns_nothing_of_private_pages_from_tasks(tmp_path, machine):
    files = {
        "private/Zanzibar.md": f"- [ ] Flee 📅 {TODAY}\n",
        "p/a.md": f"- [ ] Ask [[Zanzibar]] 📅 {TODAY}\n",
    }
    root = repository(tmp_path / "v", files)
    grant(machine, root, {"bot": {"write": ["p"]}})
    with Vault.open(root) as opened:
        told = [opened.tasks(agent="bot"), opened.overview.status(agent="bot")]
        for words in ("Flee", "zanzibar"):
            with pytest.raises(RefusedError, match="no task") as refusal:
                opened.writer.apply({"ops": [{"op": "set_task", "page": "p/a", "task": words}]}, agent="bot")
            told.append(str(refusal.value).partition(";")[2])
        opened.overview.write_status()
        told.append(note := opened.read("daily:today").text)
        opened.complete_task("ask", agent="bot")
    assert "Due today:** Ask" in note
    assert "Zanzibar" not in str(told)
    assert "Flee" not in str(told)
    assert (root / "p/a.md").read_text() == f"- [x] Ask [[Zanzibar]] 📅 {TODAY}\n"


@pytest.mark.parametrize("options", [{}, {"globalQuery": "not done"}, {"setDoneDate": False}])
def test_the_doctor_keeps_review_boxes_out_of_the_tasks_plugin(tmp_path, options):
    root = repository(tmp_path / "v", {"a.md": "Tea.\n", **with_plugin(**options)})
    with Vault.open(root) as opened:
        assert TASKS_OPTIONS in opened.doctor.mend().changed
        assert not opened.doctor.mend().changed
    query = f"{options.get('globalQuery', '')}\npath regex does not match /^_review\\//".lstrip()
    assert json.loads((root / TASKS_OPTIONS).read_text()) == options | {"globalQuery": query}


DAY = {"enabled": True, "folder": "Days/", "format": "YYYY/MM/DD ddd"}


@pytest.mark.parametrize(
    "periodic",
    [{"daily": DAY | {"template": "t"}}, {"calendarSets": [{"day": DAY | {"templatePath": "t.md"}}]}],
)
def test_a_write_makes_a_days_note_from_its_template(tmp_path, periodic):
    files = {
        ".obsidian/community-plugins.json": '["periodic-notes"]',
        ".obsidian/plugins/periodic-notes/data.json": json.dumps(periodic),
        "t.md": "# {{title}}\r\n{{date}} {{yesterday}} {{date+1w:MMM D}}\r\n- [ ] Stretch\r\n",
    }
    root = repository(tmp_path / "v", files)
    with Vault.open(root) as opened:
        with pytest.raises(VaultError, match=r"no daily note Days/2026/03/01 Sun.md"):
            opened.read("daily:2026-03-01")
        opened.writer.apply({"ops": [{"op": "set_task", "page": "daily:2026-03-01", "task": "stretch"}]})
        text = opened.read("daily:2026-03-01").text
    assert text == "# 01 Sun\r\n2026-03-01 2026/02/28 Sat Mar 8\r\n- [x] Stretch\r\n"


def test_a_day_can_be_the_place_of_a_new_or_moved_note(tmp_path):
    root = repository(tmp_path / "v", {"a.md": "Tea.\n"})
    with Vault.open(root) as opened, opened.writer.transaction() as transaction:
        assert transaction.move("a", "daily:yesterday") == f"journal/{YESTERDAY}.md"
        assert transaction.create_note("daily:today", "Clay.") == f"journal/{TODAY}.md"


def test_a_proposal_for_today_keeps_its_day_and_its_diff(tmp_path):
    files = {".obsidian/daily-notes.json": '{"template": "t"}', "t.md": "{{time:HH:mm:ss}}\n- [ ] Stretch\n"}
    root = repository(tmp_path / "v", files)
    with Vault.open(root) as opened:
        first, dated = (
            opened.requests.submit(
                "bot", "apply", {"ops": [{"op": "set_task", "page": day, "task": "stretch"}]}
            )
            for day in ("daily:today", f"daily:{TODAY}")
        )
        assert (first.status, first.fingerprint) == ("waiting", dated.fingerprint)
        (waiting,) = opened.requests.waiting()
        opened.requests.approve(waiting.fingerprint, waiting.revision)
    assert re.fullmatch(r"\d\d:\d\d:\d\d\n- \[x\] Stretch\n", (root / f"{TODAY}.md").read_text())


@pytest.mark.parametrize("start", [write, repository])
def test_init_keeps_review_boxes_out_of_the_tasks_plugin(tmp_path, start):
    root = start(tmp_path / "v", {"a.md": "Tea.\n", **with_plugin(setDoneDate=False)})
    assert "restart" in vault(root, "init").stdout
    query = "path regex does not match /^_review\\//"
    assert json.loads((root / TASKS_OPTIONS).read_text()) == {"setDoneDate": False, "globalQuery": query}


def test_the_global_filter_and_the_graphs_groups_follow_a_renamed_tag(tmp_path):
    graph = '{"search": "-tag:task", "colorGroups": [{"query": "tag:#task/home  #tasks"}]}'
    files = {
        "a.md": "- [ ] Sweep #task\n",
        ".obsidian/graph.json": graph,
        **with_plugin(globalFilter="#task"),
    }
    root = repository(tmp_path / "v", files)
    with Vault.open(root) as opened, opened.writer.transaction() as transaction:
        transaction.rename_tag("task", "todo")
    assert texts(root) == ["Sweep #todo"]
    assert (root / ".obsidian/graph.json").read_text() == graph.replace("task", "todo", 2)
