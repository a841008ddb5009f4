"""A server that relies on file events is never stale."""

import asyncio
import mmap
import os
import random
import shutil
import subprocess
import sys
import time

import pytest
from clients import mcp_by_stdio
from support import git, repository, write

from vaultkit import Vault
from vaultkit.disk import files, monitor
from vaultkit.disk.monitor import Monitor
from vaultkit.storage import Storage

pytestmark = pytest.mark.skipif(sys.platform != "linux", reason="other systems always sweep")


@pytest.fixture
def storage(tmp_path, monkeypatch):
    monkeypatch.setattr(monitor, "TRUST", 1e9)
    monkeypatch.setattr(files, "CLOCK_TICK_NS", 20_000_000)
    write(root := tmp_path / "above/vault", {"a.md": "# Old\n", "deep/er/b.md": "# Old\n"})
    opened = Storage(root)
    opened.monitor = Monitor(root)
    if not is_trusted(opened):
        pytest.skip("this file system's events are not trusted")
    yield opened
    opened.monitor.close()


def settle():
    time.sleep(files.CLOCK_TICK_NS / 1e9 + 0.01)  # a sweep that finds a newer file is not trusted


def is_trusted(storage):
    settle()
    settings = storage.disk().settings
    return storage.monitor.sweep(settings) is storage.monitor.sweep(settings)


def headings(storage):
    view = storage.disk()
    return {path: view.page(path).opening_heading for path in view.files}


def test_nothing_is_listed_while_nothing_changes(storage, monkeypatch):
    view = storage.disk()
    (storage.root / "a.md").read_bytes()
    monkeypatch.setattr(files, "_entries", None)
    assert storage.disk() is view


@pytest.mark.parametrize(
    "commands",
    [
        ["echo '# New' > deep/er/b.md", "echo '# Now' > deep/er/b.md"],
        ["echo '# New' > .saving", "mv .saving a.md", "rm a.md"],
        ["mkdir -p new/er", "echo '# New' > new/er/c.md", "echo '# Now' > new/er/c.md"],
        ["mv deep moved", "echo '# New' > moved/er/b.md", "mv moved ..", "mv ../moved back"],
        ["rm -r deep; mkdir -p deep/er", "echo '# New' > deep/er/b.md"],
        ["cd ../..; mv above away; cp -a away above; echo '# New' > above/vault/a.md", "rm a.md"],
        ["ln a.md ../outside; touch a.md", "echo '# New' > ../outside"],
        ["mkdir .obsidian", """echo '{"userIgnoreFilters": ["deep"]}' > .obsidian/app.json"""],
    ],
)
def test_each_change_by_another_process_is_seen_at_once(storage, commands):
    for command in commands:
        assert is_trusted(storage) or "outside" in command
        subprocess.run(command, shell=True, cwd=storage.root, check=True)
        assert headings(storage) == headings(swept := Storage(storage.root))
        assert storage.disk().settings == swept.disk().settings


def test_after_a_save_only_its_folder_is_listed(storage, monkeypatch):
    listed, listing = [], files._entries
    monkeypatch.setattr(files, "_entries", lambda folder: listed.append(folder) or listing(folder))
    write(storage.root, {"deep/er/b.md": "# New\n"})
    assert headings(storage) == {"a.md": "Old", "deep/er/b.md": "New"}
    assert listed == [f"{storage.root}/deep/er/"]


WORDS = ["kiln", "glaze", "clay", "wheel", "bisque"]
FOLDERS = ["", "notes/", "notes/deep/", "private/", "intake/", "_review/"]
NAMES = [f"{word}.md" for word in WORDS] + ["_index.md", "wheel.png", ".glaze.md.icloud"]
NAMES += ["kiln 2.md", "clay.sync-conflict-20260226-120000-ABCDEFG.md"]


