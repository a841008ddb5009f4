"""An agent's everyday work through a real MCP client, in a vault with no config."""

import asyncio
import json
import os
import re
from contextlib import closing
from datetime import date, datetime
from pathlib import Path

import mcp
import pytest
from support import configure, durable, write

from vaultkit.agents import receipts
from vaultkit.server.actions import TOOLS, reading
from vaultkit.server.mcp import mcp_server
from vaultkit.server.prompts import ROUTINES
from vaultkit.server.workers import Workers
from vaultkit.writer.operations.table import OPERATIONS

MANUAL = Path(__file__).parents[2] / "docs/reference/agents.md"
KILN = (
    "# Kiln\n\nFires to cone 6 for [[Tea bowl]].\n\n## Parts\n\n- A flue\n\n## Next\n\n- [ ] Order bricks\n"
)
GOOD = {"type": "concept", "description": "A stoneware whose glaze crazes with use", "source": "meeting"}


@pytest.fixture
def vault(vault_of):
    return vault_of(
        {
            "Projects/Kiln.md": KILN,
            "Tea bowl.md": "---\nkind: pot\n---\nFor [[wabi]] and [[zanzibar]]. #tea\n",
            "Notes/茶 #1.md": "---\nkind: pot\n---\nSee [[Kiln]]. #tea\n",
            "atlas/wabi.md": durable(),
            "private/zanzibar.md": "---\nquokka: 1\n---\nSee [[Kiln]] and [[Far]]. #quokka\n",
            "Far.md": "Far.\n",
            "templates/Day.md": "[[Kiln]]\n",
        }
    )


@pytest.fixture
def client(vault):
    """Runs one method of a client that is connected as `scout`."""

    async def ask(method, *arguments, **named):
        async with mcp.Client(mcp_server(workers, lambda _: "scout")) as session:
            try:
                return await getattr(session, method)(*arguments, **named)
            except mcp.MCPError as error:
                return error

    with closing(Workers(vault.root)) as workers:
        yield lambda *arguments, **named: asyncio.run(ask(*arguments, **named))


@pytest.fixture
def call(client):
    return lambda name, /, **arguments: client("call_tool", name, arguments).structured_content


def on_review_page(vault, old, new):
    page = vault.root / "_review/pending.md"
    page.write_text(re.sub(old, new, page.read_text()))


def test_the_manuals_edits_wait_and_one_tick_each_commits_them_all(vault, call):
    edits = [json.loads(one) for one in re.findall(r'`(\{"op".*\})`', MANUAL.read_text())]
    edits.append({"op": "append_text", "page": "daily:today", "text": "- Swept.", "heading": None})
    assert [call("edit", **edit)["status"] for edit in edits] == ["waiting"] * 6
    on_review_page(vault, r"\[ \] Approve", "[x] Approve")
    write(vault.root, {"Projects/Kiln.md": KILN.replace("# Kiln\n", "# Kiln\n\nMine.\n")})
    vault.intake.triage()
    kiln = vault.read("Kiln").text
    assert all(
        words in kiln for words in ("Mine.", "cone 10", "- A flue\n- A damper\n", "- [x] Order bricks")
    )
    assert "- Fired the kiln.\n- Swept.\n" in vault.read("daily:today").text
    assert vault.read("Glazes").text.startswith("Ash first.")
    assert [one["status"] for one in call("state")["decided"]] == ["approved"] * 6


def test_a_tick_is_void_once_the_line_that_it_replaces_has_changed(vault, call):
    call("edit", op="replace_text", page="Kiln", old="cone 6", new="cone 10")
    on_review_page(vault, r"\[ \] Approve", "[x] Approve")
    write(vault.root, {"Projects/Kiln.md": KILN.replace("Fires", "Never fires")})
    vault.intake.triage()
    assert "cone 6" in vault.read("Kiln").text


