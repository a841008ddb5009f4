"""Builds an answer from a walk over relations, or from the passages that retrieval found."""

import re
from collections.abc import Iterable, Sequence
from datetime import date
from functools import cache
from itertools import chain
from typing import NamedTuple

from vaultkit.checks.view import View
from vaultkit.features.answers.answer import Answer, Disagreement, Quote
from vaultkit.features.answers.choosing import answering
from vaultkit.features.answers.excerpts import Excerpt
from vaultkit.features.answers.sides import find_sides
from vaultkit.markdown import fields
from vaultkit.markdown.secrets import redact
from vaultkit.relations.walks import Walk
from vaultkit.search.retrieval import Passage, Retrieval
from vaultkit.wording import some

CITED = 3  # passages that a short answer rests on
BEHIND = 2.0  # how far a cited passage's score may be below that of the first
COMPARED = 12  # passages among which disagreements are looked for
NAMED = 20  # pages in the text of an answer
PAGES = 10
NEAR = 0.7  # the cosine above which a passage is offered though it has none of the question's words
CHARACTERS = 4000  # of quotes, up to which passages near the question are added

_COUNTING = re.compile(r"(?i)\bhow (?:many|much)\b")


class Built(NamedTuple):
    """An answer, with the excerpts that it rests on."""

    answer: Answer
    cited: list[Excerpt]


class Builder:
    """Builds the answer to one question. `view` must be the caller's, like the retrieval."""

    def __init__(self, view: View, found: Retrieval) -> None:
        self._view, self._found, self._words = view, found, [word.text for word in found.words]
        self._excerpt = cache(self._read)
        is_near = any(one.words or (one.cosine or 0) > NEAR for one in found.passages)
        self._nearest = found.passages if is_near else []

    def build(self, question: str, walked: Walk | None, as_of: date | None) -> Built:
        """Answer from relations if the vault has any. But a stated number beats a list of names."""
        if not (walked and walked.known):
            return self._from_passages(question)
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
        # For "does Mina work at Acme?", a name would tell nothing.
        names = some(list(map(self._name, walked.steps)), NAMED)
        text = excerpts[-1].gist(self._words) if walked.goal else names
        return self._answered(text, walked.pages, excerpts, others)

    def _from_passages(self, question: str) -> Built:
        """Give the words of the passage that answers best."""
        pages = [one.path for one in self._found.pages]
        passages = answering(question, self._found, lambda one: self._excerpt(one).day)
        if not (passages := [one for one in passages if self._excerpt(one).sentences]):
            return self._unanswered(pages[:PAGES] if self._nearest else [])
        cited: list[Excerpt] = []
        for one in passages:
            is_new = not any(map(self._excerpt(one).repeats, cited))
            if is_new and len(cited) < CITED and one.score >= passages[0].score - BEHIND:
                cited.append(self._excerpt(one))
        text = cited[0].gist(self._words)
        if cited[0].text.endswith(":") and (sequel := self._following(passages[0])):
            text, cited = (
                f"{cited[0].text} {sequel.gist(())}",
                list(dict.fromkeys([cited[0], sequel, *cited])),
            )
        others = [one for one in map(self._excerpt, passages) if one not in cited]
        pages = list(dict.fromkeys([passages[0].path, *pages]))[:PAGES]
        return self._answered(text, pages, cited, others)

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
