import json

import pytest
from support import draft, durable, every_bit, files_in, git, repository, write
from support import vault as run

from vaultkit import RefusedError, Vault, VaultError

WABI = "atlas/concepts/wabi.md"
FILES = {
    WABI: durable("# Wabi\n\nPlain things. [Source: a book]\n"),
    "note.md": "One.\n\nSee [[wabi]].\n",
    ".gitignore": "private/\n",
}


def do(vault, op, agent=None, **given):
    operation = {"op": op} | {key.rstrip("_"): value for key, value in given.items()}
    return vault.writer.apply({"ops": [operation]}, agent=agent).commit


def set_key(vault, page, key, value=1):
    return do(vault, "set_frontmatter_field", page=page, key=key, value=value)


def edit(vault, path, old, new):
    write(vault.root, {path: (vault.root / path).read_text().replace(old, new)})


def test_each_bare_undo_goes_one_transaction_further_back(vault_of):
    vault = vault_of(FILES)
    edit(vault, "note.md", "One", "Unsaved")
    states, commits = [], []
    for step in (
        lambda: set_key(vault, "note", "a"),
        lambda: do(vault, "put_raw_data", page="wabi", source="talk", data={}),
        lambda: do(vault, "move", from_="wabi", to="domains/tea/plain.md"),
        lambda: do(vault, "delete", page="note"),
    ):
        states.append(files_in(vault.root))
        commits.append(step())
    while states:
        [entry] = vault.undo().undone
        assert (entry.commit, files_in(vault.root)) == (commits.pop(), states.pop())
        assert f"Vault-Undoes: {entry.commit}" in git(vault.root, "log", "-1")
    assert not (vault.root / "domains/tea").exists()
    with pytest.raises(RefusedError, match="no transaction is left"):
        vault.undo()


def test_undoing_an_undo_redoes(vault_of):
    vault = vault_of(FILES)
    commit = set_key(vault, "note", "a")
    changed = files_in(vault.root)
    undo = vault.undo().commit
    with pytest.raises(RefusedError, match=f"undone already.*{undo[:10]}"):
        vault.undo(commit)
    vault.undo(undo)
    assert files_in(vault.root) == changed
    assert [entry.undone_by is None for entry in vault.log(limit=3)] == [True, False, True]
    assert vault.undo().undone[0].commit == commit


@pytest.mark.parametrize("mover", ["vault", "git", "editor"])
def test_later_edits_are_kept_also_in_a_page_that_moved(vault_of, mover):
    vault = vault_of(FILES)
    commit = set_key(vault, "note", "a")
    set_key(vault, "note", "b")
    if mover == "vault":
        do(vault, "move", from_="note", to="old/note.md")
    else:
        (vault.root / "note.md").rename(write(vault.root, {"old/x.png": ""}) / "old/note.md")
    if mover == "git":
        git(vault.root, "add", "-A")
        git(vault.root, "commit", "-m", "Tidy")
    edit(vault, "old/note.md", "One", "Two")
    assert vault.undo(commit).changed == ("old/note.md",)
    assert vault.read("note").text == "---\nb: 1\n---\nTwo.\n\nSee [[wabi]].\n"


def test_an_overlap_refuses_and_names_its_lines(vault_of):
    vault = vault_of(FILES)
    set_key(vault, "wabi", "rank")
    edit(vault, WABI, "rank: 1", "rank: 2")
    before = every_bit(vault.root)
    done = run(vault.root, "undo")
    assert (done.returncode, every_bit(vault.root)) == (1, before)
    assert f"{WABI} overlap it at line 5" in done.stderr


def test_nothing_that_was_written_since_is_deleted_or_overwritten(vault_of):
    vault = vault_of(FILES)
    added = vault.intake.add("Sabi", "Patina.").commit
    deleted = do(vault, "delete", page="note")
    edit(vault, "intake/sabi.md", "Patina", "Rust")
    write(vault.root, {"note.md": "Another note."})
    before = every_bit(vault.root)
    with pytest.raises(RefusedError, match=r"intake/sabi\.md, which was edited since"):
        vault.undo(added)
    with pytest.raises(RefusedError, match=r"another note\.md was made since"):
        vault.undo(deleted)
    assert every_bit(vault.root) == before


