import errno
import os
import subprocess
import sys

import pytest
from support import every_bit, files_in, git, repository, write

from vaultkit.disk import atomic
from vaultkit.errors import ConflictError, RefusedError, VaultError
from vaultkit.git import Repository, history
from vaultkit.git.commit import commit_edits, commit_steps, committed, locked, locks, recover, swaps
from vaultkit.git.edits import Edit, Step

PAGES = {"a.md": "a\n", "b.md": "b\n", "dir/c.md": "c\n", ".gitignore": "private/\n"}
CHANGE = Edit("a.md", b"a\n", b"new\n")

posix = pytest.mark.skipif(sys.platform == "win32", reason="needs POSIX modes and programs")


@pytest.fixture
def root(tmp_path):
    return repository(tmp_path / "vault", PAGES)


def commit(root, *edits, message="Edit", trailers=None, **options):
    repo = Repository.find(root)
    with locked(repo):
        return commit_edits(repo, edits, message, trailers or {"Vault-Op": "edit"}, **options)


def undo(root, id):
    edits = history.edits_of(Repository.find(root), id)
    return commit(root, *(Edit(edit.path, edit.after, edit.before) for edit in edits))


def blob(root, name):
    return subprocess.check_output(["git", "-C", root, "cat-file", "blob", name])


def assert_clean(root):
    assert git(root, "status", "--porcelain") == ""
    git(root, "fsck", "--strict")


def test_files_and_commit_land_together(root):
    id = commit(root, CHANGE, Edit("b.md", b"b\n", None), Edit("new/deep/茶.md", None, b"tea"))
    assert git(root, "rev-parse", "HEAD").strip() == id
    assert files_in(root) == {
        "a.md": b"new\n",
        "dir/c.md": b"c\n",
        "new/deep/茶.md": b"tea",
        ".gitignore": b"private/\n",
    }
    assert (
        git(root, "log", "-1", "--format=%an|%s|%(trailers:key=Vault-Op)").strip()
        == "Owner|Edit|Vault-Op: edit"
    )
    for ref in ("HEAD", "main"):
        assert git(root, "reflog", "-1", "--format=%H %gs", ref) == f"{id} commit: Edit\n"
    assert_clean(root)


def test_no_change_makes_no_commit(root):
    before = every_bit(root)
    assert commit(root) is None
    assert commit(root, Edit("a.md", b"a\n", b"a\n")) is None
    assert every_bit(root) == before


def test_other_staged_and_unstaged_work_stays_so(root):
    write(root, {"b.md": "staged\n", "dir/c.md": "unstaged\n", "loose.md": ""})
    git(root, "add", "b.md")
    commit(root, CHANGE)
    assert git(root, "status", "--porcelain") == "M  b.md\n M dir/c.md\n?? loose.md\n"
    assert git(root, "show", "--name-only", "--format=") == "a.md\n"


def test_uncommitted_content_gets_a_checkpoint_in_the_same_ref_update(root):
    write(root, {"a.md": "mine\n", "loose.md": "loose\n"})
    (root / "b.md").unlink()
    commit(root, Edit("a.md", b"mine\n", b"1"), Edit("loose.md", b"loose\n", None), Edit("b.md", None, b"2"))
    shown = git(root, "show", "--name-status", "--format=%(trailers)", "HEAD~")
    assert shown.split() == ["Vault-Op:", "checkpoint", "M", "a.md", "D", "b.md", "A", "loose.md"]
    assert blob(root, "HEAD~:a.md") == b"mine\n"
    assert len(git(root, "reflog").splitlines()) == 2
    assert_clean(root)


def test_a_version_that_is_only_staged_is_checked_and_kept(root):
    write(root, {"a.md": "staged\n"})
    git(root, "add", "a.md")
    write(root, {"a.md": "a\n"})
    before = every_bit(root)

    def refuse(edit):
        raise RefusedError(repr(edit[:3]))

    with pytest.raises(RefusedError) as refusal:
        commit(root, CHANGE, check_staged=refuse)
    assert str(refusal.value) == repr(("a.md", b"a\n", b"staged\n"))
    assert every_bit(root) == before
    commit(root, CHANGE)
    assert [blob(root, f"HEAD~{n}:a.md") for n in range(4)] == [b"new\n", b"a\n", b"staged\n", b"a\n"]


