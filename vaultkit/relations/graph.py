"""The relations that one reader may see, read from the pages near those that are asked about."""

from collections.abc import Callable, Iterator
from contextlib import closing, contextmanager
from datetime import date

from vaultkit.checks.counting import is_counted
from vaultkit.checks.view import View
from vaultkit.markdown import fields
from vaultkit.markdown.paths import is_markdown
from vaultkit.relations.cache import ParagraphCache
from vaultkit.relations.entities import Entities
from vaultkit.relations.facts import Claim, PageFacts
from vaultkit.relations.history import Relation, history
from vaultkit.relations.vocabulary import FOUNDED, WORKS_AT, vocabulary_with
from vaultkit.writer.manager import TransactionManager


class Graph:
    """Finds a page's relations. `view` and `read` give only what the reader may see."""

    def __init__(self, view: View, whole: View, read: Callable[[str], bytes], cache: ParagraphCache) -> None:
        self.view, self._read, self._cache = view, read, cache
        self.entities = Entities(view, whole)
        self.vocabulary = vocabulary_with(tuple(view.settings.relations.items()))
        self._pages: dict[str, PageFacts] = {}
        self._claims: dict[str, list[Claim]] = {}

    def relations(
        self, page: str, relation: str | None = None, *, founders_work: bool = False
    ) -> list[Relation]:
        """Return the relations from and to a page, past ones too, or those of one kind.

        With `founders_work`, to found something is to work there, until a later fact says otherwise.
        """
        wanted = dict.fromkeys(
            (claim.subject, claim.relation)
            for claim in self._stated(page, founders_work)
            if relation in (None, claim.relation)
        )
        found = []
        for subject, name in wanted:
            definition = self.vocabulary.definition(name)
            # Only the subject's own facts tell whether a newer one has superseded this.
            is_replaceable = definition.exclusive or subject in self._pages
            claims = self._stated(subject if is_replaceable else page, founders_work)
            own = [claim for claim in claims if (claim.subject, claim.relation) == (subject, name)]
            found += history(own, lasts=definition.lasts, today=date.today())
        return [one for one in found if page in (one.subject, one.object) and self._is_credible(one)]

    def titles(self, relation: Relation) -> set[str]:
        """Return the job titles, such as `ceo`, that a relation's facts give."""
        claims = self.claims(relation.subject) + self.claims(relation.object)
        return {
            claim.title
            for claim in claims
            if claim[:3] == relation[:3] and any(claim.fact[:3] == fact[:3] for fact in relation.facts)
        }

    def claims(self, page: str) -> list[Claim]:
        """Return what a page says of itself, and what the pages that link to it or from it say of it."""
        if page not in self._claims:
            near = (
                {page, *self.view.referrers(page), *self.view.linked(page)}
                if page in self.view.files
                else set()
            )
            self.view.load(near)
            sources = (path for path in sorted(near) if self._may_speak_of(path, page))
            self._claims[page] = [claim for path in sources for claim in self.page_facts(path).about(page)]
        return self._claims[page]

    def page_facts(self, path: str) -> PageFacts:
        if path not in self._pages:
            data = self._read(path)
            paragraphs = self._cache.paragraphs(data)
            self._pages[path] = PageFacts(self.view, self.entities, self.vocabulary, path, data, paragraphs)
        return self._pages[path]

    def _may_speak_of(self, path: str, page: str) -> bool:
        view = self.view
        if not (is_markdown(path) and is_counted(view, path)) or view.page(path).unreadable:
            return False
        if path == page:
            return True
        if fields.word(view.page(path), "status") == "superseded" or fields.is_plugin_data(
            path, view.page(path)
        ):
            return False
        return page in view.cited(path) or self.entities.kind(path) in ("person", "organization", "event")

    def _stated(self, page: str, founders_work: bool) -> Iterator[Claim]:
        claims = self.claims(page)
        if page not in self.view.files:  # a link to no page, which only the pages read so far can tell of
            claims = [claim for known in self._claims.values() for claim in known if claim.subject == page]
        for claim in claims:
            yield claim
            if (
                founders_work
                and claim.relation == FOUNDED
                and self.entities.kind(claim.subject) != "organization"
            ):
                yield claim._replace(relation=WORKS_AT)

    def _is_credible(self, relation: Relation) -> bool:
        """Whether there is more to it than "left [[Lisbon]]", which is a job only at an organization."""
        is_only_left = all(fact.change == "ends" for fact in relation.facts)
        return (
            not (is_only_left and relation.relation == WORKS_AT)
            or self.entities.kind(relation.object) == "organization"
        )


@contextmanager
def open_graph(manager: TransactionManager, agent: str | None = None) -> Iterator[Graph]:
    """Open the relations that the owner or an agent may see."""
    actor, view = manager.actor(agent), manager.view_for(agent)
    whole: View = getattr(view, "base", view)

    def read(path: str) -> bytes:
        return actor.shown(whole, path, manager.read(path), manager.read)

    with closing(ParagraphCache(manager.storage.index.file)) as cache:
        yield Graph(view, whole, read, cache)
