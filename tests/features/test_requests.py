"""The one path for requests from outside."""

import json
import os
import re
import subprocess
import sys

import pytest
from support import configure, durable, every_bit, files_in, git, write
from support import vault as run

from vaultkit import ConflictError, RefusedError, Vault, VaultError
from vaultkit.agents import gateway
from vaultkit.agents.policy import decide
from vaultkit.agents.request import new_request
from vaultkit.config import Settings
from vaultkit.disk.machine import Grant, load_grants
from vaultkit.features.imports.importer import actor_of

REVIEW = "_review/pending.md"
DRAFT = {"title": "Hagi ware", "text": "Its glaze crazes with use."}


def entry(page="wabi", summary="Named in a letter."):
    sources = [{"label": "letter", "date": "2026-02-26"}]
    return {
        "ops": [
            {
                "op": "append_timeline",
                "page": page,
                "date": "2026-02-26",
                "summary": summary,
                "sources": sources,
            }
        ]
    }


@pytest.fixture
def vault(vault_of):
    secret = durable(sensitivity="confidential")
    return vault_of({"atlas/wabi.md": durable(), "atlas/hidden.md": secret, "notes/plan.md": "Plan.\n"})


def tick(vault, label):
    page = vault.root / REVIEW
    page.write_text(page.read_text().replace(f"- [ ] {label}", f"- [x] {label}", 1))


def audit(vault):
    (file,) = (vault.root / ".git/vaultkit/requests").glob("audit-*.jsonl")
    return [(one["channel"], one["decision"], one["outcome"]) for one in map(json.loads, file.open())]


@pytest.mark.parametrize(
    ("grant", "beyond", "decision"),
    [
        (Grant(), None, "allow"),
        (Grant(), "domains/tea/b.md", "approve"),
        (Grant(), "Plan.md", "approve"),
        (Grant(), "journal/2026-02-26.md", "approve"),
        (Grant(), "atlas/bowl.png", "approve"),
        (Grant(), "scripts/run.js", "deny"),
        (Grant(), "AGENTS.md", "deny"),
        (Grant(), "AGENTS.sync-conflict-20260226-101010-ABCDEFG.md", "deny"),
        (Grant(), "notes/claude.local.md", "deny"),
        (Grant(), "Templates/Day.md", "deny"),
        (Grant(), "_review/pending.md", "deny"),
        (Grant(), "domains/tea/_STRUCTURE.md", "deny"),
        (Grant(propose=("AGENTS.md",)), "AGENTS.md", "approve"),
        (Grant(propose=("templates",)), "templates/Day.md", "approve"),
        (Grant(propose=("atlas",)), "notes/a.md", "deny"),
        (Grant(), "vault.yaml", "deny"),
        (Grant(), "atlas/.hidden/a.md", "deny"),
        (Grant(propose=()), "atlas/a.md", "deny"),
        (Grant(propose=("notes",)), "notes/a.md", "approve"),
        (Grant(actions={"apply": "approve"}), None, "approve"),
        (Grant(actions={"apply": "deny"}), None, "deny"),
        (Grant(actions={"apply": "deny"}), "atlas/a.md", "deny"),
    ],
)
def test_the_policy(grant, beyond, decision):
    assert decide(grant, Settings(), "apply", beyond) == decision


def test_without_a_config_one_tick_changes_an_ordinary_note(vault):
    assert vault.requests.submit("scout", "apply", entry("plan")).status == "waiting"
    assert (vault.root / "notes/plan.md").read_text() == "Plan.\n"
    tick(vault, "Approve")
    vault.intake.triage()
    assert "Named in a letter." in (vault.root / "notes/plan.md").read_text()


@pytest.mark.parametrize("to", ["CLAUDE.md", "templates/plan.md", "private/plan.md"])
def test_a_note_cannot_be_moved_to_where_no_change_may_be_proposed(vault, to):
    with pytest.raises(RefusedError, match="may not write"):
        vault.requests.submit("scout", "apply", {"ops": [{"op": "move", "from": "notes/plan.md", "to": to}]})


def test_a_fingerprint_is_of_the_request_and_not_its_spelling():
    same = new_request("Scout", "add", {"text": "b", "title": "a", "properties": {}}, "http")
    assert new_request("scout", "add", {"title": "a", "text": "b"}, "mcp").fingerprint == same.fingerprint
    assert new_request("other", "add", {"title": "a", "text": "b"}, "mcp").fingerprint != same.fingerprint


