"""Times vaultkit on copies of a vault: `python tests/bench.py VAULT [NAME…]`. For Linux and macOS.

To add a benchmark, write a function under `@benchmark`. It is given a copy of its own, committed to git.
"""

import argparse
import os
import shutil
import subprocess
import sys
import tempfile
import threading
import time
from collections import defaultdict
from contextlib import contextmanager, nullcontext
from pathlib import Path
from statistics import median
from types import SimpleNamespace

from support import VAULT, draft, git, repository, until, write

from vaultkit import Vault
from vaultkit.store.files import CLOCK_TICK_NS

BENCHMARKS = {}
DRAFTS = 500
QUERIES = ("kanban board", "how do I keep a daily journal with the calendar plugin")


def benchmark(function):
    BENCHMARKS[function.__name__] = function
    return function


@benchmark
def index(bench):
    for _ in bench.rounds(3):
        shutil.rmtree(os.environ["XDG_CACHE_HOME"], ignore_errors=True)
        bench.run("first index", VAULT, "index")


@benchmark
def check(bench):
    for _ in bench.rounds(7):
        bench.edit(1)
        bench.run("check after one edit", VAULT, "check", ok=(0, 1))


@benchmark
def startup(bench):
    for _ in bench.rounds(9):
        bench.run("vault --version", VAULT, "--version")
        bench.run("vault links PAGE", VAULT, "links", bench.pages[0])


@benchmark
def transaction(bench):
    with Vault.open(bench.root) as vault:
        for number in bench.rounds(15):
            with bench.timed("three-page transaction", in_process=True), vault.writer.transaction() as tx:
                for page in bench.pages:
                    tx.set_frontmatter_field(page, "benchmark", number)
            bench.edit(3)
            with bench.timed("  git add and git commit"):
                git(bench.root, "add", "--", *bench.pages)
                git(bench.root, "commit", "-q", "-m", "Edit")


@benchmark
def hook(bench):
    for _ in bench.rounds(9):
        git(bench.root, "add", "--", *bench.edit(1))
        bench.run("hook on one page", VAULT.with_name("vault-hook"))
        bench.run("  python and four imports", sys.executable, "-c", "import yaml, sqlite3, json, subprocess")
        git(bench.root, "commit", "-q", "-m", "Edit")


@benchmark
def triage(bench):
    for number in bench.rounds(1):
        titles = [f"Glaze {number * DRAFTS + n}" for n in range(DRAFTS)]
        write(bench.root, {f"intake/{title}.md": draft(title) for title in titles})
        bench.run(f"triage of {DRAFTS} drafts", VAULT, "triage")
        assert not any((bench.root / "intake" / f"{title}.md").exists() for title in titles)


@benchmark
def reweave(bench):
    text = "A daily note in a digital garden can hold a kanban board, a calendar and a Dataview query."
    write(bench.root, {"intake/new.md": draft("Spaced review", text)})
    subprocess.run([VAULT, "-C", bench.root, "triage"], check=True, capture_output=True)
    for _ in bench.rounds(7):
        bench.edit(1)
        bench.run("reweave for one new page", VAULT, "reweave")
    for _ in bench.rounds(1):
        bench.run("reweave --all", VAULT, "reweave", "--all")
        for cache in Path(os.environ["XDG_CACHE_HOME"]).rglob("*.gists"):
            cache.unlink()
        bench.run("  the first time", VAULT, "reweave", "--all")


@benchmark
def watch(bench):
    settle, idle = 1, 120

    def promoted(*titles):
        write(bench.root, {f"intake/{title}.md": draft(title) for title in titles})
        time.sleep(settle)
        return lambda: all((bench.root / f"atlas/concepts/{title}.md").exists() for title in titles[::-1])

    command = [VAULT, "-C", bench.root, "watch", "--settle", str(settle)]
    with subprocess.Popen(command, stdout=subprocess.DEVNULL, stderr=subprocess.DEVNULL) as watcher:
        try:
            for number in bench.rounds(5):
                time.sleep(5)
                done = promoted(f"Kiln {number}")
                with bench.timed("promotion after settling"):
                    until(done)
            for number in bench.rounds(1):
                done = promoted(*(f"Glaze {number * DRAFTS + n}" for n in range(DRAFTS)))
                with bench.timed(f"burst of {DRAFTS} drafts"):
                    until(done, patience=900)
                time.sleep(30)
            seconds, size = usage(watcher.pid)
            time.sleep(idle)
            later, grown = usage(watcher.pid)
            print(
                f"idle for {idle} s: {(later - seconds) / idle:.2%} of a core, {size} MB and then {grown} MB"
            )
        finally:
            watcher.terminate()


def usage(pid):
    """A process's CPU seconds and resident megabytes so far. For Linux."""
    fields = Path(f"/proc/{pid}/stat").read_text().rpartition(")")[2].split()
    ticks, pages = int(fields[11]) + int(fields[12]), int(fields[21])
    return ticks / os.sysconf("SC_CLK_TCK"), pages * os.sysconf("SC_PAGE_SIZE") >> 20


@benchmark
def search(bench):
    for _ in bench.rounds(1):
        for file in Path(os.environ["XDG_CACHE_HOME"]).rglob("*.words.sqlite*"):
            file.unlink()
        bench.run("first keyword search", VAULT, "search", QUERIES[0])
    for _ in bench.rounds(7):
        bench.edit(1)
        bench.run("two words after one edit", VAULT, "search", QUERIES[0])
        bench.edit(1)
        bench.run("a sentence after one edit", VAULT, "search", QUERIES[1])


