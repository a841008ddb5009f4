"""Reading and completing .gitignore and .stignore, and Syncthing's roles. The owner's lines are kept."""

import codecs
from collections.abc import Iterator, Sequence
from fnmatch import fnmatchcase
from pathlib import Path
from typing import NamedTuple

from vaultkit.config import PRIVATE_FOLDER
from vaultkit.disk.files import bundled_text, read_file
from vaultkit.disk.settings import load_settings
from vaultkit.errors import VaultError
from vaultkit.markdown.splice import line_end, lines_for

GIT, SYNCTHING = ".gitignore", ".stignore"
ROLES = {"all": "the whole vault", "shared": "everything but private/", "intake": "intake only"}

_PRIVATE = f"(?i){PRIVATE_FOLDER}"
_PRIVATE_AT_TOP = f"(?i)/{PRIVATE_FOLDER}"  # what release 0.1.0 wrote in its place
_COMMENTS = {GIT: "#", SYNCTHING: "//"}
_BY_INIT = "Added by `vault init`: what is private, or belongs to one device."


class SyncRules(NamedTuple):
    """How far a .stignore puts its role's rules into effect."""

    role: str
    missing: list[str]
    shadowed: list[str]  # present, but below a line that may match first
    problems: list[str]  # what the vault's own rules cannot fix


def template_rules(name: str) -> list[str]:
    """Return the rules of the template's .gitignore or .stignore, without its comments."""
    return [line for line in _template(name).splitlines() if line and not line.startswith(_COMMENTS[name])]


def _template(name: str) -> str:
    # Stored without its dot, or it would rule over vaultkit's own repository.
    return bundled_text(f"vault-template/{name[1:]}")


def completed(name: str, data: bytes | None) -> bytes:
    """Return an ignore file with the rules that it lacks, inserted where they take effect."""
    if not data:
        return _template(name).encode()
    _require_text(name, data)
    if name == SYNCTHING:
        missing, at = _ineffective(data, _base_rules(role_of(data))), _first_exception(data)
    else:
        present = _lines(data.removeprefix(codecs.BOM_UTF8))
        missing, at = [rule for rule in template_rules(name) if rule.encode() not in present], len(data)
    return _inserted(data, at, [f"{_COMMENTS[name]} {_BY_INIT}", *missing]) if missing else data


def _require_text(name: str, data: bytes) -> None:
    if b"\0" in data:
        raise VaultError(f"{name} is not UTF-8 text, so its rules have no effect; save it as UTF-8")


def _inserted(data: bytes, at: int, lines: Sequence[str]) -> bytes:
    above = data[:at].removeprefix(codecs.BOM_UTF8)
    gap = line_end(data) if above and not above.endswith(b"\n") else b""
    return data[:at] + gap + lines_for(data, "".join(f"{line}\n" for line in lines)) + data[at:]


def _lines(data: bytes) -> list[bytes]:
    return [line.strip() for line in data.splitlines()]


def role_of(data: bytes) -> str:
    """Return the role that a .stignore was set up for. `init` writes the rules of `shared`."""
    _require_text(SYNCTHING, data)
    lines = _lines(data.removeprefix(codecs.BOM_UTF8))
    return next((role for role in ROLES if _heading(role).encode() in lines), "shared")


def _heading(role: str) -> str:
    return f"// Added by `vault sync setup --role {role}`: {ROLES[role]}."


def _base_rules(role: str) -> list[str]:
    """Return the template's rules for what never syncs in a role."""
    return [rule for rule in template_rules(SYNCTHING) if role != "all" or PRIVATE_FOLDER not in rule]


def _ineffective(data: bytes, rules: Sequence[str]) -> list[str]:
    """Return the Syncthing rules that are absent, or that an earlier line could override."""
    subset = _subset(rules)
    at = _first_exception(data, subset)
    above = _lines(data[:at])
    ineffective = [rule for rule in rules if rule not in subset and rule.encode() not in above]
    below = [line for line in _lines(data[at:]) if line and not line.startswith(b"//")]
    return (
        ineffective if below[: len(subset)] == [rule.encode() for rule in subset] else [*ineffective, *subset]
    )


def _subset(rules: Sequence[str]) -> Sequence[str]:
    """Return the closing `!/folder` and `*`, which only work together and in that order."""
    return rules[-2:] if rules[-1] == "*" else ()