def change_at_random(root, chance):
    def text():
        mark = chance.choice(["", "", "sensitivity: confidential\n", f"aliases: [{chance.choice(WORDS)}]\n"])
        link = f"[[{chance.choice(WORDS)}|{chance.choice(WORDS)}]]"
        body = chance.choice(["{}", "About {}.", "<!-- vault:hub -->\n- {}\n<!-- /vault:hub -->"])
        return f"---\n{mark}---\n{body.format(link)}\n"

    present = sorted(one for one in root.rglob("*") if one.is_file() and ".git" not in one.parts)
    old, new = chance.choice(present), root / chance.choice(FOLDERS) / chance.choice(NAMES)
    new.parent.mkdir(parents=True, exist_ok=True)
    match chance.choice(["save", "edit"] * 2 + ["replace", "copy", "move", "delete", "commit", "more"]):
        case "edit":
            old.write_text(text())
        case "replace":
            (root / ".saving").write_text(text())
            (root / ".saving").replace(old)
        case "copy":
            new.write_bytes(old.read_bytes())
        case "move":
            old.replace(new)
        case "delete" if len(present) > 1:
            old.unlink()
        case "commit":
            git(root, "add", "-A")
            git(root, "commit", "-q", "--allow-empty", "-m", "Save")
        case "more" if chance.random() < 0.5:
            write(root, {".obsidian/app.json": f'{{"userIgnoreFilters": ["{chance.choice(WORDS)}"]}}'})
        case "more" if (root / "notes/deep").exists():
            (root / "notes/deep").rename(root / chance.choice(["notes", "private"]) / f"{chance.random()}")
        case _:
            new.write_text(text())


def all_that_is_known(vault):
    hits = {
        agent: sorted((hit.path, hit.snippet) for hit in vault.search(" ".join(WORDS), agent=agent, limit=0))
        for agent in (None, "scout")
    }
    view, finder = vault._storage.disk(), vault._wiring.finder
    private = set(filter(view.is_private, view.files))
    assert private <= view.maybe_hidden() and private.isdisjoint(path for path, _ in hits["scout"])
    indexed = [corpus.index.indexed_pages()[1] for corpus in (finder._whole, finder._shared)]
    targets = [view.resolver.resolve(word, "notes/a.md") for word in WORDS]
    linking = [view.having(word) for word in WORDS]
    return hits, view.contents(), private, view.former_names, indexed, targets, linking


@pytest.mark.parametrize("seed", range(2))
def test_after_any_changes_a_server_knows_what_a_new_process_does(storage, seed, tmp_path, monkeypatch):
    root, chance = repository(storage.root, {"private/diary.md": "A kiln.\n"}), random.Random(seed)
    with Vault.open(root) as server:
        server._storage.monitor = storage.monitor
        monkeypatch.setenv("XDG_CACHE_HOME", str(tmp_path / "another cache"))
        for _ in range(30):
            for _ in range(chance.randint(1, 3)):
                change_at_random(root, chance)
                if chance.random() < 0.3:  # some other read
                    server._storage.disk()
            if chance.random() < 0.3:
                settle()
            with Vault.open(root) as fresh:
                assert fresh._storage.index.file != server._storage.index.file
                assert all_that_is_known(server) == all_that_is_known(fresh)


def test_a_private_page_that_came_and_went_between_two_views_has_a_former_name(storage):
    root = repository(storage.root, {})
    assert storage.disk().former_names == {}
    write(root, {"pay.md": "---\nsensitivity: confidential\n---\n", "a.md": "See [[pay]].\n"})
    git(root, "add", "-A")
    git(root, "commit", "-qm", "Save")
    (root / "pay.md").unlink()
    assert storage.disk().former_names == {"pay": [None]}


@pytest.mark.parametrize("packs", [False, True])
def test_a_commit_that_changes_no_file_is_seen_in_former_names(storage, packs):
    text = "We will move the workshop.\n" * 30
    root = repository(storage.root, {"plans.md": text, "a.md": "See [[plans]] for a kiln.\n"})
    (root / "plans.md").unlink()
    write(root, {"later.md": "---\nsensitivity: confidential\n---\nIt has a new start.\n\n" + text})
    git(root, "pack-refs", "--all")
    settle()
    with Vault.open(root) as server:
        assert [hit.path for hit in server.search("plans", agent="scout")] == ["a.md"]
        git(root, "add", "-A")
        git(root, "commit", "-qm", "Rename")
        if packs:
            git(root, "pack-refs", "--all")
        assert not list(server.search("plans", agent="scout"))
        assert server._storage.disk() is server._storage.disk()


