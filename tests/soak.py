"""A soak test of vaultkit beside git: `python tests/soak.py [--seconds 600] [--rebase] [--vault FOLDER]`.

A typist saves lines, a backup timer runs add, commit, pull and push as Obsidian's Git plugin does, a second
clone pushes lines of its own, and drafts arrive, while `vault watch` runs and `vault set` writes to the
typist's pages. At the end every line must be in the vault and in the remote, once. `--without-vaultkit`
runs only git, to show what that loses by itself. A given vault is copied, never changed.

Only the typist pauses for a pull that rebases, since git stops halfway if a page is saved during one.
"""

import argparse
import itertools
import json
import os
import random
import re
import shutil
import subprocess
import sys
import tempfile
import threading
from collections import Counter
from contextlib import nullcontext
from pathlib import Path

from support import VAULT, draft, files_in, git, write

PAGES = 4
MARK = re.compile(rb"\b(?:typed|pushed|drafted)\d+x\b")


def attempt(*command, cwd):
    return subprocess.run(command, cwd=cwd, capture_output=True, text=True)


class Soak:
    def __init__(self, folder, options):
        self.root, self.other, self.remote = folder / "vault", folder / "other", folder / "remote"
        self.options, self.log = options, folder / "watch.log"
        self.marks, self.counts, self.troubles = [], Counter(), Counter()
        self.numbers, self.stop = itertools.count(), threading.Event()
        self.typing = threading.Lock()

    def set_up(self):
        if self.options.vault:
            shutil.copytree(self.options.vault, self.root, ignore=shutil.ignore_patterns(".git"))
        pages = {
            f"Soak/{kind}-{n}.md": f"# {kind} {n}\n\n" for kind in ("typed", "pushed") for n in range(PAGES)
        }
        write(self.root, pages | {".obsidian/community-plugins.json": '["obsidian-git"]'})
        subprocess.run([VAULT, "init"], cwd=self.root, check=True, capture_output=True)
        git(self.root, "clone", "-q", "--bare", ".", self.remote)
        git(self.root, "clone", "-q", self.remote, self.other)
        git(self.root, "remote", "add", "origin", self.remote)
        git(self.root, "push", "-qu", "origin", "main")

    def append(self, root, kind):
        mark = f"{kind}{next(self.numbers)}x"
        with (root / f"Soak/{kind}-{random.randrange(PAGES)}.md").open("a") as page:
            page.write(f"A line, {mark}.\n")
        self.marks.append(mark)

    def type(self):
        with self.typing:
            self.append(self.root, "typed")

    def push(self):
        self.append(self.other, "pushed")
        self.back_up(self.other, ["--no-rebase"], "other clone's ")

    def tick(self):
        self.back_up(self.root, ["--rebase", "--autostash"] if self.options.rebase else ["--no-rebase"])

    def back_up(self, root, how, whose=""):
        """True if the pull and the push went through. Like a timer, it goes on whatever fails."""
        done = []
        for command in (["add", "-A"], ["commit", "-m", "Backup"], ["pull", "--no-edit", *how], ["push"]):
            with self.typing if "--rebase" in command else nullcontext():
                done.append(attempt("git", *command, cwd=root))
            self.counts[f"{whose}{command[0]}"] += not done[-1].returncode
            if done[-1].returncode and done[-1].stderr and not whose:
                self.note(f"git {command[0]}", done[-1].stderr)
        return not (done[2].returncode or done[3].returncode)

    def send_draft(self):
        mark = f"drafted{next(self.numbers)}x"
        title = " ".join("".join(random.choices("bdfgklmnprstvz", k=7)).title() for _ in range(2))
        body = f"It is known for {mark}, as [[typed-{random.randrange(PAGES)}]] says."
        text = draft(title, body, description=f"What the potters of {title} hold to be true")
        write(self.root, {f"intake/{title}.md": text})
        self.marks.append(mark)

    def set_property(self):
        page = f"Soak/typed-{random.randrange(PAGES)}"
        done = attempt(VAULT, "set", page, "round", str(next(self.numbers)), cwd=self.root)
        self.counts["vault set"] += not done.returncode
        if done.returncode:
            self.note("vault set", done.stderr)

    def note(self, who, message):
        lines = [line for line in message.splitlines() if re.match("error|fatal", line)] or [message.strip()]
        self.troubles[f"{who}: " + re.sub(r"\d+", "N", lines[0].replace(str(self.root), "."))[:110]] += 1

    def repeat(self, action, pause):
        while not self.stop.wait(random.uniform(0, 2 * pause)):
            action()

    def run(self):
        pace = self.options.pace
        actors = {self.type: 0.5, self.tick: 3, self.push: 4, self.send_draft: 5}
        watcher = None
        if not self.options.without_vaultkit:
            actors[self.set_property] = 2
            with self.log.open("w") as log:
                command = [VAULT, "watch", "--settle", "0.3", *(["--commit"] if self.options.commit else [])]
                watcher = subprocess.Popen(command, cwd=self.root, stdout=log, stderr=log)
        threads = [
            threading.Thread(target=self.repeat, args=(one, pause * pace)) for one, pause in actors.items()
        ]
        try:
            for thread in threads:
                thread.start()
            self.stop.wait(self.options.seconds)
        finally:
            self.stop.set()
            for thread in threads:
                thread.join()
            if watcher:
                self.counts["watcher alive"] = watcher.poll() is None
                watcher.terminate()
                watcher.wait()

    def report(self):
        turns = [(self.other, "other clone's "), (self.root, "")] * 2
        in_step = [self.back_up(root, ["--no-rebase"], whose) for root, whose in turns][-1]
        pages = (data for path, data in files_in(self.root).items() if path.endswith(".md"))
        on_disk = Counter(mark.decode() for data in pages for mark in MARK.findall(data))
        pushed = attempt("git", "grep", "-ohE", "(typed|pushed|drafted)[0-9]+x", "main", cwd=self.remote)
        in_remote = set(pushed.stdout.split())
        operations = git(self.root, "log", "--format=%(trailers:key=Vault-Op,valueonly)").split()
        return {
            "git": git(self.root, "--version").strip(),
            "saved": dict(Counter(mark.rstrip("0123456789x") for mark in self.marks)),
            "lost": [mark for mark in self.marks if not (on_disk[mark] and mark in in_remote)],
            "doubled": [mark for mark in self.marks if on_disk[mark] > 1],
            "sound": in_step and not attempt("git", "fsck", "--strict", cwd=self.root).returncode,
            "transactions": dict(Counter(operations)),
            "succeeded": dict(self.counts),
            "gave up": dict(self.troubles.most_common()),
        }


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--seconds", type=float, default=600)
    parser.add_argument("--pace", type=float, default=1, help="a factor on every pause")
    parser.add_argument("--vault", type=Path)
    parser.add_argument("--keep", type=Path, help="work in this new folder, and leave it there")
    for flag in ("--rebase", "--commit", "--without-vaultkit"):
        parser.add_argument(flag, action="store_true")
    options = parser.parse_args()
    with tempfile.TemporaryDirectory() as scratch:
        folder = (options.keep or Path(scratch)).resolve()
        write(
            folder,
            {"gitconfig": "[user]\nname = Owner\nemail = owner@example.org\n[init]\ndefaultBranch = main\n"},
        )
        os.environ["GIT_CONFIG_GLOBAL"] = str(folder / "gitconfig")
        os.environ.update(XDG_CACHE_HOME=str(folder / "cache"), XDG_CONFIG_HOME=str(folder / "config"))
        soak = Soak(folder, options)
        soak.set_up()
        soak.run()
        report = soak.report()
    print(json.dumps(report, indent=2))
    sys.exit(bool(report["lost"] or report["doubled"] or not report["sound"]))


if __name__ == "__main__":
    main()
