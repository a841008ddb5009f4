"""`vault search` and `vault context`. An agent is shown no private page, and no link that names one."""

from collections.abc import Callable, Collection, Sequence
from functools import partial
from typing import TYPE_CHECKING, NamedTuple

from vaultkit.disk.machine import HOSTED_EMBEDDING, load_model_name
from vaultkit.errors import VaultError
from vaultkit.evidence.summaries import with_evidence
from vaultkit.features.reading.results import ResultList
from vaultkit.index.snapshots import DiskView
from vaultkit.markdown.conditions import Comparison
from vaultkit.search import MODES
from vaultkit.search.candidates import SearchRequest
from vaultkit.search.embedder import Embedder, HostedEmbedder, load_model
from vaultkit.search.finder import Finder
from vaultkit.search.query import is_question, read_operators, read_query
from vaultkit.search.results import Hit, RankedPage
from vaultkit.search.scope import Scope
from vaultkit.writer.manager import TransactionManager

if TYPE_CHECKING:
    from vaultkit.resolvers.registry import ResolverRegistry
    from vaultkit.search.context import Context


class SearchQuestion(NamedTuple):
    """A query as it was typed, with its options and the agent that asks."""

    query: str
    mode: str
    scope: Scope
    agent: str | None
    half_life: float | None = None


def search(
    manager: TransactionManager, finder: Finder, question: SearchQuestion, limit: int
) -> ResultList[Hit]:
    """Return the best pages for a query, each with a snippet."""
    if limit < 0:
        raise VaultError("the limit cannot be negative; give a number of pages, or 0 for all")
    found = _find(manager, finder, question, limit, finder.find)
    return ResultList((one.hit() for one in found), found.notes)


def context(
    manager: TransactionManager, finder: Finder, question: SearchQuestion, tokens: int, *, light: bool
) -> "Context":
    """Return the best sections for a query, within a budget of tokens."""
    from vaultkit.search.context import PAGES, build_context  # here, since a search needs neither
    from vaultkit.search.retrieval import Passage, retrieve_for

    if tokens < 1:
        raise VaultError("the budget must be at least one token; try 2000")
    passages: list[Passage] = []

    def run(disk: DiskView, request: SearchRequest) -> list[RankedPage]:
        retrieved = retrieve_for(finder, disk, request)
        passages[:] = retrieved.passages
        return retrieved.pages

    found = _find(manager, finder, question, PAGES, run)
    gathered = build_context(found, passages, tokens, light=light)
    return gathered._replace(note="\n".join(filter(None, [gathered.note, *found.notes])))


def _find(
    manager: TransactionManager,
    finder: Finder,
    question: SearchQuestion,
    limit: int,
    run: Callable[[DiskView, SearchRequest], Sequence[RankedPage]],
    plain: Collection[Comparison] = (),
) -> ResultList[RankedPage]:
    """Parse a query, and `run` it. `plain` has what is written like a filter, but is to be taken as words."""
    if question.mode not in MODES:
        raise VaultError(f"{question.mode!r} is not a mode of search; use one of: {', '.join(MODES)}")
    if question.half_life is not None and not (question.mode == "deep" and question.half_life > 0):
        raise VaultError("a half-life is a number of days above zero, and needs the mode `deep`")
    actor, disk = manager.actor(question.agent), manager.storage.disk()
    sees = partial(actor.sees, disk)
    words, filters, notes = read_operators(question.query, plain)
    query, scope = read_query(words), question.scope._replace(filters=filters)
    scope.require_known(disk, sees)
    if not (query.terms if question.mode == "keyword" else query.text.strip()):
        return ResultList((), ["the query has no word to search for", *notes])
    request = SearchRequest(
        query,
        question.mode,
        limit or len(disk.files),
        scope,
        question.half_life,
        None if actor.sees_private else sees,
    )
    if not (found := run(disk, request)):
        unknown = dict(scope.unknown(partial(manager.view_for, question.agent)))
        if unmet := [term for term in filters if term in unknown]:
            again = _find(manager, finder, question, limit, run, [*plain, *unmet])
            reasons = (f"a filter was taken as plain words, since {unknown[term]}" for term in unmet)
            return ResultList(again, [*reasons, *again.notes])
        notes += unknown.values()
        if query.required and is_question(words):
            query = query._replace(required=[])
            request = request._replace(query=query)
            if found := run(disk, request):
                notes.append("no page has the quoted words in that order, so they were taken as plain words")
    notes += finder.unread(request, found)
    return ResultList(with_evidence(manager.storage, disk, actor, found), notes)


def load_embedder(manager: TransactionManager, resolvers: Callable[[], "ResolverRegistry"]) -> Embedder:
    """Return the configured embedding model: a local one, or a hosted one within the budget."""
    if (name := load_model_name(manager.storage.root)) != HOSTED_EMBEDDING:
        return load_model(name)
    if manager.dry_run:
        raise VaultError(f"{name} costs money, so a dry run can search only by keyword")
    registry = resolvers()
    service = registry.service(name)
    model = service.options["embedding_model"]

    def ask(texts: list[str], width: int) -> list[list[float]]:
        return list(registry.run(name, {"texts": texts, "model": model, "dimensions": width}).value)

    return HostedEmbedder(f"{service.url} {model}", ask)
