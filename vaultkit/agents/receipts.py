"""Which requests have been carried out. A request's commit is its receipt, so no crash can part the two."""

from vaultkit.agents.request import Request
from vaultkit.git import Repository, history
from vaultkit.git.plumbing import head
from vaultkit.git.trailers import commits_with

TRAILER = "Vault-Request"


class Receipts:
    def __init__(self, repo: Repository) -> None:
        self._repo = repo
        self._read_to: str | None = None
        self._commits: dict[str, str] = {}

    def mark(self, envelope: Request) -> str:
        """The trailer's value. One repository may hold several vaults."""
        return f"{envelope.fingerprint} {self._repo.prefix}".strip()

    def commit_of(self, envelope: Request) -> str | None:
        """An undone request still counts as done, and one whose commit has left the branch does not."""
        self._catch_up()
        commit = self._commits.get(self.mark(envelope))
        return commit if commit and history.is_in_history(self._repo, commit) else None

    def _catch_up(self) -> None:
        if (now := head(self._repo)[1]) is None or now == self._read_to:
            return
        unread = [now, f"^{self._read_to}"] if self._read_to else [now]
        for commit, trailers in reversed([*commits_with(self._repo, TRAILER, *unread)]):
            self._commits[trailers[TRAILER]] = commit
        self._read_to = now