@benchmark
def deep(bench):
    """The model embeds the queries. Sections get random vectors, which take as long to search."""
    import numpy as np

    from vaultkit.search.embedder import load_model
    from vaultkit.search.finder import Finder

    model, random = load_model(None), np.random.default_rng(0)
    width = len(model.embed("")) // 4

    def embed(text, *, query=False):
        return (
            model.embed(text, query=True)
            if query
            else random.normal(0, width**-0.5, width).astype("f4").tobytes()
        )

    with Vault.open(bench.root) as vault:
        vault._finder = Finder(vault._storage, lambda: SimpleNamespace(identity="random", embed=embed))
        vault.index(vectors=True)
        for _ in bench.rounds(9):
            for label, query in zip(("two words", "a sentence"), QUERIES, strict=True):
                with bench.timed(f"deep search, {label}", in_process=True):
                    assert vault.search(query, mode="deep")


class Bench:
    """One benchmark's copy of the vault, already indexed, and what was measured in it."""

    def __init__(self, source, root):
        shutil.copytree(source, root, symlinks=True, ignore=shutil.ignore_patterns(".git"))
        self.root = repository(root, {})
        git(root, "gc", "--quiet")  # or a commit would start it in the middle of a measurement
        time.sleep(CLOCK_TICK_NS / 1e9)  # a file that is newer than this is read every time
        subprocess.run([VAULT, "-C", root, "index"], check=True, capture_output=True)
        pages = [path for path in git(root, "ls-files", "-z", "*.md").split("\0")[:-1] if path[0] != "."]
        self.pages = [pages[len(pages) * quarter // 4] for quarter in (1, 2, 3)]
        self.seconds, self.megabytes = defaultdict(list), {}
        self._warming_up = True

    def rounds(self, count):
        """One more round comes first. It measures memory alone, since watching that takes time."""
        for number in range(count + 1):
            self._warming_up = not number
            yield number

    def edit(self, count):
        for page in self.pages[:count]:
            with (self.root / page).open("a") as file:
                file.write(f"\n\n## Seen at {time.time_ns()}\n")
        return self.pages[:count]

    def run(self, label, *command, ok=(0,)):
        with self.timed(label):
            done = subprocess.run(command, cwd=self.root, capture_output=True, text=True)
        assert done.returncode in ok, done.stderr

    @contextmanager
    def timed(self, label, *, in_process=False):
        with self._watching_memory(label, in_process) if self._warming_up else nullcontext():
            start = time.perf_counter()
            yield
            if not self._warming_up:
                self.seconds[label].append(time.perf_counter() - start)

    @contextmanager
    def _watching_memory(self, label, in_process):
        samples, done = [0], threading.Event()

        def watch():
            while not done.wait(0.005):
                samples.append(megabytes_in_use(in_process))

        watcher = threading.Thread(target=watch)
        watcher.start()
        try:
            yield
        finally:
            done.set()
            watcher.join()
        self.megabytes[label] = max(samples)


def megabytes_in_use(with_own):
    """The resident memory of all the processes below this one, added up."""
    with subprocess.Popen(["ps", "-A", "-o", "pid=,ppid=,rss="], stdout=subprocess.PIPE) as ps:
        rows = [tuple(map(int, line.split())) for line in ps.stdout]

    def below(parent):
        return sum(size + below(pid) for pid, ppid, size in rows if ppid == parent and pid != ps.pid)

    own = sum(size for pid, _, size in rows if with_own and pid == os.getpid())
    return (own + below(os.getpid())) / 1024


def isolate(home):
    """A cache, config and git identity of its own, and compiled modules as an installation has them."""
    write(home, {"gitconfig": "[user]\nname = Owner\nemail = owner@example.org\n"})
    for name in [name for name in os.environ if name.startswith(("GIT_", "PYTHONDONTWRITE"))]:
        del os.environ[name]
    cache = Path(os.environ.get("XDG_CACHE_HOME", Path.home() / ".cache"))
    os.environ.setdefault("HF_HOME", str(cache / "huggingface"))  # models are downloaded only once
    os.environ.update(
        GIT_CONFIG_GLOBAL=str(home / "gitconfig"),
        GIT_CONFIG_NOSYSTEM="1",
        XDG_CACHE_HOME=str(home / "cache"),
        XDG_CONFIG_HOME=str(home / "config"),
        PYTHONPYCACHEPREFIX=str(home / "compiled"),
    )


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("vault", type=Path, help="a vault, which is only read")
    parser.add_argument("names", nargs="*", metavar="name", help=f"{', '.join(BENCHMARKS)}; by default, all")
    given = parser.parse_args()
    if not any(given.vault.rglob("*.md")):
        parser.error(f"{given.vault} holds no pages; name a vault's folder")
    if unknown := set(given.names) - set(BENCHMARKS):
        parser.error(f"no benchmark is named {unknown.pop()}; use {', '.join(BENCHMARKS)}")
    print(f"{'':30}{'median':>10}{'best':>10}{'peak memory':>14}")
    with tempfile.TemporaryDirectory() as folder:
        isolate(Path(folder))
        for name in given.names or BENCHMARKS:
            bench = Bench(given.vault, Path(folder, name))
            BENCHMARKS[name](bench)
            for label, seconds in bench.seconds.items():
                figures = f"{median(seconds):8.3f} s{min(seconds):8.3f} s{bench.megabytes[label]:11.0f} MB"
                print(f"{label:30}{figures}", flush=True)
            shutil.rmtree(bench.root)


if __name__ == "__main__":
    main()
