"""`vault ask`: answers a question from the vault's relations, or else from its passages."""

from collections.abc import Callable
from datetime import date
from functools import partial
from typing import TYPE_CHECKING, NamedTuple

from vaultkit.disk.machine import machine_section
from vaultkit.errors import VaultError
from vaultkit.evidence.judging import JudgeModel
from vaultkit.features.answers.answer import Answer
from vaultkit.features.answers.building import Builder
from vaultkit.features.answers.credits import read_credit_asked
from vaultkit.markdown.conditions import Comparison
from vaultkit.markdown.periods import read_as_of
from vaultkit.relations.graph import open_graph
from vaultkit.relations.walks import walk
from vaultkit.search import MODES
from vaultkit.search.finder import Finder
from vaultkit.search.query import MAX_CHARACTERS
from vaultkit.search.retrieval import retrieve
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

    def ask(
        self, question: str, as_of: str | date | None, mode: str | None, agent: str | None, *, model: bool
    ) -> Answer:
        """Answer a question from what the caller may see. Only the owner's is put to a language model."""
        manager, question, day = self.manager, _checked(question), read_as_of(as_of)
        if mode not in (None, *MODES):
            raise VaultError(f"{mode!r} is not a mode of search; use one of: {', '.join(MODES)}")
        with open_graph(manager, agent) as graph:
            actor, view, walked = manager.actor(agent), graph.view, walk(graph, question, day)
            credit = read_credit_asked(graph, question, day or date.today())
        disk = manager.storage.latest or manager.storage.disk()  # the files were looked at just now
        sees = None if actor.sees_private else partial(actor.sees, disk)
        find = partial(retrieve, self.finder, disk, sees=sees, as_of=day)
        found = find(question, mode="keyword" if walked and walked.known else mode)
        if credit and credit.page and all(one.path != credit.page for one in found.pages):
            only = Scope(filters=[Comparison("path", "=", credit.page)])  # common words had crowded it out
            found = found._replace(pages=[*found.pages, *find(credit.name, scope=only, mode="keyword").pages])
        answer, cited = Builder(graph, found).build(question, walked, credit, day)
        may_ask_model = model and agent is None and not manager.dry_run
        if answer.found and may_ask_model and not machine_section(manager.storage.root, "models").empty:
            from vaultkit.features.answers.phrasing import Phraser

            return Phraser(self.resolvers(), self.load_judge, view, manager.read).phrase(
                question, answer, cited
            )
        return answer


def _checked(question: str) -> str:
    if len(question) > MAX_CHARACTERS:
        raise VaultError(f"a question may have {MAX_CHARACTERS:,} characters; ask one thing at a time")
    if not any(map(str.isalnum, question)):
        raise VaultError('the question has no words; ask one, such as "Who founded Acme?"')
    return " ".join(question.encode(errors="replace").decode().split())