def test_edit_obeys_what_the_config_says_of_apply(vault, call):
    edit = {"op": "append_text", "page": "Kiln", "text": "Hot."}
    assert "append_text(page, text" in call("edit", **edit, old="x")["error"]
    configure(vault.root, agents={"scout": {"actions": {"apply": "deny"}}})
    assert call("edit", **edit)["code"] == "denied"


def test_an_agent_learns_what_became_of_its_requests_and_why(vault, call):
    def decided():
        return [(one["status"], one["pages"], one["reason"]) for one in call("state")["decided"]]

    call("edit", op="append_text", page="Far", text="Near.")
    on_review_page(vault, r"\[ \] (Reject.*)", r"[x] \1 Not true, see [[zanzibar]]")
    call("edit", op="append_text", page="Kiln", text="Hot.")  # which rewrites the review page
    vault.intake.triage()
    ((status, pages, reason),) = decided()
    assert (status, pages, reason[:13], "zanzibar" in reason) == (
        "rejected",
        ["Far.md"],
        "Not true, see",
        False,
    )
    (request,) = vault.requests.waiting()
    vault.undo(vault.requests.approve(request.fingerprint, request.revision).commit)
    write(vault.root, {"Far.md": "---\nsensitivity: confidential\n---\n"})
    assert [one[:2] for one in decided()] == [("undone", ["Projects/Kiln.md"]), ("rejected", [])]
    assert vault.agents.state("clerk").decided == ()


def test_an_agent_learns_what_became_of_its_drafts_and_why(vault, call):
    for title in ("Hagi", "Shino", "Oribe", "Karatsu", "Bizen"):
        call("add", title=title, text=f"{title} is a ware.", **GOOD)
    call("add", title="Bare")
    vault.intake.add("Clerk's", agent="clerk")
    vault.intake.promote("hagi")
    vault.intake.discard("shino")
    vault.lifecycle.merge("wabi", "oribe")
    vault.undo(vault.intake.discard("bizen").commit)
    vault.writer.apply({"ops": [{"op": "move", "from": "karatsu", "to": "private/karatsu.md"}]})
    drafts = {Path(one["path"]).stem: one for one in call("state")["drafts"]}
    assert drafts.pop("bizen")["page"] == "intake/bizen.md"
    assert {name: (one["status"], one["page"]) for name, one in drafts.items()} == {
        "bare": ("held", "intake/bare.md"),
        "oribe": ("merged", "atlas/wabi.md"),
        "shino": ("discarded", None),
        "hagi": ("promoted", vault.read("hagi").path),
    }
    assert "description" in drafts["bare"]["reason"]


def test_neighbours_are_nearest_first_and_no_way_leads_through_a_private_page(call):
    def near(**how):
        return [(one["path"], one["depth"]) for one in call("links", page="Kiln", **how)["neighbours"]]

    assert near(depth=3) == [("Tea bowl.md", 1), ("Notes/茶 #1.md", 1), ("atlas/wabi.md", 2)]
    assert near(depth=1, direction="out") == [("Tea bowl.md", 1)]
    assert near(depth=5, direction="in") == [("Notes/茶 #1.md", 1)]


def test_links_come_with_relations_and_answer_for_a_past_day(vault, call):
    jobs = "- **2019** | Joined [[Acme]].\n- **2024** | Joined [[Globex]].\n"
    write(
        vault.root, {"Mina.md": jobs, "Acme.md": "", "Globex.md": "", "private/Ann.md": "Advises [[Acme]]."}
    )

    def related(**how):
        return [(one["object"], one["current"]) for one in call("links", **how)["relations"]]

    assert related(page="Mina") == related(relations=True) == [("Acme.md", False), ("Globex.md", True)]
    assert related(page="Mina", as_of="2023") == related(page="Acme") == [("Acme.md", False)]