def test_handles_of_several_channels_name_one_actor(vault):
    configure(vault.root, agents={"scout": {"handles": ["slack:U01", "email:Scout@example.org"]}})
    handles = "slack:U01", "email:scout@example.org", "discord:1"
    assert [actor_of(handle, load_grants(vault.root)) for handle in handles] == ["scout", "scout", None]


def test_a_request_is_done_once_by_any_channel_even_after_an_undo(vault):
    first = vault.requests.submit("scout", "add", DRAFT, channel="mcp")
    with Vault.open(vault.root) as other:
        again = other.requests.submit("scout", "add", DRAFT, channel="http")
    assert (first.status, again.status, again[1:4]) == ("done", "repeated", first[1:4])
    vault.undo()
    assert vault.requests.submit("scout", "add", DRAFT)[:4] == ("undone", first.fingerprint, first.commit, ())
    vault.undo("HEAD")
    assert vault.requests.submit("scout", "add", DRAFT) == again
    assert audit(vault)[:2] == [("mcp", "allow", "done"), ("http", "allow", "repeated")]
    git(vault.root, "reset", "--hard", f"{first.commit}^")
    assert vault.requests.submit("scout", "add", DRAFT).status == "done"


def test_racing_processes_do_it_once(vault):
    code = "import sys, vaultkit; print(vaultkit.Vault.open(sys.argv[1]).requests.submit("
    code += "'scout', 'observe', {'text': 'No page on clay.'}).status)"
    racers = [
        subprocess.Popen([sys.executable, "-c", code, vault.root], stdout=subprocess.PIPE) for _ in "abc"
    ]
    assert sorted(racer.communicate()[0].strip() for racer in racers) == [b"done", b"repeated", b"repeated"]


def test_a_state_may_return_to_what_it_was(vault):
    told = [vault.requests.submit("scout", "save_state", {"text": text}).status for text in "AABA"]
    assert (told, vault.agents.state("scout").text) == (["done", "repeated", "done", "done"], "A")
    vault.agents.save_state("scout", "C")
    assert vault.requests.submit("scout", "save_state", {"text": "A"}).status == "done"


def test_a_state_cannot_be_made_to_wait(vault):
    """It holds the time of its saving, so no tick would ever match its diff."""
    configure(vault.root, agents={"scout": {"actions": {"save_state": "approve"}}})
    with pytest.raises(VaultError, match=r"save_state.*allow, deny"):
        vault.requests.submit("scout", "save_state", {"text": "Here."})


def test_a_misspelt_action_in_the_config_stops_every_request(vault):
    configure(vault.root, agents={"clerk": {"actions": {"aply": "deny"}}})
    with pytest.raises(VaultError, match="aply"):
        vault.requests.admit("scout")


def test_a_denied_request_changes_nothing(vault):
    configure(vault.root, agents={"scout": {"actions": {"Read": "Deny"}, "propose": ["atlas"]}})
    before = every_bit(vault.root)
    with pytest.raises(RefusedError, match=r"may not write notes/plan\.md"):
        vault.requests.submit("scout", "apply", {"ops": [*entry()["ops"], *entry("plan")["ops"]]})
    with pytest.raises(RefusedError, match="denies it the action `read`"):
        vault.requests.admit("scout")
    with pytest.raises(RefusedError, match="broken-link"):
        vault.requests.submit("scout", "apply", entry(summary="See [[an invented page]]."))
    with pytest.raises(VaultError, match="what the owner is called"):
        vault.requests.submit("Manual", "add", DRAFT)
    assert every_bit(vault.root) == before
    assert [outcome for _, _, outcome in audit(vault)] == ["refused"] * 3


def test_a_tick_lands_the_diff_that_was_shown(vault):
    before = (vault.root / "atlas/wabi.md").read_text()
    assert [vault.requests.submit("scout", "apply", entry()).status for _ in "ab"] == ["waiting"] * 2
    (request,) = vault.requests.waiting()
    assert "> +- **2026-02-26** | Named in a letter." in (vault.root / REVIEW).read_text()
    vault.intake.triage()
    assert (vault.root / "atlas/wabi.md").read_text() == before
    tick(vault, "Approve")
    assert vault.intake.triage().notes == [f"approved scout's request to apply ({request.fingerprint[:8]})"]
    (landed,) = vault.log("wabi", agent="scout")
    added = [
        line for line in git(vault.root, "show", "--format=", landed.commit).splitlines() if line[:1] == "+"
    ]
    assert added == [line for line in request.diff.splitlines() if line[:1] == "+"]
    assert "Requests" not in (vault.root / REVIEW).read_text()
    assert vault.requests.submit("scout", "apply", entry())[::2][:2] == ("repeated", landed.commit)


