import os
import time

import pytest
from support import durable, every_bit, files_in, git, write

from vaultkit import Vault
from vaultkit.disk import workers
from vaultkit.markdown.parse import parse

TEXT = "Plain bowls, worn by years of use, are prized above new ones.\n"
TOKEN = "ghp_" + "a1B2c3D4e5F6g7H8i9J0k1L2m3N4o5P6q7R8"


def commit(root):
    git(root, "add", "-A")
    git(root, "commit", "-qm", "By hand")


def rename(root, old, new, *, staged=False):
    (root / new).parent.mkdir(parents=True, exist_ok=True)
    git(root, "mv", old, new)
    if not staged:
        commit(root)


def text(vault, path):
    return (vault.root / path).read_bytes().decode()


@pytest.fixture
def decayed(vault_of):
    stale = "\n<!-- vault:backlinks -->\n## Referenced by\n\n- [[gone]]\n<!-- /vault:backlinks -->\n"
    vault = vault_of(
        {
            "atlas/concepts/wabi.md": "\ufeff"
            + durable("- [[old|the bowl]]\n- [[sabi]]\n").replace("\n", "\r\n"),
            "atlas/concepts/sabi.md": durable(f"# Sabi\n{stale}"),
            "atlas/concepts/old.md": durable("# Bowl\n"),
            ".raw/atlas/concepts/old/web.json": "{}\n",
            **{f"note{number}.md": f"{number}: [[Kintsugi]]\n" for number in range(3)},
        }
    )
    rename(vault.root, "atlas/concepts/old.md", "atlas/concepts/bowl.md")
    return vault


def test_all_is_one_commit_that_is_made_once_and_can_be_undone(decayed):
    before, head = files_in(decayed.root), git(decayed.root, "rev-parse", "HEAD")
    mended = decayed.doctor.mend()
    assert git(decayed.root, "rev-parse", f"{mended.commit}^") == head and not mended.skipped
    after = files_in(decayed.root)
    assert after["atlas/concepts/wabi.md"] == before["atlas/concepts/wabi.md"].replace(b"[[old|", b"[[bowl|")
    for name in ("sabi", "bowl"):
        assert "- [[wabi]]" in text(decayed, f"atlas/concepts/{name}.md")
    assert b"gone" not in after["atlas/concepts/sabi.md"] and "atlas/concepts/_index.md" in after
    assert [path for path in after if path.startswith(".raw")] == [".raw/atlas/concepts/bowl/web.json"]
    assert [path[-11:] for path in after if ".observations" in path] == ["kintsugi.md"]
    assert decayed.doctor.mend() == (None, (), (), ())
    decayed.undo()
    assert files_in(decayed.root) == before


def test_a_dry_run_shows_the_diff_and_the_health_that_would_follow(decayed):
    before = every_bit(decayed.root)
    with Vault.open(decayed.root, dry_run=True) as dry:
        assert dry.doctor.mend().commit is None
        assert "+- [[bowl|the bowl]]" in dry.diff()
        assert dry.doctor.examine().gates[6].figures["backlinks"] == 0
    assert every_bit(decayed.root) == before


def test_a_page_that_cannot_be_mended_stops_no_other(decayed):
    sabi = text(decayed, "atlas/concepts/sabi.md") + f"\n{TOKEN}\n"
    write(decayed.root, {"atlas/concepts/sabi.md": sabi})
    mended = decayed.doctor.mend()
    assert [one.partition(":")[0] for one in mended.skipped] == ["the back-links in atlas/concepts/sabi.md"]
    assert text(decayed, "atlas/concepts/sabi.md") == sabi and TOKEN not in repr(mended)
    assert "[[bowl|" in text(decayed, "atlas/concepts/wabi.md")
    assert decayed.doctor.mend().commit is None


def test_a_chain_is_followed_to_a_staged_end_in_every_kind_of_link(vault_of):
    links = '---\nup: "[[{0}]]"\n---\n![[{0}#Use|x]] [t]({0}.md) `[[a]]`\n'
    canvas = '{{"nodes":[{{"id":"1","type":"file","file":"{}.md"}}]}}'
    vault = vault_of({"a.md": f"# Use\n{TEXT}", "n.md": links.format("a"), "m.canvas": canvas.format("a")})
    rename(vault.root, "a.md", "b.md")
    rename(vault.root, "b.md", "c.md")
    rename(vault.root, "c.md", "d.md", staged=True)
    before = files_in(vault.root)
    vault.doctor.mend()
    assert (text(vault, "n.md"), text(vault, "m.canvas")) == (links.format("d"), canvas.format("d"))
    assert git(vault.root, "status", "--porcelain") == "R  c.md -> d.md\n"
    vault.undo()
    assert files_in(vault.root) == before


def test_a_moved_pages_relative_links_and_a_renamed_attachment_are_followed(vault_of):
    vault = vault_of({"x/n.md": f"[a](../a.md) ![[p.png]]\n{TEXT}", "a.md": "A\n", "p.png": b"\x89PNG\0"})
    rename(vault.root, "x/n.md", "y/z/n.md")
    rename(vault.root, "p.png", "bowl.png")
    vault.doctor.mend()
    assert text(vault, "y/z/n.md") == f"[a](../../a.md) ![[bowl.png]]\n{TEXT}"


