"""`vault check --fix --cite`."""

import subprocess

import pytest
from support import durable, every_bit, git, write
from support import vault as run

from vaultkit import Vault, VaultError

A, B = "atlas/a.md", "atlas/b.md"
OLD = "It has stood behind the barn for years.\n\n"


@pytest.mark.parametrize("folder", ["", "my notes"])
def test_the_command_that_a_refusal_names_mends_it(tmp_path, folder):
    git(tmp_path, "init", "-q")
    root = write(tmp_path / folder, {A: durable(OLD), B: durable("# B\n")})
    git(tmp_path, "add", "-A")
    git(tmp_path, "commit", "-qm", "Start")
    Vault.init(root)
    write(root, {A: durable(f"{OLD}It suits [[b]] best of all.\n"), "note.md": "Left to me.\n"})
    git(root, "add", "-A")
    refusal = subprocess.run(["git", "commit", "-m", "Add"], cwd=root, capture_output=True, text=True).stderr
    place = "-C 'my notes' " if folder else ""
    assert f"`vault {place}check --fix --cite LABEL`" in refusal
    run(root, "check", "--fix", "--cite", "my own firing")
    assert (root / A).read_text() == durable(f"{OLD}It suits [[b]] best of all. [Source: my own firing]\n")
    assert "[[a]]" in (root / B).read_text()
    git(root, "commit", "-m", "Add")
    assert git(root, "status", "--porcelain") == ""


@pytest.mark.parametrize(
    ("old", "new"),
    [
        ("", "It is **very hot**<>"),
        ("", "It is very hot.<> ^heat\n"),
        ("", "It is very hot,\r\nand slow to cool.<>  \r\n"),
        ("", "It is like [[b]]<>\n\n| a | b |\n|---|---|\n"),
        ("", "It is started with `make fire`<>\n"),
        ("", "窯はとても熱くなります。<>\n"),
        (
            "- It is very old.\n",
            "- It is very hot.<>\n  ```\n  code\n  ```\n- It is very old.\n- [ ] Mend its door.\n",
        ),
        ("It is very old.\n", "It is very old. It leaks.<>\n\nIt is very hot. [Source: x]\n"),
        ("It is very old.\n", "It is really very old.\n"),
        ("", "---\n\n## Timeline\n\n- **2026-02-26** | It was fired.<>\n"),
    ],
)
def test_only_new_text_is_cited_and_no_other_byte_changes(vault_of, old, new):
    vault = vault_of({A: durable(f"# A\n\n{OLD}{old}"), "b.md": ""})
    write(vault.root, {A: durable(f"# A\n\n{OLD}{new.replace('<>', '')}")})
    vault.fix(cite="[[b]]")
    cited = durable(f"# A\n\n{OLD}{new.replace('<>', ' [Source: [[b]]]')}")
    assert (vault.root / A).read_bytes() == cited.encode()
    assert vault.fix(cite="again").commit is None


def test_the_old_text_of_a_renamed_page_is_not_cited(vault_of):
    vault = vault_of({A: durable(OLD)})
    git(vault.root, "mv", A, B)
    write(vault.root, {B: durable(f"{OLD}It is very hot.\n")})
    vault.fix(cite="me")
    assert (vault.root / B).read_text() == durable(f"{OLD}It is very hot. [Source: me]\n")


def test_a_web_address_is_cited_as_a_link(vault_of):
    vault = vault_of({A: durable()})
    write(vault.root, {A: durable("It is very hot.\n")})
    vault.fix(cite="https://example.org/firing")
    cited = "It is very hot. [Source: [example.org](https://example.org/firing)]\n"
    assert (vault.root / A).read_text() == durable(cited)


def test_a_label_stays_text_and_bad_input_changes_nothing(vault_of):
    vault = vault_of({A: durable()})
    write(vault.root, {A: durable("It is very hot.\n")})
    before = every_bit(vault.root)
    with pytest.raises(VaultError, match="no label"):
        vault.fix(cite=" ")
    assert run(vault.root, "check", "--cite", "me").returncode == 2
    assert run(vault.root, "check", "--fix", "--cite", "me", "--dry-run").returncode == 0
    assert every_bit(vault.root) == before
    vault.fix(cite="me]\n# [[nowhere]] %%")
    assert vault.check() == []
