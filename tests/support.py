"""Helpers that tests share."""

import subprocess
import sys
from pathlib import Path

VAULT = Path(sys.executable).with_name("vault")


def write(root, files):
    """Lay out {path: text or bytes} under a folder, byte for byte."""
    for path, content in files.items():
        (root / path).parent.mkdir(parents=True, exist_ok=True)
        (root / path).write_bytes(content.encode() if isinstance(content, str) else content)
    return root


def files_in(root):
    """{path: bytes} of everything outside .git."""
    found = {file.relative_to(root).as_posix(): file for file in root.rglob("*") if file.is_file()}
    return {path: file.read_bytes() for path, file in found.items() if ".git" not in path.split("/")}


def git(root, *args):
    return subprocess.run(["git", "-C", root, *args], check=True, capture_output=True, text=True).stdout


def repository(root, files):
    """A git repository whose one commit holds the files."""
    root.mkdir(parents=True, exist_ok=True)
    write(root, files)
    git(root, "init", "-q")
    git(root, "add", "-A")
    git(root, "commit", "-q", "--allow-empty", "-m", "Start")
    return root


def vault(root, *args, stdin=""):
    """Run the real command."""
    return subprocess.run([VAULT, "-C", root, *args], input=stdin, capture_output=True, text=True)