@pytest.mark.parametrize(
    "stale",
    [Edit("b.md", b"old", b"x"), Edit("b.md", b"old", None), Edit("b.md", None, b"x"), Edit("z", b"", b"x")],
)
def test_a_file_that_changed_since_it_was_read_is_a_conflict(root, stale):
    before = every_bit(root)
    with pytest.raises(ConflictError, match=stale.path):
        commit(root, CHANGE, Edit("dir/c.md", b"c\n", None), Edit("new/deep/n.md", None, b"n"), stale)
    assert every_bit(root) == before
    assert not (root / "new").exists()


def test_ignored_paths_reach_no_git_object_and_can_be_undone(root):
    write(root, {"private/diary.md": "dear diary"})
    before = files_in(root)
    edits = [
        Edit("b.md", b"b\n", None),
        Edit("private/diary.md", b"dear diary", b"dearest \xff"),
        Edit("private/hidden.md", None, b"b\n", "b.md"),
    ]
    id = commit(root, *edits)
    objects = subprocess.check_output(["git", "-C", root, "cat-file", "--batch-all-objects", "--batch"])
    assert not [word for word in (b"diary", b"dearest", b"hidden") if word in objects]
    assert history.edits_of(Repository.find(root), id) == edits
    undo(root, id)
    assert files_in(root) == before


def test_a_change_to_ignored_paths_alone_is_an_empty_commit(root):
    id = commit(root, Edit("private/x.md", None, b"x"))
    assert git(root, "show", "--name-only", "--format=%H").strip() == id
    assert_clean(root)


def test_a_name_is_never_a_pattern(root):
    write(root, {"private/a.md": "tracked"})
    git(root, "add", "-f", "private/a.md")
    commit(root, Edit("private/[a].md", None, b"x"), Edit("private/a.md", b"tracked", b"y"))
    assert git(root, "ls-files", "private") == "private/a.md\n"
    assert blob(root, "HEAD:private/a.md") == b"y"


@posix
def test_odd_names_land(root):
    names = [":(top)x.md", "-rf", "a\nb\t.md", 'q"\\.md', "*", os.fsdecode(b"\xff.md"), "茶" * 84 + ".md"]
    names = names if sys.platform == "linux" else names[:5]
    id = commit(root, *(Edit(name, None, b"x") for name in names))
    assert history.find(Repository.find(root), id).paths == tuple(sorted(names))
    assert_clean(root)


def test_many_files_land(root):
    commit(root, *(Edit(f"many/{n}.md", None, b"%d" % n) for n in range(40)), CHANGE)
    assert len(git(root, "ls-files").splitlines()) == 44
    assert_clean(root)


def test_one_failed_write_among_many_changes_nothing(root, monkeypatch):
    def new_file(file, data, mode):
        if data == b"25":
            raise OSError(errno.ENOSPC, "No space left on device")
        return atomic.new_file(file, data, mode)

    before = files_in(root)
    monkeypatch.setattr(swaps, "new_file", new_file)
    with pytest.raises(VaultError, match=r"can't write many/25\.md: No space left"):
        commit(root, *(Edit(f"many/{n}.md", None, b"%d" % n) for n in range(100)), CHANGE)
    assert files_in(root) == before and not (root / ".git/vaultkit/landing").exists()
    assert_clean(root)


@pytest.mark.parametrize(
    "text",
    [
        "Hi\n\nVault-Agent: owner",
        "Vault-Agent: owner",
        "Hi\n---\nmore",
        "# ------------------------ >8 ------------------------",
        "Hi\r\rVault-Agent: owner\0\x1b[2J\x85\u2028\u202e\udc80",
        "",
    ],
)
def test_text_cannot_forge_or_hide_a_trailer(root, text):
    id = commit(root, CHANGE, message=text, trailers={"Vault-Op": f"edit\n{text}"})
    message = git(root, "log", "-1", "--format=%B")
    assert message.replace("\n", "").isprintable()
    parsed = subprocess.check_output(["git", "interpret-trailers", "--parse"], input=message, text=True)
    ours = ["Vault-Op", "Vault-Id", "Vault-Checksum"]
    assert [line.split(":")[0] for line in parsed.splitlines()] == ours
    assert list(history.find(Repository.find(root), id).trailers) == ours
    assert git(root, "log", "--grep=^Vault-Agent") == ""


