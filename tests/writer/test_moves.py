import pytest
from support import files_in, git

from vaultkit import RefusedError
from vaultkit.checks.overlay import Overlay
from vaultkit.writer import changeset


def moved(vault, source, destination):
    with vault.writer.transaction() as tx:
        tx.move(source, destination)
    return {path: data.decode() for path, data in files_in(vault.root).items()}


def test_a_folder_moves_with_all_that_it_holds(vault_of):
    vault = vault_of(
        {
            "a/x.md": "[y](./y.png) [[../h]]",
            "a/y.png": "",
            "a/.keep": "",
            "h.md": "[[a/x]] ![[a/y.png|30]] [[x]]",
        }
    )
    assert moved(vault, "a", "b/c") == {
        "b/c/x.md": "[y](./y.png) [[../../h]]",
        "b/c/y.png": "",
        "b/c/.keep": "",
        "h.md": "[[b/c/x]] ![[b/c/y.png|30]] [[x]]",
    }
    assert not (vault.root / "a").exists()


@pytest.mark.parametrize(
    ("source", "destination", "path"),
    [
        ("x", "v1.2", "a/v1.2.md"),
        ("x", "b", "b/x.md"),
        ("x", "new/", "new/x.md"),
        ("x", ".", "x.md"),
        ("x", "a/X.md", "a/X.md"),
        ("y.png", "photo", "b/photo.png"),
        ("a", "b", "b/a/x.md"),
        ("b/c", ".", "c/z.md"),
    ],
)
def test_destinations_as_people_type_them(vault_of, source, destination, path):
    assert path in moved(vault_of({"a/x.md": "", "b/y.png": "", "b/c/z.md": ""}), source, destination)


def test_a_draft_takes_no_links_from_its_namesake(vault_of):
    vault = vault_of({"References/Celadon.md": "", "intake/Celadon.md": "", "a.md": "[[Celadon]]"})
    assert moved(vault, "intake/Celadon.md", "intake/Other.md")["a.md"] == "[[Celadon]]"


def test_a_moved_page_keeps_its_neighbour_among_namesakes(vault_of):
    vault = vault_of(
        {"a/p.md": "[[t]] [s](sub/s.md)", "a/t.md": "", "b/t.md": "", "a/sub/s.md": "", "b/sub/s.md": ""}
    )
    assert moved(vault, "a/p.md", "b/p.md")["b/p.md"] == "[[a/t]] [s](../a/sub/s.md)"


def test_a_heading_is_renamed_with_its_anchors(vault_of):
    vault = vault_of(
        {
            "p.md": "# Top\n\n## Step 1\n\n### Mix\n\n[[#step 1]]\n",
            "q.md": "[[p#Step 1|go]] [[p#Top#Step 1#Mix]] [m](p.md#Step%201) [[r#Step 1]]",
            "r.md": "# Step 1",
        }
    )
    assert moved(vault, "p#Step 1", "#First: knead") == {
        "p.md": "# Top\n\n## First: knead\n\n### Mix\n\n[[#First knead]]\n",
        "q.md": "[[p#First knead|go]] [[p#Top#First knead#Mix]] [m](p.md#First%20knead) [[r#Step 1]]",
        "r.md": "# Step 1",
    }


def test_a_plugins_data_page_keeps_its_links_and_takes_no_other_edit(vault_of):
    vault = vault_of({"board.md": "---\nkanban-plugin: board\n---\n- [ ] [[a]]\n", "a.md": ""})
    assert moved(vault, "a", "b")["board.md"].endswith("- [ ] [[b]]\n")
    with pytest.raises(RefusedError, match="plugin's data"), vault.writer.transaction() as tx:
        tx.set_frontmatter_field("board", "k", 1)


@pytest.mark.parametrize(
    ("source", "destination", "cause"),
    [
        ("a/x", "C#.md", "without # "),
        ("a/x", ".trash/x.md", "Obsidian hides it"),
        ("a", "a/b", "into itself"),
        ("a/x#One", "#Two", "already has a heading"),
        ("a/x#Three", "#Four", "has no heading"),
    ],
)
def test_a_move_that_would_lose_a_link_is_refused(vault_of, source, destination, cause):
    files = {"a/x.md": "# One\n# Two", "h.md": "[[x]]"}
    with pytest.raises(RefusedError, match=cause):
        moved(vault_of(files), source, destination)


def test_anchors_follow_a_heading_that_holds_a_link(vault_of):
    files = {
        "Note.md": "# On [[Note]]\n",
        "r.md": "## About [[Note]]\n\n[[#About Note]]",
        "s.md": "# [[r#About Note]]\n\n[x](r.md#About%20Note) [[Note#On Note]]",
        "a.md": "[[s#r About Note]]",
    }
    vault = vault_of(files)
    assert moved(vault, "Note", "New") == {
        path.replace("Note", "New"): text.replace("Note", "New") for path, text in files.items()
    }


def test_unreadable_pages_that_mention_the_old_name_are_named(vault_of):
    vault = vault_of(
        {
            "thé vert.md": "",
            "latin.md": "[[Thé vert]]".encode("latin-1"),
            "wide.md": "[[thé vert]]".encode("utf-16"),
            "yaml.md": '---\nup: "[x](th%C3%A9%20vert.md)"\na: @\n---\n',
            "followed.md": "---\na: @\n---\n[[thé vert]]",
            "other.md": "thé vertical".encode("latin-1"),
        }
    )
    found = vault.writer.apply({"ops": [{"op": "move", "from": "thé vert", "to": "tea"}]}).findings
    assert [(one.path, one.severity) for one in found] == [
        (path, "warning") for path in ("latin.md", "wide.md", "yaml.md")
    ]


def test_moving_sidecars_builds_no_view_for_each_page(vault_of, monkeypatch):
    def views_built(folder):
        built = []
        monkeypatch.setattr(changeset, "Overlay", lambda *given: built.append(1) or Overlay(*given))
        assert f".raw/moved/{folder}/0/meeting.json" in moved(vault, folder, f"moved/{folder}")
        return len(built)

    pages = [f"{folder}/{number}" for folder, size in (("few", 2), ("many", 12)) for number in range(size)]
    vault = vault_of({path: "" for page in pages for path in (f"{page}.md", f".raw/{page}/meeting.json")})
    assert views_built("many") == views_built("few") > 0


@pytest.mark.parametrize(
    ("source", "destination", "now"),
    [
        ("Old name", "New name", "notes/New name.md"),
        ("notes/Old name.md", "Cone 6.5", "notes/Cone 6.5.md"),
        ("Old name.md", "New name.md", "notes/New name.md"),
        ("notes/Old name.md", "New name.md", "New name.md"),
        ("kiln.png", "anagama", "files/anagama.png"),
        ("Old name", "./New name", "New name.md"),
        ("notes/Old name.md", "Old name.md", "Old name.md"),
        ("Old name", "files", "files/Old name.md"),
    ],
)
def test_a_new_name_leaves_a_file_in_its_folder(vault_of, source, destination, now):
    files = {"notes/Old name.md": "Text.", "files/kiln.png": "Pixels"}
    assert moved(vault_of(files), source, destination).keys() - files.keys() == {now}


def test_a_move_keeps_its_message_unless_a_private_page_moves(vault_of):
    vault = vault_of({".gitignore": "/private/\n", "a.md": "Text.", "private/diary.md": "[[a]]"})
    for source, destination in (("a", "b"), ("b", "private/plans")):
        with vault.writer.transaction(f"Move {source} to {destination}") as tx:
            tx.move(source, destination)
    assert git(vault.root, "log", "-2", "--format=%s") == "Change private pages\nMove a to b\n"
