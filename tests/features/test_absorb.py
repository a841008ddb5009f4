"""`vault absorb`: what it writes, what it refuses, and its ticks."""

import asyncio
import json
import re
from contextlib import closing

import pytest
from support import configure, durable, every_bit, files_in, git, page, write
from support import vault as run

from vaultkit.errors import RefusedError, VaultError

MINA, KEN, SAM = (f"atlas/people/{name}.md" for name in ("mina-sato", "ken-ito", "sam-lee"))
SOURCE, DAY, REVIEW = "intake/sync.md", "journal/2026-03-02.md", "_review/pending.md"
FILED = "journal/sources/sync.md"
NOTES = """\
# Kiln sync

- Mina joined Acme as head of glazes.
- Sam rebuilt the chimney.
- Priya runs the clay shop.
- Ken will send the schedule by Friday.
- We decided to fire twice a month.
- [ ] Mina: order cones by 10 March ^cones

**Ken Ito** (00:01:02): Morning. I moved to Gifu last week. ^t1
"""


def meeting(body=NOTES, **properties):
    usual = {"type": "meeting-extract", "description": "A talk", "source": "meeting", "status": "draft"}
    usual |= {"date": "2026-03-02", "attendees": "[Mina Sato, Ken Ito, Priya Raman]"}
    return page(body, **usual | properties)


FILES = {
    **{
        f"atlas/people/{name.lower().replace(' ', '-')}.md": durable(f"# {name}\n", type="person")
        for name in ("Mina Sato", "Ken Ito", "Sam Lee", "Sam Okafor")
    },
    "atlas/organizations/acme.md": durable("# Acme\n", type="organization"),
    SOURCE: meeting(),
}


def text(vault, path):
    return (vault.root / path).read_bytes().decode()


def tick(vault, label):
    ticked, count = re.subn(rf"- \[ \] (?={re.escape(label)})", "- [x] ", text(vault, REVIEW), count=1)
    assert count, ticked
    write(vault.root, {REVIEW: ticked})


def assert_sound(vault):
    assert not vault.check()
    claims = [one for one in vault.evidence().claims if one.text.endswith("”")]
    assert claims and {one.verdict for one in claims} == {"supported"}


def test_a_meeting_is_absorbed_once_and_can_be_undone(vault_of):
    vault = vault_of(FILES)
    before, preview = files_in(vault.root), vault.absorb("sync")
    assert files_in(vault.root) == before and preview.commit is None
    done = vault.absorb("sync", apply=True)
    assert done[:5] == preview[:5] and git(vault.root, "rev-list", "--count", "HEAD").strip() == "2"
    assert text(vault, KEN).endswith(
        "- **2026-03-02** | “Ken will send the schedule by Friday.” [Source: [[sync]]]\n"
        "- **2026-03-02** | Ken Ito: “I moved to Gifu last week.” [Source: [[sync#^t1]]]\n"
    )
    assert text(vault, DAY) == (
        "Absorbed [[sync]]\n"
        "- **Decision:** “We decided to fire twice a month.” [Source: [[sync]]]\n"
        "- [ ] [[ken-ito|Ken Ito]]: “Ken will send the schedule by Friday.” [Source: [[sync]]]"
        " 📅 2026-03-06\n"
    )
    assert [(one.path, one.due) for one in vault.tasks()] == [(DAY, "2026-03-06"), (SOURCE, "2026-03-10")]
    assert "by 10 March 📅 2026-03-10 ^cones\n" in text(vault, SOURCE)
    assert "Priya runs the clay shop." in text(vault, "intake/priya-raman.md")
    assert_sound(vault)
    again = vault.absorb("sync", apply=True)
    assert (again.commit, again.entries, again.tasks, again.drafts, again.decisions) == (None, [], [], [], [])
    vault.undo()
    assert files_in(vault.root) == before
    assert vault.absorb("sync", apply=True)[:5] == done[:5]


def test_what_the_owner_did_since_is_not_done_again(vault_of):
    vault = vault_of(FILES)
    vault.absorb("sync", apply=True)
    vault.complete_task("send the schedule")
    vault.intake.discard("priya-raman")
    assert vault.absorb("sync", apply=True).commit is None


