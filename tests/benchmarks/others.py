"""The benchmarks of commands that have no peer to be compared with."""

import os
import shutil
import subprocess
import time
from contextlib import contextmanager
from pathlib import Path
from types import SimpleNamespace

from support import VAULT, draft, git, until, write

from benchmarks.targets import DRAFTS, QUERY, QUESTIONS, largest_folders
from vaultkit import Vault

QUERIES = (QUERY, "how do I keep a daily journal with the calendar plugin")
SETTLE = 1  # seconds


def startup(bench):
    for _ in bench.rounds(9):
        bench.run("vault --version", VAULT, "--version")
        bench.run("vault links PAGE", VAULT, "links", bench.pages[0])


def reweave(bench):
    text = "A daily note in a digital garden can hold a kanban board, a calendar and a Dataview query."
    write(bench.root, {"intake/new.md": draft("Spaced review", text)})
    bench.vault("triage")
    for _ in bench.rounds(7):
        bench.edit(1)
        bench.run("reweave for one new page", VAULT, "reweave")
    for _ in bench.rounds(1):
        bench.run("reweave --all", VAULT, "reweave", "--all")
        for cache in Path(os.environ["XDG_CACHE_HOME"]).rglob("*.gists"):
            cache.unlink()
        bench.run("  the first time", VAULT, "reweave", "--all")


def bulk(bench):
    """Nearly every page gains a back-link, and is then exported."""
    bench.vault("init")
    for folder in largest_folders(bench.root, 2):
        bench.vault("adopt", folder, "--type", "reference", "--backlinks", ok=(0, 1, 2))
    adopted = git(bench.root, "rev-parse", "HEAD").strip()

    def index():
        bench.settle()
        bench.vault("index")

    for number in bench.rounds(1):
        git(bench.root, "reset", "--quiet", "--hard", adopted)
        shutil.rmtree(os.environ["XDG_CACHE_HOME"])
        index()
        bench.run("first doctor --apply", VAULT, "doctor", "--apply", ok=(0, 1))
        index()
        bench.run("first export", VAULT, "export", "--out", bench.root.with_name(f"export {number}"))


@contextmanager
def watching(bench):
    """Yield a watcher that has said that it is watching."""
    log = bench.root.with_suffix(".log")
    command = [VAULT, "-C", bench.root, "watch", "--settle", str(SETTLE)]
    with log.open("w") as out, subprocess.Popen(command, stdout=out, stderr=out) as watcher:
        try:
            until(lambda: b"Watching" in log.read_bytes())
            yield watcher
        finally:
            watcher.terminate()


def settled_drafts(bench, *titles):
    """Write drafts, and wait until they have settled. Return a test of whether all are promoted."""
    write(bench.root, {f"intake/{title}.md": draft(title) for title in titles})
    time.sleep(SETTLE)
    return lambda: all((bench.root / f"atlas/concepts/{title}.md").exists() for title in titles[::-1])


def started(bench):
    """Each round has a new watcher, and gives it a draft a little later than the round before."""
    for number in bench.rounds(5):
        with watching(bench):
            time.sleep(number * 0.4)
            done = settled_drafts(bench, f"Kiln {number}")
            with bench.timed("a watcher's first promotion"):
                until(done)


def watch(bench):
    idle = 120
    with watching(bench) as watcher:
        for number in bench.rounds(5):
            time.sleep(5)
            done = settled_drafts(bench, f"Kiln {number}")
            with bench.timed("promotion after settling"):
                until(done)
        for number in bench.rounds(1):
            done = settled_drafts(bench, *(f"Glaze {number * DRAFTS + n}" for n in range(DRAFTS)))
            with bench.timed(f"burst of {DRAFTS} drafts"):
                until(done, patience=900)
            time.sleep(30)
        seconds, size = usage(watcher.pid)
        time.sleep(idle)
        later, grown = usage(watcher.pid)
        print(f"idle for {idle} s: {(later - seconds) / idle:.2%} of a core, {size} MB and then {grown} MB")


def usage(pid):
    """A process's CPU seconds and resident megabytes so far. For Linux."""
    fields = Path(f"/proc/{pid}/stat").read_text().rpartition(")")[2].split()
    ticks, pages = int(fields[11]) + int(fields[12]), int(fields[21])
    return ticks / os.sysconf("SC_CLK_TCK"), pages * os.sysconf("SC_PAGE_SIZE") >> 20


def words(bench):
    for _ in bench.rounds(3):
        for file in Path(os.environ["XDG_CACHE_HOME"]).rglob("*.words.sqlite*"):
            file.unlink()
        bench.run("first keyword search", VAULT, "search", QUERIES[0])
    for _ in bench.rounds(7):
        bench.edit(1)
        bench.run("a sentence after one edit", VAULT, "search", QUERIES[1])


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
        embedder = SimpleNamespace(identity=model.identity, embed=embed)
        vault._wiring.finder = Finder(vault._storage, lambda: embedder)
        vault.index(vectors=True)
        for _ in bench.rounds(9):
            for label, query in zip(("two words", "a sentence"), QUERIES, strict=True):
                with bench.timed(f"deep search, {label}", in_process=True):
                    assert vault.search(query, mode="deep")
    for number in bench.rounds(5):
        bench.run("deep search by command", VAULT, "search", QUERIES[1], "--mode", "deep")
        bench.run("ask by command, with vectors", VAULT, "ask", QUESTIONS[number], ok=(0, 1))


BENCHMARKS = (startup, reweave, bulk, started, watch, words, deep)
