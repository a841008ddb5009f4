"""Deduplication of requests. The record is a trailer on the request's own commit, so it survives a crash."""

import re
import time
from collections import Counter
from collections.abc import Mapping
from functools import cached_property
from itertools import takewhile
from typing import NamedTuple

from vaultkit.agents.collisions import only_ticks
from vaultkit.agents.request import Request
from vaultkit.errors import Finding
from vaultkit.git import Repository, history
from vaultkit.git.edits import Edit
from vaultkit.git.log import commits_with
from vaultkit.git.messages import AGENT, OPERATION
from vaultkit.git.plumbing import head
from vaultkit.markdown.paths import fold, in_private_folder, is_markdown
from vaultkit.markdown.reading.body import read_body, why_not_text
from vaultkit.markdown.reading.markdown import mask_spans
from vaultkit.writer.changeset import Changeset
from vaultkit.writer.manager import Hooks

TRAILER = "Vault-Request"
TICK_RETRY_SECONDS = 6 * 3600
_LINK_TARGET = re.compile(r"(?<=\[\[)[^\]]*|(?<=\]\()[^)]*")  # which a move may have rewritten


class RequestOutcome(NamedTuple):
    """What has become of the changes that a request committed: which remain, moved or are gone."""

    pages: tuple[str, ...] = ()  # those that it wrote and the agent sees, by their present paths
    moved: tuple[Finding, ...] = ()
    lost: tuple[Finding, ...] = ()  # each says which change is gone
    lost_by_sender: bool = False  # whether only the agent's own later writes took that away


class RepeatedError(Exception):
    """The request has been carried out before, by this commit."""

    def __init__(self, commit: str, outcome: RequestOutcome) -> None:
        self.commit, self.outcome = commit, outcome


class Receipts:
    """Index of commits by the fingerprint of their request."""

    def __init__(self, repo: Repository) -> None:
        self._repo = repo
        self._read_to: str | None = None
        self._commits: dict[str, str] = {}

    def once_only(self, request: Request, trailers: Mapping[str, str] | None = None) -> Hooks:
        """Return hooks that mark the request's commit, and raise RepeatedError if it has one already."""
        mark = f"{request.fingerprint} {self._repo.prefix}".strip()  # a repository may hold several vaults

        def refuse_repeat(changeset: Changeset) -> None:
            # This runs under the lock, so no identical request is under way.
            self._catch_up()
            commit = self._commits.get(mark)
            if not (commit and history.is_in_history(self._repo, commit)):
                return  # a commit that has left the branch does not count, though an undone one does
            is_state = request.action == "save_state"
            outcome = _Tracer(changeset, self._repo, commit).outcome(new_text_counts=is_state)
            # An agent may return to what it once wrote, but not over what someone else has done since.
            if outcome.lost_by_sender or (outcome.lost and is_state):
                return
            # The next occurrence of a recurring task has the same words, so a later tick is no retry.
            if outcome.lost or not only_ticks(request) or self._age(commit) < TICK_RETRY_SECONDS:
                raise RepeatedError(commit, outcome)

        def add_trailers(changeset: Changeset) -> None:
            changeset.trailers |= {TRAILER: mark, **(trailers or {})}

        return Hooks(on_begin=refuse_repeat, before_commit=add_trailers)

    def _age(self, commit: str) -> float:
        return time.time() - next(history.with_moves(self._repo, "-1", commit))[0].time.timestamp()

    def _catch_up(self) -> None:
        if (now := head(self._repo)[1]) is None or now == self._read_to:
            return
        unread = [now, f"^{self._read_to}"] if self._read_to else [now]
        for commit, trailers in reversed([*commits_with(self._repo, TRAILER, *unread)]):
            self._commits[trailers[TRAILER]] = commit
        self._read_to = now