def test_former_names_are_read_again_after_git_has_failed(storage, monkeypatch):
    root = repository(storage.root, {"pay.md": "---\nsensitivity: confidential\n---\n"})
    (root / "pay.md").unlink()
    settle()
    with monkeypatch.context() as patched:
        patched.setenv("PATH", "")
        assert storage.disk().former_names == {}
    assert storage.disk().former_names == {"pay": [None]}


def test_a_page_that_turns_private_during_a_search_is_not_quoted(storage, monkeypatch):
    def disk_then_saving(opened, disk=Storage.disk):
        view = disk(opened)
        write(storage.root, {"a.md": "---\nsensitivity: confidential\n---\n# Old\n\nOld salary.\n"})
        return view

    with Vault.open(storage.root) as server:
        assert len(server.search("old", agent="scout")) == 2
        monkeypatch.setattr(Storage, "disk", disk_then_saving)
        assert "salary" not in str(list(server.search("old salary", agent="scout")))


def test_a_change_that_overflows_the_queue_is_seen(storage):
    with open("/proc/sys/fs/inotify/max_queued_events") as limit:
        for number in range(min(int(limit.read()), 100_000) + 1):
            os.utime(storage.root / ("a.md", "deep/er/b.md")[number % 2])
    write(storage.root, {"new/c.md": "# New\n"})
    assert headings(storage)["new/c.md"] == "New"


def test_a_change_during_a_sweep_is_seen_by_the_next(storage, monkeypatch):
    def listing_then_saving(folder, listing=files._entries):
        yield from listing(folder)
        if folder.endswith("new/"):
            write(storage.root, {"new/c.md": "# New\n"})

    (storage.root / "new").mkdir()
    with monkeypatch.context() as patched:
        patched.setattr(files, "_entries", listing_then_saving)
        assert "new/c.md" not in headings(storage)
    assert headings(storage)["new/c.md"] == "New"


def test_a_write_that_raises_no_event_is_seen_when_trust_runs_out(storage, monkeypatch):
    monkeypatch.setattr(monitor, "TRUST", 0)
    with (storage.root / "a.md").open("r+b") as file, mmap.mmap(file.fileno(), 0) as mapped:
        os.utime(storage.root / "deep")  # for a whole sweep, with the new trust
        settle()
        storage.disk()
        mapped[2:5] = b"New"
        assert headings(storage)["a.md"] == "New"


def test_another_kind_of_file_system_is_always_swept(storage, monkeypatch):
    monkeypatch.setattr(monitor, "_LOCAL_FILE_SYSTEMS", {})
    shutil.rmtree(storage.root / "deep")
    assert not is_trusted(storage)


def test_a_search_by_mcp_right_after_a_save_finds_it(tmp_path):
    """The pictures make a sweep long enough to be trusted from one search to the next."""
    write(tmp_path, {"vault.yaml": "format: 1\n"} | {f"pictures/{one}.png": "" for one in range(3000)})

    async def session():
        async with mcp_by_stdio(tmp_path, "scout") as client:

            async def found(word):
                result = await client.call_tool("search", {"query": word})
                return [hit["path"] for hit in result.structured_content["results"]]

            assert await found("glaze") == []
            write(tmp_path, {"new/note.md": "About a glaze.\n"})
            assert await found("glaze") == ["new/note.md"]
            settle()
            assert await found("glaze") == await found("glaze") == ["new/note.md"]
            write(tmp_path, {"new/note.md": "---\nsensitivity: confidential\n---\nAbout a glaze.\n"})
            assert await found("glaze") == []

    asyncio.run(session())