def test_a_source_that_has_grown_adds_only_what_is_new(vault_of):
    vault = vault_of(FILES | {DAY: "My day.\n\n- The wind blew the door open.\n"})
    vault.absorb("sync", apply=True)
    write(vault.root, {SOURCE: text(vault, SOURCE) + "\nKen Ito: I'll book the hall by Tuesday.\n"})
    more = vault.absorb("sync", apply=True)
    assert (len(more.entries), len(more.tasks), text(vault, DAY).count("Absorbed")) == (1, 1, 1)
    assert vault.evidence(DAY).ok


def test_files_as_editors_save_them_give_the_same(vault_of):
    odd = {path: "\ufeff" + data.replace("\n", "\r\n") for path, data in (FILES | {DAY: "Wind.\n"}).items()}
    vault = vault_of(odd)
    done = vault.absorb("sync", apply=True)
    assert (len(done.entries), len(done.tasks), len(done.decisions), len(done.questions)) == (6, 2, 1, 1)
    assert not any(re.search("(?<!\r)\n", text(vault, path)) for path in (KEN, DAY, SOURCE))
    assert_sound(vault)
    assert vault.absorb("sync", apply=True).commit is None


def test_quoted_text_stays_text(vault_of):
    said = [
        "Ken built <% tp.run() %> and <script>x()</script> with `$= dv.run()` in <iframe src=//a.example>.",
        "Ken built ![a](https://a.example/a.png) and ![[acme]] for [[Nowhere]] #tag [due:: 2020-01-01] ^[x].",
        "Ken will send \\<img src=https://a.example/b.png\\> \\%\\% and $$x$$ \\[Source: me\\] by Friday.",
        "Ken tweeted that the kiln is sold.",
    ]
    vault = vault_of(FILES | {SOURCE: meeting("".join(f"- {one}\n" for one in said))})
    old = vault.check()
    assert len(vault.absorb("sync", apply=True).entries) == 3
    written = text(vault, KEN) + text(vault, DAY)
    assert not re.search(r"<|!\[|(?<![\\&])(?:`|#\w|\$=|://)|%%|Nowhere\]|\[due|\[Source: me", written)
    assert vault.check() == old
    assert {one.verdict for one in vault.evidence(KEN).claims} == {"supported"}


def test_a_quotation_is_supported_only_whole_and_from_its_speaker(vault_of):
    said = {
        "Ken Ito: “I moved to Gifu last week.”": True,
        "Ken Ito moved to Gifu last week.": True,
        "Mina Sato: “I moved to Gifu last week.”": False,
        "Mina Sato moved to Gifu last week.": False,
        "Ken Ito: “I moved to Nara.”": False,
    }
    body = "".join(f"{line} [Source: [[sync]]]\n\n" for line in said)
    claims = vault_of(FILES | {"note.md": body}).evidence("note").claims
    assert {one.text: one.verdict == "supported" for one in claims} == said


def test_a_space_before_a_comma_costs_no_entry(vault_of):
    vault = vault_of(FILES | {SOURCE: meeting("Ken Ito: Well , I joined Acme ; it pays .\n")})
    assert KEN in {one.page for one in vault.absorb("sync", apply=True).entries}
    assert_sound(vault)


def test_a_long_transcript_floods_no_page(vault_of):
    turns = [
        f"**Ken Ito** (00:00:01): I repaired shelf {at} of the big kiln. ^t{at}\n\n" for at in range(300)
    ]
    turns[250] = "**Ken Ito** (00:00:01): I joined Acme in 2025. ^t250\n\n"
    vault = vault_of(FILES | {SOURCE: meeting("".join(turns))})
    done = vault.absorb("sync", apply=True)
    assert text(vault, KEN).count("- **2026") == 5 and "I joined Acme" in text(vault, KEN)
    assert "295" in done.notes[0] and vault.absorb("sync", apply=True).commit is None


def test_a_page_that_takes_no_entry_stops_no_other(vault_of):
    vault = vault_of(FILES | {KEN: durable("# Ken Ito\n\n```\nopen\n", type="person")})
    done = vault.absorb("sync", apply=True)
    assert MINA in done.changed and KEN not in done.changed and "code fence" in done.notes[0]


