"""The command at a real terminal, in a pipe, and behind Tab in real shells."""

import json
import os
import re
import select
import shutil
import signal
import subprocess
import time
from contextlib import suppress
from functools import partial

import pytest
from support import VAULT, draft, durable, git, repository, vault, write

from vaultkit import Vault
from vaultkit.cli.terminal import WORKING, ProgressLine
from vaultkit.disk.progress import listening, with_progress

fcntl, pty, termios = map(pytest.importorskip, ("fcntl", "pty", "termios"))


class Terminal:
    """A program whose streams are a pseudo-terminal."""

    def __init__(self, *command, cwd=None, **streams):
        self._screen, device = pty.openpty()
        self.shown = b""
        streams = dict.fromkeys(("stdin", "stdout", "stderr"), device) | streams
        control = partial(fcntl.ioctl, device, termios.TIOCSCTTY, 0)  # fish starts only at its own terminal
        self.process = subprocess.Popen(
            command, cwd=cwd, start_new_session=True, preexec_fn=control, **streams
        )
        os.close(device)

    def __enter__(self):
        return self

    def __exit__(self, *_):
        with self.process:
            self.process.kill()
        os.close(self._screen)

    def type(self, keys):
        os.write(self._screen, keys.encode())

    def read(self, until=lambda shown: False):
        """Up to the program's end, or until something is so."""
        deadline = time.monotonic() + 90
        with suppress(OSError):  # how Linux says that the program is gone
            while not until(self.shown):
                assert time.monotonic() < deadline, self.shown
                if select.select([self._screen], [], [], 0.05)[0]:
                    if not (more := os.read(self._screen, 65536)):
                        break
                    self.shown += more
        return self.shown.decode().replace("\r\n", "\n")


def at_terminal(root, *words):
    """What stays on the screen."""
    with Terminal(VAULT, "-C", root, *words, stderr=subprocess.DEVNULL) as terminal:
        return terminal.read()


@pytest.fixture(autouse=True)
def colours(monkeypatch):
    monkeypatch.setenv("TERM", "xterm")
    monkeypatch.delenv("NO_COLOR", raising=False)


@pytest.fixture
def root(tmp_path):
    drafts = {f"intake/{number}.md": f"[[gone {number}]]" for number in range(40)}
    return repository(tmp_path, drafts | {"notes/z.md": "", "atlas/z.md": durable("[[gone]]")})


@pytest.mark.parametrize(
    ("command", "each", "counted"),
    [
        ("check", "warning: broken-link: nothing", "40  warning: broken-link"),
        ("links", "-> (nothing)", "40  in intake/"),
        ("list", ".md", "40  in intake/"),
        ("triage", "held     intake", "40  held by the gate"),
    ],
)
def test_a_terminal_gets_a_summary_and_a_pipe_everything(root, monkeypatch, command, each, counted):
    monkeypatch.setenv("NO_COLOR", "1")
    shown, piped = at_terminal(root, command), vault(root, command).stdout
    assert 0 < shown.count(each) <= 20 and counted in shown and "`| less`" in shown
    assert piped.count(each) >= 40 and "more;" not in piped
    assert shown.splitlines()[-1] == piped.splitlines()[-1]


def test_errors_are_the_last_to_be_cut_and_json_is_whole(root):
    write(root, {f"a{number}.md": "[[gone]]" for number in range(30)})
    assert at_terminal(root, "check").startswith("atlas/z.md:")
    assert len(json.loads(at_terminal(root, "check", "--json"))["findings"]) > 70


def test_the_log_is_short_only_at_a_terminal(root):
    for number in range(12):
        git(write(root, {"notes/z.md": str(number)}), "commit", "-qam", "Again")
    assert (at_terminal(root, "log").count("Again"), vault(root, "log").stdout.count("Again")) == (10, 12)
    assert at_terminal(root, "log", "--limit", "0").count("Again") == 12


def test_colour_is_for_verdicts_at_a_terminal_that_wants_it(root, monkeypatch):
    write(root, {"a.md": "PASS: error: \x1b[31m"})
    shown = at_terminal(root, "check")
    assert ": \x1b[31merror\x1b[0m: " in shown and ": \x1b[33mwarning\x1b[0m: " in shown
    assert "\x1b[32mPASS\x1b[0m" in at_terminal(root, "doctor")
    assert "\x1b[31m" not in at_terminal(root, "show", "a") and "\x1b" not in vault(root, "check").stdout
    monkeypatch.setenv("NO_COLOR", "1")
    assert at_terminal(root, "check") == re.sub(r"\x1b\[\d+m", "", shown)


