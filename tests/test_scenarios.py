"""Scenarios: each lays out a few files, and runs a shell script that exits 0 on the right outcome."""

import os
import signal
import subprocess
import tomllib
from contextlib import suppress
from pathlib import Path

import pytest
from support import VAULT, write

SCENARIOS = [
    scenario
    for file in sorted(Path(__file__).with_name("cases").glob("*.toml"))
    for scenario in tomllib.loads(file.read_text(encoding="utf-8")).get(
        "case", ()
    )  # others hold labelled data
]
FUNCTIONS = """
fail() { echo "FAILED: $*"; exit 1; }
has() { if ! grep -qF -- "$2" "$1"; then fail "'$2' is not in $1"; fi; }
lacks() { if [ ! -e "$1" ] || grep -qF -- "$2" "$1"; then fail "$1 is missing, or has '$2'"; fi; }
save() { git add -A && git commit --quiet --no-verify -m "${1:-Save}"; }
"""
INIT = "vault init || fail 'init'; save\n"
PATIENCE = 300  # seconds; it only keeps a broken scenario from hanging


@pytest.mark.parametrize("scenario", SCENARIOS, ids=lambda scenario: scenario["id"])
def test_scenario(scenario, tmp_path):
    root, home, log = tmp_path / "brain", tmp_path / "home", tmp_path / "log"
    root.mkdir()
    home.mkdir()
    write(root, scenario.get("files", {}))
    environment = {name: value for name, value in os.environ.items() if not name.startswith("XDG_")}
    environment |= {"HOME": str(home), "PATH": f"{VAULT.parent}{os.pathsep}{os.environ['PATH']}"}
    script = FUNCTIONS + (INIT if scenario.get("init", True) else "") + scenario["run"]
    with log.open("wb") as output:  # not a pipe, which a background process would hold open
        streams = {"stdin": subprocess.DEVNULL, "stdout": output, "stderr": output}
        shell = subprocess.Popen(
            ["bash", "-c", script], cwd=root, env=environment, process_group=0, **streams
        )
    try:
        status = shell.wait(PATIENCE)
    finally:
        with suppress(ProcessLookupError):
            os.killpg(shell.pid, signal.SIGKILL)
    printed = log.read_text(errors="replace")
    assert status == 0 and "Traceback" not in printed, f"{scenario['why']}\n{printed}"
