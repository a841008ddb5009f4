"""Ignore rules, filters and signing hold for our commits, and private text stays out of them."""

import os
import random
import shutil
import subprocess
import sys
import tracemalloc
from tempfile import TemporaryDirectory

import pytest
from support import SECRET, draft, durable, every_bit, files_in, git, vault, write

from vaultkit import RefusedError, Vault, VaultError
from vaultkit.markdown.model import MAX_ATTACHMENT_BYTES

pytestmark = pytest.mark.skipif(sys.platform == "win32", reason="needs POSIX programs")

WORD = "quillwort"
CONFIDENTIAL = "---\nsensitivity: confidential\n---\n"
ROT13 = "tr a-z n-za-m"


@pytest.fixture
def opened(vault_of):
    opened = vault_of({"Notes/Kiln.md": "Fired on Fridays.\n", ".gitignore": "private/\nScratch/\n"})
    git(opened.root, "config", "filter.crypt.clean", ROT13)
    git(opened.root, "config", "filter.crypt.smudge", ROT13)
    return opened


def save(root, files):
    git(write(root, files), "add", "-A")
    git(root, "commit", "-qm", "Save")


def is_in_git(root, word=WORD):
    """In any object, reachable or not."""
    command = ["git", "-C", root, "cat-file", "--batch-all-objects", "--batch"]
    return word.encode() in subprocess.check_output(command)


def move(opened, old, new):
    return opened.writer.apply({"ops": [{"op": "move", "from": old, "to": new}]})


def set_cone(opened, page, key="cone", value=10):
    return opened.writer.apply(
        {"ops": [{"op": "set_frontmatter_field", "page": page, "key": key, "value": value}]}
    )


def in_head(root):
    return set(git(root, "ls-tree", "-r", "-z", "--name-only", "HEAD").split("\0"))


PROTECTIONS = {
    "ignored": ({".gitignore": "/Diary/*\n!/Diary/open.md\n"}, "git ignores Diary/day.md"),
    "excluded": ({".git/info/exclude": "/Diary/day.md\n", "x.md": ""}, "git ignores Diary/day.md"),
    "encrypted": ({".gitattributes": "Diary/day.md filter=crypt\n"}, "filter 'crypt' covers Diary/day.md"),
}


@pytest.mark.parametrize("protection", PROTECTIONS)
@pytest.mark.parametrize(
    "command",
    ["mv Diary/day Notes/", "mv Diary Old", "--dry-run mv Diary Old", "merge Kiln day"],
)
def test_text_is_not_taken_out_of_a_rules_reach(opened, protection, command):
    rules, cause = PROTECTIONS[protection]
    save(opened.root, rules | {"Diary/day.md": durable(f"{WORD}\n"), "Diary/open.md": "Open.\n"})
    before, words = every_bit(opened.root), sorted(command.split(), key=lambda word: word.startswith("--"))
    assert cause in vault(opened.root, *words).stderr
    assert every_bit(opened.root) == before
    assert not is_in_git(opened.root)


@pytest.mark.parametrize(
    "rule", [{".gitignore": "intake/Raku.md"}, {".gitattributes": "intake/Raku.md filter=crypt"}]
)
def test_a_protected_draft_is_held_and_the_others_go_on(opened, rule):
    save(opened.root, rule)
    write(
        opened.root,
        {
            "intake/Raku.md": draft("Raku", WORD),
            "intake/Shino.md": draft(
                "Shino", description="A thick white glaze from Mino, with pinholes and scorch marks"
            ),
        },
    )
    (held,) = opened.intake.triage().held
    assert (held.path, "git" in held.reason) == ("intake/Raku.md", True)
    assert "atlas/concepts/Shino.md" in in_head(opened.root)
    assert not is_in_git(opened.root)


@pytest.mark.parametrize(
    "rule", [{"Diary/.gitignore": "/day.md"}, {"Diary/.gitattributes": "/day.md filter=crypt"}]
)
def test_rules_that_move_with_their_folder_go_on_holding(opened, rule):
    save(opened.root, rule | {"Diary/day.md": WORD})
    write(opened.root, {"Diary/day.md": f"{WORD} again"})
    before = files_in(opened.root)
    move(opened, "Diary", "Old/Diary")
    assert (opened.root / "Old/Diary/day.md").read_text() == f"{WORD} again"
    assert git(opened.root, "status", "--porcelain") == ""
    opened.undo()
    assert files_in(opened.root) == before
    assert git(opened.root, "status", "--porcelain") == ""
    assert not is_in_git(opened.root)


def test_an_encrypted_page_does_not_graduate_into_plain_text(opened):
    save(opened.root, {".gitattributes": "atlas/** filter=crypt", "atlas/concepts/day.md": durable(WORD)})
    assert "filter 'crypt' covers" in vault(opened.root, "graduate", "pots", "day").stderr
    assert not is_in_git(opened.root)


