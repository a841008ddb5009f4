"""Turns the claims about a subject into relations with a start and an end. No fact is dropped."""

from collections.abc import Iterable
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

    @property
    def when(self) -> str:
        """Its dates in words, such as "since 2019" or "2019 to 2022"."""
        if self.until:
            return f"{self.since} to {self.until}" if self.since else f"until {self.until}"
        is_over = not self.current and (self.since or "") <= date.today().isoformat()
        return ", ".join(filter(None, [self.since and f"since {self.since}", "ended" * is_over]))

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
    """Return the relations that some claims, all of one subject and one relation, add up to."""
    ordered = sorted(
        claims, key=lambda one: (one.fact.date or "", _ORDER[one.fact.change], one.fact[:3], one.object)
    )
    targets = dict.fromkeys(claim.object for claim in ordered if claim.object)
    return [_relation(spell, today.isoformat()) for target in targets for spell in _spells(ordered, target)]


def _spells(ordered: list[Claim], target: str) -> list[list[Claim]]:
    """Return the claims of each unbroken stretch with one object, and the newer one that replaced it.

    A fact without a date joins a stretch that has dates. If there is none, it is taken to be older than
    any dated fact that still stands: timelines grow, while summaries go stale.
    """
    undated = [claim for claim in ordered if claim.object == target and not claim.fact.date]
    dated = [claim for claim in ordered if claim.fact.date]
    if not any(claim.object == target and _affirms(claim) for claim in dated):
        ended = {claim.object for claim in dated if claim.fact.change == "ends"} - {target}
        dated = [claim for claim in dated if claim.object not in ended]
        spells, is_open = [list[Claim]()], any(map(_affirms, undated))
    else:
        spells, is_open = [], False
    for _, group in groupby(dated, lambda claim: claim.fact.date):
        claims = list(group)
        own = [claim for claim in claims if claim.object == target]
        if own and (
            not spells
            or (
                not is_open
                and any(map(_affirms, own))
                and any(one.fact.change != "held" for one in spells[-1])
            )
        ):
            spells.append([])
        if own:
            spells[-1] += own
            is_open = own[-1].fact.change != "ends" and (is_open or any(map(_affirms, own)))
        elif is_open and (newer := [claim for claim in claims if claim.replaces and _affirms(claim)]):
            spells[-1].append(newer[0])
            is_open = False
    for claim in reversed(undated):
        spells[-1 if _affirms(claim) else 0].insert(0, claim)
    return spells


def _affirms(claim: Claim) -> bool:
    return claim.fact.change in ("starts", "holds")


def _relation(spell: list[Claim], today: str) -> Relation:
    subject, relation, target, *_ = spell[0]
    own = [claim for claim in spell if claim.object == target]
    since = min((claim.fact.date for claim in own if claim.fact.date and _affirms(claim)), default=None)
    ends = [claim.fact for claim in own if claim.fact.change == "ends"]
    if since or not ends:
        ends += (claim.fact for claim in spell if claim.object != target)
    until = min((fact.date for fact in ends if fact.date), default=None)
    changes = {claim.fact.change for claim in own}
    is_over = until <= today if until else bool(ends) or ("held" in changes and "holds" not in changes)
    facts = list({claim.fact[:3]: claim.fact for claim in reversed(spell)}.values())[::-1]
    return Relation(subject, relation, target, since, until, not is_over and (since or "") <= today, facts)
