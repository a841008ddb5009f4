"""Recognize what was imported before: by keys in pages' properties, and by trailers in git's history."""

from vaultkit.checks.index_terms import copy_term
from vaultkit.checks.view import View
from vaultkit.features.imports.document import ImportedDocument, Message
from vaultkit.git import Repository
from vaultkit.git.log import commits_with
from vaultkit.git.messages import AGENT
from vaultkit.git.undone import undone_commits
from vaultkit.markdown.origins import KEYS, MESSAGES, key_of, keys_in
from vaultkit.markdown.paths import conflict_original, fold
from vaultkit.writer.access import Actor

TRAILER = "Vault-Imported"


class ImportIndex:
    """An index from import keys to the pages that hold them, among those that an actor sees."""

    def __init__(self, view: View, actor: Actor) -> None:
        self.view, self._actor = view, actor
        self._holders: dict[str, list[str]] = {}

    def _holders_of(self, key: str) -> list[str]:
        if key not in self._holders:
            paths = (path for path in self.view.having(copy_term(key)) if not conflict_original(path))
            self._holders[key] = sorted(path for path in paths if self._actor.sees(self.view, path))
        return self._holders[key]

    def holders(self, document: ImportedDocument) -> list[str]:
        """Return the paths of the pages that have any of a document's keys."""
        paths = dict.fromkeys(path for key in document.keys for path in self._holders_of(key))
        return [path for path in paths if not document.cited or keys_in(self.view.page(path), KEYS)]

    def unseen(self, document: ImportedDocument) -> list[Message]:
        """Return the messages never imported to the thread's pages. One deleted by hand is not new."""
        had = {key for path in self.holders(document) for key in keys_in(self.view.page(path), MESSAGES)}
        return [message for message in document.messages if message.key not in had]

    def holds(self, document: ImportedDocument) -> bool:
        """Return whether a page has the document, with all of its messages."""
        return bool(self.holders(document)) and not self.unseen(document)


def mark(repo: Repository | None, version: str) -> str:
    """Return the commit trailer's value for a document's version. A repository may hold several vaults."""
    return key_of(repo.prefix if repo else "", version)


def marks_in_history(repo: Repository, agent: str | None) -> set[str]:
    """Return the marks of imports that were not undone or, for an agent, of all its own."""
    undone, marks = undone_commits(repo), set[str]()
    for commit, trailers in commits_with(repo, TRAILER):
        counts = fold(trailers.get(AGENT, "")) == fold(agent) if agent else commit not in undone
        if counts:
            marks.update(trailers[TRAILER].split())
    return marks