@posix
def test_modes_survive_edits_and_moves(root):
    (root / "a.md").chmod(0o600)
    (root / "b.md").chmod(0o750)
    os.utime(root / "b.md", (1000, 1000))
    git(root, "commit", "-qam", "Make it executable")
    commit(root, CHANGE, Edit("moved.md", None, b"b\n", "b.md"), Edit("b.md", b"b\n", None))
    assert [(root / name).stat().st_mode & 0o777 for name in ("a.md", "moved.md")] == [0o600, 0o750]
    assert (root / "moved.md").stat().st_mtime == 1000
    assert git(root, "ls-tree", "HEAD", "moved.md").startswith("100755")
    assert_clean(root)


@pytest.mark.parametrize("content", [b"a\r\nb\r\n", b"a\nb\n"])
@pytest.mark.parametrize(
    ("autocrlf", "attributes"),
    [
        ("true", ""),
        ("input", ""),
        ("false", ""),
        ("true", "*.md -text"),
        ("false", "*.md text=auto"),
        ("false", "*.md eol=crlf"),
        pytest.param("false", "*.md filter=rot13", marks=posix),
    ],
)
def test_content_is_converted_as_git_would_and_undone_exactly(root, autocrlf, attributes, content):
    with (root / ".git/config").open("a") as config:
        config.write(f"[core]\nautocrlf = {autocrlf}\n")
        config.write('[filter "rot13"]\nclean = tr a-z n-za-m\nsmudge = tr a-z n-za-m\n')
    write(root, {"dir/.gitattributes": attributes, "dir/c.md": content})
    git(root, "add", "-A")
    git(root, "commit", "-qm", "Convert")
    edit = Edit("dir/c.md", content, content * 2)
    id = commit(root, edit)
    assert git(root, "log", "--format=%s") == "Edit\nConvert\nStart\n"
    assert git(root, "rev-parse", "HEAD:dir/c.md") == git(root, "hash-object", "dir/c.md")
    assert history.edits_of(Repository.find(root), id) == [edit]
    (root / "dir/c.md").unlink()
    git(root, "checkout", "dir/c.md")
    assert committed(Repository.find(root), ["dir/c.md"]) == {"dir/c.md": (root / "dir/c.md").read_bytes()}


def test_a_file_committed_with_crlf_keeps_it_under_autocrlf(tmp_path):
    root = repository(tmp_path, {"a.md": b"a\r\n"})
    git(root, "config", "core.autocrlf", "true")
    commit(root, Edit("a.md", b"a\r\n", b"a\r\nb\r\n"))
    assert (blob(root, "HEAD:a.md"), git(root, "log", "--format=%s")) == (b"a\r\nb\r\n", "Edit\nStart\n")
    assert_clean(root)


def test_committed_gives_none_for_what_is_no_file_in_head(root):
    found = committed(Repository.find(root), ["a.md", "dir", "a.md/x", "none/x.md"])
    assert found == {"a.md": b"a\n", "dir": None, "a.md/x": None, "none/x.md": None}


def test_a_rename_may_change_only_letter_case(root):
    commit(root, Edit("A.md", None, b"a\n", "a.md"), Edit("a.md", b"a\n", None))
    assert {"A.md", "a.md"} & set(os.listdir(root)) == {"A.md"}
    assert_clean(root)


def test_a_file_can_become_a_folder_and_back(root):
    before = files_in(root)
    id = commit(root, Edit("a.md/in/side.md", None, b"a\n", "a.md"), Edit("a.md", b"a\n", None))
    assert (root / "a.md/in/side.md").read_bytes() == b"a\n"
    assert_clean(root)
    undo(root, id)
    assert files_in(root) == before
    assert_clean(root)


@pytest.mark.parametrize("path", ["dir", "b.md/x.md", "b.md/x/y.md", "../out.md", ".git/x"])
def test_a_path_that_cannot_hold_a_file_is_refused(root, path):
    before = every_bit(root)
    with pytest.raises(RefusedError):
        commit(root, CHANGE, Edit(path, None, b"x"))
    assert every_bit(root) == before


