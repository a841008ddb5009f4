"""The change feed: nothing is missed or repeated, and an agent learns nothing of private pages."""

import json
import os
import random
import shutil

import pytest
from support import git, vault, write

from vaultkit import VaultError
from vaultkit.features.history import cursors

SECRET = "---\nsensitivity: confidential\n---\n"
NOTES = {"a.md": "Ash glaze.\n\n\n\n\nEnd.\n", "b.md": "Bisque.\n"}


class Reader:
    """Polls the feed one change at a time, so that every step also resumes a reply that was cut short."""

    def __init__(self, opened, agent=None):
        self.opened, self.agent = opened, agent
        self.cursor = opened.changes(agent=agent).cursor

    def news(self):
        whole, told, more = self.opened.changes(since=self.cursor, agent=self.agent), [], True
        while more:
            found, self.cursor, more = self.opened.changes(since=self.cursor, limit=1, agent=self.agent)
            told += found
        assert told == whole.changes and self.cursor == whole.cursor
        return brief(told)


def brief(changes):
    return [" ".join(filter(None, (one.kind, one.from_, one.path))) for one in changes]


def commit(root, files=None, *options):
    write(root, files or {})
    git(root, "add", "-A")
    git(root, "commit", "-qm", f"Save {random.random()}", *options)


def set_rank(opened, page, rank):
    opened.writer.apply(
        {"ops": [{"op": "set_frontmatter_field", "page": page, "key": "rank", "value": rank}]}
    )


def test_an_uncommitted_edit_is_told_once(vault_of):
    reader = Reader(opened := vault_of(NOTES))
    root = opened.root
    write(root, {"a.md": "One.\n", "new.md": "New.\n", "cup.png": "x", ".obsidian/app.json": "{}"})
    assert sorted(reader.news()) == ["added cup.png", "added new.md", "changed a.md"]
    write(root, {"a.md": "Two.\n"})
    assert reader.news() == ["changed a.md"]
    git(root, "checkout", "a.md")
    (root / "new.md").unlink()
    assert sorted(reader.news()) == ["changed a.md", "removed new.md"]
    (root / "b.md").rename(root / "c.md")
    assert reader.news() == ["moved b.md c.md"]
    commit(root)
    assert reader.news() == []


def test_a_write_is_told_without_its_checkpoint_and_so_is_its_undo(vault_of):
    reader = Reader(opened := vault_of(NOTES))
    write(opened.root, {"a.md": "Typed.\n"})
    assert reader.news() == ["changed a.md"]
    set_rank(opened, "a", 1)
    opened.undo()
    told = opened.changes(since=reader.cursor).changes
    assert [(one.agent, one.operations) for one in told] == [
        ("manual", ("set_frontmatter_field",)),
        ("manual", ("undo",)),
    ]


@pytest.mark.parametrize("join", [("rebase",), ("merge", "--no-edit")])
def test_older_commits_that_arrive_are_told_and_known_ones_are_not(vault_of, monkeypatch, join):
    root = (opened := vault_of(NOTES)).root
    git(root, "checkout", "-qb", "other")
    with monkeypatch.context() as patch:
        patch.setenv("GIT_COMMITTER_DATE", "2001-01-01T00:00:00Z")
        commit(root, {"a.md": NOTES["a.md"] + "Theirs.\n", "old.md": "Old.\n"})
    git(root, "checkout", "-q", "main")
    commit(root, {"a.md": "Ours.\n" + NOTES["a.md"], "b.md": "Ours.\n"})
    reader = Reader(opened)
    git(root, *join, "other")
    assert reader.news() == ["changed a.md", "added old.md"]


def test_amends_and_resets_are_told_by_what_they_change(vault_of):
    root = (opened := vault_of(NOTES)).root
    commit(root, {"a.md": "One.\n"})
    reader = Reader(opened)
    commit(root, {"b.md": "Two.\n"}, "--amend")
    assert reader.news() == ["changed b.md"]
    git(root, "reset", "-q", "HEAD^")
    assert reader.news() == []
    git(root, "reset", "-q", "--hard")
    assert sorted(reader.news()) == ["changed a.md", "changed b.md"]


