"""What commits record of absorbing: which texts were absorbed whole, and which questions were answered."""

from functools import cached_property

from vaultkit.git import Repository
from vaultkit.git.log import commits_with
from vaultkit.git.messages import ABSORBED, absorbed_in
from vaultkit.git.undone import undone_commits

ANSWERED = "Vault-Answered"  # the key of a question


class History:
    """The trailers of the commits that were not undone. They are read when first needed."""

    def __init__(self, repo: Repository | None) -> None:
        self._repo = repo

    @cached_property
    def absorbed(self) -> set[str]:
        """The blob ids of the sources."""
        return {blob for trailers in self._standing(ABSORBED) for blob in absorbed_in(trailers).values()}

    @cached_property
    def answered(self) -> set[str]:
        return {trailers[ANSWERED] for trailers in self._standing(ANSWERED)}

    def _standing(self, trailer: str) -> list[dict[str, str]]:
        if not self._repo or not (commits := list(commits_with(self._repo, trailer))):
            return []
        undone = undone_commits(self._repo)
        return [trailers for commit, trailers in commits if commit not in undone]
