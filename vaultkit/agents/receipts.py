"""Deduplication of requests. The record is a trailer on the request's own commit, so it survives a crash."""

from collections.abc import Mapping

from vaultkit.agents.outcome import RequestOutcome, outcome_of
from vaultkit.agents.request import Request
from vaultkit.git import Repository, history
from vaultkit.git.log import commits_with
from vaultkit.git.plumbing import head
from vaultkit.writer.changeset import Changeset
from vaultkit.writer.manager import Hooks

TRAILER = "Vault-Request"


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
            outcome = outcome_of(changeset, self._repo, commit, new_text_counts=is_state)
            # An agent may return to what it once wrote, but not over what someone else has done since.
            if not (outcome.lost_by_sender or (outcome.lost and is_state)):
                raise RepeatedError(commit, outcome)

        def add_trailers(changeset: Changeset) -> None:
            changeset.trailers |= {TRAILER: mark, **(trailers or {})}

        return Hooks(on_begin=refuse_repeat, before_commit=add_trailers)

    def _catch_up(self) -> None:
        if (now := head(self._repo)[1]) is None or now == self._read_to:
            return
        unread = [now, f"^{self._read_to}"] if self._read_to else [now]
        for commit, trailers in reversed([*commits_with(self._repo, TRAILER, *unread)]):
            self._commits[trailers[TRAILER]] = commit
        self._read_to = now
