import json

import pytest
from support import every_bit, repository
from support import vault as run

from vaultkit import ConflictError, VaultError


def test_the_command_saves_a_state_and_reads_it_back(tmp_path):
    root = repository(tmp_path, {})
    assert run(root, "agent", "scout").stdout == "scout has saved no state yet.\n"
    run(root, "agent", "scout", "--save", stdin="## Next\n\n- Read on\n")
    run(root, "agent", "scout", "--save", "--status", "idle")
    state = json.loads(run(root, "agent", "scout", "--json").stdout)
    assert (state["text"], state["status"], state["session_count"]) == ("## Next\n\n- Read on", "idle", 2)
    assert run(root, "agent", "scout", "--text", "Lost?").returncode == 2


def test_a_save_is_the_agents_own_and_keeps_other_properties(vault_of):
    vault = vault_of({"agents/scout.md": "---\r\nmood: calm # so far\r\nSession_Count: '4'\r\n---\r\nOld."})
    vault.agents.save_state("scout", "New <%* run() %>")
    text = vault.read("scout").text
    assert text.startswith("---\r\nmood: calm # so far\r\nSession_Count: 5\r\ntype: agent-state\r\n")
    assert "<%" not in text
    assert "Old" not in text
    assert vault.log()[0].agent == "scout"


@pytest.mark.parametrize(
    ("name", "text", "cause"),
    [
        ("../up", "Words.", "cannot be an agent's name"),
        ("scout", "\udcff", "not UTF-8"),
        ("scout", "ghp_" + "a1B2c3D4e5F6" * 3, "secret"),
        ("broken", "Words.", "fix it"),
    ],
)
def test_a_bad_save_changes_nothing(vault_of, name, text, cause):
    vault = vault_of({"agents/broken.md": "---\na: [\n---\n"})
    before = every_bit(vault.root)
    with pytest.raises(VaultError, match=cause):
        vault.agents.save_state(name, text)
    assert every_bit(vault.root) == before


def test_a_save_never_silently_erases_another_runs(vault_of):
    opened = vault_of({})
    agents = opened.agents
    seen = agents.state("scout").revision
    assert agents.save_state("scout", "Pay for the shelves.", revision=seen).findings == ()
    with pytest.raises(ConflictError, match="another run"):
        agents.save_state("scout", "Test the glazes.", revision=seen)
    with pytest.raises(ConflictError, match="another run"):
        opened.requests.submit("scout", "save_state", {"text": "Test the glazes.", "revision": seen})
    assert run(opened.root, "agent", "scout", "--save", "--text", "No.", "--revision", seen).returncode == 1

    assert agents.save_state("scout", "Pay for the shelves.\nOrder clay.").findings == ()
    (warning,) = agents.save_state("scout", "Order clay.").findings
    assert warning.rule == "dropped" and warning.message.endswith(": Pay for the shelves.")
    assert agents.save_state("scout", "Rest.", revision=agents.state("scout").revision).findings == ()


def test_a_new_state_takes_no_links(vault_of):
    opened = vault_of({"People/Team/Curator.md": "A person.\n", "note.md": "Ask [[Curator]].\n"})
    opened.agents.save_state("curator", "Here.")
    assert [link.resolved for link in opened.links("note")] == ["People/Team/Curator.md"]
