"""The benchmarks that have a target. Each round times both sides, so that a slow minute slows both."""

import os
import shutil
import sys
from typing import NamedTuple

from support import VAULT, draft, git, write

from vaultkit import Vault
from vaultkit.disk.settings import load_settings

DRAFTS = 500
MAX_MEGABYTES = 200
QUERY = "kanban board"
QUESTIONS = (
    "Which plugin turns a note into a kanban board?",
    "Who wrote the Dataview plugin?",
    "How do I publish my notes for free?",
    "What is a Zettelkasten?",
    "What happened in the community in March 2022?",
    "Which themes have a dark mode and support Style Settings?",
    "Can I sync my vault with git on a phone?",
    "What is the capital of Mongolia?",
)


class Target(NamedTuple):
    most: float  # times the baseline or, without one, seconds
    baseline: str = ""


TARGETS = {
    "first index": Target(0.2, "hvk scan"),
    "three edits, then search": Target(0.2, "hvk scan and search"),
    "three edits, then check": Target(0.2, "hvk scan and links --broken"),
    "git commit through the hook": Target(2.5, "python and four imports"),
    "three-page transaction": Target(3, "git add and git commit"),
    f"triage of {DRAFTS} drafts": Target(20),
    "an answer in an open vault": Target(0.3),
    "doctor": Target(3),
    "doctor, folders adopted": Target(3),
    "first doctor --apply": Target(10),
    "first keyword search": Target(3),
    "deep search by command": Target(1.5),
    "ask by command, with vectors": Target(1.5),
    "first export": Target(10),
    "a watcher's first promotion": Target(0.5),
}


def index(bench):
    for _ in bench.rounds(3):
        for folder in (os.environ["XDG_CACHE_HOME"], bench.peer_index):
            shutil.rmtree(folder, ignore_errors=True)
        bench.run("first index", VAULT, "index")
        bench.run_peer("hvk scan", ["scan"])


def search(bench):
    bench.vault("search", QUERY)
    for _ in bench.rounds(7):
        bench.edit(3)
        bench.run("three edits, then search", VAULT, "search", QUERY)
        bench.run_peer("hvk scan and search", ["scan"], ["search", QUERY])


def check(bench):
    for _ in bench.rounds(7):
        bench.edit(3)
        bench.run("three edits, then check", VAULT, "check", ok=(0, 1))
        bench.run_peer("hvk scan and links --broken", ["scan"], ["links", "--broken"])


def hook(bench):
    bench.vault("init")
    assert "vaultkit" in (bench.root / ".git/hooks/pre-commit").read_text()
    for _ in bench.rounds(15):
        git(bench.root, "add", "--", *bench.edit(1))
        bench.run("git commit through the hook", "git", "commit", "-q", "-m", "Edit")
        git(bench.root, "add", "--", *bench.edit(1))
        bench.run("  without the hook", "git", "commit", "-q", "--no-verify", "-m", "Edit")
        bench.run("python and four imports", sys.executable, "-c", "import yaml, sqlite3, json, subprocess")


def transaction(bench):
    with Vault.open(bench.root) as vault:
        for number in bench.rounds(15):
            with bench.timed("three-page transaction", in_process=True), vault.writer.transaction() as tx:
                for page in bench.pages:
                    tx.set_frontmatter_field(page, "benchmark", number)
            bench.edit(3)
            with bench.timed("git add and git commit"):
                git(bench.root, "add", "--", *bench.pages)
                git(bench.root, "commit", "-q", "-m", "Edit")


def ask(bench):
    """The first round indexes the words. Each later one has a new question, so that no cache has met it."""
    with Vault.open(bench.root) as vault:
        for number in bench.rounds(len(QUESTIONS) - 1):
            with bench.timed("an answer in an open vault", in_process=True):
                vault.ask(QUESTIONS[number])


def triage(bench):
    for number in bench.rounds(1):
        titles = [f"Glaze {number * DRAFTS + n}" for n in range(DRAFTS)]
        write(bench.root, {f"intake/{title}.md": draft(title) for title in titles})
        bench.run(f"triage of {DRAFTS} drafts", VAULT, "triage")
        assert not any((bench.root / "intake" / f"{title}.md").exists() for title in titles)


def doctor(bench):
    bench.vault("init")
    bench.settle()
    for _ in bench.rounds(3):
        bench.run("doctor", VAULT, "doctor", ok=(0, 1))
    for folder in largest_folders(bench.root, 2):
        bench.vault("adopt", folder, "--type", "reference", ok=(0, 1, 2))  # not if it holds templates
    assert load_settings(bench.root).adopted, "the vault has no large folder that can be adopted"
    bench.vault("doctor", "--apply", ok=(0, 1))
    bench.settle()
    for _ in bench.rounds(3):
        bench.run("doctor, folders adopted", VAULT, "doctor", ok=(0, 1))


def largest_folders(root, count):
    folders = [folder for folder in root.iterdir() if folder.is_dir() and folder.name[0] != "."]
    folders.sort(key=lambda folder: -len(list(folder.rglob("*.md"))))
    return [folder.name for folder in folders[:count]]


BENCHMARKS = (index, search, check, hook, transaction, ask, triage, doctor)
