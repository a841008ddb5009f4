"""Finds, in git's history, the text that agents wrote into pages and that the owner has not reviewed."""

import re
from functools import cached_property
from typing import NamedTuple

from vaultkit.config import OWNER
from vaultkit.git import Repository
from vaultkit.git.conversion import git_config
from vaultkit.git.history import Commit, has_commits, with_moves
from vaultkit.git.messages import AGENT, MOVED, OPERATION, REVIEWED
from vaultkit.git.plumbing import open_objects

# These copy a source, or make or move a page whose `agent` property says who wrote it.
_NOT_ADDING = ("import", "add", "collect", "promote", "merge", "move")
# Git has no "not": a name other than the owner's is one that differs from it at some letter, or goes on.
_NOT_OWNER = "|".join([*(f"{OWNER[:at]}([^{letter}]|$)" for at, letter in enumerate(OWNER)), f"{OWNER}."])
_BEARING = f"^({AGENT}: ({_NOT_OWNER})|{OPERATION}: verify$|{MOVED}: |{REVIEWED}: )"
_PIECE = re.compile(rb"\S.*?(?:[.!?](?=\s)|\xe3\x80\x82|(?=[ \t\r]*$))", re.MULTILINE)  # a sentence or a line
_TICK = re.compile(rb"\[.\]")


class _History(NamedTuple):
    additions: dict[str, list[tuple[Commit, str]]]  # for a page, agents' commits and its path in each
    accepted: set[str]  # the pages that the owner promoted, verified or let an agent create


class AgentText:
    """What agents wrote in a vault. History is read at the first question."""

    def __init__(self, repo: Repository | None) -> None:
        self._repo = repo

    def is_accepted(self, path: str) -> bool:
        """Whether the owner once took a page as a whole: by promoting, verifying or approving it."""
        return path in self._history.accepted

    def left_out(self, path: str, data: bytes) -> bytes:
        """Return a page without the sentences that agents added unreviewed. Its lines keep their numbers."""
        added = self._added(path)
        return _PIECE.sub(lambda piece: b"" if _key(piece[0]) in added else piece[0], data) if added else data

    def _added(self, path: str) -> set[bytes]:
        added: set[bytes] = set()
        if self._repo and (commits := self._history.additions.get(path)):
            with open_objects(self._repo, git_config(self._repo)) as objects:
                for commit, name in commits:
                    if change := commit.changes.get(name):
                        sides = (change.old_mode, change.old), (change.new_mode, change.new)
                        old, new = (objects.blob(blob) if int(mode) else b"" for mode, blob in sides)
                        added |= _pieces(new) - _pieces(old)
                    for edit in (edit for edit in commit.kept if edit.path == name):
                        added |= _pieces(edit.after or b"") - _pieces(edit.before or b"")
        return added - {b"---"}

    @cached_property
    def _history(self) -> _History:
        found = _History({}, set())
        if not (self._repo and has_commits(self._repo)):
            return found
        current: dict[str, str] = {}  # where the file at an earlier path is today; "" if that is settled
        for commit, origins in with_moves(
            self._repo, "--topo-order", "--extended-regexp", f"--grep={_BEARING}", "HEAD"
        ):
            operation, is_reviewed = commit.trailers.get(OPERATION), REVIEWED in commit.trailers
            is_agents = operation not in _NOT_ADDING and commit.trailers.get(AGENT, OWNER) != OWNER
            today = {name: current.get(name, name) for name in commit.paths}
            for name, path in today.items():
                is_new = name in origins or (name in commit.changes and commit.changes[name].status == "A")
                is_whole = is_new and (operation == "promote" or name not in origins)
                if operation == "verify" or (is_reviewed and is_whole):
                    found.accepted.add(path)
                    today[name] = current[name] = ""
                elif (
                    is_agents
                    and not is_reviewed
                    and not (is_new and (name in origins or operation == "enrich"))
                ):
                    found.additions.setdefault(path, []).append((commit, name))
                if is_new:
                    current[name] = ""
            current |= {old: today[new] for new, old in origins.items()}
        return found


def _pieces(data: bytes) -> set[bytes]:
    return set(map(_key, _PIECE.findall(data)))


def _key(piece: bytes) -> bytes:
    return _TICK.sub(b"", piece)  # who ticks a task did not write it