def test_one_call_orients(vault, call):
    vault.agents.grant("scout", "Projects")
    told = call("status")["orientation"]
    access = {one["path"]: one["access"] for one in told["folders"]}
    assert [access[one] for one in ("Projects", "Notes", "templates")] == ["write", "propose", "read"]
    assert {"key": "kind", "pages": 2, "values": ["pot"]} in told["properties"]
    assert (told["tags"], told["most_linked"][0] in ("Projects/Kiln.md", "atlas/wabi.md")) == (
        {"tea": 2},
        True,
    )
    assert str(date.today()) in told["daily_note"]
    assert not re.search("zanzibar|quokka|private", json.dumps(told))


def test_pages_are_resources(vault, client, monkeypatch):
    monkeypatch.setattr(reading, "MAX_PATHS", 3)
    write(vault.root, {"Far.md": "Far away.\n" * 5000})
    first = client("list_resources")
    last = client("list_resources", cursor=first.next_cursor)
    texts = {
        one.name: client("read_resource", one.uri).contents[0].text
        for one in first.resources + last.resources
    }
    assert (len(texts), last.next_cursor, "zanzibar" in str(texts)) == (5, None, False)
    assert (texts["Far.md"], texts["Notes/茶 #1.md"][-5:]) == ("Far away.\n" * 5000, "#tea\n")
    assert client("read_resource", "vault:///Kiln#Parts").contents[0].text.strip() == "## Parts\n\n- A flue"
    assert "nothing is named" in str(client("read_resource", "vault:///private/zanzibar.md"))
    configure(vault.root, agents={"scout": {"actions": {"read": "deny"}}})
    assert "denies it" in str(client("list_resources"))


def test_the_routines_are_prompts_that_name_real_tools(client):
    assert [one.name for one in client("list_prompts").prompts] == [*ROUTINES]
    assert (
        client("get_prompt", "answer", {"question": "Why {x}?"}).messages[0].content.text.endswith("Why {x}?")
    )
    assert "`question`" in str(client("get_prompt", "answer"))
    named = set(re.findall(r"`(\w+)`", " ".join(one.text for one in ROUTINES.values())))
    assert named - {*TOOLS, *OPERATIONS} == {"instructions", "waiting"}
    assert all(f"`{name}`" in MANUAL.read_text() for name in ROUTINES)


def test_a_corrected_note_replaces_the_first_and_no_other_request(vault, call):
    add = {"op": "add_to_list", "page": "Far", "key": "k", "value": 1}
    call("apply", ops=[{"op": "rename_tag", "old": "tea", "new": "cha"}, add])
    call("apply", ops=[add])
    call("edit", op="create_note", path="Projects/Glaze", text="Ash.")
    call("edit", op="create_note", path="Projects/Glaze.md", text="Iron.")
    state = call("state")
    assert [(one["operations"], one["pages"]) for one in state["requests"]] == [
        (["rename_tag", "add_to_list"], ["Far.md"]),
        (["add_to_list"], ["Far.md"]),
        (["create_note"], ["Projects/Glaze.md"]),
    ]
    assert [(one["status"], one["pages"]) for one in state["decided"]] == [
        ("replaced", ["Projects/Glaze.md"])
    ]


def test_renaming_a_tag_passes_over_a_template(vault, call):
    write(vault.root, {"templates/Tea.md": "#tea\n"})
    reply = call("apply", ops=[{"op": "rename_tag", "old": "tea", "new": "cha"}])
    assert (reply["status"], [one["path"] for one in reply["findings"]]) == ("waiting", ["templates/Tea.md"])


def test_bare_words_or_an_address_are_a_source(vault, call):
    call("edit", op="append_text", page="Far", text="It is far.", sources=["a map", "https://example.org/a"])
    cited = "[Source: a map] [Source: [example.org](https://example.org/a), unverified]"
    assert cited in vault.requests.waiting()[0].diff


