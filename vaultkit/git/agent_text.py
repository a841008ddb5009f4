"""Finds, in git's history, the text that agents wrote into pages and that the owner has not reviewed."""

import re
from functools import cached_property
from typing import NamedTuple

from vaultkit.config import OWNER
from vaultkit.git import Repository
from vaultkit.git.conversion import git_config
from vaultkit.git.history import Commit, has_commits, with_moves
from vaultkit.git.messages import AGENT, MOVED, OPERATION, REVIEWED, absorbed_in
from vaultkit.git.plumbing import open_objects

# These copy a source, or make or move a page whose `agent` property says who wrote it.
_NOT_ADDING = ("import", "add", "collect", "promote", "merge", "move")
# Git has no "not": a name other than the owner's is one that differs from it at some letter, or goes on.
_NOT_OWNER = "|".join([*(f"{OWNER[:at]}([^{letter}]|$)" for at, letter in enumerate(OWNER)), f"{OWNER}."])
_BEARING = f"^({AGENT}: ({_NOT_OWNER})|{OPERATION}: (verify$|absorb$|.*split)|{MOVED}: |{REVIEWED}: )"
_PIECE = re.compile(rb"\S.*?(?:[.!?](?=\s)|\xe3\x80\x82|(?=[ \t\r]*$))", re.MULTILINE)  # a sentence or a line
_TICK = re.compile(rb"(?<!\[)\[.\]")
_LINK = re.compile(rb"\[\[(?:[^\[\]|]*\|)?([^\[\]]*)\]\]|\[([^\[\]]*)\]\([^()]*\)")


class _History(NamedTuple):
    additions: dict[str, list[tuple[Commit, str]]]  # for a page, agents' commits and its path in each
    accepted: set[str]  # the pages that the owner promoted, verified or let an agent create


class AgentText:
    """What agents wrote in a vault. History is read at the first question."""

    def __init__(self, repo: Repository | None) -> None:
        self._repo = repo

    def is_accepted(self, path: str) -> bool:
        """Whether the owner once took a page whole: by promoting, verifying, approving or absorbing it."""
        return path in self._history.accepted

    def left_out(self, path: str, data: bytes) -> bytes:
        """Return a page without the sentences that agents added unreviewed. Its lines keep their numbers."""
        if not (added := self._added(path)):
            return data
        present = _pieces(data)
        # A sentence that is no longer there as it was may have a link that followed a renamed page.
        relinked = {_LINK.sub(b"[[]]", piece) for key, piece in added.items() if key not in present}
        return _PIECE.sub(
            lambda piece: (
                b"" if _key(piece[0]) in added or _LINK.sub(b"[[]]", piece[0]) in relinked else piece[0]
            ),
            data,
        )

    def _added(self, path: str) -> dict[bytes, bytes]:
        added: dict[bytes, bytes] = {}
        if self._repo and (commits := self._history.additions.get(path)):
            with open_objects(self._repo, git_config(self._repo)) as objects:
                for commit, name in commits:
                    if change := commit.changes.get(name):
                        sides = (change.old_mode, change.old), (change.new_mode, change.new)
                        old, new = (objects.blob(blob) if int(mode) else b"" for mode, blob in sides)
                        added |= _new_pieces(old, new)
                    for edit in (edit for edit in commit.kept if edit.path == name):
                        added |= _new_pieces(edit.before or b"", edit.after or b"")
        return added

    @cached_property
    def _history(self) -> _History:
        found = _History({}, set())
        if not (self._repo and has_commits(self._repo)):
            return found
        current: dict[str, str] = {}  # where the file at an earlier path is today; "" if that is settled
        heirs: dict[str, set[str]] = {}  # the pages that were later split from the file at an earlier path
        for commit, origins in with_moves(
            self._repo, "--topo-order", "--extended-regexp", f"--grep={_BEARING}", "HEAD"
        ):
            operation, is_reviewed = commit.trailers.get(OPERATION), REVIEWED in commit.trailers
            is_agents = operation not in _NOT_ADDING and commit.trailers.get(AGENT, OWNER) != OWNER
            if not is_agents or is_reviewed:
                found.accepted.update(current.get(name, name) for name in absorbed_in(commit.trailers))
            today = {name: current.get(name, name) for name in commit.paths}
            parts = {today[name] for name, change in commit.changes.items() if change.status == "A"}
            parts.update(*(heirs.get(name, ()) for name in commit.changes if today[name] in parts))
            for name, path in today.items():
                is_new = name in origins or (name in commit.changes and commit.changes[name].status == "A")
                is_whole = is_new and (operation == "promote" or name not in origins)
                if operation == "verify" or (is_reviewed and is_whole):
                    found.accepted.add(path)
                    today[name] = current[name] = ""
                    heirs.pop(name, None)
                elif (
                    is_agents
                    and not is_reviewed
                    and not (is_new and (name in origins or operation == "enrich"))
                ):
                    for page in {path, *heirs.get(name, ())}:
                        found.additions.setdefault(page, []).append((commit, name))
                if is_new:
                    current[name] = ""
                elif "split" in (operation or ""):
                    heirs.setdefault(name, set()).update(parts)
            heirs |= {old: heirs.pop(new) for new, old in origins.items() if new in heirs}
            current |= {old: today[new] for new, old in origins.items()}
        return found


def _pieces(data: bytes) -> dict[bytes, bytes]:
    return {_key(piece): piece for piece in _PIECE.findall(data)}


def _new_pieces(old: bytes, new: bytes) -> dict[bytes, bytes]:
    known = {b"---", *_pieces(old)}
    return {key: piece for key, piece in _pieces(new).items() if key not in known}


def _key(piece: bytes) -> bytes:
    """Return a sentence as it reads. Who ticks a task, or makes a word a link, did not write it."""
    return _TICK.sub(b"", _LINK.sub(rb"\1\2", piece))
