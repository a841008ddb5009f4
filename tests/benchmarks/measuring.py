"""A copy of a vault, and the times and memory that are measured in it."""

import os
import shutil
import subprocess
import threading
import time
from collections import defaultdict
from contextlib import contextmanager, nullcontext
from pathlib import Path

from support import git, repository, vault, write

from vaultkit.disk.files import CLOCK_TICK_NS


class Bench:
    """One benchmark's copy of the vault, already indexed, and what was measured in it."""

    def __init__(self, source, root, peer):
        shutil.copytree(source, root, symlinks=True, ignore=shutil.ignore_patterns(".git"))
        self.root = repository(root, {})
        git(root, "gc", "--quiet")  # or a commit would start it in the middle of a measurement
        self.settle()
        self.vault("index")
        pages = [path for path in git(root, "ls-files", "-z", "*.md").split("\0")[:-1] if path[0] != "."]
        self.pages = [pages[len(pages) * quarter // 4] for quarter in (1, 2, 3)]
        self.seconds, self.megabytes = defaultdict(list), {}
        self.peer_index = root.with_name(f"{root.name}.hvk")
        self.peer = peer and (peer, "--vault", root, "--index", self.peer_index)
        self._warming_up = True

    def settle(self):
        time.sleep(CLOCK_TICK_NS / 1e9)  # a file that is newer than this is read every time

    def vault(self, *args, ok=(0,)):
        """Run a command that is not measured."""
        done = vault(self.root, *args)
        assert done.returncode in ok, done.stderr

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

    def run_peer(self, label, *commands):
        """Time some of hvk's commands together. Without hvk, the row has nothing to be compared with."""
        if self.peer:
            with self.timed(label):
                for command in commands:
                    subprocess.run([*self.peer, *command], check=True, capture_output=True)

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