def test_no_agent_rewords_a_durable_footnote_or_a_cited_link(vault, call):
    pages = {
        "atlas/sabi.md": durable("It is old.[^1]\n\n[^1]: A letter\n"),
        "Far.md": "By [[Ann]]. [Source: cv]\n",
    }
    write(vault.root, pages)
    assert "footnote" in call("edit", op="replace_text", page="sabi", old="A letter", new="Nature")["error"]
    relink = {"op": "relink", "name": "Ann", "to": "Kiln"}
    assert call("apply", ops=[relink | {"reword": True}])["code"] == "refused"
    assert call("apply", ops=[relink])["status"] == "waiting"


def test_a_recurring_task_can_be_ticked_again_later_but_not_by_a_retry(vault, call, monkeypatch):
    write(vault.root, {"Projects/Chores.md": "- [ ] Water 🔁 every week 📅 2026-03-01\n"})
    vault.agents.grant("scout", ["Projects"])
    assert [call("edit", op="set_task", page="Chores", task="water")["status"] for _ in "ab"] == [
        "done",
        "repeated",
    ]
    monkeypatch.setattr(receipts, "TICK_RETRY_SECONDS", 0)
    call("edit", op="set_task", page="Chores", task="water")
    assert [task.due for task in vault.tasks("Chores")] == ["2026-03-15"]


def test_a_proposed_daily_note_has_the_time_of_asking(vault, call):
    settings = '{"folder": "Days", "template": "templates/Day"}'
    write(vault.root, {".obsidian/daily-notes.json": settings, "templates/Day.md": "At {{time}}\n"})
    call("edit", op="append_text", page="daily:today", text="- Swept.")
    (file,) = vault.root.glob(".git/vaultkit/requests/*.json")
    os.utime(file, (0, datetime(2026, 3, 1, 9, 41).timestamp()))
    (request,) = vault.requests.waiting()
    vault.requests.approve(request.fingerprint, request.revision)
    assert vault.read("daily:today").text.startswith("At 09:41\n")


def test_a_claim_makes_no_commit_and_shows_in_tasks(call):
    reply = call("save_state", claim={"page": "Kiln", "task": "bricks", "run": "one"})
    assert "commit" not in reply
    assert [task["claimed_by"] for task in call("tasks")["tasks"]] == ["scout/one"]
    assert call("save_state", text="Busy.", claim={"page": "Kiln"})["code"] == "claimed"
    reply = call("save_state", text="Done.", claim={"run": "one", "release": True})
    assert (reply["status"], reply["claims"]) == ("done", [])


def test_ticks_on_changes_to_many_pages_survive_each_other(vault, call):
    call("apply", ops=[{"op": "set_where", "where": "kind = pot", "key": "fired", "value": True}])
    call("apply", ops=[{"op": "rename_tag", "old": "tea", "new": "cha"}])
    note = {"op": "create_note", "path": "Projects/Glaze", "text": "Ash."}
    call("apply", ops=[note, {"op": "append_text", "page": "Tea bowl", "text": "See [[Glaze]]."}])
    for request in vault.requests.waiting():
        vault.requests.approve(request.fingerprint, request.revision)
    assert all(new in vault.read("Tea bowl").text for new in ("fired: true", "#cha", "[[Glaze]]"))


def test_a_deletion_does_not_tell_that_a_private_page_links_there(call):
    delete = {"op": "delete", "page": "Far", "revision": call("read", page="Far")["revision"]}
    reply = call("apply", ops=[delete])
    assert (reply["status"], reply["findings"]) == ("waiting", [])


def test_a_split_cannot_bring_a_shadowed_web_image_to_life(vault, call):
    write(vault.root, {"Far.md": "[r]: a.png\n\n## Two\n\n![p][r]\n\n[r]: https://example.org/a.png\n"})
    split = {"op": "split", "from": "Far#Two", "to": "Two", "revision": call("read", page="Far")["revision"]}
    assert "from the web" in call("apply", ops=[split])["error"]