def uncoloured(shown):
    return re.sub(r"\x1b\[[\d;]+m", "", shown)


HOSTILE = "[bold red]a[/] [/x] :smile: [link=http://x]b[/link] [c](http://x) \x1b]0;title\x07 \u202e"


@pytest.mark.parametrize(
    "words", [["show", "a"], ["mv", "a", "b.md", "--dry-run"], ["show", "empty"]], ids=str
)
def test_highlighting_adds_colour_and_changes_no_character(root, words):
    text = f"---\ntags: [x]\n---\n# A\n\n\t- tab [[a]]  \n{HOSTILE}\n<!-- c -->\n```py\n1\n```\n"
    text += f"{'long ' * 60}\n\n"
    write(root, {"a.md": text, "empty.md": ""})
    shown, piped = at_terminal(root, *words), vault(root, *words).stdout
    assert uncoloured(shown) == piped and (shown != piped) == bool(piped) and "\x1b" not in piped


def test_a_table_fits_the_terminal_and_its_cells_stay_text(root, monkeypatch):
    monkeypatch.setenv("COLUMNS", "40")
    write(root, {"[red]:smile:\x1b.md": "- [ ] Fire the kiln."})
    shown, piped = uncoloured(at_terminal(root, "status")), vault(root, "status").stdout
    assert max(map(len, shown.splitlines())) <= 40 < max(map(len, piped.splitlines()))
    assert shown.split() == piped.split() and "[red]:smile:\\x1b.md" in shown


ERASED = "\x1b[1A\x1b[2K"  # up a line, and clear it


def test_progress_shows_while_work_lasts_and_is_wiped_before_the_result(root):
    with Terminal(VAULT, "-C", root, "add", "Kiln", stdin=subprocess.PIPE) as terminal:
        terminal.read(lambda shown: b"Working (" in shown)
        terminal.process.communicate(b"Hot.")
        progress, _, result = terminal.read().partition(ERASED)
        assert progress.count("\n") == 1 and "Committed " in result and " s)" not in result
        assert "\x1b[?25l" not in progress  # a killed command would leave the cursor hidden


def test_ctrl_c_leaves_a_clean_line_and_no_traceback(root):
    with Terminal(VAULT, "-C", root, "add", "Kiln", stdin=subprocess.PIPE) as terminal:
        terminal.read(lambda shown: b"Working (" in shown)
        terminal.process.send_signal(signal.SIGINT)
        assert terminal.read().endswith(ERASED) and terminal.process.wait() == 130


def test_a_finished_step_gives_the_line_back_to_its_task():
    line = ProgressLine()
    with listening(line.update):
        for number in with_progress("Importing", range(3)):
            assert [line.state for _ in with_progress("Reading pages", "a")] == [("Reading pages", 0, 1)]
            assert line.state == ("Importing", number, 3)
    assert line.state == WORKING


def test_long_work_says_how_far_it_is_but_not_to_a_pipe(tmp_path):
    root = repository(tmp_path / "vault", {"intake/c.md": draft("C"), "b.md": ""})
    told = []
    with listening(lambda *step: told.append(step)), Vault.open(root) as opened:
        opened.intake.add("Call", "Ann Lee: I joined Mino Kilns Ltd in May.\nKen Ito: Good.")
        opened.absorb("Call")
        opened.evidence()
        opened.ask("Where does Ann Lee work?")
        opened.intake.discard("Call")
        opened.intake.triage()
        opened.exports.to_folder(tmp_path / "copy")
    assert {("Reading pages", 1, 2), ("Judging drafts", 0, 1), ("Preparing pages", 0, 1)} <= {*told}
    assert {"Reading sentences", "Writing entries", "Judging claims"} <= {task for task, *_ in told}
    write(root, {f"{number}.md": "tea" for number in range(600)})
    assert vault(root, "search", "tea").stderr == ""


@pytest.mark.parametrize("words", [["check"], ["links", "--json"], ["--help"]], ids=" ".join)
def test_a_closed_pipe_ends_the_command_in_silence(root, words):
    reader, writer = os.pipe()
    os.close(reader)
    done = subprocess.run([VAULT, "-C", root, *words], stdout=writer, stderr=subprocess.PIPE)
    os.close(writer)
    assert (done.returncode, done.stderr) == (141, b"")