def test_a_page_that_was_edited_as_it_was_renamed_is_followed(vault_of):
    vault = vault_of({"a.md": f"# A\n\n{TEXT}", "n.md": "[[a]]\n"})
    (vault.root / "a.md").unlink()
    commit(write(vault.root, {"b.md": f"# B\n\n{TEXT}"}))
    vault.doctor.mend()
    assert text(vault, "n.md") == "[[b]]\n"


SECRET = f"---\nsensitivity: restricted\n---\n{TEXT}"
ALIKE = {"description": "The same long properties, as a template writes them into every page " * 3}


@pytest.mark.parametrize(
    ("start", "commits"),
    [
        ({"x/a.md": TEXT, "y/a.md": "Other\n"}, [{"x/a.md": None, "b.md": TEXT}, {"y/a.md": None}]),
        ({"a.md": TEXT}, [{"a.md": None, "b.md": TEXT}, {"b.md": None}, {"b.md": "Another page\n"}]),
        ({"a.md": TEXT}, [{"a.md": None, "b.md": TEXT, "c.md": TEXT}]),
        ({"a.md": TEXT, "n.md": "Soon\n"}, [{"a.md": None, "b.md": TEXT}, {"n.md": "[[a]]\n"}]),
        ({"a.md": durable("Tea.\n", **ALIKE)}, [{"a.md": None, "b.md": durable("Ink.\n", **ALIKE)}]),
        ({"a.md": SECRET}, [{"a.md": None, "b.md": SECRET}]),
    ],
    ids=["namesakes", "name-reused", "twins", "later-link", "only-properties-alike", "private"],
)
def test_it_never_guesses(vault_of, start, commits):
    vault = vault_of({"n.md": "[[a]]\n"} | start)
    for files in commits:
        for path, content in files.items():
            write(vault.root, {path: content}) if content else (vault.root / path).unlink()
        commit(vault.root)
    assert vault.doctor.mend() == (None, (), (), ())


def test_sidecars_stay_with_a_new_page_of_the_old_name(vault_of):
    vault = vault_of({"a.md": TEXT, ".raw/a/web.json": "{}\n"})
    rename(vault.root, "a.md", "b.md")
    write(vault.root, {"a.md": "Another page\n"})
    assert vault.doctor.mend().changed == ()


def test_a_link_that_would_become_an_error_is_left_and_named(vault_of):
    pages = {"atlas/n.md": durable("- [[a#Gone]]\n"), "a.md": TEXT, "m.md": "[[a]]\n"}
    vault = vault_of(pages)
    rename(vault.root, "a.md", "b.md")
    (skipped,) = vault.doctor.mend().skipped
    assert skipped.startswith("the links in atlas/n.md") and "broken-anchor" in skipped
    assert (text(vault, "atlas/n.md"), text(vault, "m.md")) == (pages["atlas/n.md"], "[[b]]\n")


def test_a_private_page_follows_a_rename_unless_it_was_edited_since(vault_of):
    vault = vault_of({".gitignore": "/private/\n", "a.md": TEXT, "private/old.md": "[[a]]"})
    rename(vault.root, "a.md", "b.md")
    write(vault.root, {"private/later.md": "[[a]]"})
    os.utime(vault.root / "private/later.md", (time.time() + 5,) * 2)
    vault.doctor.mend()
    assert [text(vault, f"private/{name}.md") for name in ("old", "later")] == ["[[b]]", "[[a]]"]


def test_queries_follow_a_rename_or_are_named(vault_of):
    base = 'filters:\n  and:\n    - file.hasLink("{}")\n'
    board = '```dataview\nLIST FROM [[{}]]\n```\n```dataview\nLIST FROM "Work"\n```\n'
    files = {"Kilns.md": TEXT, "Work/plan.md": "A plan.\n", "fired.base": base.format("Kilns")}
    vault = vault_of(files | {"board.md": board.format("Kilns")})
    rename(vault.root, "Kilns.md", "Ovens.md")
    rename(vault.root, "Work", "Job")
    commit(write(vault.root, {"later.base": base.format("Kilns")}))
    mended = vault.doctor.mend()
    assert (text(vault, "fired.base"), text(vault, "board.md")) == (
        base.format("Ovens"),
        board.format("Ovens"),
    )
    assert text(vault, "later.base") == base.format("Kilns")
    assert mended.skipped == ("board.md:5: a query or address mentions 'Work', and was left as it is",)
    assert vault.doctor.mend().commit is None


def test_repaired_pages_are_indexed_as_a_fresh_parse_has_them(decayed):
    changed = decayed.doctor.mend().changed
    assert decayed.index().parsed == 0
    view = decayed._storage.disk()
    pages = [path for path in changed if path in view.files and path.endswith(".md")]
    assert len(pages) > 2
    assert all(view.page(path) == parse((decayed.root / path).read_bytes()) for path in pages)


def test_workers_write_the_same_back_links(vault_of, monkeypatch):
    monkeypatch.setattr(workers, "BATCH_BYTES", 1)
    pages = {f"atlas/p{n}.md": durable(f"- [[p{(n + 1) % 20}]]\n").replace("\n", "\r\n") for n in range(20)}
    vault = vault_of(pages)
    assert not vault.doctor.mend().skipped
    for n, (path, before) in enumerate(pages.items()):
        listing = f"## Referenced by\n\n- [[p{(n - 1) % 20}]]"
        added = f"\n<!-- vault:backlinks -->\n{listing}\n<!-- /vault:backlinks -->\n"
        assert text(vault, path) == before + added.replace("\n", "\r\n")
