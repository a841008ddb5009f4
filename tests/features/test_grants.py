"""`vault grant`, which edits the machine's config in place."""

import pytest

from vaultkit import RefusedError, VaultError
from vaultkit.disk.machine import machine_file
from vaultkit.markdown.editing.settings_file import set_nested

KEYS = ("vaults", "~/n", "agents", "scout", "write")
CONFIG = """\
# mine
vaults:
    ~/n:   # notes
        Agents:
            # trusted
            Scout:
                write: [a]  # for now
                private: no # never
            clerk: {private: true}
        budget: {daily: 1.50}  # dollars
# end
"""


def change(vault, page):
    return vault.writer.apply({"ops": [{"op": "append_text", "page": page, "text": "Hot."}]}, agent="scout")


@pytest.fixture
def vault(vault_of):
    return vault_of({"Projects/Kiln.md": "Kiln.\n", "Top.md": "Top.\n", "AGENTS.md": "Be kind.\n"})


@pytest.mark.parametrize(("mark", "newline"), [("", "\n"), ("\ufeff", "\r\n")])
def test_only_the_list_changes(mark, newline):
    before = (mark + CONFIG.replace("\n", newline)).encode()
    assert set_nested(before, KEYS, ["a", "b"]) == before.replace(b"[a]", b"[a, b]")


@pytest.mark.parametrize("agent", ["clerk", "new", "007"])
@pytest.mark.parametrize("vault_name", ["~/n", "/other: one"])
def test_every_comment_stays(agent, vault_name):
    after = set_nested(CONFIG.encode(), ("vaults", vault_name, "agents", agent, "write"), ["x"]).decode()
    assert all(line in after for line in CONFIG.splitlines() if "#" in line)
    assert after != CONFIG


@pytest.mark.parametrize(
    "before", ["", "# Nothing yet.", "vaults:\n", "vaults: {}\n", "{format: 1}", "---\nformat: 1"]
)
def test_a_grant_is_added_to_any_config_and_taken_back(vault, before):
    machine_file().parent.mkdir(parents=True, exist_ok=True)
    machine_file().write_text(before)
    assert vault.agents.grant("scout", ["./projects/", "Later"]).write == ("Projects", "Later")
    assert change(vault, "Kiln").commit
    assert vault.agents.revoke("Scout", "Projects").write == ("Later",)
    with pytest.raises(RefusedError, match="vault grant"):
        change(vault, "Kiln")
    vault.agents.revoke("scout")
    assert vault.agents.grants() == []


def test_a_list_that_two_agents_share_is_not_changed():
    with pytest.raises(VaultError):
        set_nested(b"one: &both\n  write: [a]\ntwo: *both\n", ("one", "write"), ["a", "b"])


def test_the_whole_vault_leaves_out_the_instructions(vault):
    vault.agents.grant("scout", ".")
    assert change(vault, "Top").commit
    with pytest.raises(RefusedError):
        change(vault, "AGENTS")
    vault.agents.grant("scout", "AGENTS.md")
    assert change(vault, "AGENTS").commit


@pytest.mark.parametrize("folder", ["../out", "/etc", ".obsidian", "private", ""])
def test_what_cannot_be_granted_is_refused(vault, folder):
    with pytest.raises(VaultError):
        vault.agents.grant("scout", folder)
    assert not machine_file().exists()