NAMES = ["Tea room", 'Rikyū\'s "way"', "Price $(touch ran) `touch ran` !! *", "Re: kilns; a=b & c", "露地"]
SHELLS = {
    "bash": (["--norc", "-i"], 'eval "$(vault completion bash)"', 'took() { printf "%s\\n" "$@" > took; }'),
    "zsh": (
        ["-f", "-i"],
        'autoload compinit; compinit -uD; eval "$(vault completion zsh)"',
        'took() { printf "%s\\n" "$@" > took; }',
    ),
    "fish": (
        ["--no-config", "-i"],
        "vault completion fish | source",
        'function took; printf "%s\\n" $argv > took; end',
    ),
}
TABS = {
    "show Tea": NAMES[0],
    "show tea\\ r": NAMES[0],
    "show Rik": NAMES[1],
    "show 'Rik": NAMES[1],
    "show Pri": NAMES[2],
    'backlinks "Pri': NAMES[2],
    "mv a Re:": NAMES[3],
    "show 露": NAMES[4],
    "check my\tTea": "my notes/Tea room.md",
    "search --mode=ve": "--mode=vector",
    "apply requ": "request.json",
    "sync sta": "status",
}


@pytest.fixture
def named(tmp_path):
    pages = {f"my notes/{name}.md": "" for name in NAMES} | {
        "a/twin.md": "",
        "b/twin.md": "",
        "b\x1b[2J.md": "",
    }
    return write(tmp_path / "my vault", pages)


@pytest.mark.parametrize("shell", SHELLS)
def test_tab_puts_a_name_on_the_line_as_text(shell, named, machine, monkeypatch):
    if not shutil.which(shell):
        pytest.skip(f"needs {shell}")
    monkeypatch.setenv("PATH", f"{VAULT.parent}{os.pathsep}{os.environ['PATH']}")
    monkeypatch.setenv("HOME", str(machine))
    monkeypatch.setenv("LC_ALL", "C.UTF-8")
    here = write(named.parent, {"request.json": ""})
    flags, *setup = SHELLS[shell]
    took = here / "took"

    def taken(keys):
        took.unlink(missing_ok=True)
        terminal.type(f"{keys}\n")
        terminal.read(lambda _: took.exists() and took.read_bytes().endswith(b"\n"))
        return took.read_text(encoding="utf-8").splitlines()[-1]

    with Terminal(shell, *flags, cwd=here) as terminal:
        taken("; ".join([*setup, "took ready"]))
        # Ctrl-A goes to the start of the line, so that `took` gets the words as the shell reads them.
        assert {keys: taken(f"vault -C 'my vault' {keys}\t\x01took ") for keys in TABS} == TABS
    assert not (here / "ran").exists()


@pytest.mark.parametrize(
    ("line", "offered"),
    [
        ("obs", ["observations", "observe"]),
        ("check --st", ["--staged"]),
        ("list ", ["a/", "b/", "my notes/"]),
        ("show b", ["b/", "b/twin.md"]),
        ("set --agent x Te", ["Tea room"]),
        ("set a Te", []),
        ("verify a b Te", ["Tea room"]),
        ("add --type p", ["person"]),
        ("resolvers run brain_s", ["brain_slug_lookup"]),
        ("nonsense ", []),
    ],
)
def test_what_is_offered(named, line, offered):
    done = vault(named, "completion", "fish", f"--line=vault -C '{named}' {line}")
    assert (done.stdout.splitlines(), done.stderr) == (offered, "")


def test_completion_is_silent_outside_a_vault_and_in_a_broken_one(named):
    write(named, {"vault.yaml": "hook: 3"})
    for folder in (named, named.parent):
        command = [VAULT, "completion", "bash", "--line=vault show "]
        done = subprocess.run(command, cwd=folder, capture_output=True)
        assert (done.returncode, done.stdout, done.stderr) == (0, b"", b"")


@pytest.mark.skipif(not os.path.exists("/dev/full"), reason="no device is always full")
@pytest.mark.parametrize("words", [["check"], ["status", "--json"]], ids=" ".join)
def test_output_to_a_full_disk_is_a_failure_that_names_the_cause(root, words):
    with open("/dev/full", "wb") as full:
        done = subprocess.run([VAULT, "-C", root, *words], stdout=full, stderr=subprocess.PIPE)
    assert done.returncode == 2 and b"No space left" in done.stderr and b"Traceback" not in done.stderr
