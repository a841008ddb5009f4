"""Builds an answer from a walk over relations, or from the passages that retrieval found."""

import re
from collections.abc import Iterable, Sequence
from datetime import date
from functools import cache
from itertools import chain
from typing import NamedTuple

from vaultkit.features.answers.answer import Answer, Disagreement, Quote
from vaultkit.features.answers.choosing import answering
from vaultkit.features.answers.credits import CreditAsked, find_credits
from vaultkit.features.answers.excerpts import Excerpt
from vaultkit.features.answers.naming import asks_of_a_stranger, pages_named, people_around
from vaultkit.features.answers.sides import find_sides
from vaultkit.features.answers.wanted import wanted_by
from vaultkit.markdown import fields
from vaultkit.markdown.secrets import redact
from vaultkit.relations.graph import Graph
from vaultkit.relations.tense import is_unreal
from vaultkit.relations.walks import Walk
from vaultkit.search.retrieval import Passage, Retrieval
from vaultkit.search.words import tokens
from vaultkit.wording import some

CITED = 3  # passages that a short answer rests on
BEHIND = 2.0  # how far a cited passage's score may be below that of the first
COMPARED = 12  # passages among which disagreements are looked for
NAMED = 20  # pages in the text of an answer
PAGES = 10
NEAR = 0.7  # the cosine above which a passage is offered though it has none of the question's words
CHARACTERS = 4000  # of quotes, up to which passages near the question are added

_CUT_OFF = re.compile(r"(?: \.|\b(?:at|by|for))$")  # as where a link is hidden from an agent
_COUNTING = re.compile(r"(?i)\bhow (?:many|much)\b")


class Built(NamedTuple):
    """An answer, with the excerpts that it rests on."""

    answer: Answer
    cited: list[Excerpt]


