import subprocess
from datetime import UTC, datetime
from unittest.mock import ANY

import pytest
from support import git, repository, write

from vaultkit import Vault
from vaultkit.errors import VaultError
from vaultkit.git import Repository
from vaultkit.git.commit import commit_edits, locked
from vaultkit.git.conversion import is_in_git
from vaultkit.git.edits import Edit
from vaultkit.git.history import LONG_HISTORY, edits_of, find, log
from vaultkit.git.undone import read_undos


@pytest.fixture(params=["", "notes/茶"])
def repo(tmp_path, request):
    """A vault at the root of its repository, or below it."""
    write(tmp_path / request.param, {"a.md": "a\n", "b.md": "b\n"})
    repository(tmp_path, {".gitignore": "private/\n"})
    return Repository.find(tmp_path / request.param)


def commit(repo, message, *edits):
    with locked(repo):
        return commit_edits(repo, edits, message, {"Vault-Op": "edit", "Vault-Agent": "curator"})


def subjects(repo, *args, **options):
    return [commit.subject for commit in log(repo, *args, **options)]


def test_a_commit_says_who_did_what(repo):
    id = commit(repo, "Rewrite\n\nBecause.", Edit("a.md", b"a\n", b"x"))
    ours, theirs = log(repo)
    trailers = {"Vault-Op": "edit", "Vault-Agent": "curator", "Vault-Id": ANY, "Vault-Checksum": ANY}
    assert ours == find(repo, id[:8])
    assert ours[:6] == (id, ours.time, "Owner", "Rewrite", trailers, ("a.md",))
    assert ours.time.timestamp() == int(git(repo.root, "log", "-1", "--format=%ct"))
    assert (theirs.subject, theirs.trailers) == ("Start", {})
    assert Edit("a.md", None, b"a\n") in edits_of(repo, theirs.id)


def test_a_page_is_followed_through_moves_by_anyone(repo):
    git(repo.root, "mv", "a.md", "by hand.md")
    git(repo.root, "commit", "-qm", "By hand")
    assert Edit("by hand.md", None, b"a\n", "a.md") in edits_of(repo, "HEAD")
    move = [Edit("by hand.md", b"a\n", None), Edit("new, 茶.md", None, b"unlike", "by hand.md")]
    assert edits_of(repo, commit(repo, "Rewrite", *move)) == move
    commit(repo, "Other", Edit("b.md", b"b\n", b"x"))
    path = move[1].path
    commit(repo, "Hide", Edit(path, b"unlike", None), Edit("private/a.md", None, b"unlike", path))
    commit(repo, "Hidden", Edit("private/a.md", b"unlike", b"x"))
    assert subjects(repo, "private/a.md") == ["Hidden", "Hide", "Rewrite", "By hand", "Start"]
    assert subjects(repo, "b.md") == ["Other", "Start"]


def test_only_commits_that_concern_the_vault_are_listed(tmp_path):
    repository(tmp_path, {"one/a.md": "", "two/a.md": "", ".gitignore": "private/\n"})
    one, two = Repository.find(tmp_path / "one"), Repository.find(tmp_path / "two")
    commit(one, "One", Edit("a.md", b"", b"x"))
    hidden = commit(one, "One, hidden", Edit("private/x.md", None, b"x"))
    git(write(tmp_path, {".gitignore": "private"}), "commit", "-qam", "Neither")
    assert (subjects(one), subjects(two)) == (["One, hidden", "One", "Start"], ["Start"])
    assert edits_of(two, hidden) == []


def test_an_unborn_branch_has_no_history(tmp_path):
    git(tmp_path, "init", "-q")
    assert subjects(Repository.find(tmp_path)) == []


