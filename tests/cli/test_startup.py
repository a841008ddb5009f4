"""Reading must not pay for the libraries that only writing and watching need."""

import os
import subprocess

import pytest
from support import VAULT, git, repository, write

HEAVY = {"dulwich", "filelock", "frontmatter", "jsonschema", "rapidfuzz", "rich", "watchdog"}
HEAVY |= {"apprise", "numpy", "onnxruntime", "pydantic"}
WRITING = {"vaultkit.git.commit", "vaultkit.writer.operations", "vaultkit.writer.validation"}


def imported(root, *command):
    """The modules that a command imports."""
    timing = os.environ | {"PYTHONPROFILEIMPORTTIME": "1"}
    done = subprocess.run(command, cwd=root, env=timing, capture_output=True, text=True, check=True)
    modules = {line.rpartition("|")[2].strip() for line in done.stderr.splitlines()}
    assert "vaultkit" in modules
    return modules


@pytest.fixture
def root(tmp_path):
    return repository(tmp_path, {"a.md": "[[b]]", "b.md": "Text."})


@pytest.mark.parametrize("command", ["--version", "index", "check", "links a", "backlinks b --json"])
def test_a_read_command_imports_no_heavy_library(root, command):
    assert not imported(root, VAULT, *command.split()) & (HEAVY | WRITING)


def test_the_hook_imports_no_heavy_library(root):
    git(write(root, {"b.md": "# B\n\n[[a]]"}), "add", "b.md")
    assert not imported(root, VAULT.with_name("vault-hook")) & {*HEAVY, "typer"}
