"""Several runs at once: claims, and states that are compacted or handed over."""

import json
from concurrent.futures import ThreadPoolExecutor
from datetime import timedelta

import pytest
from support import configure, every_bit, git, write
from support import vault as run

from vaultkit import RefusedError, VaultError
from vaultkit.agents import claims
from vaultkit.agents.compaction import BUDGET

NOTES = {"kiln.md": "- [ ] Order clay 📅 2026-03-01\n- [ ] Fix the door\n", "private/diary.md": "Dear.\n"}


def test_a_claim_keeps_other_runs_off_until_it_is_released_or_lapses(vault_of, monkeypatch):
    agents = (opened := vault_of(NOTES)).agents
    first = agents.claim("scout", "kiln", task="clay")
    write(opened.root, {"kiln.md": NOTES["kiln.md"].replace("03-01", "04-01")})
    for agent, task in [("scout", "order"), ("curator", "clay"), ("curator", None)]:
        with pytest.raises(RefusedError) as caught:
            agents.claim(agent, "kiln", task=task)
        assert caught.value.code == "claimed"
    second = agents.claim("curator", "kiln", task="door")
    renewed = agents.claim("Scout", "kiln", task="clay", run=first.run, minutes=60)
    assert agents.claims() == [second, renewed]
    assert agents.release("curator", run=first.run) == []
    monkeypatch.setattr(claims, "_now", lambda: second.until + timedelta(seconds=1))
    assert [(one.agent, one.claims) for one in agents.listed()] == [("Scout", (renewed,))]
    assert agents.release(None, "kiln") == [renewed] and agents.claim("curator", "kiln")


def test_one_of_several_processes_gets_the_claim(vault_of):
    root = vault_of(NOTES).root
    with ThreadPoolExecutor() as pool:
        runs = list(pool.map(lambda _: run(root, "claim", "kiln", "--agent", "scout"), range(3)))
    assert sorted(one.returncode for one in runs) == [0, 1, 1]
    (agent,) = json.loads(run(root, "agent", "--json").stdout)["agents"]
    assert [one["path"] for one in agent["claims"]] == ["kiln.md"]


def test_a_private_page_is_neither_claimed_nor_named_nor_handed_over(vault_of):
    agents = (opened := vault_of(NOTES)).agents
    configure(opened.root, agents={"trusted": {"private": True}})
    agents.claim("trusted", "diary")
    assert agents.claims(agent="scout") == []
    with pytest.raises(VaultError, match="nothing is named"):
        agents.claim("scout", "diary")
    agents.save_state("trusted", "The diary says dear.")
    with pytest.raises(RefusedError, match="private"):
        agents.hand_over("trusted", "scout")


def test_a_long_state_keeps_its_open_tasks_and_loses_nothing(vault_of):
    opened = vault_of({})
    filler = [f"Note {number} on the glazes." for number in range(BUDGET // 20)]
    tasks = [
        "- [x] Sweep",
        "    - [ ] Order clay",
        "      from the usual place",
        "```",
        "- [ ] An example",
        "```",
    ]
    text = "\n".join([*filler[:400], *tasks, *filler[400:]])
    receipt = opened.requests.submit("scout", "save_state", {"text": text})
    assert [one.rule for one in receipt.findings] == ["compacted"]
    kept = opened.agents.state("scout").text
    assert kept.startswith("## Open tasks\n\n- [ ] Order clay\n  from the usual place\n\n## Notes\n\nNote 0 ")
    assert kept.endswith(filler[-1]) and len(kept) < BUDGET and "Sweep" not in kept
    assert text in git(opened.root, "show", f"{receipt.commit}^:agents/scout.md")


def test_a_state_is_handed_over_in_one_commit(vault_of):
    agents = (opened := vault_of({})).agents
    agents.save_state("scout", "- [ ] Order clay")
    agents.save_state("curator", "Mine.")
    before = opened.read("scout").text, every_bit(opened.root)
    assert run(opened.root, "agent", "scout", "--hand-to", "curator", "--dry-run").returncode == 0
    assert every_bit(opened.root) == before[1]
    agents.hand_over("scout", "curator")
    assert agents.state("curator").text == "Mine.\n\n## From scout\n\n- [ ] Order clay"
    assert (agents.state("scout").text, agents.state("scout").status) == ("", "handed to curator")
    opened.undo()
    assert opened.read("scout").text == before[0]