def test_an_undone_promotion_leaves_the_other_backlink_and_is_not_repeated(vault_of):
    drafts = {f"intake/{name}.md": draft(name, "It goes well with [[wabi]].") for name in ("Ma", "Yugen")}
    vault = vault_of(FILES | drafts)
    start = files_in(vault.root)
    first, second = (one.commit for one in vault.intake.triage().promoted)
    undo = vault.undo(first).commit
    assert "## Referenced by\n\n- [[Yugen]]\n<!--" in vault.read("wabi").text
    assert [held.gates for held in vault.intake.triage().held] == [("undone",)]
    assert vault.undo().undone[0].commit == second
    assert files_in(vault.root).items() >= start.items()
    vault.undo(undo)
    do(vault, "delete", page="Ma")
    write(vault.root, drafts)
    assert [one.from_ for one in vault.intake.triage().promoted] == ["intake/Ma.md"]


def test_the_review_page_comes_back_and_never_blocks(vault_of):
    vault = vault_of({f"intake/{name}.md": draft(name, agent="stranger") for name in ("Ma", "Yugen")})
    vault.intake.triage()
    start = files_in(vault.root)
    vault.intake.promote("Ma")
    vault.undo()
    assert files_in(vault.root) == start
    vault.intake.promote("Ma")
    write(vault.root, {"_review/pending.md": "Rewritten.\n"})
    vault.undo()
    assert files_in(vault.root) == start | {"_review/pending.md": b"Rewritten.\n"}


def test_all_that_an_agent_did_goes_in_one_commit_or_not_at_all(vault_of):
    vault = vault_of(FILES)
    vault.intake.add("Sabi", "Patina.", agent="scout")
    set_key(vault, "note", "a")
    kept = {path: data for path, data in files_in(vault.root).items() if "sabi" not in path}
    do(vault, "move", "scout", from_="sabi", to="intake/patina.md")
    vault.agents.save_state("scout", "Reading.")
    edit(vault, "intake/patina.md", "Patina", "Rust")
    before = every_bit(vault.root)
    with pytest.raises(RefusedError):
        vault.undo(agent="scout")
    assert every_bit(vault.root) == before
    edit(vault, "intake/patina.md", "Rust", "Patina")
    done = vault.undo(agent="Scout", since="1h")
    assert (len(done.undone), files_in(vault.root)) == (3, kept)
    assert vault.log()[0].undoes == tuple(entry.commit for entry in done.undone)


def test_private_pages_come_back_and_stay_out_of_git(vault_of):
    vault = vault_of(FILES)
    write(vault.root, {"private/quince.md": "Medlar.\n"})
    start = files_in(vault.root)
    set_key(vault, "quince", "a")
    do(vault, "move", from_="quince", to="private/deep/quince.md")
    do(vault, "delete", page="quince")
    vault.undo(since="1h")
    assert files_in(vault.root) == start
    assert not any(word in git(vault.root, "log", "-p") for word in ("quince", "Medlar"))


def test_words_written_in_private_are_not_moved_back_into_git(vault_of):
    vault = vault_of(FILES)
    do(vault, "move", from_="note", to="private/")
    edit(vault, "private/note.md", "One", "Medlar")
    with pytest.raises(RefusedError, match="changed while it was private"):
        vault.undo()


def test_what_an_undo_leaves_broken_is_told(vault_of):
    vault = vault_of(FILES)
    vault.intake.add("Sabi", "Patina.")
    write(vault.root, {"later.md": "[[sabi]]"})
    assert [(one.path, one.rule) for one in vault.undo().findings] == [("later.md", "broken-link")]


def test_commits_that_cannot_be_meant_are_turned_down(vault_of):
    vault = vault_of(FILES)
    with pytest.raises(RefusedError, match="first commit"):
        vault.undo("HEAD")
    git(vault.root, "switch", "-qc", "side")
    aside = set_key(vault, "note", "a")
    git(vault.root, "switch", "-q", "main")
    with pytest.raises(RefusedError, match="not in this branch"):
        vault.undo(aside)
    with pytest.raises(VaultError, match="no single commit"):
        vault.undo("nonsense")
    with pytest.raises(VaultError, match="not both"):
        vault.undo("HEAD", agent="scout")


