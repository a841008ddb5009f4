"""Shows how vaultkit's costs grow: `python tests/bench_scale.py VAULT [NAME…]`. For Linux and macOS.

Each case is built at two sizes, and each command's CPU seconds and peak memory are printed for both.
The seconds include its child processes, and the memory is that of the largest one.
"""

import argparse
import asyncio
import json
import os
import random
import re
import resource
import shutil
import subprocess
import sys
import tempfile
import time
from itertools import count
from pathlib import Path
from statistics import median

import psutil
from benchmarks.measuring import isolate
from clients import mcp_by_stdio
from support import VAULT, draft, durable, git, write

from vaultkit.disk.files import CLOCK_TICK_NS
from vaultkit.markdown.model import MAX_PAGE_BYTES

CASES = {}
CITED = "[Source: meeting, 2026-02-26]"
SYLLABLES = [consonant + vowel for consonant in "bdghkmnprstz" for vowel in "aeiou"]
WIKILINK = re.compile(r"\[\[([^\]|#\n]+)")
SWEEP = """
import pathlib, time
from vaultkit.config import Settings
from vaultkit.disk.files import sweep
start = time.process_time()
sweep(pathlib.Path(), Settings())
print(time.process_time() - start)
"""
REQUEST = """
import sys
from vaultkit import Vault
with Vault.open(".") as vault:
    state = {"text": sys.argv[1]}
    vault.requests.submit("curator", "save_state", state)
"""
WATCHER_ROUND = """
import sys
from vaultkit.cli import main
from vaultkit.watch.loop import Watcher
Watcher.run = lambda watcher, steps, timers: watcher._poll(steps)
sys.argv[1:] = ["watch", "--settle", "0"]
main()
"""


def case(*sizes):
    def register(function):
        CASES[function.__name__] = function, sizes
        return function

    return register


@case(1_250, 5_000)
def links(trial, size):
    """One page that links to so many others."""
    body = "".join(f"- [[{name(number)}]]\n" for number in range(size))
    trial.start((path_of(number), small_page(number)) for number in range(size))
    around_one_page(trial, body)


@case(1_250, 5_000)
def referrers(trial, size):
    """So many pages that link to one."""
    trial.start((path_of(number), small_page(number, "centre")) for number in range(size))
    around_one_page(trial, f"{prose(0)} {CITED}\n")