def test_a_filter_that_fails_stops_the_write(opened):
    save(opened.root, {".gitattributes": "day.md filter=crypt", "day.md": WORD})
    git(opened.root, "config", "filter.crypt.clean", "false")
    with pytest.raises(VaultError, match="filter"):
        set_cone(opened, "day")
    assert not is_in_git(opened.root)


def test_a_file_that_was_added_against_a_rule_stays_tracked_within_it(opened):
    git(write(opened.root, {"Scratch/a.md": "A.\n"}), "add", "-f", "Scratch/a.md")
    git(opened.root, "commit", "-qm", "Force")
    move(opened, "Scratch/a", "Scratch/b.md")
    assert "Scratch/b.md" in in_head(opened.root)


@pytest.mark.parametrize("state", ["untracked", "edited", "staged"])
@pytest.mark.parametrize("folder", ["private", "Scratch", "Diary"])
def test_uncommitted_text_gets_no_checkpoint_on_its_way_to_safety(opened, state, folder):
    root = opened.root
    save(
        root,
        {".gitattributes": "Diary/** filter=crypt"}
        | ({} if state == "untracked" else {"Health.md": "Old.\n"}),
    )
    write(root, {"Health.md": WORD})
    if state == "staged":
        git(root, "add", "Health.md")
    move(opened, "Health", f"{folder}/")
    assert (root / folder / "Health.md").read_text() == WORD
    assert git(root, "status", "--porcelain") == ""
    if state == "staged":
        git(root, "prune")  # the blob that the owner added
    if folder == "Diary":
        with pytest.raises(RefusedError, match="filter"):
            opened.undo()
    else:
        opened.undo()
        assert (root / "Health.md").read_text() == WORD
    assert not is_in_git(root)


@pytest.mark.parametrize("is_tracked", [False, True])
@pytest.mark.parametrize("command", ["set Wages cone 10", "mv Wages Notes/Pay.md", "mv Kiln Notes/Oven.md"])
def test_a_private_pages_uncommitted_text_changes_on_disk_only(opened, is_tracked, command):
    root = opened.root
    if is_tracked:
        save(root, {"Wages.md": f"{CONFIDENTIAL}[[Kiln]]\n"})
    write(root, {"Wages.md": f"{CONFIDENTIAL}[[Kiln]] {WORD}\n"})
    before, status = files_in(root), git(root, "status", "--porcelain")
    assert vault(root, *command.split()).returncode == 0
    assert files_in(root).get("Wages.md") != before["Wages.md"]
    assert git(root, "status", "--porcelain")[:2] == status[:2]
    opened.undo()
    assert (files_in(root), git(root, "status", "--porcelain")) == (before, status)
    assert not is_in_git(root)
    assert is_tracked or not is_in_git(root, "Wages")


def test_marking_a_page_confidential_commits_none_of_its_new_text(opened):
    write(opened.root, {"Wages.md": WORD})
    set_cone(opened, "Wages", "sensitivity", "confidential")
    assert not is_in_git(opened.root)


def test_a_committed_private_page_is_committed_again(opened):
    save(opened.root, {"Wages.md": f"{CONFIDENTIAL}Low.\n"})
    set_cone(opened, "Wages")
    assert "cone: 10" in git(opened.root, "show", "HEAD:Wages.md")


def test_merging_private_pages_commits_no_uncommitted_text(opened):
    save(opened.root, {"Wages.md": f"{CONFIDENTIAL}Low.\n"})
    write(opened.root, {"Pay.md": f"{CONFIDENTIAL}{WORD}\n"})
    opened.lifecycle.merge("Wages", "Pay")
    assert WORD in (opened.root / "Wages.md").read_text()
    assert not is_in_git(opened.root)


def test_a_page_moved_out_of_the_private_folder_is_committed(opened):
    write(opened.root, {"private/Plan.md": WORD})
    move(opened, "Plan", "Notes/")
    assert "Notes/Plan.md" in in_head(opened.root)


def test_what_a_promoted_page_links_to_comes_along(opened, tmp_path):
    root = opened.root
    linked = {
        "Log.md": "See [[Trial]] and ![[a.png]].",
        "Trial.md": "Hot.",
        "a.png": "png",
        "Staged.md": "S.",
    }
    write(root, linked | {"Notes/Kiln.md": "# Flue\n", "Other.md": "Unlinked."})
    git(root, "add", "Staged.md")
    write(root, {"intake/Raku.md": draft("Raku", "It is in [[Log]], [[Staged]] and [[Kiln#Flue]].")})
    assert opened.intake.triage().promoted
    assert git(root, "status", "--porcelain") == "?? Other.md\n"
    opened.undo()
    assert linked.keys() <= files_in(root).keys()