def _first_exception(data: bytes, subset: Sequence[str] = ()) -> int:
    """Return the offset of the first line that could override ours. Syncthing obeys the first match."""
    at = len(codecs.BOM_UTF8) if data.startswith(codecs.BOM_UTF8) else 0
    for line in data[at:].splitlines(keepends=True):
        pattern = line.replace(b"(?i)", b"").replace(b"(?d)", b"").strip()
        hides = subset and fnmatchcase(subset[0][2:].lower().encode(), pattern.lower().strip(b"/"))
        if hides or pattern.startswith((b"!", b"#include")):
            break
        at += len(line)
    return at


def _add_role(data: bytes, role: str, rules: Sequence[str]) -> bytes:
    """Add a role's rules to a .stignore that has no role yet."""
    subset = _subset(rules)
    missing = [*(rule for rule in _ineffective(data, rules) if rule not in subset), *subset]
    if role == "shared" and not missing:
        return data
    return _inserted(data, _first_exception(data, subset), [_heading(role), *missing])


def _without_ours(data: bytes, rules: Sequence[str]) -> bytes:
    """Return a .stignore without vaultkit's comments and the rules under them."""
    headings = {*map(_heading, ROLES), f"// {_BY_INIT}", _template(SYNCTHING).splitlines()[0]}
    text = data.removeprefix(codecs.BOM_UTF8)
    kept, ours = [data[: len(data) - len(text)]], set[str]()
    for line in text.splitlines(keepends=True):
        rule = line.strip().decode(errors="replace")
        if rule in headings:
            ours = {*rules, _PRIVATE_AT_TOP} if _PRIVATE in rules else set(rules)
        elif rule in ours:
            ours.remove(rule)
        else:
            kept.append(line)
            ours = set() if not rule or rule.startswith("//") else ours
    return b"".join(kept)


def exposed_share(root: Path) -> str | None:
    """Return advice if Syncthing shares a folder above the vault, and so ignores the vault's rules."""
    share = next((folder for folder in (root, *root.parents) if (folder / ".stfolder").exists()), root)
    if share == root:
        return None
    below = root.relative_to(share).as_posix()
    present = _lines((read_file(share, SYNCTHING) or b"").removeprefix(codecs.BOM_UTF8))
    private = [f"(?i)/{below}/{depth}{PRIVATE_FOLDER}" for depth in ("", "**/")]
    wanted = [".git", *(() if _PRIVATE.encode() in present else private)]
    if missing := [rule for rule in wanted if rule.encode() not in present]:
        lines = " and ".join(f"`{rule}`" for rule in missing)
        return (
            f"Syncthing reads its rules only at the top of a share; put {lines} first in {share / SYNCTHING}"
        )
    return None


def _role_rules(root: Path, role: str) -> list[str]:
    folders = (file.parent.name for file in sorted(root.glob(".*/core-plugins.json")))  # .obsidian, renamed
    rules = [*_base_rules(role), *(f"/{_literal(folder)}/workspace*.json" for folder in folders)]
    if role == "intake":
        rules += [f"!/{_literal(load_settings(root).folders.intake)}", "*"]
    return list(dict.fromkeys(rules))


def _literal(name: str) -> str:
    """Return a name as a pattern. Syncthing's escape differs by system, so `?` replaces special marks."""
    return "".join("?" if character in "*[]{}\\|" else character for character in name)


def with_role(root: Path, data: bytes, role: str) -> bytes:
    """Return a .stignore whose rules are those of a role, with the owner's own lines kept."""
    present = role_of(data)
    if role == present and not _ineffective(data, _role_rules(root, role)):
        return data
    own = _without_ours(data, _role_rules(root, present))
    if role == "shared":
        own = own or completed(SYNCTHING, None)
    return _add_role(own, role, _role_rules(root, role))


def sync_rules(root: Path, data: bytes) -> SyncRules:
    """Check the text of a .stignore against the rules of its role."""
    role = role_of(data)
    ineffective = _ineffective(data, _role_rules(root, role))
    shadowed = [rule for rule in ineffective if rule.encode() in _lines(data)]
    missing = [rule for rule in ineffective if rule not in shadowed]
    return SyncRules(role, missing, shadowed, list(_problems(root, data, role)))


def _problems(root: Path, data: bytes, role: str) -> Iterator[str]:
    if exposed := exposed_share(root):
        yield exposed
    for line in (line.decode(errors="replace") for line in _lines(data)):
        if line.startswith("#include ") and not (root / line.removeprefix("#include ").strip()).is_file():
            yield f"`{line}` names no file, which stops all syncing; remove it from {SYNCTHING}"
        if role == "all" and line.removeprefix("(?i)").strip("/") == PRIVATE_FOLDER:
            yield f"your own line `{line}` keeps {PRIVATE_FOLDER}/ from syncing; remove it from {SYNCTHING}"
