"""Helpers that tests share."""

import json
import os
import subprocess
import sysconfig
import time
from pathlib import Path

VAULT = Path(sysconfig.get_path("scripts"), "vault" + sysconfig.get_config_var("EXE"))
SECRET = "ghp_" + "a1B2c3D4e5F6g7H8i9J0k1L2m3N4o5P6q7R8"  # made up, in the shape of a GitHub token


def write(root, files):
    """Lay out {path: text or bytes} under a folder, byte for byte."""
    for path, content in files.items():
        (root / path).parent.mkdir(parents=True, exist_ok=True)
        (root / path).write_bytes(content.encode() if isinstance(content, str) else content)
    return root


def files_in(root):
    """{path: bytes} of everything outside .git."""
    found = {}
    for folder, folders, names in os.walk(root):
        folders[:] = [name for name in folders if name != ".git"]
        start = Path(folder).relative_to(root).parts
        for name in names:
            if name != ".git" and os.path.isfile(file := os.path.join(folder, name)):
                with open(file, "rb", buffering=0) as opened:
                    found["/".join((*start, name))] = opened.read()
    return found


def git(root, *args):
    return subprocess.run(
        ["git", "-C", root, *args], check=True, capture_output=True, encoding="utf-8"
    ).stdout


def repository(root, files):
    """A git repository whose one commit holds the files."""
    root.mkdir(parents=True, exist_ok=True)
    write(root, files)
    git(root, "init", "-q")
    git(root, "add", "-A")
    git(root, "-c", "maintenance.auto=false", "commit", "-q", "--allow-empty", "-m", "Start")
    return root


def vault(root, *args, stdin=""):
    """Run the real command."""
    return subprocess.run([VAULT, "-C", root, *args], input=stdin, capture_output=True, encoding="utf-8")


def durable(body="", **properties):
    """A durable page whose properties are in order."""
    usual = {"type": "concept", "description": "Something worth knowing about", "status": "final"}
    return page(body, **usual | properties)


def draft(title, body="It is known for its plain and irregular forms.", **properties):
    """A draft that passes every gate."""
    usual = {
        "type": "concept",
        "description": "An idea from the tea room that is worth keeping for years",
        "source": "meeting",
        "source_date": "2026-02-26",
        "status": "draft",
        "agent": "curator",
    }
    return page(f"# {title}\n\n{body}\n", **usual | properties)


def page(body, **properties):
    lines = "".join(f"{key}: {value}\n" for key, value in properties.items() if value is not None)
    return f"---\n{lines}---\n{body}"


def every_bit(root):
    """All that a refusal must leave alone."""
    return files_in(root), (root / ".git/index").read_bytes(), git(root, "rev-parse", "HEAD")


def configure(root, **sections):
    """Write the machine's config for one vault."""
    folder = Path(os.environ["XDG_CONFIG_HOME"], "vaultkit")
    return write(folder, {"config.yaml": json.dumps({"vaults": {str(root): sections}})}) / "config.yaml"


def grant(machine, root, agents):
    configure(root, agents=agents)


def until(condition, patience=90):
    """Wait for another process. The patience only keeps a broken test from hanging."""
    deadline = time.monotonic() + patience
    while not condition():
        assert time.monotonic() < deadline, "it never happened"
        time.sleep(0.05)