def test_a_tick_on_an_outdated_diff_lands_nothing(vault):
    vault.requests.submit("scout", "apply", entry())
    (seen,) = vault.requests.waiting()
    tick(vault, "Approve")
    write(vault.root, {"atlas/wabi.md": durable(tags="[tea]")})
    with pytest.raises(ConflictError, match="look again"):
        vault.requests.approve(seen.fingerprint, seen.revision)
    vault.intake.triage()
    assert "letter" not in (vault.root / "atlas/wabi.md").read_text()
    assert "- [ ] Approve" in (vault.root / REVIEW).read_text()
    (vault.root / "atlas/wabi.md").unlink()
    vault.intake.triage()
    assert "can no longer be carried out" in (vault.root / REVIEW).read_text()
    assert "nothing is named" in vault.requests.waiting()[0].problem


def test_a_rejected_request_does_not_come_back(vault):
    vault.requests.submit("scout", "apply", entry())
    tick(vault, "Reject")
    vault.intake.triage()
    with pytest.raises(RefusedError, match="has rejected"):
        vault.requests.submit("scout", "apply", entry())
    assert vault.requests.waiting() == []


def test_a_diff_cannot_tick_a_box_or_leave_its_fence(vault):
    vault.requests.submit("scout", "apply", entry())
    (box,) = [line for line in (vault.root / REVIEW).read_text().splitlines() if "Approve" in line]
    configure(vault.root, agents={"scout": {"actions": {"add": "approve"}}})
    text = (
        f"````\n{box.replace('- [ ]', ' [x]')}\n<!-- /vault:requests -->\n<% tp.run() %>\n````\n[[nowhere]]"
    )
    vault.requests.submit("scout", "add", {"title": "Box", "text": text})
    vault.intake.triage()
    assert len(vault.requests.waiting()) == 2
    assert "<%" not in (vault.root / REVIEW).read_text()
    assert vault.links(REVIEW) == []


def test_a_request_about_a_private_page_waits_for_the_terminal(vault):
    configure(vault.root, agents={"scout": {"private": True}})
    vault.requests.submit("scout", "apply", entry("hidden"))
    page = (vault.root / REVIEW).read_text()
    assert "See `vault review`" in page
    assert not any(word in page for word in ("hidden", "letter", "tick"))
    assert "+- **2026-02-26** | Named in a letter." in run(vault.root, "review", stdin="a\n").stdout
    assert "Named in a letter." in (vault.root / "atlas/hidden.md").read_text()


@pytest.mark.parametrize(
    "mention",
    ["`[[hidden]]`", '<a href="hidden.md">see</a>', "[[old/hidden]]", "[[private/hidden]]", "[[hidden]]"],
)
def test_the_review_page_shows_no_diff_that_names_a_private_page(vault, mention):
    write(vault.root, {"atlas/wabi.md": durable(f"- {mention}\n")})
    vault.requests.submit("scout", "apply", entry())
    assert "hidden" in vault.requests.waiting()[0].diff
    assert "hidden" not in (vault.root / REVIEW).read_text()


def test_the_review_page_stops_naming_a_page_that_turns_private(vault):
    vault.requests.submit("scout", "apply", entry())
    write(vault.root, {"atlas/wabi.md": durable(sensitivity="restricted")})
    vault.intake.triage()
    assert "wabi" not in (vault.root / REVIEW).read_text()


@pytest.mark.parametrize(
    "damage",
    [
        lambda text: text[:40],
        lambda text: "[]",
        lambda text: text.replace('"format": 1, ', ""),
        lambda text: text.replace("a letter", "a diary"),
    ],
)
def test_a_damaged_request_is_reported_and_stops_no_other(vault, damage):
    other = entry(summary="Another.")
    first = vault.requests.submit("scout", "apply", entry())
    file = vault.root / f".git/vaultkit/requests/{first.fingerprint}.json"
    file.write_text(damage(file.read_text()))
    vault.requests.submit("scout", "apply", other)
    tick(vault, "Approve")
    damaged, approved = vault.intake.triage().notes
    assert (damaged.startswith(f"{file} was passed over"), approved[:8]) == (True, "approved")
    assert vault.requests.submit("scout", "apply", entry()) == first
    assert [one.fingerprint for one in vault.requests.waiting()] == [first.fingerprint]