@pytest.mark.parametrize("text", [f"{CONFIDENTIAL}{WORD}", f"{WORD} {SECRET}"])
def test_a_draft_waits_for_a_linked_page_that_cannot_come_along(opened, text):
    write(opened.root, {"Log.md": text, "intake/Raku.md": draft("Raku", "It is all in [[Log]].")})
    (held,) = opened.intake.triage().held
    assert "never committed" in held.reason
    assert not is_in_git(opened.root)


@pytest.mark.parametrize("cause", ["is over 10 MB", "holds a secret"])
def test_a_draft_waits_until_such_an_attachment_is_committed(opened, cause):
    content = SECRET if "secret" in cause else "x" * (MAX_ATTACHMENT_BYTES + 1)
    write(opened.root, {"log.csv": content, "intake/Raku.md": draft("Raku", "It is all in [[log.csv]].")})
    (held,) = opened.intake.triage().held
    assert f"log.csv was never committed, and {cause}" in held.reason
    save(opened.root, {})
    assert opened.intake.triage().promoted


def use_ssh_key(root, home):
    subprocess.run(["ssh-keygen", "-q", "-t", "ed25519", "-N", "", "-f", home / "key"], check=True)
    write(home, {"signers": f"owner@example.org {(home / 'key.pub').read_text()}"})
    git(root, "config", "gpg.format", "ssh")
    git(root, "config", "user.signingkey", home / "key")
    git(root, "config", "gpg.ssh.allowedSignersFile", home / "signers")


def use_gpg_key(root, home):
    command = [
        "gpg",
        "--batch",
        "--passphrase",
        "",
        "--quick-gen-key",
        "Owner <owner@example.org>",
        "ed25519",
    ]
    subprocess.run(command, check=True, capture_output=True)


@pytest.mark.parametrize(("program", "use_key"), [("ssh-keygen", use_ssh_key), ("gpg-agent", use_gpg_key)])
def test_checkpoints_and_batches_are_signed(opened, machine, monkeypatch, request, program, use_key):
    if not shutil.which(program):
        pytest.skip(f"needs {program}")
    monkeypatch.setenv("GNUPGHOME", str(machine))
    if use_key is use_gpg_key:
        request.addfinalizer(lambda: subprocess.run(["gpgconf", "--homedir", machine, "--kill", "gpg-agent"]))
    use_key(opened.root, machine)
    git(opened.root, "config", "commit.gpgsign", "true")
    write(
        opened.root,
        {
            "intake/Raku.md": draft("Raku"),
            "intake/Shino.md": draft(
                "Shino",
                "It is feldspar.",
                description="A thick white glaze from Mino, with pinholes and scorch marks",
            ),
        },
    )
    assert len(opened.intake.triage().promoted) == 2
    *ours, _ = git(opened.root, "log", "--format=%G?").split()
    assert ours[:3] == ["G"] * 3
    assert set(ours) == {"G"}
    git(opened.root, "fsck", "--strict")


def test_a_signer_that_fails_leaves_everything_as_it_was(opened):
    git(opened.root, "config", "commit.gpgsign", "yes")
    git(opened.root, "config", "gpg.program", "false")
    before = every_bit(opened.root)
    with pytest.raises(VaultError, match="could not be signed"):
        set_cone(opened, "Kiln")
    assert every_bit(opened.root) == before