def test_a_vault_below_the_root_undoes_its_first_commit_byte_for_byte(tmp_path):
    git(tmp_path, "init", "-q")
    git(tmp_path, "config", "core.autocrlf", "input")
    with Vault.open(write(tmp_path / "notes", {"a.md": "One.\r\n"})) as vault:
        set_key(vault, "a", "b")
        vault.undo()
    assert files_in(tmp_path) == {"notes/a.md": b"One.\r\n"}


def test_the_command_names_what_it_undoes_and_a_dry_run_writes_nothing(tmp_path):
    root = repository(tmp_path, FILES)
    run(root, "set", "note", "a", "1")
    before = every_bit(root)
    shown = run(root, "undo", "--dry-run").stdout
    assert "-a: 1" in shown
    assert "by manual: Set a of note" in shown
    assert every_bit(root) == before
    done = json.loads(run(root, "undo", "--json").stdout)
    assert (done["commit"], done["changed"]) == (git(root, "rev-parse", "HEAD").strip(), ["note.md"])


def test_a_namesake_is_not_taken_for_a_page_that_was_deleted(vault_of):
    vault = vault_of(FILES)
    commit = set_key(vault, "note", "a")
    do(vault, "delete", page="note")
    write(vault.root, {"other/note.md": "---\na: 1\n---\nUnrelated.\n"})
    with pytest.raises(RefusedError, match=r"note\.md was deleted since"):
        vault.undo(commit)


def commit_all(vault):
    git(vault.root, "add", "-A")
    git(vault.root, "commit", "-m", "Later")


@pytest.mark.parametrize("is_committed", [True, False])
def test_links_written_since_a_move_keep_their_files(vault_of, is_committed):
    vault = vault_of({"Old.md": "", "deep/New.md": "", "deep/Old.md": "", "p.md": "[[Old]] [[New]]\n\n"})
    do(vault, "move", from_="Old.md", to="New.md")
    write(vault.root, {"later.md": "[[New]] [[Old]]", "p.md": vault.read("p").text + "And [[New]].\n"})
    if is_committed:
        commit_all(vault)
    assert {one.path for one in vault.undo().findings} <= {"Old.md", "deep/Old.md", "later.md"}
    assert [link.resolved for link in vault.links("later")] == ["Old.md", "deep/Old.md"]
    assert vault.read("p").text == "[[Old]] [[New]]\n\nAnd [[Old]].\n"


def test_a_later_link_follows_two_moves_back_and_an_older_one_stays(vault_of):
    vault = vault_of({"a.md": "", "older.md": "[[c]]"})
    write(vault.root, {"private/older.md": "[[c]]", ".gitignore": "private/"})
    do(vault, "move", from_="a", to="b")
    do(vault, "move", from_="b", to="c")
    write(vault.root, {"later.md": "[[c]]"})
    commit_all(vault)
    vault.undo(since="1h")
    assert [vault.read(name).text for name in ("later", "older.md", "private/older")] == [
        "[[a]]",
        "[[c]]",
        "[[c]]",
    ]


def test_a_restored_page_captures_no_later_link_in_silence(vault_of):
    vault = vault_of({"x.md": "", "deep/x.md": ""})
    do(vault, "delete", page="x.md")
    write(vault.root, {"later.md": "[[x]]"})
    commit_all(vault)
    write(vault.root, {"unsure.md": "[[x]]"})
    assert "'x' led to another file, and now leads to x.md" in [
        one.message for one in vault.undo().findings if one.path == "unsure.md"
    ]
    assert (vault.read("later").text, vault.read("unsure").text) == ("[[deep/x]]", "[[x]]")


def test_a_folder_gets_its_letter_case_back(vault_of):
    files = {"Work/a.md": "A.", "Work/Old/b.md": "B."}
    vault = vault_of(files)
    do(vault, "move", from_="Work", to="work")
    vault.undo()
    assert files_in(vault.root).keys() == files.keys()
    assert not (vault.root / "work").exists()