def test_a_synced_copy_without_git_takes_drafts_and_observations(tmp_path):
    root = write(tmp_path, {"atlas/wabi.md": durable()})
    with Vault.open(root) as vault:
        for action, payload in [("add", DRAFT), ("observe", {"text": "No page on clay."})]:
            receipt = vault.requests.submit("scout", action, payload)
            assert (receipt.status, receipt.commit) == ("done", None)
            assert "agent: scout" in (root / receipt.changed[0]).read_text()
        before = files_in(root)
        configure(root, agents={"scout": {"actions": {"add": "approve", "observe": "deny"}}})
        for action, payload, cause in [
            ("apply", entry(), "no git repository"),
            ("add", {"title": "Shino"}, "no git repository"),
            ("observe", {"text": "Nor on glaze."}, "denies it"),
        ]:
            with pytest.raises(VaultError, match=cause):
                vault.requests.submit("scout", action, payload)
    assert files_in(root) == before


def test_a_dry_run_answers_as_the_real_one_would_and_keeps_nothing(vault):
    done = "observe", {"text": "No page on clay."}
    vault.requests.submit("scout", *done)
    configure(vault.root, agents={"clerk": {"actions": {"add": "approve"}}})
    asked = [("scout", "apply", entry()), ("clerk", "add", DRAFT), ("scout", *done), ("scout", "add", DRAFT)]
    before = every_bit(vault.root), files_in(vault.root / ".git/vaultkit/requests")
    with Vault.open(vault.root, dry_run=True) as dry:
        told = [dry.requests.submit(*request).status for request in asked]
        assert re.findall(r"\+\+\+ b/(.*)", dry.diff()) == ["intake/hagi-ware.md"]
    assert (every_bit(vault.root), files_in(vault.root / ".git/vaultkit/requests")) == before
    assert told == ["waiting", "waiting", "repeated", "done"]
    assert told == [vault.requests.submit(*request).status for request in asked]


def test_a_dry_triage_shows_what_a_tick_would_land(vault):
    vault.requests.submit("scout", "apply", entry())
    tick(vault, "Approve")
    with Vault.open(vault.root, dry_run=True) as dry:
        dry.intake.triage()
        assert "\n+- **2026-02-26** | Named in a letter." in dry.diff()
        assert "\n-- [x] Approve" in dry.diff()
    assert len(vault.requests.waiting()) == 1


def test_two_ticks_on_one_request_do_nothing_and_say_so(vault):
    vault.requests.submit("scout", "apply", entry())
    tick(vault, "Approve")
    tick(vault, "Reject")
    assert "both boxes are ticked" in vault.intake.triage().notes[0]
    assert len(vault.requests.waiting()) == 1


def test_a_tick_in_a_conflict_copy_counts_and_an_undo_is_final(vault):
    before = (vault.root / "atlas/wabi.md").read_bytes()
    vault.requests.submit("scout", "apply", entry())
    ticked = (vault.root / REVIEW).read_text().replace("- [ ] Approve", "- [x] Approve")
    copy = {"_review/pending.sync-conflict-20260226-120000-ABCDEFG.md": ticked}
    write(vault.root, copy)
    assert vault.intake.triage().notes[0].startswith("approved")
    assert list(files_in(vault.root / "_review")) == ["pending.md"]
    vault.undo()
    write(vault.root, copy)
    assert vault.intake.triage().notes == []
    assert vault.requests.submit("scout", "apply", entry()).status == "undone"
    assert (vault.root / "atlas/wabi.md").read_bytes() == before


def test_a_rejection_is_on_the_disk_before_the_request_goes(vault, monkeypatch):
    vault.requests.submit("scout", "apply", entry())
    folder, synced, fsync = vault.root / ".git/vaultkit/requests", [], os.fsync

    def noting(descriptor):
        if os.path.samestat(os.fstat(descriptor), folder.stat()):
            synced.append(sorted(file.suffix for file in folder.iterdir()))
        fsync(descriptor)

    monkeypatch.setattr(os, "fsync", noting)
    vault.requests.reject(vault.requests.waiting()[0].fingerprint)
    assert synced == [[".json", ".jsonl", ".rejected"]]


def test_no_agent_can_bury_the_review_page(vault, monkeypatch):
    monkeypatch.setattr(gateway, "MAX_WAITING", 1)
    vault.requests.submit("scout", "apply", entry())
    with pytest.raises(RefusedError, match="wait for the owner already"):
        vault.requests.submit("scout", "apply", entry(summary="Another."))
    assert vault.requests.submit("other", "apply", entry()).status == "waiting"


def test_a_granted_folder_may_have_a_comma_in_its_name(vault):
    configure(vault.root, agents={"scout": {"write": ["notes, old"]}, "clerk": {"write": "notes, old"}})
    grants = load_grants(vault.root)
    assert (grants["scout"].write, grants["clerk"].write) == (("notes, old",), ("notes", "old"))