def test_a_long_history_is_read_only_as_far_as_asked(tmp_path):
    git(tmp_path, "init", "-q")
    script = "".join(
        f"commit refs/heads/main\ncommitter A <a@example.org> {10**9 + n} +0900\ndata 4\n{n:04}\n"
        f"M 644 inline a.md\ndata 4\n{n:04}\n"
        for n in range(2000)
    )
    subprocess.run(["git", "-C", tmp_path, "fast-import", "--quiet"], input=script.encode(), check=True)
    repo = Repository.find(tmp_path)
    assert subjects(repo, since=datetime.fromtimestamp(10**9 + 1998, UTC)) == ["1999", "1998"]
    # A commit whose parent is missing stands at the far end, so reading that far fails.
    lost = f"tree {git(tmp_path, 'rev-parse', 'HEAD^{tree}')}parent {'1' * 40}\ncommitter A <a> 1 +0000\n\nx"
    command = ["git", "-C", tmp_path, "hash-object", "-w", "--literally", "-t", "commit", "--stdin"]
    broken = subprocess.check_output(command, input=lost.encode()).decode().strip()
    git(tmp_path, "replace", "HEAD~1999", broken)
    assert next(log(repo)).subject == "1999"
    with pytest.raises(VaultError, match="git log failed"):
        subjects(repo)


def test_a_users_settings_do_not_change_the_answer(repo):
    commit(repo, "お茶", Edit("a.md", b"a\n", None), Edit("c.md", None, b"a\n", "a.md"))
    git(repo.root, "commit", "-q", "--allow-empty", "--allow-empty-message", "-m", "")
    expected = list(log(repo))
    with (repo.git_dir / "config").open("a") as config:
        config.write("[log]\nshowRoot = false\ndecorate = full\nfollow = true\n[color]\nui = always\n")
        config.write("[diff]\nrenames = copies\n[i18n]\nlogOutputEncoding = EUC-JP\n")
    assert list(log(repo)) == expected
    assert [commit.subject for commit in expected] == ["お茶", "Start"]


def test_a_merge_is_compared_with_its_first_parent(repo):
    git(repo.root, "checkout", "-qb", "other")
    commit(repo, "Other", Edit("a.md", b"a\n", b"x"))
    git(repo.root, "checkout", "-q", "main")
    commit(repo, "Main", Edit("b.md", b"b\n", b"y"))
    git(repo.root, "merge", "-q", "other", "-m", "Merge")
    assert edits_of(repo, "HEAD") == [Edit("a.md", b"a\n", b"x")]


def test_the_oldest_commit_of_a_shallow_clone_has_no_known_edits(tmp_path):
    source = repository(tmp_path / "source", {"a.md": "a"})
    git(write(source, {"a.md": "b"}), "commit", "-qam", "Second")
    git(tmp_path, "clone", "-q", "--depth=1", source.as_uri(), "clone")
    with pytest.raises(VaultError, match="unshallow"):
        edits_of(Repository.find(tmp_path / "clone"), "HEAD")


@pytest.mark.parametrize("left_out", ["blob:none", "tree:0"])
def test_a_partial_clone_fetches_what_it_lacks(tmp_path, left_out):
    source = repository(tmp_path / "source", {"a.md": "a"})
    git(write(source, {"a.md": "b"}), "commit", "-qam", "Second")
    git(source, "config", "uploadpack.allowFilter", "true")
    git(tmp_path, "clone", "-q", f"--filter={left_out}", source.as_uri(), "clone")
    clone, away = Repository.find(tmp_path / "clone"), source.rename(tmp_path / "away")
    with pytest.raises(VaultError, match=r"partial clone|promisor remote"):
        edits_of(clone, "HEAD")
    away.rename(source)
    assert [(edit.before, edit.after) for edit in edits_of(clone, "HEAD")] == [(b"a", b"b")]


def test_asking_for_a_blob_tells_a_partial_clones_remote_nothing(tmp_path):
    source = repository(tmp_path / "source", {"a.md": "a"})
    git(source, "config", "uploadpack.allowFilter", "true")
    git(tmp_path, "clone", "-q", "--filter=blob:none", source.as_uri(), "clone")
    clone, asked = Repository.find(tmp_path / "clone"), tmp_path / "asked"
    git(clone.root, "config", "remote.origin.uploadpack", f"touch '{asked.as_posix()}'; git-upload-pack")
    assert is_in_git(clone, "a.md", b"a")
    assert not is_in_git(clone, "diary.md", b"never committed")
    assert not asked.exists()