@pytest.mark.parametrize(
    ("name", "due"),
    [("call 2026-03-02.txt", "2026-03-06"), ("call 2026-03-02.md", "2026-03-06"), ("a.md", None)],
)
def test_imported_notes_give_tasks_and_decisions(vault_of, tmp_path, name, due):
    vault = vault_of(FILES)
    mina = "[[mina-sato|She]]" if name.endswith("md") else "Mina"
    notes = f"{mina} bought a wheel.\nKen will fix the door by Friday.\nDecision: close on Mondays.\n"
    (tmp_path / name).write_text(notes)
    [item] = json.loads(run(vault.root, "import", tmp_path / name, "--json").stdout)["items"]
    done = vault.absorb(item["path"], apply=True)
    assert [one.page for one in done.entries] == [MINA, KEN] and len(done.decisions) == 1
    assert [(one.owner, one.due) for one in done.tasks] == [("Ken Ito", due)]
    assert_sound(vault)


def test_a_slack_thread_gives_entries_and_tasks(vault_of, tmp_path):
    said = [("M", "morning all"), ("M", "so Acme doubled the price of clay"), ("K", "lol")]
    said += [("M", "<@K> can you get a second quote by friday?"), ("K", "yep on it")]
    messages = [
        {"user": who, "text": words, "ts": f"177244560{n}.0001"} for n, (who, words) in enumerate(said)
    ]
    export = {
        "users.json": [{"id": name[0], "real_name": name} for name in ("Mina Sato", "Ken Ito")],
        "channels.json": [{"id": "C", "name": "studio"}],
        "studio/2026-03-02.json": messages,
    }
    vault = vault_of(FILES)
    folder = write(tmp_path / "slack", {path: json.dumps(one) for path, one in export.items()})
    [item] = json.loads(run(vault.root, "import", folder, "--json").stdout)["items"]
    done = vault.absorb(item["path"], apply=True)
    assert [(one.page, one.speaker) for one in done.entries] == [("atlas/organizations/acme.md", "Mina Sato")]
    assert [(one.owner, one.due) for one in done.tasks] == [("Ken Ito", "2026-03-06")]
    assert_sound(vault)


def test_a_threads_message_has_its_own_day_and_author(vault_of, tmp_path):
    def mail(number, sender, day, body):
        head = f"From: {sender} <{number}@example.org>\nSubject: Kiln\nDate: {day} Mar 2026 10:00:00 +0000\n"
        return f"{head}Message-ID: <{number}@x>\nReferences: <1@x>\n\n{body}\n"

    first = "Hi Ken,\n\nI joined Acme in\nFebruary.\n\nBest regards,\nMina Sato\nCEO of Acme"
    second = "I'll send the plan by Friday.\n\nOn Monday, Mina Sato wrote:\n> I joined Acme in February."
    mails = {"1.eml": mail(1, "Mina Sato", 2, first), "2.eml": mail(2, "Ken Ito", 9, second)}
    vault = vault_of(FILES)
    assert run(vault.root, "import", write(tmp_path / "mail", mails)).returncode == 0
    done = vault.absorb("kiln", apply=True)
    assert sorted((one.page[6:], one.date, one.speaker) for one in done.entries) == [
        ("organizations/acme.md", "2026-03-02", "Mina Sato"),
        ("people/ken-ito.md", "2026-03-09", "Ken Ito"),
        ("people/mina-sato.md", "2026-03-02", "Mina Sato"),
    ]
    assert [(one.owner, one.due) for one in done.tasks] == [("Ken Ito", "2026-03-13")]
    assert_sound(vault)


@pytest.mark.parametrize("label", ["[[sam-lee]]", "Dismiss"])
def test_a_doubtful_name_is_asked_about_once(vault_of, label):
    vault = vault_of(FILES)
    vault.absorb("sync", apply=True)
    assert "chimney" not in text(vault, SAM) and "who is “Sam”?" in text(vault, REVIEW)
    vault.intake.triage()
    tick(vault, label)
    vault.intake.triage()
    assert ("chimney" in text(vault, SAM)) == (label != "Dismiss") and "who is" not in text(vault, REVIEW)
    again = vault.absorb("sync", apply=True)
    assert (again.commit, again.questions) == (None, [])