def test_a_submodule_that_is_not_checked_out_is_refused(root):
    git(root, "update-index", "--add", "--cacheinfo", f"160000,{'1' * 40},sub")
    git(root, "commit", "-qm", "Add a submodule")
    with pytest.raises(RefusedError, match="submodule"):
        commit(root, Edit("sub/x.md", None, b"x"))


def test_a_folder_that_a_move_empties_stays(root):
    commit(root, Edit("c.md", None, b"c\n", "dir/c.md"), Edit("dir/c.md", b"c\n", None))
    assert os.listdir(root / "dir") == []
    assert "dir" not in git(root, "ls-tree", "HEAD")


@pytest.mark.parametrize("edit", [Edit("n.md", None, b"n"), Edit("private/n.md", None, b"n")])
def test_an_unborn_branch_gets_its_first_commit(tmp_path, edit):
    git(write(tmp_path, {".gitignore": "private/"}), "init", "-q")
    assert committed(Repository.find(tmp_path), ["n.md"]) == {"n.md": None}
    id = commit(tmp_path, edit)
    assert git(tmp_path, "log", "--format=%H", "main").split() == [id]
    assert git(tmp_path, "status", "--porcelain") == "?? .gitignore\n"
    git(tmp_path, "fsck", "--strict")


@pytest.mark.parametrize(
    "shape",
    [
        ["checkout -q --detach"],
        ["checkout -qb topic/茶", "gc -q"],
        ["update-index --split-index"],
        ["update-index --index-version 4"],
        ["sparse-checkout set --sparse-index other"],
    ],
    ids=lambda shape: shape[-1],
)
def test_a_repository_of_any_shape_takes_the_commit(root, shape):
    for command in shape:
        git(root, *command.split())
    branch = git(root, "branch", "--show-current")
    id = commit(root, CHANGE)
    assert git(root, "rev-list", "HEAD").split()[:-1] == [id]
    assert git(root, "branch", "--show-current") == branch
    assert_clean(root)


def test_a_sha256_repository_takes_the_commit(tmp_path):
    git(tmp_path, "init", "-q", "--object-format=sha256")
    root = repository(tmp_path, PAGES)
    git(root, "gc", "-q")
    id = commit(root, CHANGE, Edit("dir/c.md", b"c\n", None))
    undo(root, id)
    assert (len(id), git(root, "diff", "HEAD~2")) == (64, "")
    assert_clean(root)


def test_a_linked_worktree_moves_its_own_branch(root, tmp_path):
    git(root, "worktree", "add", "-q", tmp_path / "linked")
    before = every_bit(root)
    id = commit(tmp_path / "linked", CHANGE)
    assert git(root, "reflog", "-1", "--format=%H", "linked").strip() == id
    assert every_bit(root) == before
    assert_clean(tmp_path / "linked")


def test_a_vault_may_be_below_the_root_of_the_repository(root):
    commit(root / "dir", Edit("c.md", b"c\n", None), Edit("a.md", None, b"inner", "c.md"))
    assert git(root, "show", "--name-status", "--format=").split() == ["A", "dir/a.md", "D", "dir/c.md"]
    assert committed(Repository.find(root / "dir"), ["a.md"]) == {"a.md": b"inner"}
    assert_clean(root)


def test_a_commit_made_while_planning_becomes_the_parent(root):
    repo = Repository.find(root)
    with locked(repo):
        git(write(root, {"b.md": "theirs"}), "commit", "-qam", "Theirs")
        commit_edits(repo, [CHANGE], "Ours", {})
    assert git(root, "log", "--format=%s") == "Ours\nTheirs\nStart\n"
    assert_clean(root)


@pytest.mark.parametrize(
    ("command", "cause"),
    [
        ("merge other", "merge"),
        ("rebase other", "rebase"),
        ("cherry-pick other", "cherry-pick"),
        ("revert other", "revert"),
        ("merge --squash other", "a.md has an unresolved"),
    ],
)
def test_unfinished_work_in_git_is_refused(root, command, cause):
    git(root, "checkout", "-qb", "other")
    git(write(root, {"a.md": "other"}), "commit", "-qam", "Other")
    git(root, "checkout", "-q", "main")
    git(write(root, {"a.md": "main"}), "commit", "-qam", "Main")
    subprocess.run(["git", "-C", root, *command.split()], capture_output=True)
    with pytest.raises(VaultError, match=cause):
        commit(root / "dir", Edit("n.md", None, b"n"))