class _Tracer:
    """Follows a request's commit through later history, to learn whether its change remains."""

    def __init__(self, changeset: Changeset, repo: Repository, commit: str) -> None:
        self._changeset, self._repo, self._commit = changeset, repo, commit

    def outcome(self, *, new_text_counts: bool) -> RequestOutcome:
        """Return what remains of the commit. With `new_text_counts`, a created page must keep its text."""
        absent = b"" if new_text_counts else None
        changeset, edits = self._changeset, history.edits_of(self._repo, self._commit)
        old = {edit.path: absent if edit.before is None else edit.before for edit in edits}
        origins = {edit.origin for edit in edits}
        pages, moved, lost, lost_at = [], [], [], []
        for edit in edits:
            if (edit.after is None and edit.path in origins) or self._is_hidden(edit):
                continue
            now = self._present_path(edit)
            data = changeset.read(now) if changeset.actor.sees(changeset.view, now) else None
            if data is not None and now in changeset.view.files:
                pages.append(now)
            if loss := _loss(edit._replace(before=old.get(edit.origin or edit.path)), now, data):
                hint = "to make the change anew, read the vault as it is now and word the request differently"
                lost.append(Finding(edit.path if data is None else now, 1, "warning", "gone", loss, hint))
                lost_at.append(now)
            elif data is not None and now != edit.path:
                moved.append(Finding(now, 1, "warning", "moved", f"{edit.path} has moved here since"))
        is_own = bool(lost) and all(map(self._is_changed_only_by_sender, lost_at))
        return RequestOutcome(tuple(pages), tuple(moved), tuple(lost), is_own)

    def _is_hidden(self, edit: Edit) -> bool:
        return in_private_folder(edit.path) and not self._changeset.actor.sees_private

    @cached_property
    def _later_moves(self) -> list[dict[str, str]]:
        """Return each later commit's moves, from old path to new, oldest first."""
        moves = history.moves_back_to(self._repo, self._commit)
        return [{old: new for new, old in origins.items()} for id, origins in moves if id != self._commit][
            ::-1
        ]

    def _present_path(self, edit: Edit) -> str:
        path, changeset = edit.path, self._changeset
        if edit.after is None or changeset.read(path) is not None:
            return path
        for moves in self._later_moves:
            path = moves.get(path, path)
        uncommitted = (
            other for other in changeset.view.resolver.namesakes(path) if changeset.read(other) == edit.after
        )
        return path if changeset.read(path) is not None else next(uncommitted, path)

    def _is_changed_only_by_sender(self, path: str) -> bool:
        """Return whether only the sender wrote the file since. A promotion counts as the owner's."""
        later = list(takewhile(lambda commit: commit.id != self._commit, history.log(self._repo, path)))
        sender = fold(self._changeset.actor.label)
        if not later or any(
            fold(one.trailers.get(AGENT, "")) != sender or one.trailers.get(OPERATION) == "promote"
            for one in later
        ):
            return False
        last = {edit.path: edit.after for edit in history.edits_of(self._repo, later[0].id)}
        return last.get(path) == self._changeset.read(path)


def _loss(edit: Edit, path: str, data: bytes | None) -> str:
    """Describe what is gone of an edit, if anything. `path` and `data` are its file's present ones."""
    if edit.after is None:
        return "" if data is None else "the file that the request deleted is back"
    if edit.origin == path:
        return "the file that the request moved is back in its old place"
    if edit.before is None:
        return (
            "" if data is not None else "the page is gone: it was discarded, deleted or merged into another"
        )
    before, after, now = (_statements(path, one) for one in (edit.before, edit.after, data or b""))
    if data is None and (edit.origin or before != after):
        return "the page is gone: it was deleted or merged into another"
    is_missing = any(now[line] < after[line] for line in after - before)
    is_back = any(now[line] > after[line] for line in before - after)
    return "what the request wrote has been changed or removed since" if is_missing or is_back else ""


def _statements(path: str, data: bytes) -> Counter[str]:
    """Count a page's properties and lines, leaving out what vaultkit generates."""
    if not is_markdown(path) or why_not_text(data):
        return Counter()
    body = read_body(data)
    text = mask_spans(data, body.generated, b"\n")[body.frontmatter.body_start :].decode()
    properties = body.frontmatter.properties.items()
    lines = [f"{fold(key)}: {value!r}" for key, value in properties if fold(key) != "completeness"]
    return Counter(_LINK_TARGET.sub("", line.strip()) for line in [*lines, *text.split("\n")] if line.strip())