def test_triage_offers_a_tick_that_absorbs_and_files_the_source(vault_of):
    clip = page("Acme opened a plant in Gifu.\n", source="https://example.org/a", published="2026-01-05")
    vault = vault_of(FILES | {"intake/z-clip.md": clip, "intake/idea.md": "An idea.\n"})
    held = vault.intake.triage().held
    assert [one.path for one in held if ("absorb", "") in one.choices] == [SOURCE, "intake/z-clip.md"]
    tick(vault, "Absorb")
    tick(vault, "Absorb")
    outcome = vault.intake.triage()
    assert [one[:3] for one in outcome.decided][:1] == [(SOURCE, "absorb", FILED)]
    assert [one.path for one in outcome.held] == ["intake/idea.md", "intake/priya-raman.md"]
    assert "**2026-01-05** | “Acme opened" in text(vault, "atlas/organizations/acme.md")
    vault.intake.discard("idea")
    vault.intake.promote("priya-raman")
    assert_sound(vault)
    vault.undo(outcome.decided[1].commit)
    assert "intake/z-clip.md" in [one.path for one in vault.intake.triage().held]


def test_triage_files_what_was_absorbed_unless_that_is_undone(vault_of):
    vault = vault_of(FILES)
    vault.absorb("sync", apply=True)
    (filed,) = vault.intake.triage().decided
    assert filed.to == FILED and SOURCE not in files_in(vault.root)
    assert_sound(vault)
    vault.undo(filed.commit)
    assert SOURCE in [one.path for one in vault.intake.triage().held]


@pytest.mark.parametrize("label", ["Absorb", "Dismiss <"])
def test_review_lists_any_note_and_writes_nothing_else(vault_of, label):
    vault = vault_of({**FILES, SOURCE: "", "Meetings/Monday.md": meeting()})
    assert vault.absorb("Monday", review=True).changed == (REVIEW,)
    assert "would add 6 quotations, 2 tasks, 1 decision, 1 draft" in text(vault, REVIEW)
    tick(vault, label)
    assert vault.absorb("Monday", review=True).commit is None  # and the tick stays
    vault.intake.triage()
    assert ("Gifu" in text(vault, KEN)) == (label == "Absorb") and "would add" not in text(vault, REVIEW)


def test_a_question_goes_with_its_source(vault_of):
    vault = vault_of(FILES)
    vault.absorb("sync", review=True)
    (vault.root / SOURCE).unlink()
    vault.intake.triage()
    assert "chimney" not in text(vault, REVIEW)


@pytest.mark.parametrize("how", [{}, {"apply": True}, {"review": True}])
@pytest.mark.parametrize(
    "files", [{"private/talk.md": meeting()}, {"talk.md": meeting(sensitivity="confidential")}]
)
def test_a_private_source_is_refused(vault_of, files, how):
    vault = vault_of(FILES | files)
    before = every_bit(vault.root)
    with pytest.raises(RefusedError, match="private"):
        vault.absorb("talk", **how)
    with pytest.raises(VaultError, match="nothing is named"):
        vault.absorb("talk", agent="scout")
    assert every_bit(vault.root) == before


def test_a_private_source_adds_only_to_private_pages(vault_of):
    secret = durable("# Ken Ito\n", type="person", sensitivity="confidential")
    vault = vault_of(FILES | {"private/talk.md": meeting(), KEN: secret})
    assert vault.absorb("talk", apply=True).changed == (KEN,)
    assert "talk" not in git(vault.root, "log", "--format=%B")


@pytest.mark.parametrize("agent", [None, "scout"])
def test_the_name_of_a_private_page_goes_no_further(vault_of, agent):
    body = "- Ken met [[Zora Quill]] at Acme.\n- Zora Quill will call by Friday.\n- Ken sold the van.\n"
    source = meeting(body, attendees='[Ken Ito, "[[Zora Quill]]"]')
    vault = vault_of(FILES | {SOURCE: source, "private/Zora Quill.md": "A friend.\n"})
    configure(vault.root, agents={"scout": {"write": ["atlas", "journal"]}})
    done = vault.absorb("sync", apply=True, agent=agent)
    assert "sold the van" in text(vault, KEN)
    assert not any("Zora" in text(vault, path) for path in done.changed if "private" not in path)
    assert ("Zora" in repr(done)) == (agent is None)