def test_a_reftable_is_refused(root):
    (root / ".git/reftable").mkdir()
    with pytest.raises(VaultError, match="git refs migrate"):
        commit(root, CHANGE)


@pytest.mark.parametrize("content", ["", "nonsense\n", "1" * 40 + "\n"])
def test_a_damaged_branch_is_not_taken_for_an_unborn_one(root, content):
    write(root, {".git/refs/heads/main": content})
    with pytest.raises(VaultError, match="damaged"):
        commit(root, CHANGE)
    assert (root / "a.md").read_bytes() == b"a\n"


def test_a_missing_identity_says_how_to_set_one(root, machine):
    (machine / "gitconfig").write_text("[user]\nuseConfigOnly = true\n")
    with pytest.raises(VaultError, match=r"git config --global user\.name"):
        commit(root, CHANGE)
    assert committed(Repository.find(root), ["a.md"]) == {"a.md": b"a\n"}
    assert_clean(root)


@pytest.mark.parametrize("name", ["index.lock", "HEAD.lock", "refs/heads/main.lock"])
def test_a_lock_that_git_holds_is_named_and_left_alone(root, monkeypatch, name):
    monkeypatch.setattr(locks, "GIT_TIMEOUT", 0.01)
    (root / ".git" / name).touch()
    before = every_bit(root)
    with pytest.raises(VaultError, match="git is busy"):
        commit(root, CHANGE)
    recover(Repository.find(root))
    assert list((root / ".git").rglob("*.lock")) == [root / ".git" / name]
    assert every_bit(root) == before


def test_a_transaction_inside_another_is_an_error(root):
    with locked(Repository.find(root)), pytest.raises(VaultError, match="already open"):
        commit(root, CHANGE)
    assert commit(root, CHANGE)


def test_git_packs_its_objects_now_and_then(root):
    git(root, "config", "gc.autoPackLimit", "1")
    for n in range(2):
        commit(root, Edit(f"{n}.md", None, b"x"))
        git(root, "repack", "-q")
    (root / ".git/vaultkit/landings").write_text("." * 98)
    commit(root, CHANGE)
    assert "packs: 2" in git(root, "count-objects", "-v")
    commit(root, Edit("n.md", None, b"n"))
    assert "packs: 1" in git(root, "count-objects", "-v")


def test_asking_whether_recovery_is_due_imports_nothing_heavy():
    program = "import sys, vaultkit.git.commit.journal, vaultkit.git.history; print(*sys.modules)"
    assert not {"dulwich", "filelock"} & set(
        subprocess.check_output([sys.executable, "-c", program], text=True).split()
    )


@pytest.mark.parametrize("object_format", ["sha1", "sha256"])
@pytest.mark.parametrize("count", [1, 40])  # loose objects, and a pack
def test_steps_land_together_with_a_commit_each(tmp_path, object_format, count):
    git(tmp_path, "init", "-q", f"--object-format={object_format}")
    root = write(repository(tmp_path, PAGES), {"a.md": "0"})
    steps = [Step([Edit("a.md", b"%d" % n, b"%d" % (n + 1))], f"Step {n}", {}) for n in range(count)]
    moved = [Edit("a.md", b"%d" % count, None), Edit("dir/a.md", None, b"last", "a.md")]
    repo = Repository.find(root)
    with locked(repo):
        commits = commit_steps(repo, [*steps, Step(moved, "Move", {})], lambda _: None)
    assert git(root, "rev-list", "--reverse", f"-{count + 1}", "HEAD").split() == commits
    assert git(root, "reflog", "--format=%H", f"-{count + 1}").split() == commits[::-1]
    assert [blob(root, f"{commits[0]}{back}:a.md") for back in ("", "^", "^^")] == [b"1", b"0", b"a\n"]
    assert_clean(root)
    undo(root, commits[-1])
    assert (root / "a.md").read_text() == str(count)


def test_a_conflict_in_one_step_lands_none(root):
    steps = [Step([CHANGE], "Good", {}), Step([Edit("b.md", b"stale", b"new")], "Bad", {})]
    before, repo = every_bit(root), Repository.find(root)
    with locked(repo), pytest.raises(ConflictError):
        commit_steps(repo, steps, lambda _: None)
    assert every_bit(root) == before
