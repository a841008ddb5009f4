import os
import sqlite3
import subprocess
from pathlib import Path

import pytest
from support import VAULT, durable, write

from vaultkit import Vault
from vaultkit.checks.overlay import Overlay
from vaultkit.checks.view import View
from vaultkit.disk import files
from vaultkit.index import parses as index
from vaultkit.markdown.parse import parse
from vaultkit.storage import Storage

FILES = {f"p{n}.md": f"[[p{n + 1}]] {'words ' * n}" for n in range(200)}
FILES["atlas/concepts/a.md"] = durable("# Kiln")


def answers(vault):
    return vault.links(), vault.backlinks("p7"), vault.check(), vault.intake.duplicates("kilns")


def test_only_what_changed_is_parsed(tmp_path):
    with Vault.open(write(tmp_path, FILES)) as vault:
        assert vault.index().parsed == len(FILES)
        write(tmp_path, {"p1.md": "new"})
        (tmp_path / "p2.md").rename(tmp_path / "moved.md")
        assert vault.index().parsed == 1
        assert [link.path for link in vault.backlinks("p3")] == ["moved.md"]


def test_an_edit_that_keeps_size_and_mtime_is_noticed(tmp_path, monkeypatch):
    monkeypatch.setattr(files, "CLOCK_TICK_NS", -(10**12))  # so that every stamp is trusted
    with Vault.open(write(tmp_path, {"a.md": "[[b]]"})) as vault:
        before = (tmp_path / "a.md").stat()
        assert vault.links()[0].target == "b"
        while (tmp_path / "a.md").stat().st_ctime_ns == before.st_ctime_ns:
            write(tmp_path, {"a.md": "[[c]]"})
            os.utime(tmp_path / "a.md", ns=(before.st_atime_ns, before.st_mtime_ns))
        assert vault.links()[0].target == "c"


def sql(statement):
    def run(file):
        with sqlite3.connect(file) as db:
            db.execute(statement)
        db.close()

    return run


@pytest.mark.parametrize(
    "damage",
    [
        Path.unlink,
        lambda file: file.write_bytes(b"not a database" * 100),
        lambda file: file.write_bytes(file.read_bytes()[:9000]),
        lambda file: file.write_bytes(file.read_bytes()[:16384].ljust(file.stat().st_size, b"\xaa")),
        sql("PRAGMA user_version = 7"),
        sql("DROP TABLE terms"),
        sql("DELETE FROM parses"),
        sql("UPDATE parses SET page = 'x'"),
        sql("UPDATE parses SET page = '[]'"),
        sql("UPDATE parses SET labels = '[]'"),
    ],
)
def test_a_missing_old_or_damaged_index_is_rebuilt(tmp_path, monkeypatch, damage):
    monkeypatch.setattr(files, "CLOCK_TICK_NS", -(10**12))
    with Vault.open(write(tmp_path, FILES)) as vault:
        expected, file = answers(vault), Path(vault.index().file)
    damage(file)
    with Vault.open(tmp_path) as vault:
        assert answers(vault) == expected


def test_stored_labels_are_those_of_the_parses_in_the_order_asked(tmp_path):
    storage = Storage(write(tmp_path, {f"{name}.md": durable(f"# {name}s", email=name) for name in "abcd"}))
    changed = Overlay(storage.disk(), {f"{name}.md": parse(b"# New") for name in "ace"} | {"d.md": None})
    for view in (storage.disk(), changed):
        assert list(view.labels(view.paths()).items()) == list(View.labels(view, view.paths()).items())
    storage.index.close()


def test_old_versions_are_forgotten(tmp_path, monkeypatch):
    monkeypatch.setattr(index, "SPARE_PARSES", 2)
    with Vault.open(write(tmp_path, {"b.md": "[[a]]"})) as vault:
        for number in range(20):
            write(tmp_path, {"a.md": f"[[b]] {number}"})
            assert [link.path for link in vault.backlinks("b")] == ["a.md"]
        db = sqlite3.connect(vault.index().file)
        assert db.execute("SELECT count(*) FROM parses").fetchone()[0] <= 6
        db.close()


def test_processes_can_build_it_at_once(tmp_path):
    command = [VAULT, "-C", write(tmp_path, FILES), "links", "--broken"]
    runs = [subprocess.Popen(command, stdout=subprocess.PIPE, text=True) for _ in range(4)]
    assert {run.communicate()[0] for run in runs} == {
        "p199.md:1: p200 -> (nothing)\n1 link, 1 unresolved, 0 broken anchors\n"
    }


def test_it_works_with_nowhere_to_keep_it(tmp_path, monkeypatch):
    monkeypatch.setenv("XDG_CACHE_HOME", str(write(tmp_path, {"a.md": "[[a]]"}) / "a.md"))
    with Vault.open(tmp_path) as vault:
        assert [link.resolved for link in vault.links()] == ["a.md"]


def test_symlinks_pipes_and_odd_names_stop_nothing(tmp_path):
    root = (
        write(tmp_path, {"outside/s.md": "[[x]]", "v/a.md": "[[s]]", os.fsdecode(b"v/\xff.md"): "[[a]]"})
        / "v"
    )
    (root / "s.md").symlink_to(tmp_path / "outside/s.md")
    (root / "folder").symlink_to(tmp_path / "outside")
    os.mkfifo(root / "pipe.md")
    with Vault.open(root) as vault:
        assert [(link.target, link.resolved) for link in vault.links()] == [("s", None), ("a", "a.md")]
