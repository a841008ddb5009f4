"""Answers a question about relations, by walking them from the pages that it names."""

from collections.abc import Callable
from datetime import date
from functools import partial
from typing import NamedTuple, TypeAlias

from vaultkit.markdown.periods import Period
from vaultkit.relations.facts import Fact
from vaultkit.relations.graph import Graph
from vaultkit.relations.history import Relation, is_within
from vaultkit.relations.questions import Path, Question, Step, read_question

Ways: TypeAlias = dict[str, list[Relation]]  # pages, each with the relations that lead to it
_Counts: TypeAlias = Callable[[Relation, Step, bool], bool]  # the last: whether it is a path's final step


class Walk(NamedTuple):
    """The answer to a question about relations."""

    pages: list[str]  # the best supported first; with a `goal`, those that give the answer
    steps: Ways  # it also has the answers that are links to no page
    goal: str | None  # the second page of "does Mina work at Acme?", whose answer is a yes or a date
    known: bool  # whether the vault has such a relation at all, if perhaps not for the day in question
    names: list[str]  # the pages that the question names

    @property
    def facts(self) -> list[Fact]:
        """The facts to quote: for each relation the one that starts it, and then all others."""
        relations = [relation for steps in self.steps.values() for relation in steps]
        firsts = [
            min(one.facts, key=lambda fact: (fact.change == "ends", fact.date != one.since))
            for one in relations
        ]
        return list(
            {
                fact[:3]: fact for fact in [*firsts, *(fact for one in relations for fact in one.facts)]
            }.values()
        )


def walk(graph: Graph, question: str, as_of: date | None = None) -> Walk | None:
    """Answer a question from relations. Return None if it is not about them."""
    if not (asked := read_question(graph, question, as_of or date.today())):
        return None
    steps = _answers(graph, asked, partial(_is_in_time, graph, asked.period, as_of))
    goal = asked.other[1] if asked.other and asked.other[0] == "is" else None
    if goal and not steps:  # that it has ended is an answer too
        steps = _answers(graph, asked, lambda one, *_: (one.since or "") <= (as_of or date.max).isoformat())
    known = bool(steps or _answers(graph, asked, lambda *_: True))
    names = [path.start for path in asked.paths] + ([goal] if goal else [])
    found = Walk([page for page in steps if page in graph.view.files], steps, goal, known, names)
    return found._replace(pages=list(dict.fromkeys(fact.path for fact in found.facts))) if goal else found


def _answers(graph: Graph, asked: Question, counts: _Counts) -> Ways:
    ends = [_follow(graph, path, counts) for path in asked.paths]
    found: Ways = {}
    for page, way in (item for end in ends for item in end.items()):
        is_wanted = not asked.kind or graph.entities.kind(page) in ("", asked.kind)
        if is_wanted and (not asked.needs_all or all(page in end for end in ends)):
            found.setdefault(page, []).extend(way)
    if asked.other:
        how, other = asked.other
        start = found[other][-1].since or "" if other in found else None
        found = {
            page: way
            for page, way in found.items()
            if start is not None and how == _order(page == other, way[-1], start)
        }

    def rank(page: str) -> tuple[bool, int, str]:
        last = found[page][-1]
        return not last.current, -len({fact.path for fact in last.facts}), page

    return {page: found[page] for page in sorted(found, key=rank)}


def _order(is_same: bool, relation: Relation, start: str) -> str:
    """Return where a relation stands to another that began on a date."""
    if is_same:
        return "is"
    is_earlier = (relation.since or "") < start if start or relation.since else not relation.current
    return "before" if is_earlier else "after"


def _follow(graph: Graph, path: Path, counts: _Counts) -> Ways:
    reached: Ways = {path.start: []}
    for number, step in enumerate(path.steps, 1):
        ways, reached = reached, {}
        for page, way in ways.items():
            for one in graph.relations(page, step.relation):
                near, far = (one.subject, one.object) if step.forward else (one.object, one.subject)
                is_step = (
                    near == page and far != path.start and (not step.title or step.title in graph.titles(one))
                )
                if is_step and counts(one, step, number == len(path.steps)):
                    known = reached.setdefault(far, [])
                    known += [relation for relation in (*way, one) if relation not in known]
    return reached


def _is_in_time(
    graph: Graph, period: Period | None, as_of: date | None, relation: Relation, step: Step, is_last: bool
) -> bool:
    """Whether a relation answers a step for the period in the question, as things stood on a day."""
    day = as_of or date.today()
    if (relation.since or "") > day.isoformat():
        return False
    is_event = step.change != "holds" or not graph.vocabulary.definition(step.relation).lasts
    if period and not is_event:
        return relation.holds_in(period)
    if period and is_last and period.first != date.min:  # "who joined in 2023?"
        days = {"starts": [relation.since], "ends": [relation.until]}
        return any(
            is_within(one, period) for one in days.get(step.change) or [fact.date for fact in relation.facts]
        )
    if period and is_last:  # "by 2023"
        return relation.holds_in(period)
    holds = relation.holds_in(Period(day, day)) if as_of else relation.current
    if step.tense == "formerly":
        return not holds
    return holds or (step.tense == "ever" and (is_event or not as_of))  # with a day, "did" means that day
