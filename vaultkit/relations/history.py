"""Turns the claims about a subject into relations with a start and an end. No fact is dropped."""

from collections.abc import Iterable, Iterator
from datetime import date
from itertools import groupby
from typing import NamedTuple

from vaultkit.markdown.periods import Period
from vaultkit.relations.facts import Claim, Fact

_ORDER = {"held": 0, "starts": 1, "holds": 2, "ends": 3}  # of the facts of one date


class Relation(NamedTuple):
    """A relation between two pages, for one stretch of time. Dates are ISO text: a day, a month or a year."""

    subject: str
    relation: str
    object: str  # like the subject: a path, or the name in a link that leads to no page
    since: str | None  # the first date that it is known for
    until: str | None  # when it ended
    current: bool
    facts: list[Fact]  # what says so, the oldest first, and then any newer fact that superseded it

    def holds_in(self, period: Period) -> bool:
        """Whether it held at some time in a period. It is over on the day that it ends."""
        if (self.since or "") > period.last.isoformat():
            return False
        if self.until:  # a month or a year may end it on any of its days
            is_vague = len(self.until) < len("2000-01-01") and period.first != period.last
            return self.until > period.first.isoformat() or (is_vague and is_within(self.until, period))
        is_over = any(fact.change in ("ends", "held") for fact in self.facts) and not self.current
        return not is_over or any(is_within(fact.date, period) for fact in self.facts)


def is_within(day: str | None, period: Period) -> bool:
    """Whether a day, a month or a year overlaps a period."""
    return day is not None and period.first.isoformat()[: len(day)] <= day <= period.last.isoformat()


def history(claims: Iterable[Claim], today: date) -> list[Relation]:
    """Return the relations that some claims, all of one subject and one relation, add up to.

    A fact without a date is taken to be older than those with one: timelines grow, while summaries go stale.
    """
    ordered = sorted(
        claims, key=lambda one: (one.fact.date or "", _ORDER[one.fact.change], one.fact[:3], one.object)
    )
    found = []
    for target in dict.fromkeys(claim.object for claim in ordered if claim.object):
        for spell in _spells(ordered, target):
            own = [claim.fact for claim in spell if claim.object == target]
            dates = [fact.date for fact in own if fact.date and fact.change in ("starts", "holds")]
            ends = [one.fact for one in spell if one.object != target or one.fact.change == "ends"]
            since, until = next(iter(dates), None), next((fact.date for fact in ends if fact.date), None)
            changes = {fact.change for fact in own}
            is_over = (
                until <= today.isoformat()
                if until
                else bool(ends) or ("held" in changes and "holds" not in changes)
            )
            current = not is_over and (since or "") <= today.isoformat()
            facts = list({claim.fact[:3]: claim.fact for claim in reversed(spell)}.values())[::-1]
            found.append(Relation(spell[0].subject, spell[0].relation, target, since, until, current, facts))
    return found


def _spells(ordered: list[Claim], target: str) -> Iterator[list[Claim]]:
    """Yield the claims of each unbroken stretch with one object, closed by what ended it."""
    spell: list[Claim] = []
    is_over = False
    for day, group in groupby(ordered, lambda claim: claim.fact.date):
        claims = list(group)
        own = [claim for claim in claims if claim.object == target]
        changes = {claim.fact.change for claim in own}
        if is_over and changes & {"starts", "holds"}:
            yield spell
            spell, is_over = [], False
        spell += own
        newer = [one for one in claims if one.replaces and one.fact.change in ("starts", "holds")]
        if day and "ends" in changes:
            is_over = True
        elif (
            day
            and spell
            and newer
            and not own
            and not is_over
            and any(one.fact.change != "held" or one.fact.date for one in spell)
        ):
            spell.append(newer[0])
            is_over = True
    if spell:
        yield spell
