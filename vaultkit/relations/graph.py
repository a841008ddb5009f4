"""The relations that one reader may see, read from the pages near those that are asked about."""

from collections.abc import Callable, Iterable, Iterator
from contextlib import closing, contextmanager
from datetime import date

from vaultkit.checks.counting import is_counted
from vaultkit.checks.view import View
from vaultkit.disk.progress import with_progress
from vaultkit.markdown import fields
from vaultkit.markdown.paths import is_markdown
from vaultkit.privacy.redaction import redact_links
from vaultkit.privacy.views import RedactedView
from vaultkit.relations.cache import ParagraphCache
from vaultkit.relations.entities import Entities
from vaultkit.relations.facts import Claim, PageFacts
from vaultkit.relations.history import Relation, history
from vaultkit.relations.statements import narrowed
from vaultkit.relations.vocabulary import FOUNDED, WORKS_AT, vocabulary_with
from vaultkit.writer.manager import TransactionManager

# Bytes from which only the paragraphs with a link to the page in question are read.
LONG_PAGE, LONG_MEETING = 4_000, 20_000

_NAMING = ("person", "organization", "event")  # pages that may name one that links to them, without a link


class Graph:
    """Finds a page's relations. `view` and `read` give only what the reader may see."""

    def __init__(self, view: View, whole: View, read: Callable[[str], bytes], cache: ParagraphCache) -> None:
        self.view, self.whole, self._read, self._cache = view, whole, read, cache
        self.entities = Entities(view, whole)
        self.vocabulary = vocabulary_with(tuple(view.settings.relations.items()))
        self._pages: dict[str, PageFacts] = {}
        self._claims: dict[str, list[Claim]] = {}

    def relations(self, page: str, relation: str | None = None) -> list[Relation]:
        """Return the relations from and to a page, past ones too, or those of one kind.

        If jobs are asked for, to found something counts as working there, unless another fact says otherwise.
        """

        def stated(pages: list[str]) -> Iterator[Claim]:
            for claim in (claim for one in dict.fromkeys(pages) for claim in self.claims(one)):
                if (relation, claim.relation) == (WORKS_AT, FOUNDED) and self._is_a_job(claim):
                    yield claim._replace(relation=WORKS_AT)
                elif relation in (None, claim.relation):
                    yield claim

        claims = list(stated([page]))
        # What ended a job may be told on the subject's page, or where the object is spoken of.
        replaceable = [
            one for one in claims if one.replaces or self.vocabulary.definition(one.relation).exclusive
        ]
        groups = {claim[:2] for claim in replaceable}
        more = stated([side for claim in replaceable for side in (claim.subject, claim.object)])
        claims += (claim for claim in more if claim[:2] in groups)
        return [one for one in self._history(claims) if page in (one.subject, one.object)]

    def _is_a_job(self, founding: Claim) -> bool:
        """Whether a founder is a person who is not said, without a date, to work only elsewhere."""
        jobs = {
            one.object
            for one in self.claims(founding.subject)
            if one[:2] == (founding.subject, WORKS_AT) and one.fact.change == "holds" and not one.fact.date
        }
        return self.entities.kind(founding.subject) != "organization" and (
            not jobs or founding.object in jobs
        )

    def around(self, page: str) -> list[Relation]:
        """Return a page's relations, and those of the other pages whose relations it tells of."""
        told = self._facts(page).about(None) if self._is_source(page) else []
        others = {
            claim.subject if claim.subject in self.view.files else claim.object
            for claim in told
            if page not in (claim.subject, claim.object)
        }
        return list(
            {one[:5]: one for other in [page, *sorted(others)] for one in self.relations(other)}.values()
        )

    def everything(self) -> list[Relation]:
        """Return all the relations in the vault."""
        linking = [
            path for path in self.view.pages() if self.view.page(path).links or self.entities.kind(path)
        ]
        sources = filter(self._is_source, with_progress("Reading relations", linking))
        return self._history(claim for path in sources for claim in self._facts(path).about(None))

    def _history(self, claims: Iterable[Claim]) -> list[Relation]:
        groups: dict[tuple[str, str], set[Claim]] = {}
        for claim in claims:
            groups.setdefault(claim[:2], set()).add(claim)
        found = (one for _, own in sorted(groups.items()) for one in history(own, date.today()))
        # "Left [[Lisbon]]" alone tells of a job only at an organization.
        return [
            one
            for one in found
            if any(fact.change != "ends" for fact in one.facts)
            or (one.relation, self.entities.kind(one.object)) != (WORKS_AT, "")
        ]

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
            view, kind = self.view, self.entities.kind
            citing = (
                {path for path in view.referrers(page) if page in view.cited(path)}
                if page in view.files
                else set(self.entities.unwritten(page))
            )
            view.load(view.cited(page))
            near = {page, *citing, *(path for path in view.cited(page) if kind(path) in _NAMING)}
            sources = sorted(filter(self._is_source, near))
            self._claims[page] = [claim for path in sources for claim in self._facts(path, page).about(page)]
        return self._claims[page]

    def _facts(self, path: str, about: str | None = None) -> PageFacts:
        """Return the reader of a page. Of a long list or transcript, it gets only the parts that matter."""
        if path in self._pages:
            return self._pages[path]
        data = text = self._read(path)
        kind = self.entities.kind(path)
        if len(data) > (LONG_MEETING if kind == "event" else LONG_PAGE) and kind not in (
            "person",
            "organization",
        ):
            links = self.view.links(path)
            lines = {link.line for link, target in links if about in (None, path, target or link.target)}
            text = narrowed(data, lines, speakers=kind == "event")
        found = PageFacts(self.entities, self.vocabulary, path, data, self._cache.paragraphs(text))
        if about and text is data:
            self._pages[path] = found
        return found

    def _is_source(self, path: str) -> bool:
        """Whether a page's words count: not a template's, a conflict copy's or a superseded page's."""
        if not (path in self.view.files and is_markdown(path) and is_counted(self.view, path)):
            return False
        page = self.view.page(path)
        return not (
            page.unreadable
            or fields.word(page, "status") == "superseded"
            or fields.is_plugin_data(path, page)
        )


@contextmanager
def open_graph(
    manager: TransactionManager, agent: str | None = None, *, shared: bool = False
) -> Iterator[Graph]:
    """Open the relations that the owner or an agent may see, or with `shared` those that are not private."""
    view = manager.view_for(agent)
    if shared:
        view = RedactedView(view, view.is_shared, manager.read, {})

    whole = view.base if isinstance(view, RedactedView) else view

    def read(path: str) -> bytes:
        data = manager.read(path)
        if isinstance(view, RedactedView) and view.page(path) is not whole.page(path):  # it has hidden links
            return redact_links(whole, path, data, view.sees, manager.read)
        return data

    with closing(ParagraphCache(manager.storage.index.file)) as cache:
        yield Graph(view, whole, read, cache)
