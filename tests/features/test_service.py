import os
import plistlib
import shutil
import subprocess
from pathlib import Path

import pytest
from support import VAULT

from vaultkit import VaultError
from vaultkit.watch.service import install_service

AWKWARD = """My 100%h $HOME ${USER} "侘寂" it's \\n ; & <notes>"""


@pytest.fixture(autouse=True)
def home(machine, monkeypatch):
    monkeypatch.setenv("HOME", str(machine))


@pytest.mark.skipif(not shutil.which("systemd-analyze"), reason="needs systemd")
def test_systemd_reads_the_unit_as_it_was_meant(tmp_path, machine):
    service = install_service(tmp_path / AWKWARD, ["--settle", "5"], dry_run=False, platform="linux")
    assert Path(service.file).parent == machine / "config/systemd/user"
    assert f"enable --now {Path(service.file).name}" in service.explanation

    def verify(level):
        environment = os.environ | {"SYSTEMD_LOG_LEVEL": level, "XDG_RUNTIME_DIR": str(tmp_path)}
        command = ["systemd-analyze", "--user", "verify", service.file]
        return subprocess.run(command, env=environment, capture_output=True, text=True, check=True)

    assert "vaultkit" not in verify("info").stderr
    # systemd shows the words with a shell's quoting, and turns $$ into $ only when it runs them.
    shown = "".join(f"\\{one}" if one in '"\\$' else one for one in AWKWARD.replace("$", "$$"))
    dump = verify("debug").stdout
    assert f'Command Line: {VAULT} -C "{tmp_path}/{shown}" watch --settle 5' in dump
    assert f"Environment: PATH={Path(shutil.which('git')).parent}" in dump


def test_the_launchd_agent_holds_the_exact_command(tmp_path):
    service = install_service(tmp_path / AWKWARD, ["--commit"], dry_run=False, platform="darwin")
    agent = plistlib.loads(Path(service.file).read_bytes())
    assert agent["ProgramArguments"] == [str(VAULT), "-C", str(tmp_path / AWKWARD), "watch", "--commit"]
    assert Path(service.file).name == agent["Label"] + ".plist"
    assert shutil.which("git", path=agent["EnvironmentVariables"]["PATH"]) == shutil.which("git")


def test_each_vault_has_one_file_and_a_dry_run_writes_none(tmp_path):
    def install(folder, settle, dry_run=False):
        return install_service(tmp_path / folder, ["--settle", settle], dry_run=dry_run, platform="linux")

    assert not Path(install("a/notes", "1", dry_run=True).file).exists()
    _, second, other = install("a/notes", "1"), install("a/notes", "2"), install("b/notes", "1")
    written = {str(file): file.read_text() for file in Path(other.file).parent.iterdir()}
    assert written == {second.file: second.text, other.file: other.text}


@pytest.mark.parametrize(
    ("folder", "platform", "cause"), [("a\nb", "linux", "cannot hold"), ("notes", "win32", "task scheduler")]
)
def test_what_cannot_be_installed_is_explained(tmp_path, folder, platform, cause):
    with pytest.raises(VaultError, match=cause):
        install_service(tmp_path / folder, [], dry_run=False, platform=platform)