@pytest.mark.parametrize("state", ["committed", "untracked", "ignored", "filtered"])
@pytest.mark.parametrize(
    "operation", [{"op": "move", "from": "a.mp4", "to": "b.mp4"}, {"op": "delete", "page": "a.mp4"}]
)
def test_a_large_attachment_is_never_held_in_memory(opened, state, operation):
    root, size = opened.root, MAX_ATTACHMENT_BYTES + 1
    rules = {"ignored": {".gitignore": "*.mp4"}, "filtered": {".gitattributes": "*.mp4 filter=crypt"}}
    content = random.Random(0).randbytes(1000) * (size // 1000 + 1)
    save(root, rules.get(state, {"x.md": ""}) | ({} if state == "untracked" else {"a.mp4": content}))
    write(root, {"a.mp4": content})
    set_cone(opened, "Kiln")  # imports are not counted
    tracemalloc.start()
    try:
        opened.writer.apply({"ops": [operation]})
        assert not (root / "a.mp4").exists()
        opened.undo()
        assert tracemalloc.get_traced_memory()[1] < size / 2
    finally:
        tracemalloc.stop()
    assert (root / "a.mp4").read_bytes() == content
    assert git(root, "status", "--porcelain") == ""


@pytest.fixture
def evicted(opened):
    save(opened.root, {"Notes/Wheel.md": "See [[Kiln]] and ![[a.png]].\n", "Notes/a.png": "png"})
    for name in ("Kiln.md", "a.png"):
        (opened.root / "Notes" / name).rename(opened.root / "Notes" / f".{name}.icloud")
    return opened


def test_a_link_to_an_evicted_file_is_not_broken(evicted):
    said = vault(evicted.root, "check", "Notes").stdout
    assert "broken-link" not in said
    assert "iCloud" in said


@pytest.mark.parametrize(
    "command",
    ["mv Wheel Notes/Kiln.md", "mv Notes Old", "mv Kiln Oven.md", "mv a.png b.png", "set Kiln cone 1"],
)
def test_an_evicted_file_is_not_overwritten_or_left_behind(evicted, command):
    before = every_bit(evicted.root)
    said = vault(evicted.root, *command.split()).stderr
    assert "iCloud" in said or "is taken" in said
    assert every_bit(evicted.root) == before


@pytest.mark.skipif(sys.platform != "linux", reason="needs Linux's extended attributes")
def test_a_page_keeps_its_extended_attributes(opened):
    try:
        os.setxattr(opened.root / "Notes/Kiln.md", "user.xdg.tags", b"red")
    except OSError:
        pytest.skip("the file system has none")
    set_cone(opened, "Kiln")
    move(opened, "Kiln", "Oven.md")
    assert os.getxattr(next(opened.root.rglob("Oven.md")), "user.xdg.tags") == b"red"


def test_a_git_folder_may_be_on_another_file_system(opened):
    with TemporaryDirectory() as folder:
        if os.stat(folder).st_dev == opened.root.stat().st_dev:
            pytest.skip("needs two file systems")
        shutil.move(opened.root / ".git", f"{folder}/git")
        write(opened.root, {".git": f"gitdir: {folder}/git\n"})
        (opened.root / "Notes/Kiln.md").chmod(0o640)
        with Vault.open(opened.root) as again:
            set_cone(again, "Kiln")
        assert (opened.root / "Notes/Kiln.md").stat().st_mode & 0o777 == 0o640
        assert git(opened.root, "status", "--porcelain") == ""


def test_triage_holds_only_the_draft_that_would_leave_its_filter(opened):
    save(opened.root, {".gitattributes": "intake/shino.md filter=crypt\n"})
    drafts = {f"intake/{name}.md": draft(name) for name in ("kaki", "tenmoku")}
    write(opened.root, drafts | {"intake/shino.md": draft("Shino", f"It is {WORD}.")})
    outcome = opened.intake.triage()
    assert (len(outcome.promoted), [one.path for one in outcome.held]) == (2, ["intake/shino.md"])
    assert not is_in_git(opened.root)


@pytest.mark.parametrize("folder", ["private", "Scratch", "Diary"])
def test_undoing_a_merge_into_a_hidden_page_commits_none_of_the_new_note(opened, folder):
    save(opened.root, {".gitattributes": "Diary/** filter=crypt\n"})
    write(opened.root, {f"{folder}/Health.md": "Mine.\n", "Notes/Visit.md": f"It is {WORD}.\n"})
    assert vault(opened.root, "merge", "Health", "Visit").returncode == 0
    opened.undo()
    assert WORD in (opened.root / "Notes/Visit.md").read_text()
    assert not is_in_git(opened.root)


@pytest.mark.parametrize(
    ("rules", "is_listed"),
    [
        ({".gitignore": "fees.md\n"}, False),
        ({".gitattributes": "fees.md filter=crypt\n"}, False),
        ({".gitattributes": "atlas/** filter=crypt\n"}, True),
    ],
)
def test_a_hub_quotes_no_page_that_git_protects_better_than_the_hub(opened, rules, is_listed):
    fees = durable(f"# The {WORD}\n", description=f"What {WORD} pays")
    save(opened.root, rules | {"atlas/concepts/fees.md": fees, "atlas/concepts/wabi.md": durable()})
    vault(opened.root, "doctor", "--apply")
    hub = (opened.root / "atlas/concepts/_index.md").read_text()
    assert "[[fees" in hub
    assert "Something worth knowing" in hub
    assert (WORD in hub) == is_listed
    assert not is_in_git(opened.root)


def test_a_draft_that_comes_back_after_its_page_went_private_is_held_and_not_committed(opened):
    write(opened.root, {"intake/shino.md": draft("Shino", agent="manual")})
    vault(opened.root, "triage")
    move(opened, "shino", "private/")
    write(opened.root, {"intake/shino.md": f"{draft('Shino', agent='manual')}\nAlso {WORD}.\n"})
    assert "its page is private" in vault(opened.root, "triage").stdout
    assert WORD in (opened.root / "intake/shino.md").read_text()
    assert not is_in_git(opened.root)

    other = draft(
        "Kaki", "It is red.", agent="manual", description="A rust-coloured glaze from the kilns of Mashiko"
    )
    write(opened.root, {"intake/shino.md": other})
    assert "1 promoted" in vault(opened.root, "triage").stdout