@case(MAX_PAGE_BYTES // 4, MAX_PAGE_BYTES)
def large(trial, size):
    """One page of nearly so many bytes, with headings, citations and links."""
    trial.start((path_of(number), small_page(number)) for number in range(20))
    sections, room = [], size - 2000
    for number in count():
        section = f"## Part {number}\n\n{prose(number, 60)} See [[{name(number % 20)}]]. {CITED}\n\n"
        if (room := room - len(section)) < 0:
            break
        sections.append(section)
    around_one_page(trial, "".join(sections))


def around_one_page(trial, body):
    write(trial.root, {"atlas/concepts/centre.md": durable(f"# Centre\n\n{body}")})
    trial.settle()
    trial.vault("index")
    trial.vault("check")
    trial.vault("check", "--fix")
    edit(trial, "atlas/concepts/centre.md")  # since the fix may have committed the page
    git(trial.root, "add", "-A")
    trial.run("hook", VAULT.with_name("vault-hook"))
    git(trial.root, "commit", "-q", "--no-verify", "--allow-empty", "-m", "Add the page")
    trial.settle()
    trial.vault("index", label="index again")
    trial.vault("set", "centre", "tags", "tea")
    trial.vault("set", name(7), "tags", "tea", label="set on a neighbour")
    trial.vault("backlinks", "centre")
    trial.vault("search", "centre part")
    trial.vault("show", "centre", "--agent", "curator", label="an agent's read")
    trial.vault("doctor")
    trial.vault("doctor", "--apply")
    trial.vault("reweave", "--all")
    trial.vault("export", "--out", trial.root.with_name("export"), label="export")
    trial.vault("mv", "centre", "atlas/concepts/middle.md", label="mv")
    trial.vault("undo")
    trial.vault("mv", "atlas/concepts", "domains/tea/concepts", label="mv of the folder")


def start_history(trial, size):
    """Put the vault under so many transactions, which `git fast-import` writes as vaultkit would have."""
    trial.start(files_of(trial.source))
    now = int(time.time())
    trial.commit((now - (size - number) * 1800, *past(number)) for number in range(size))
    trial.settle()
    trial.vault("index")


@case(200, 20_000)
def page_history(trial, size):
    """The log and the merges of the five oldest pages, under so many transactions."""
    start_history(trial, size)
    for _ in range(3):  # versions that differ only in a counter leave a merge no ancestor to choose
        for number in range(5):
            edit(trial, path_of(number))
        git(trial.root, "commit", "--no-verify", "-qam", "Edit")
    trial.settle()
    for number in range(5):
        trial.vault("log", name(number), label="log of a page")
        page = trial.root / path_of(number)
        text = page.read_text()
        page.write_text(text.replace("Something", "Something more", 1))
        copy = page.with_suffix(f".sync-conflict-{time.strftime('%Y%m%d-%H%M%S')}-ABCDEFG.md")
        copy.write_text(f"{text}\n## Seen on the phone\n")
        trial.vault("sync", "merge")
        assert not copy.exists(), "the merge waits, so its time holds no commit"


@case(200, 20_000)
def history(trial, size):
    """Other work under so many transactions."""
    start_history(trial, size)
    trial.vault("log")
    trial.vault("log", "--agent", "seldom", label="log of a rare agent")
    trial.vault("set", name(0), "tags", "tea", label="set")
    trial.vault("undo")
    write(trial.root, {"intake/glaze.md": draft("Glaze"), "intake/kiln.md": draft("Kiln", description=None)})
    trial.settle()
    trial.vault("triage")
    trial.run("a watcher's first round", sys.executable, "-c", WATCHER_ROUND)
    trial.vault("status")
    trial.vault("report", "--out", trial.root.with_name("report.html"), label="report")
    trial.vault("doctor")
    trial.run("a request", sys.executable, "-c", REQUEST, "Reading about glazes.")


def past(number):
    """A transaction's trailers and files. Of each twenty, one adds a draft and the next promotes it."""
    page, step = divmod(number, 20)
    waiting = f"intake/{name(page)}.md"
    if step == 0:
        request = f"Vault-Request: {number:064x}"
        return ["Vault-Op: add", "Vault-Agent: curator", request], [(waiting, small_page(page))]
    if step == 1:
        moved = f"Vault-Moved: {json.dumps([waiting, path_of(page)])}"
        marks = [f"Vault-Input: {number:040x}", f"Vault-Tick: {page:08x}.{number:08x}", moved]
        files = [(waiting, None), (path_of(page), small_page(page))]
        return ["Vault-Op: promote", "Vault-Agent: curator", *marks], files
    page = random.Random(number).randint(0, page)
    files = [(path_of(page), small_page(page, revision=number))]
    if step == 2:
        return ["Vault-Op: undo", "Vault-Agent: manual", f"Vault-Undoes: {number:040x}"], files
    agent = "seldom" if number == 3 else "curator"
    request = f"Vault-Request: {number:064x}"
    return ["Vault-Op: set_frontmatter_field", f"Vault-Agent: {agent}", request], files


@case(1, 10)
def copies(trial, size):
    """So many copies of the vault. Each has its own names and bytes, and its links stay inside it."""
    trial.start(file for number in range(size) for file in copy_of(trial.source, f"c{number}"))
    trial.settle()
    trial.vault("index")
    trial.vault("search", "kanban board", label="first search")
    everyday(trial, next(path for path, _ in copy_of(trial.source, "c0") if path.endswith(".md")), rounds=3)


def copy_of(source, mark):
    def marked(path):
        folder, slash, file = path.rpartition("/")
        return f"{folder}{slash}{mark} {file}"

    for path, data in files_of(source):
        if path.endswith(".md"):
            text = WIKILINK.sub(lambda link: f"[[{marked(link[1])}", data.decode(errors="replace"))
            yield f"{mark}/{marked(path)}", f"{text}\n\nCopy {mark}.\n"
        else:
            yield f"{mark}/{marked(path)}", data


@case(20_000, 200_000)
def pages(trial, size):
    """So many small durable pages in twenty folders, each with four links that are returned."""

    def shelved(number):
        return f"atlas/concepts/{number % 20}/{name(number)}.md"

    def linked(number):
        return small_page(number, *(name((number + step) % size) for step in (-97, -1, 1, 97)))

    trial.start((shelved(number), linked(number)) for number in range(size))
    trial.settle()
    trial.vault("index")
    trial.vault("search", "kanban board", label="first search")
    everyday(trial, shelved(7), rounds=3)
    asyncio.run(by_mcp(trial, [shelved(number) for number in range(10, 20)]))
    git(trial.root, "commit", "--no-verify", "-qam", "Edit")
    trial.settle()
    about = "An idea from the tea room that is worth keeping for years"
    text = f"It is close to [[{name(7)}]]."
    labels = "--type", "concept", "--description", about, "--source", "meeting"
    for title, label in [("Glaze", "first triage"), ("Bisque", "triage")]:
        trial.vault("add", title, text, *labels)
        trial.vault("triage", label=label)
    for command in ("check", "doctor", "status"):
        trial.vault(command)


async def by_mcp(trial, paths):
    """An agent's searches. Each figure is the server's mean, since its clock counts in hundredths."""
    async with mcp_by_stdio(trial.root, "scout") as client:
        (server,) = psutil.Process().children()
        trial.settle()
        for label, edited in [
            ("first MCP search", [None]),
            ("MCP search", [None] * 20),
            ("MCP search after an edit", paths),
        ]:
            before = sum(server.cpu_times()[:4])
            for path in edited:
                if path:
                    trial.settle()
                    edit(trial, path)
                found = await client.call_tool("search", {"query": f"kanban {name(7)}"})
                assert found.structured_content["results"]
            seconds = (sum(server.cpu_times()[:4]) - before) / len(edited)
            trial.note(label, seconds, server.memory_info().rss >> 20)


def edit(trial, page):
    with (trial.root / page).open("a") as file:
        file.write(f"\n## Seen at {time.time_ns()}\n")


def everyday(trial, page, rounds):
    for number in range(rounds):
        swept = subprocess.run([sys.executable, "-c", SWEEP], cwd=trial.root, capture_output=True, check=True)
        trial.note("one stat sweep", float(swept.stdout), 0)
        trial.vault("set", page, "benchmark", str(number))
        edit(trial, page)
        trial.vault("search", f"kanban {name(7)}")
        trial.run("commit through the hook", "git", "commit", "-qam", "Edit")
        edit(trial, page)
        trial.run("commit without it", "git", "commit", "--no-verify", "-qam", "Edit")


def name(number):
    """A different made-up word for each number."""
    number = number * 7_654_321 % len(SYLLABLES) ** 4
    return "".join(SYLLABLES[number // len(SYLLABLES) ** place % len(SYLLABLES)] for place in range(4))


def path_of(number):
    return f"atlas/concepts/{name(number)}.md"


def prose(seed, words=25):
    """A sentence in which, as in real ones, a few words are common and most are rare."""
    chance = random.Random(seed)
    return " ".join(name(-int(50_000 ** chance.random())) for _ in range(words)).capitalize() + "."


def small_page(number, *targets, **properties):
    related = "".join(f"- [[{target}]]\n" for target in targets)
    return durable(f"# {name(number).title()}\n\n{prose(number)} {CITED}\n\n{related}", **properties)


def files_of(source):
    for file in sorted(source.rglob("*")):
        path = file.relative_to(source).as_posix()
        if file.is_file() and "/." not in f"/{path}":
            yield path, file.read_bytes()


def commit_lines(branch, when, trailers, files):
    def data(content):
        raw = content.encode() if isinstance(content, str) else content
        return b"data %d\n%b\n" % (len(raw), raw)

    yield f"commit {branch}\ncommitter Owner <owner@example.org> {when} +0000\n".encode()
    yield data("\n".join(["Change pages", "", *trailers, ""]))
    for path, content in files:
        yield f"D {path}\n".encode() if content is None else f"M 644 inline {path}\n".encode() + data(content)


class Trial:
    """One case's vault at one size, and what was measured in it."""

    def __init__(self, source, root, patience):
        self.source, self.root, self._patience = source, root, patience
        self.figures = {}

    def start(self, files):
        """Commit files to a new vault, and leave it without an index."""
        self.root.mkdir(parents=True)
        subprocess.run([VAULT, "init", self.root], check=True, capture_output=True)
        git(self.root, "config", "gc.auto", "0")  # or a commit would start it during a measurement
        self.commit([(int(time.time()), [], files)])
        shutil.rmtree(Path(os.environ["XDG_CACHE_HOME"], "vaultkit"), ignore_errors=True)

    def commit(self, commits):
        """Each is a time, trailers, and pairs of a path and its content, which is None for a deletion."""
        branch, tip = (git(self.root, ask, "HEAD").strip() for ask in ("symbolic-ref", "rev-parse"))
        with subprocess.Popen(
            ["git", "fast-import", "--quiet"], cwd=self.root, stdin=subprocess.PIPE
        ) as feed:
            feed.stdin.write(f"reset {branch}\nfrom {tip}\n".encode())
            for commit in commits:
                feed.stdin.writelines(commit_lines(branch, *commit))
        git(self.root, "reset", "-q", "--hard")

    def settle(self):
        time.sleep(CLOCK_TICK_NS / 1e9)  # a file that is newer than this is read every time

    def vault(self, *args, label=None):
        words = [args[0], *(arg for arg in args[1:] if arg in ("--fix", "--apply", "--all", "merge"))]
        self.run(label or " ".join(words), VAULT, *args)

    def run(self, label, *command):
        def limit():
            resource.setrlimit(resource.RLIMIT_CPU, (self._patience, self._patience))

        with tempfile.TemporaryFile() as output:
            process = subprocess.Popen(command, cwd=self.root, stdout=output, stderr=output, preexec_fn=limit)
            _, status, used = os.wait4(process.pid, 0)
            process.returncode = os.waitstatus_to_exitcode(status)
            output.seek(max(0, output.tell() - 150))
            said = output.read().decode(errors="replace").strip().rpartition("\n")[2]
        megabytes = used.ru_maxrss >> (20 if sys.platform == "darwin" else 10)
        self.note(label, used.ru_utime + used.ru_stime, megabytes, f", exit {process.returncode}: {said}")

    def note(self, label, seconds, megabytes, remark=""):
        self.figures.setdefault(label, []).append((seconds, megabytes))
        print(f"  {label}: {seconds:.2f} s, {megabytes} MB{remark}", file=sys.stderr)

    def summary(self, label):
        seconds, megabytes = zip(*self.figures[label], strict=True)
        return f"{median(seconds):10.2f} s{max(megabytes):6} MB"


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("vault", type=Path, help="a vault, which is only read")
    parser.add_argument("names", nargs="*", metavar="name", help=f"{', '.join(CASES)}; by default, all")
    parser.add_argument("--size", type=int, action="append", help="a size to use instead; may be repeated")
    parser.add_argument(
        "--patience", type=int, default=1800, help="CPU seconds after which a command is ended"
    )
    parser.add_argument("--keep", type=Path, help="a new folder to build in, which is left for profiling")
    given = parser.parse_args()
    if not any(given.vault.rglob("*.md")):
        parser.error(f"{given.vault} holds no pages; name a vault's folder")
    if unknown := set(given.names) - set(CASES):
        parser.error(f"no case is named {unknown.pop()}; use {', '.join(CASES)}")
    with tempfile.TemporaryDirectory() as temporary:
        home = (given.keep or Path(temporary)).resolve()
        isolate(home)
        for title in given.names or CASES:
            build, sizes = CASES[title]
            trials = {}
            for size in given.size or sizes:
                trials[size] = Trial(given.vault, home / f"{title}-{size}" / "vault", given.patience)
                build(trials[size], size)
            print(f"\n{title:26}", *(f"{size:>21,}" for size in trials))
            for label in trials[size].figures:
                print(f"{label:26}", *(trial.summary(label) for trial in trials.values()), flush=True)


if __name__ == "__main__":
    main()
