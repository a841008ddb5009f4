"""What commits record of absorbing: which texts were absorbed whole, and which questions were answered."""

import json
from contextlib import suppress
from functools import cached_property

from vaultkit.git import Repository
from vaultkit.git.log import commits_with
from vaultkit.git.messages import ABSORBED
from vaultkit.git.undone import undone_commits

ANSWERED = "Vault-Answered"  # the key of a question


class History:
    """The trailers of the commits that were not undone. They are read when first needed."""

    def __init__(self, repo: Repository | None) -> None:
        self._repo = repo

    @cached_property
    def absorbed(self) -> set[str]:
        """The blob ids of the sources."""
        found: set[str] = set()
        for value in self._values(ABSORBED):
            with suppress(ValueError, AttributeError, TypeError):  # anybody can write a commit message
                found.update(json.loads(value).values())
        return found

    @cached_property
    def answered(self) -> set[str]:
        return set(self._values(ANSWERED))

    def _values(self, trailer: str) -> list[str]:
        if not self._repo or not (commits := list(commits_with(self._repo, trailer))):
            return []
        undone = undone_commits(self._repo)
        return [trailers[trailer] for commit, trailers in commits if commit not in undone]
