import json
import subprocess
import sys
from pathlib import Path

import pytest


@pytest.mark.skipif(sys.platform == "win32", reason="needs POSIX signals")
def test_a_short_soak_accounts_for_every_line():
    # The typist pauses for a rebase, so no race within git itself can fail this.
    command = [sys.executable, Path(__file__).with_name("soak.py"), "--seconds=3", "--pace=0.2", "--rebase"]
    done = subprocess.run(command, capture_output=True, text=True)
    assert done.returncode == 0, done.stdout + done.stderr
    assert json.loads(done.stdout)["saved"]
