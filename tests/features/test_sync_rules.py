import json
from itertools import permutations

import pytest
from support import every_bit, files_in, git, vault, write

from vaultkit import Vault
from vaultkit.errors import VaultError

GUARDS = [".git", "/.obsidian/workspace*.json"]
RULES = {
    "all": GUARDS,
    "shared": [*GUARDS, "(?i)private"],
    "intake": [*GUARDS, "(?i)private", "!/intake", "*"],
}


def rules(root):
    lines = (root / ".stignore").read_text(encoding="utf-8-sig").splitlines()
    return [line for line in lines if not line.startswith("//")]


@pytest.fixture
def device(tmp_path):
    """A synced copy, without git."""
    with Vault.open(tmp_path) as opened:
        yield opened


@pytest.mark.parametrize("roles", list(permutations(RULES)))
@pytest.mark.parametrize("start", ["", "\ufeff"])
def test_a_role_replaces_only_our_lines_and_goes_above_exceptions(device, roles, start):
    write(device.root, {".stignore": f"{start}// mine\r\n*.bak\r\n!/keep\r\n*"})
    for role in roles:
        assert device.sync.setup(role=role).changed == (".stignore",)
        assert rules(device.root) == ["*.bak", *RULES[role], "!/keep", "*"]
        assert device.sync.setup(role=role).changed == device.sync.setup().changed == ()
        assert device.sync.status() == (role, [], [], [], [])
    data = files_in(device.root)[".stignore"]
    assert data.startswith(f"{start}// mine".encode()) and data.count(b"\n") == data.count(b"\r\n")


@pytest.mark.parametrize("role", RULES)
def test_setup_and_init_agree(vault_of, role):
    device = vault_of({})
    Vault.init(device.root)
    first = files_in(device.root)
    assert bool(device.sync.setup(role=role).commit) == (role != "shared")
    assert rules(device.root) == RULES[role] and Vault.init(device.root).changed == ()
    device.sync.setup(role="shared")
    assert (files_in(device.root), git(device.root, "status", "--porcelain")) == (first, "")


def test_status_tells_missing_from_shadowed_and_setup_mends_both(device):
    write(device.root, {".stignore": ".git\n!/*\n(?i)private\n"})
    done = vault(device.root, "sync", "status", "--json")
    found = json.loads(done.stdout)
    assert (done.returncode, found["missing"], found["shadowed"]) == (1, GUARDS[1:], ["(?i)private"])
    assert (
        vault(device.root, "sync", "setup").returncode == vault(device.root, "sync", "status").returncode == 0
    )


def test_intake_is_not_hidden_by_an_earlier_line(device):
    device.sync.setup(role="intake")
    write(device.root, {".stignore": b"*\n" + files_in(device.root)[".stignore"]})
    assert "!/intake" in device.sync.status().shadowed
    device.sync.setup()
    assert rules(device.root) == [*RULES["intake"], "*"]


def test_renamed_folders_get_their_rules(device):
    write(device.root, {"vault.yaml": "folders:\n  intake: In box\n", ".mobile/core-plugins.json": "{}"})
    device.sync.setup(role="intake")
    assert rules(device.root)[-3:] == ["/.mobile/workspace*.json", "!/In box", "*"]


def test_own_lines_that_defeat_the_role_are_named_and_kept(device):
    write(device.root, {".stignore": "/private\n#include gone\n"})
    private, include = device.sync.setup(role="all").problems
    assert "keeps private/ from syncing" in private and "stops all syncing" in include
    assert rules(device.root) == ["/private", *GUARDS, "#include gone"]


def test_a_dry_run_and_bad_input_write_nothing(vault_of):
    opened = vault_of({".stignore": "*.bak\n"})
    before = every_bit(opened.root)
    assert "+!/intake" in vault(opened.root, "sync", "setup", "--role", "intake", "--dry-run").stdout
    assert "all, shared, intake" in vault(opened.root, "sync", "setup", "--role", "phone").stderr
    assert every_bit(opened.root) == before
    write(opened.root, {".stignore": ".git".encode("utf-16")})
    with pytest.raises(VaultError, match="save it as UTF-8"):
        opened.sync.setup()


def test_a_copy_without_git_lists_conflicts_and_merges_none(device):
    write(device.root, {"n.sync-conflict-20260101-101500-ABCDEFG.md": ""})
    assert "holds git" in device.sync.status().waiting[0].reason
    assert vault(device.root, "sync", "merge").returncode == 2
