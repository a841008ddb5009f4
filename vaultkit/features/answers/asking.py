"""`vault ask`: answers a question from the vault's relations, or else from its passages."""

from collections.abc import Callable
from datetime import date
from typing import TYPE_CHECKING, NamedTuple

from vaultkit.errors import VaultError
from vaultkit.evidence.judging import JudgeModel
from vaultkit.features.answers.answer import Answer, Quote
from vaultkit.markdown.dates import read_day
from vaultkit.markdown.secrets import redact
from vaultkit.relations.walks import walk
from vaultkit.search.candidates import SearchRequest
from vaultkit.search.finder import Finder
from vaultkit.search.query import MAX_CHARACTERS, Query, terms_of
from vaultkit.search.scope import Scope
from vaultkit.writer.manager import TransactionManager

if TYPE_CHECKING:
    from vaultkit.resolvers.registry import ResolverRegistry


class Asker(NamedTuple):
    """Answers questions in one vault."""

    manager: TransactionManager
    finder: Finder
    resolvers: Callable[[], "ResolverRegistry"]
    load_judge: Callable[[], JudgeModel | None]

    def ask(self, question: str, as_of: str | date | None, agent: str | None, *, model: bool) -> Answer:
        """Answer a question from what the caller may see."""
        if len(question) > MAX_CHARACTERS:
            raise VaultError(f"a question may have {MAX_CHARACTERS:,} characters; ask one thing at a time")
        if not any(map(str.isalnum, question)):
            raise VaultError('the question has no words; ask one, such as "Who founded Acme?"')
        walked = walk(self.manager, question, agent, read_day(str(as_of)))
        if walked and walked.known:
            facts = [Quote(*fact[:4]) for fact in walked.facts]
            return Answer(bool(walked.steps), None, walked.pages, facts, [], [])
        actor, disk = self.manager.actor(agent), self.manager.storage.disk()
        sees = None if actor.sees_private else lambda path: actor.sees(disk, path)
        query = Query(question, list(dict.fromkeys(terms_of(question))), [], [])
        found = self.finder.find(disk, SearchRequest(query, "keyword", 10, Scope(), None, sees))
        lines = [(one, one.hit().line) for one in found]
        quotes = [
            Quote(one.path, line, redact(one.data.split(b"\n")[line - 1].decode().replace("\0", "").strip()))
            for one, line in lines
        ]
        return Answer(bool(quotes), None, [one.path for one in found], quotes, [], [])
