"""Answers a question about relations, by walking them from the pages that it names."""

from datetime import date
from typing import NamedTuple

from vaultkit.markdown.periods import Period
from vaultkit.relations.facts import Fact
from vaultkit.relations.graph import Graph, open_graph
from vaultkit.relations.history import Relation
from vaultkit.relations.questions import Path, Question, Step, read_question
from vaultkit.relations.vocabulary import WORKS_AT
from vaultkit.writer.manager import TransactionManager


class Walk(NamedTuple):
    """The answer to a question about relations."""

    pages: list[str]  # the best supported first
    steps: dict[str, list[Relation]]  # what leads to each answer, which may also be a link to no page
    known: bool  # whether the vault has such a relation at all, if perhaps not for the day in question

    @property
    def facts(self) -> list[Fact]:
        """The facts to quote: one for each relation, and then the others."""
        relations = [relation for steps in self.steps.values() for relation in steps]
        firsts = [_clearest(relation) for relation in relations]
        every = [*firsts, *(fact for relation in relations for fact in relation.facts)]
        return list({fact[:3]: fact for fact in every}.values())


def walk(
    manager: TransactionManager, question: str, agent: str | None = None, as_of: date | None = None
) -> Walk | None:
    """Answer a question from the relations that a reader may see. Return None if it is not about them."""
    with open_graph(manager, agent) as graph:
        asked = read_question(graph, question, as_of or date.today())
        if not (asked and asked.paths):
            return None
        steps = _answers(graph, asked, as_of)
        known = bool(steps or _answers(graph, asked, None, any_time=True))
        pages = [page for page in steps if page in graph.view.files]
        if asked.goal:  # the answer is yes or a date, so the pages are those that say so
            pages = list(dict.fromkeys(fact.path for fact in Walk([], steps, known).facts))
        return Walk(pages, steps, known)


def _answers(
    graph: Graph, asked: Question, as_of: date | None, *, any_time: bool = False
) -> dict[str, list[Relation]]:
    ends = [_follow(graph, path, asked.period, as_of, any_time) for path in asked.paths]
    found: dict[str, list[Relation]] = {}
    for end in ends:
        for page, relations in end.items():
            is_wanted = not asked.kind or graph.entities.kind(page) in ("", asked.kind)
            if (
                asked.goal in (None, page)
                and is_wanted
                and (not asked.needs_all or all(page in one for one in ends))
            ):
                found.setdefault(page, []).extend(relations)

    def rank(page: str) -> tuple[bool, int, str]:
        last = found[page][-1]
        return not last.current, -len({fact.path for fact in last.facts}), page

    return {page: found[page] for page in sorted(found, key=rank)}


def _follow(
    graph: Graph, path: Path, period: Period | None, as_of: date | None, any_time: bool
) -> dict[str, list[Relation]]:
    """Return the pages at the end of a path, each with the relations on the way to it."""
    reached: dict[str, list[Relation]] = {path.start: []}
    for number, step in enumerate(path.steps, 1):
        following: dict[str, list[Relation]] = {}
        for page, way in reached.items():
            for one in graph.relations(page, step.relation, founders_work=step.relation == WORKS_AT):
                near, far = (one.subject, one.object) if step.forward else (one.object, one.subject)
                if near != page or far == path.start or (step.title and step.title not in graph.titles(one)):
                    continue
                lasts = (
                    graph.vocabulary.definition(step.relation).lasts
                    or step.relation not in graph.vocabulary.definitions
                )
                # Of the events on the way, only the last has to fall in the period.
                when = period if lasts or number == len(path.steps) else None
                if any_time or _is_in_time(one, step, when, as_of, lasts):
                    known = following.setdefault(far, [])
                    known += [relation for relation in (*way, one) if relation not in known]
        reached = following
    return reached


def _is_in_time(
    relation: Relation, step: Step, period: Period | None, as_of: date | None, lasts: bool
) -> bool:
    """Whether a relation answers a step for the period in the question, as things stood on a day."""
    day = as_of or date.today()
    if (relation.since or "") > day.isoformat():
        return False
    holds = relation.holds_in(Period(day, day)) if as_of else relation.current
    if period and (step.change != "holds" or not lasts):  # "who joined in 2023?"
        when = relation.until if step.change == "ends" else relation.since
        first, last = period.first.isoformat(), min(period.last, day).isoformat()
        return (
            first[: len(when)] <= when <= last
            if when
            else (not lasts and period.first == date.min) or (period.first == period.last and not lasts)
        )
    if period:
        return relation.holds_in(period)
    if step.tense == "formerly":
        return not holds
    # With a day given, "where did she work?" asks about that day.
    return holds or (step.tense == "ever" and (not as_of or step.change == "starts" or not lasts))


def _clearest(relation: Relation) -> Fact:
    """Return the fact that best shows a relation: that of its start, or else the latest that affirms it."""
    return min(relation.facts, key=lambda fact: (fact.change == "ends", fact.date != relation.since))
