"""What Windows and macOS do differently. A test that can run on every system does."""

import errno
import json
import os
import stat
import subprocess
import sys
import time
from contextlib import nullcontext

import pytest
from support import VAULT, every_bit, files_in, git, repository, vault

from vaultkit import RefusedError, VaultError
from vaultkit.disk import atomic, files

windows = pytest.mark.skipif(sys.platform != "win32", reason="needs Windows")
macos = pytest.mark.skipif(sys.platform != "darwin", reason="needs macOS")

FILES = {"Notes/kiln.md": "# Kiln\n\nFired all night.\n", "plan.md": "Read [[kiln]].\n"}


def rate(opened):
    with opened.writer.transaction("Rate") as transaction:
        transaction.set_frontmatter_field("kiln", "rating", 5)


def assert_clean(root):
    assert files_in(root).keys() == FILES.keys()
    assert not list((root / ".git").rglob("*.lock"))
    assert not git(root, "status", "--porcelain")


def test_values_are_not_expanded_as_globs_or_variables(tmp_path, monkeypatch):
    root = repository(tmp_path, FILES)
    monkeypatch.setenv("GLAZE", "ash")
    for value in ("*.md", "~/%GLAZE% $GLAZE"):
        subprocess.run([VAULT, "append", "plan", value], cwd=root, check=True)
        assert value in (root / "plan.md").read_text()


def test_paths_are_taken_with_the_systems_separator(tmp_path):
    root, folder = repository(tmp_path, FILES), f"Notes{os.sep}"
    assert vault(root, "mv", f".{os.sep}plan.md", folder).returncode == 0
    listed = json.loads(vault(root, "list", folder, "--json").stdout)
    assert [page["path"] for page in listed["pages"]] == ["Notes/kiln.md", "Notes/plan.md"]


def test_the_library_takes_the_systems_separator_too(vault_of):
    opened = vault_of(FILES)
    with opened.writer.transaction("Sort") as transaction:
        transaction.create_note(os.path.join("Notes", "glaze.md"), "Ash.\n")
        transaction.set_frontmatter_field(os.path.join("Notes", "glaze"), "rating", 5)
        transaction.move(os.path.join("Notes", "kiln.md"), os.path.join("Old", "kiln.md"))
    assert sorted(files_in(opened.root)) == ["Notes/glaze.md", "Old/kiln.md", "plan.md"]


def test_a_pages_line_ends_are_printed_as_they_are(tmp_path):
    root = repository(tmp_path, FILES)
    shown = subprocess.run([VAULT, "-C", root, "show", "kiln"], capture_output=True).stdout
    assert FILES["Notes/kiln.md"].encode() in shown


@windows
@pytest.mark.parametrize("name", ["aux.md", "NUL", "Notes/Con.tar.md", "prn/kiln.md", "what?.md", "a./b.md"])
def test_a_name_that_windows_reserves_is_refused(vault_of, name):
    opened = vault_of(FILES)
    before = every_bit(opened.root)
    with pytest.raises(RefusedError, match="Windows"), opened.writer.transaction("Move") as transaction:
        transaction.move("kiln", name)
    assert every_bit(opened.root) == before


def test_a_read_only_page_stays_read_only_and_leaves_git_free(vault_of):
    opened = vault_of(FILES)
    (file := opened.root / "Notes/kiln.md").chmod(stat.S_IREAD)
    rate(opened)
    assert b"rating: 5" in file.read_bytes()
    assert not file.stat().st_mode & stat.S_IWRITE
    assert_clean(opened.root)


@windows
@pytest.mark.parametrize("held", ["Notes/kiln.md", ".git/index"])
def test_a_write_waits_for_a_program_that_holds_a_file_open(vault_of, monkeypatch, held):
    opened, sleep = vault_of(FILES), time.sleep
    with open(opened.root / held, "rb") as stream:
        monkeypatch.setattr(time, "sleep", lambda seconds: stream.close() or sleep(seconds))
        rate(opened)
        assert stream.closed
    assert b"rating: 5" in (opened.root / "Notes/kiln.md").read_bytes()
    assert_clean(opened.root)


@windows
def test_a_file_that_stays_open_stops_the_write_cleanly(vault_of, monkeypatch):
    opened = vault_of(FILES)
    monkeypatch.setattr(files, "IN_USE_SECONDS", 0.1)
    with open(opened.root / "Notes/kiln.md", "rb"), pytest.raises(VaultError, match="has it open"):
        rate(opened)
    assert_clean(opened.root)


def test_a_closed_pipe_is_no_error(tmp_path):
    root, (reader, writer) = repository(tmp_path, FILES), os.pipe()
    os.close(reader)
    with open(writer, "wb") as pipe:
        done = subprocess.run([VAULT, "-C", root, "list"], stdout=pipe, stderr=subprocess.PIPE)
    assert (done.returncode, done.stderr) == (141, b"")


def test_an_edit_that_keeps_size_and_mtime_is_seen(vault_of, monkeypatch):
    monkeypatch.setattr(files, "CLOCK_TICK_NS", 0)
    opened = vault_of(FILES)
    assert not opened.check()
    status = (file := opened.root / "plan.md").stat()
    time.sleep(0.05)
    file.write_bytes(b"Read [[kilt]].\n")
    os.utime(file, ns=(status.st_atime_ns, status.st_mtime_ns))
    assert [finding.rule for finding in opened.check()] == ["broken-link"]


@pytest.mark.skipif(sys.platform == "linux", reason="Linux can't set a creation time")
def test_a_replaced_page_keeps_its_creation_time(vault_of):
    opened = vault_of(FILES)
    field = "st_birthtime" if sys.platform == "darwin" else "st_ctime"
    created = getattr((file := opened.root / "Notes/kiln.md").stat(), field)
    time.sleep(0.05)
    file.touch()
    if getattr(file.stat(), field) != created:
        pytest.skip("this system keeps no creation time, as Wine doesn't")
    rate(opened)
    assert getattr(file.stat(), field) == pytest.approx(created, abs=0.001)


@macos
def test_a_replaced_page_keeps_its_extended_attributes(vault_of):
    opened = vault_of(FILES)
    subprocess.run(
        ["xattr", "-w", "org.example.tag", "red", file := opened.root / "Notes/kiln.md"], check=True
    )
    rate(opened)
    assert subprocess.check_output(["xattr", "-p", "org.example.tag", file]).strip() == b"red"


@pytest.mark.parametrize(("failure", "is_fatal"), [(0, False), (errno.ENOTSUP, False), (errno.EIO, True)])
def test_macos_flushes_the_drives_cache_where_it_can(tmp_path, monkeypatch, failure, is_fatal):
    fcntl, commands = pytest.importorskip("fcntl"), []

    def control(descriptor, command):
        commands.append(command)
        if failure:
            raise OSError(failure, os.strerror(failure))

    with monkeypatch.context() as patch:
        patch.setattr(sys, "platform", "darwin")
        patch.setattr(fcntl, "F_FULLFSYNC", 51, raising=False)
        patch.setattr(fcntl, "fcntl", control)
        with pytest.raises(OSError) if is_fatal else nullcontext():
            atomic.write_new(tmp_path / "page.md", b"Text.\n")
            atomic.sync_folder(tmp_path)
    assert commands == [51] * (1 if is_fatal else 2)