class Builder:
    """Builds the answer to one question. `graph` must be the caller's, like the retrieval."""

    def __init__(self, graph: Graph, found: Retrieval) -> None:
        self._graph, self._view = graph, graph.view
        self._found, self._words = found, [word.text for word in found.words]
        self._excerpt = cache(self._read)
        is_near = any(one.words or (one.cosine or 0) > NEAR for one in found.passages)
        self._nearest = found.passages if is_near else []

    def build(
        self, question: str, walked: Walk | None, credit: CreditAsked | None, as_of: date | None
    ) -> Built:
        """Answer from relations or else credits, if there are any. A stated number beats a list of names."""
        if not (walked and walked.known):
            if credit and (credits := find_credits(credit, self._found, as_of)):
                return self._quoting(question, credits)
            return self._unanswered([]) if credit and credit.crafts else self._from_passages(question, walked)
        if _COUNTING.search(question):
            stated = self._from_passages(question)
            if stated.cited and stated.cited[0].counts(self._words):
                return stated
        return self._from_relations(walked, as_of)

    def _from_relations(self, walked: Walk, as_of: date | None) -> Built:
        """Name the pages at the end of a walk, and cite a fact for each step to them."""
        if not walked.steps:
            return self._unanswered([])
        facts = [one for one in walked.facts if not as_of or (one.date or "") <= as_of.isoformat()]
        order = {fact[:3]: at for at, fact in enumerate(facts)}
        cited: dict[tuple[str, int, str], Quote] = {}
        for relation in chain.from_iterable(walked.steps.values()):
            fact = min(relation.facts, key=lambda one: order.get(one[:3], len(order)))
            step = (
                self._name(relation.subject),
                relation.relation.replace("_", " "),
                self._name(relation.object),
            )
            cited.setdefault(fact[:3], Quote(*fact[:4], relation=" → ".join(step)))
        excerpts = [Excerpt(self._view, quote) for quote in cited.values()]
        others = [Excerpt(self._view, Quote(*one[:4])) for one in facts if one[:3] not in cited]
        text = some(list(map(self._name, walked.steps)), NAMED)
        if walked.goal:  # for "does Mina work at Acme?" a name tells nothing, and any end matters
            last = walked.steps[walked.goal][-1]
            told = [fact[:3] for fact in (last.facts[0], *last.facts[-1:] * (not last.current))]
            own = [one for one in (*excerpts, *others) if one.quote[:3] in told] or excerpts[-1:]
            text = " ".join(one.gist(self._words) for one in own)
            excerpts, others = list(dict.fromkeys([*excerpts, *own])), [o for o in others if o not in own]
        return self._answered(text, walked.pages, excerpts, others)

    def _from_passages(self, question: str, walked: Walk | None = None) -> Built:
        """Give the words of the passage that answers best."""
        pages = [one.path for one in self._found.pages]
        passages = answering(question, self._found, self._excerpt)
        if not (passages := [one for one in passages if self._tells(self._excerpt(one), walked)]):
            if walked or not self._nearest or asks_of_a_stranger(question, self._found.words):
                return self._unanswered([])
            return self._unanswered((people_around(self._graph, question, pages) or pages)[:PAGES])
        return self._quoting(question, passages, walked)

    def _quoting(self, question: str, passages: list[Passage], walked: Walk | None = None) -> Built:
        """Answer in the words of the first passage, and cite those of the others that add to it."""
        cited: list[Excerpt] = []
        for one in passages:
            is_new = not any(map(self._excerpt(one).repeats, cited))
            if is_new and len(cited) < CITED and one.score >= passages[0].score - BEHIND:
                cited.append(self._excerpt(one))
        text = cited[0].gist(self._words, wanted_by(question))
        if cited[0].text.endswith(":") and (sequel := self._following(passages[0])):
            text, cited = (
                f"{cited[0].text} {sequel.gist(())}",
                list(dict.fromkeys([cited[0], sequel, *cited])),
            )
        others = [one for one in map(self._excerpt, passages) if one not in cited]
        return self._answered(text, self._pages(question, [*cited, *others], walked), cited, others)

    def _pages(self, question: str, excerpts: list[Excerpt], walked: Walk | None) -> list[str]:
        """Return the pages that answering excerpts name, or else the best pages for the question."""
        named = (pages_named(self._graph.entities, question, self._words, one) for one in excerpts)
        ranked = [excerpts[0].quote.path, *(one.path for one in self._found.pages)]
        own = [one.quote.path for one in excerpts]
        pages = chain(first, *named) if (first := next(named)) else own if walked else ranked
        return list(dict.fromkeys(pages))[:PAGES]

    def _tells(self, excerpt: Excerpt, walked: Walk | None) -> bool:
        """Whether an excerpt says anything. For a relation it must name who is asked of, and state a fact.

        A denial does answer a question that names both sides.
        """
        if not (walked and excerpt.sentences):
            return bool(excerpt.sentences)
        others = set(walked.names) - {excerpt.quote.path}
        names = [
            set(tokens(" ".join(fields.names(page, self._view.page(page))))).intersection(self._words)
            for page in others
        ]

        def has_names(text: str) -> bool:
            return all(name.intersection(tokens(text)) for name in names)

        whole = [one for one in excerpt.closest(self._words) if not _CUT_OFF.search(one)]
        if walked.goal:
            return any(has_names(f"{excerpt.speaker} {one}") for one in whole)
        return has_names(excerpt.text) and not all(is_unreal(one, self._graph.vocabulary) for one in whole)

    def _following(self, passage: Passage) -> Excerpt | None:
        """Return the passage right below one, such as the list or the code that it leads in to."""
        end = passage.line + passage.quote.count("\n")
        below = [one for one in self._found.passages if one.path == passage.path and 0 < one.line - end <= 2]
        return self._excerpt(min(below, key=lambda one: one.line)) if below else None

    def _unanswered(self, pages: list[str]) -> Built:
        passages = _filled([], map(self._excerpt, self._nearest))
        return Built(Answer(False, None, pages, passages, [], []), [])

    def _answered(
        self, text: str, pages: list[str], cited: list[Excerpt], others: Sequence[Excerpt]
    ) -> Built:
        """Complete an answer. `others` answer too, and come first if they disagree with what it cites."""
        compared = [*cited, *others][:COMPARED]
        sides = [one for one in find_sides(compared, self._words) if one.first in cited][:CITED]
        if sides:
            differences = "; ".join(dict.fromkeys(one.difference for one in sides))
            text = f"The vault disagrees with itself: {differences}."
            cited = list(dict.fromkeys(chain(*((one.first, one.second) for one in sides), cited)))
        quotes = {one: one.quote._replace(cited=True) for one in cited}
        disagreements = [
            Disagreement(one.difference, [quotes[one.first], quotes[one.second]]) for one in sides
        ]
        passages = _filled(list(quotes.values()), chain(others, map(self._excerpt, self._found.passages)))
        return Built(Answer(True, text, pages, passages, disagreements, []), cited)

    def _name(self, page: str) -> str:
        """Return a page's title, or the name in a link that leads to none."""
        name = fields.title(page, self._view.page(page)) if page in self._view.files else page
        return " ".join(redact(name).split())

    def _read(self, passage: Passage) -> Excerpt:
        path, line, day = passage.path, passage.line, passage.day.isoformat() if passage.day else None
        in_pdf = next(one for one in self._found.pages if one.path == path).pdf_page(line)
        return Excerpt(self._view, Quote(path, line, passage.quote, day, page=in_pdf), passage.speaker)


def _filled(quotes: list[Quote], more: Iterable[Excerpt]) -> list[Quote]:
    """Add quotes that overlap none of those before, while there is room."""
    room = CHARACTERS - sum(len(one.quote) for one in quotes)
    for new in (one.quote for one in more):
        if room <= 0:
            break
        if not any(_overlap(new, one) for one in quotes):
            quotes.append(new)
            room -= len(new.quote)
    return quotes


def _overlap(one: Quote, other: Quote) -> bool:
    """Whether one quote is part of another, as a relation's sentence is of its paragraph."""
    part, whole = sorted((one, other), key=lambda quote: len(quote.quote))
    is_inside = 0 <= part.line - whole.line <= whole.quote.count("\n")
    return one.path == other.path and is_inside and part.quote in whole.quote