def test_converted_line_ends_are_no_change(vault_of):
    root = (opened := vault_of(NOTES | {".gitattributes": "*.md text eol=crlf\n"})).root
    reader = Reader(opened)
    (root / "b.md").write_bytes(b"Bisque.\r\n")
    (root / "a.md").write_bytes(b"New.\r\n")
    assert reader.news() == ["changed a.md"]
    commit(root)
    assert reader.news() == []


def test_a_time_leaves_out_older_edits_also_at_the_next_cursor(vault_of):
    root = (opened := vault_of(NOTES)).root
    write(root, {"old.md": "Old.\n", "new.md": "New.\n"})
    os.utime(root / "old.md", (1e9, 1e9))
    found = opened.changes(since="2h")
    assert brief(found.changes) == ["added a.md", "added b.md", "added new.md"]
    assert opened.changes(since="2h", limit=1).more and not opened.changes(since=found.cursor).changes


def test_a_page_is_followed_through_moves_under_any_of_its_names(vault_of):
    root = (opened := vault_of(NOTES)).root
    git(root, "mv", "a.md", "c.md")
    commit(root, {"b.md": "Other.\n"})
    (root / "c.md").unlink()
    for name in ("a", "c.md"):
        told = opened.changes(name, agent="scout").changes
        assert brief(told) == ["added a.md", "moved a.md c.md", "removed c.md"]
    assert "Removed (1)" in vault(root, "changes").stdout


def test_an_agent_learns_nothing_of_what_is_or_was_private(vault_of):
    names = ("marked", "moved", "dragged", "erased")
    files = {f"{name}.md": f"About {name}.\n" for name in names} | {".gitignore": "private/\n"}
    root = (opened := vault_of(files | {"freed.md": SECRET, "private/diary.md": "Dear.\n"})).root
    reader, owner = Reader(opened, "scout"), Reader(opened)
    commit(root, {"freed.md": SECRET + "More.\n", "erased.md": SECRET})
    opened.writer.apply({"ops": [{"op": "move", "from": "moved", "to": "private/gone.md"}]})
    (root / "dragged.md").rename(root / "private/hidden.md")
    (root / "erased.md").unlink()
    commit(root, {"freed.md": "Open.\n"})
    set_rank(opened, "diary", 1)
    write(root, {"marked.md": SECRET, "fresh.md": SECRET})
    assert reader.news() == ["added freed.md"] == brief(opened.changes(agent="scout").changes)
    assert cursors.decode(reader.cursor, root).files == {}
    assert owner.news().count("changed private/diary.md") == 1
    for name in (*names, "diary", "private/gone.md"):
        with pytest.raises(VaultError, match="nothing is named"):
            opened.changes(name, agent="scout")


def test_a_cursor_stays_short_and_a_bad_one_is_named(vault_of, machine):
    root = (opened := vault_of(NOTES)).root
    small = opened.changes().cursor
    write(root, {f"n{number}.md": f"{number}\n" for number in range(100)})
    large = json.loads(vault(root, "changes", "--json").stdout)["cursor"]
    assert len(large) < 50 and not opened.changes(since=large).changes
    shutil.rmtree(next((machine / "cache/vaultkit").glob("*.cursors")))
    for bad in (large, small[:-9], "c1.é", "c1-../x", cursors.encode(cursors.Position("f" * 40, {}), root)):
        with pytest.raises(VaultError) as caught:
            opened.changes(since=bad)
        assert caught.value.code == "unknown-cursor"
    assert len(opened.changes(since=small).changes) == 100
    opened.agents.save_state("scout", f"cursor: {small}")  # it is not taken for a secret
    assert opened.agents.state("scout").text.endswith(small)
