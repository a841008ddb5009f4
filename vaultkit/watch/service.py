"""`vault watch --install`: writing the systemd unit or launchd agent that keeps a watcher running."""

import hashlib
import os
import plistlib
import re
import shlex
import shutil
import subprocess
import sys
from collections.abc import Mapping, Sequence
from importlib.metadata import distributions
from pathlib import Path
from typing import NamedTuple

from vaultkit.disk.atomic import explain_write_errors, overwrite
from vaultkit.errors import VaultError

_USUAL_PATH = ("/usr/local/bin", "/usr/bin", "/bin")
# A service does not get the shell's environment, and these decide which config and index it finds.
_PASSED_ON = ("XDG_CONFIG_HOME", "XDG_CACHE_HOME", "GIT_CONFIG_GLOBAL")
_UNWRITABLE = re.compile("[\x00-\x1f\x7f\ud800-\udfff]")

_UNIT = """\
# Written by `vault watch --install`, which replaces it. Add your own settings with `systemctl --user edit`.
[Unit]
Description=vaultkit watcher ({name})

[Service]
ExecStart={command}
{environment}
Restart=on-failure
RestartSec=30
# The watcher ends its own jobs, so that they do not count as failed.
KillMode=mixed

[Install]
WantedBy=default.target
"""


class ServiceFile(NamedTuple):
    """A service file's path and text, with instructions for starting it."""

    file: str
    text: str
    explanation: str


def install_service(
    root: Path, arguments: Sequence[str], *, dry_run: bool, platform: str = sys.platform
) -> ServiceFile:
    """Write the systemd user unit or launchd agent that runs `vault -C ROOT watch ARGUMENTS`."""
    root = root.resolve()
    command = [_program(), "-C", str(root), "watch", *arguments]
    environment = _environment()
    if unwritable := next(filter(_UNWRITABLE.search, [*command, *environment.values()]), None):
        raise VaultError(f"{unwritable!r} has a character that a service file cannot hold; rename it")
    if platform not in ("linux", "darwin"):
        raise VaultError(
            "a service can be installed only on Linux and macOS. Here, have the system's task scheduler "
            f"run this when you log on: {subprocess.list2cmdline(command)}"
        )
    service = (_systemd if platform == "linux" else _launchd)(_name(root), command, environment)
    if not dry_run:
        with explain_write_errors(service.file):
            overwrite(Path(service.file), service.text.encode(), 0o644)
    verb = "Would write" if dry_run else "Wrote"
    opening = f"{verb} {service.file}.\nIt watches {root} from when you log in, and restarts after a failure."
    return service._replace(explanation=f"{opening}\n{service.explanation}")


def _program() -> str:
    """Return the `vault` program of this package. The one on the PATH may be HashiCorp's."""
    for package in distributions(name="vaultkit-md"):
        for file in package.files or ():
            if file.name in ("vault", "vault.exe"):
                return os.path.abspath(file.locate())
    raise VaultError("the `vault` program cannot be found; install vaultkit-md with pip, pipx or uv")


def _name(root: Path) -> str:
    """Return the folder's name with a hash of its path, since two vaults may have folders of one name."""
    words = re.findall("[a-z0-9]+", root.name.lower()[:40])
    return "-".join([*words, hashlib.sha256(os.fsencode(root)).hexdigest()[:8]])


def _environment() -> dict[str, str]:
    if not (git := shutil.which("git")):
        raise VaultError("git is not on the PATH; install it from https://git-scm.com")
    folders = dict.fromkeys([os.path.dirname(os.path.abspath(git)), *_USUAL_PATH])
    return {"PATH": ":".join(folders)} | {
        name: os.environ[name] for name in _PASSED_ON if os.environ.get(name)
    }


def _systemd(name: str, command: Sequence[str], environment: Mapping[str, str]) -> ServiceFile:
    unit = f"vaultkit-{name}.service"
    # systemd refuses quotes and backslashes in a program's path, but not in an argument.
    words = ["/usr/bin/env", *command] if re.search(r"""["'\\$]""", command[0]) else command
    text = _UNIT.format(
        name=name,
        command=" ".join(_quoted(word.replace("$", "$$")) for word in words),
        environment="\n".join(
            f"Environment={_quoted(f'{key}={value}')}" for key, value in environment.items()
        ),
    )
    steps = {
        "Start it": f"systemctl --user daemon-reload && systemctl --user enable --now {unit}",
        "Apply a change": f"systemctl --user daemon-reload && systemctl --user restart {unit}",
        "Keep it on after logout": "loginctl enable-linger",
        "Read its log": f"journalctl --user -u {unit} -f",
        "Turn it off": f"systemctl --user disable --now {unit}",
    }
    config = Path(os.environ.get("XDG_CONFIG_HOME") or Path.home() / ".config")
    return ServiceFile(str(config / "systemd/user" / unit), text, _explained(steps))


def _quoted(word: str) -> str:
    escaped = word.replace("\\", "\\\\").replace('"', '\\"').replace("%", "%%")
    return f'"{escaped}"'


def _launchd(name: str, command: Sequence[str], environment: Mapping[str, str]) -> ServiceFile:
    label = f"vaultkit.{name}"
    file = Path.home() / f"Library/LaunchAgents/{label}.plist"
    log = Path.home() / f"Library/Logs/{label}.log"
    agent = {
        "Label": label,
        "ProgramArguments": [*command],
        "EnvironmentVariables": {**environment},
        "RunAtLoad": True,
        "KeepAlive": {"SuccessfulExit": False},
        "ThrottleInterval": 30,
        "StandardOutPath": str(log),
        "StandardErrorPath": str(log),
    }
    steps = {
        "Start it": f"launchctl bootstrap gui/$(id -u) {shlex.quote(str(file))}",
        "Read its log": f"tail -f {shlex.quote(str(log))}",
        "Turn it off": f"launchctl bootout gui/$(id -u)/{label} && rm {shlex.quote(str(file))}",
    }
    access = f"For a vault in Documents, Desktop or iCloud Drive, give Full Disk Access to {sys.executable}."
    return ServiceFile(str(file), plistlib.dumps(agent).decode(), f"{_explained(steps)}\n{access}")


def _explained(steps: Mapping[str, str]) -> str:
    return "\n".join(["This does not start it.", *(f"  {what}:\n    {how}" for what, how in steps.items())])