def test_an_unknown_revision_is_a_clear_error(repo):
    for revision in [
        "",
        "nope",
        "--all",
        "HEAD..HEAD",
        "^HEAD",
        "HEAD:a.md",
        "1" * 40,
        "a\0",
        "@{99}",
        "HEAD~9",
    ]:
        with pytest.raises(VaultError, match="no single commit is named"):
            find(repo, revision)


def test_a_page_keeps_the_commits_of_a_merged_branch_from_before_its_move(repo, monkeypatch):
    def at(day, *command):
        monkeypatch.setenv("GIT_COMMITTER_DATE", f"2090-01-0{day}T12:00Z")
        git(repo.root, *command)

    git(repo.root, "checkout", "-qb", "side")
    write(repo.root, {"a.md": "a\nmore\n", "b.md": "also\n"})
    at(1, "commit", "-qam", "On the side")
    git(repo.root, "checkout", "-q", "-")
    git(repo.root, "mv", "a.md", "c.md")
    at(2, "commit", "-qm", "Move")
    at(3, "merge", "-q", "-s", "ours", "-m", "Merge", "side")
    write(repo.root, {"a.md": "another page\n"})
    git(repo.root, "add", "a.md")
    at(4, "commit", "-qm", "Take the old name")
    assert subjects(repo, "c.md") == ["Move", "On the side", "Start"]
    assert list(log(repo, "c.md"))[1].paths == ("a.md", "b.md")


def test_cached_undos_follow_the_history(repo):
    def undo(id):
        git(
            repo.root, "commit", "-q", "--allow-empty", "-m", f"Undo\n\nVault-Undoes: {id}\nVault-Input: {id}"
        )
        return git(repo.root, "rev-parse", "HEAD").strip()

    edit = commit(repo, "Edit", Edit("a.md", b"a\n", b"x"))
    assert read_undos(repo) == ({}, set(), {})
    first = undo(edit)
    assert read_undos(repo) == read_undos(repo) == ({edit: first}, {edit}, {})
    commit(repo, "Other", Edit("b.md", b"b\n", b"x"))
    assert read_undos(repo) == ({edit: first}, {edit}, {})
    redo = undo(first)
    assert read_undos(repo) == ({first: redo}, {first}, {})
    git(repo.root, "reset", "-q", "--hard", edit)
    assert read_undos(repo) == ({}, set(), {})


def lengthen_history(repo):
    branch, tip = (git(repo.root, ask, "HEAD").strip() for ask in ("symbolic-ref", "rev-parse"))
    empty = f"commit {branch}\ncommitter Owner <owner@example.org> 1 +0000\ndata 0\n"
    feed = f"reset {branch}\nfrom {tip}\n{empty * LONG_HISTORY}"
    subprocess.run(["git", "fast-import", "--quiet"], cwd=repo.root, input=feed.encode(), check=True)


def test_indexing_gives_a_long_history_a_commit_graph_unless_git_is_told_not_to(repo):
    def has_graph():
        with Vault.open(repo.root) as vault:
            vault.index()
        return (repo.common_dir / "objects/info/commit-graph").exists()

    assert not has_graph()
    lengthen_history(repo)
    git(repo.root, "config", "gc.writeCommitGraph", "off")
    assert not has_graph()
    git(repo.root, "config", "--unset", "gc.writeCommitGraph")
    assert has_graph()
    assert subjects(repo, "a.md") == ["Start"]


def test_indexing_a_partial_clone_downloads_nothing(repo, tmp_path_factory):
    commit(repo, "Edit", Edit("a.md", b"a\n", b"x"))
    lengthen_history(repo)
    git(repo.root, "config", "uploadpack.allowFilter", "true")
    clone = tmp_path_factory.mktemp("clone")
    git(clone, "clone", "-q", "--filter=tree:0", repo.top.as_uri(), ".")
    packs = set((clone / ".git/objects/pack").iterdir())
    with Vault.open(clone / repo.prefix) as vault:
        vault.index()
    assert set((clone / ".git/objects/pack").iterdir()) == packs


def test_a_log_has_its_commits_when_the_calling_git_takes_pathspecs_literally(repo, monkeypatch):
    monkeypatch.setenv("GIT_LITERAL_PATHSPECS", "1")
    assert subjects(repo, "a.md") == ["Start"]
