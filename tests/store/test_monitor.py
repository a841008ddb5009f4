"""A server that relies on file events is never stale."""

import asyncio
import mmap
import os
import shutil
import subprocess
import sys
import time

import pytest
from clients import mcp_by_stdio
from support import write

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
        os.utime(storage.root / "a.md")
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
