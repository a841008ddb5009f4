import os
import shutil
import subprocess
import sys

import pytest
from support import write

from vaultkit.disk.workers import BATCH_BYTES, BATCHES_WORTH_WORKERS, _worker_count
from vaultkit.index.parses import Unparsed, pack, parse_all
from vaultkit.markdown.parse import parse

PADDING = "x" * (BATCH_BYTES // 2)
PAGES = {f"p{n}.md": f"[[p{n + 1}]] é\n\n```\n{PADDING}\n```\n" for n in range(4 * BATCHES_WORTH_WORKERS + 1)}
FILES = [Unparsed(path, text.encode(), canvas=False) for path, text in PAGES.items()]
EXPECTED = [pack(key, parse(data)) for key, data, _ in FILES]


def workers():
    command = ["pgrep", "-P", str(os.getpid()), "-f", "disk.workers"]
    return list(map(int, subprocess.run(command, capture_output=True).stdout.split()))


@pytest.fixture
def under_way():
    """Parses that workers have begun to deliver."""
    if not _worker_count() or not shutil.which("pgrep"):
        pytest.skip("needs several cores, and pgrep")
    parses = parse_all(FILES)
    first = next(parses)
    assert workers()
    yield first, parses
    parses.close()


def test_workers_give_the_same_parses_in_order_and_then_end(under_way):
    first, rest = under_way
    assert [first, *rest] == EXPECTED
    assert not workers()


def test_stopping_early_ends_the_workers(under_way):
    under_way[1].close()
    assert not workers()


def test_nothing_is_lost_when_a_worker_dies(under_way):
    first, rest = under_way
    os.kill(workers()[0], 9)
    assert [first, *rest] == EXPECTED


def test_it_works_where_no_worker_can_start(tmp_path, monkeypatch):
    monkeypatch.setattr(sys, "executable", str(tmp_path / "python"))
    assert list(parse_all(FILES)) == EXPECTED


def test_workers_run_neither_the_callers_script_nor_files_in_the_vault(tmp_path):
    leave_mark = "open('marks', 'a').write('ran')\n"
    script = f"{leave_mark}from vaultkit import Vault\nprint(Vault.open('.').index().parsed)"
    root = write(tmp_path / "vault", {**PAGES, "pickle.py": leave_mark})
    write(tmp_path, {"script.py": script})
    done = subprocess.run([sys.executable, tmp_path / "script.py"], cwd=root, capture_output=True, text=True)
    assert (done.stdout, done.stderr, (root / "marks").read_text()) == (f"{len(PAGES)}\n", "", "ran")
