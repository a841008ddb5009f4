"""Completing the ignore files of git and Syncthing. The owner's lines stay as they are."""

import codecs
from pathlib import Path

from vaultkit.errors import VaultError
from vaultkit.pages.splice import line_end, lines_for
from vaultkit.store.files import read_file
from vaultkit.workflows.bundled import bundled_text

GIT, SYNCTHING = ".gitignore", ".stignore"
_COMMENTS = {GIT: "#", SYNCTHING: "//"}


def template_rules(name: str) -> list[str]:
    return [line for line in _template(name).splitlines() if line and not line.startswith(_COMMENTS[name])]


def _template(name: str) -> str:
    # Stored without its dot, or it would rule over vaultkit's own repository.
    return bundled_text(f"vault-template/{name[1:]}")


def completed(name: str, data: bytes | None) -> bytes:
    """An ignore file with the rules that it lacks, put where they take effect."""
    if not data:
        return _template(name).encode()
    if b"\0" in data:
        raise VaultError(f"{name} is not UTF-8 text, so its rules have no effect; save it as UTF-8")
    at = _first_exception(data) if name == SYNCTHING else len(data)
    above = data[:at].removeprefix(codecs.BOM_UTF8)
    if not (missing := [rule for rule in template_rules(name) if rule.encode() not in _rules(above)]):
        return data
    gap = line_end(data) if above and not above.endswith(b"\n") else b""
    lines = [f"{_COMMENTS[name]} Added by `vault init`: what is private, or belongs to one device.", *missing]
    return data[:at] + gap + lines_for(data, "".join(f"{line}\n" for line in lines)) + data[at:]


def _rules(data: bytes) -> set[bytes]:
    return {line.rstrip() for line in data.splitlines()}


def _first_exception(data: bytes) -> int:
    """Syncthing obeys the first match, so ours go above any line that could let a file through."""
    at = len(codecs.BOM_UTF8) if data.startswith(codecs.BOM_UTF8) else 0
    for line in data[at:].splitlines(keepends=True):
        if line.replace(b"(?i)", b"").replace(b"(?d)", b"").lstrip().startswith((b"!", b"#include")):
            break
        at += len(line)
    return at


def exposed_share(root: Path) -> str | None:
    """What to do if Syncthing shares a folder above the vault, where the vault's own rules mean nothing."""
    share = next((folder for folder in (root, *root.parents) if (folder / ".stfolder").exists()), root)
    if share == root:
        return None
    below = root.relative_to(share).as_posix()
    present = _rules((read_file(share, SYNCTHING) or b"").removeprefix(codecs.BOM_UTF8))
    if missing := [rule for rule in (".git", f"(?i)/{below}/private") if rule.encode() not in present]:
        lines = " and ".join(f"`{rule}`" for rule in missing)
        return (
            f"Syncthing reads its rules only at the top of a share; put {lines} first in {share / SYNCTHING}"
        )
    return None