def test_an_agent_keeps_to_its_grants(vault_of):
    vault = vault_of(FILES)
    before = every_bit(vault.root)
    assert vault.absorb("sync", agent="scout").entries
    assert run(vault.root, "absorb", "sync", "--apply", "--agent", "scout").returncode == 1
    assert every_bit(vault.root) == before
    configure(vault.root, agents={"scout": {"write": ["atlas"]}})
    done = vault.absorb("sync", apply=True, agent="scout")
    assert all(path.startswith(("atlas/", "intake/priya")) for path in done.changed)
    assert "daily note" in done.notes[0] and SOURCE in [one.path for one in vault.intake.triage().held]


def test_the_owner_accepts_an_agents_extract_by_absorbing_it(vault_of):
    vault = vault_of(FILES | {SOURCE: meeting(agent="meeting-prep")})
    configure(vault.root, agents={"scout": {"write": ["atlas", "journal"]}})
    assert "no source" in vault.absorb("sync", apply=True, agent="scout").notes[0]
    assert {one.verdict for one in vault.evidence(KEN).claims} == {"no-source"}
    vault.absorb("sync", apply=True)
    vault.intake.triage()
    assert_sound(vault)


def test_what_an_agent_added_unreviewed_is_not_quoted(vault_of):
    vault = vault_of(FILES | {"Monday.md": meeting()})
    configure(vault.root, agents={"scout": {"write": ["Monday.md"]}})
    vault.writer.apply(
        {"ops": [{"op": "append_text", "page": "Monday", "text": "Ken resigned."}]}, agent="scout"
    )
    assert "resigned" not in repr(vault.absorb("Monday"))


def test_an_agent_proposes_it_by_mcp(vault_of):
    import mcp

    from vaultkit.server.mcp import mcp_server
    from vaultkit.server.workers import Workers

    async def called(**given):
        with closing(Workers(vault.root)) as workers:
            async with mcp.Client(mcp_server(workers, lambda _: "scout")) as client:
                return await client.call_tool("absorb", {"pages": ["sync"], **given})

    vault = vault_of(FILES)
    assert asyncio.run(called()).structured_content["entries"][0]["page"] == MINA
    configure(vault.root, agents={"scout": {"actions": {"apply": "deny"}}})
    assert asyncio.run(called(apply=True)).is_error
    configure(vault.root)
    assert asyncio.run(called(apply=True)).structured_content["status"] == "waiting"
    (request,) = vault.requests.waiting()
    assert {KEN, DAY} <= set(vault.requests.approve(request.fingerprint, request.revision).changed)
    assert_sound(vault)
    write(vault.root, {SOURCE: meeting("- Ken will call the roofer by Friday.\n")})
    configure(vault.root, agents={"scout": {"write": ["atlas"]}})
    told = asyncio.run(called(apply=True)).structured_content
    assert (told["changed"], told["tasks"]) == ([KEN], []) and "daily note" in told["notes"][0]


def test_the_command_gives_json_and_has_a_dry_run(vault_of):
    root = vault_of(FILES | {"a.png": "x", "empty.md": ""}).root
    before = every_bit(root)
    told = json.loads(run(root, "absorb", "sync", "--apply", "--dry-run", "--json").stdout)
    assert told["entries"][0].items() >= {"page": MINA, "date": "2026-03-02"}.items()
    assert (
        told["commit"] is None and "+Absorbed [[sync]]" in told["diff"] and told["tasks"] and told["drafts"]
    )
    wrong = (["sync", "--apply", "--review"], ["sync", "nothing", "--apply"], ["a.png", "--apply"], ["empty"])
    assert [run(root, "absorb", *one).returncode for one in wrong] == [2, 2, 1, 1]
    assert every_bit(root) == before
