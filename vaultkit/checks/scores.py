"""Scoring a page's completeness, and the confidence left since it was last verified."""

import datetime
from collections.abc import Callable, Mapping
from functools import cache
from typing import NamedTuple

from vaultkit.checks.adoption import adoption_of
from vaultkit.checks.sources import is_checkable
from vaultkit.checks.view import View
from vaultkit.config import OWNER, Settings
from vaultkit.markdown import fields
from vaultkit.markdown.dates import read_date
from vaultkit.markdown.model import CitedClaim, Page, SourceCoverage
from vaultkit.markdown.paths import conflict_original, is_markdown
from vaultkit.markdown.resolve import link_name

FRESH_DAYS = 90
TOLERATED_REPEATS = 0.1  # a share of the blocks: in any long page, a few are alike
USUAL_HALF_LIFE = 365  # for a type that the settings give none

RUBRICS: Mapping[str, Mapping[str, float]] = {
    "person": {
        "role": 0.10,
        "organization": 0.10,
        "source-urls": 0.20,
        "timeline": 0.15,
        "citations": 0.15,
        "backlinks": 0.10,
        "verified": 0.10,
        "no-repeats": 0.10,
    },
    "organization": {
        "description": 0.10,
        "website": 0.10,
        "source-urls": 0.20,
        "timeline": 0.15,
        "citations": 0.15,
        "backlinks": 0.10,
        "verified": 0.10,
        "no-repeats": 0.10,
    },
    "reference": {
        "description": 0.15,
        "author": 0.10,
        "source-urls": 0.25,
        "citations": 0.20,
        "links": 0.10,
        "backlinks": 0.10,
        "no-repeats": 0.10,
    },
    "concept": {
        "description": 0.15,
        "source-urls": 0.15,
        "citations": 0.25,
        "links": 0.15,
        "backlinks": 0.15,
        "verified": 0.05,
        "no-repeats": 0.10,
    },
}
# The criteria that a property meets, each with the names that people give it.
PROPERTIES = {
    "description": ("description",),
    "role": ("role", "job_title", "occupation"),
    "organization": ("organization", "organisation", "org", "company", "affiliation"),
    "website": ("website", "url", "homepage"),
    "author": ("author", "authors", "creator", "publisher"),
}


class Criterion(NamedTuple):
    """One item of a completeness rubric, with its weight and how far the page meets it."""

    name: str
    weight: float
    met: float  # from 0 to 1


def type_of(settings: Settings, path: str, page: Page) -> str:
    """Return the page's type: the one that it is adopted as, or else its `type` property."""
    adopted = adoption_of(settings, path, page)
    return adopted.type if adopted else fields.word(page, "type")


def evidence(view: View, path: str) -> SourceCoverage:
    """Return the page's citation counts, crediting its `source_url`, which covers all of a reference."""
    page = view.page(path)
    found = _with_sources_in_vault(view, path, page)
    if not fields.source_url(page) or fields.word(page, "source_status") == "unverified":
        return found
    if fields.is_covered(page, type_of(view.settings, path, page)):
        return found._replace(traced=found.claims, first_untraced=0, urls=found.urls or 1)
    by_agent = fields.word(page, "agent") not in ("", OWNER)
    return found if by_agent else found._replace(urls=found.urls or 1)


def _with_sources_in_vault(view: View, path: str, page: Page) -> SourceCoverage:
    """Count as traced the claims whose citation or, if uncited, whose page's `source` leads to a source."""
    named = fields.text(page, "source") if page.uncited else ""
    links = [one for one in page.links if one.place == "property" and one.target in named] if named else []
    claims = [*page.cited_claims, *(CitedClaim(one.line, tuple(links)) for one in page.uncited if links)]
    leads_to_source = cache(lambda reference: is_checkable(view, reference, path))
    traced = {one.line for one in claims if any(map(leads_to_source, one.references))}
    if not traced:
        return page.evidence
    others = {one.line for group in (page.cited_claims, page.uncited) for one in group} - traced
    return page.evidence._replace(
        traced=page.evidence.traced + len(traced), first_untraced=min(others, default=0)
    )


def breakdown(view: View, path: str, today: datetime.date) -> list[Criterion]:
    """Score each criterion in the rubric of the page's type. Other types use the concept rubric."""
    page, found = view.page(path), evidence(view, path)
    age = days_since_verified(page, today)
    tests: dict[str, Callable[[], float]] = {
        "source-urls": lambda: found.urls > 0,
        "timeline": lambda: found.entries > 0,
        "citations": lambda: found.claims and found.traced / found.claims,
        "links": lambda: any(map(is_markdown, view.cited(path))),
        "backlinks": lambda: _is_referred_to(view, path),
        "verified": lambda: age is not None and age <= FRESH_DAYS,
        "no-repeats": lambda: found.claims > 0 and found.repeats <= found.blocks * TOLERATED_REPEATS,
    }

    def met(name: str) -> float:
        return tests[name]() if name in tests else any(fields.has(page, key) for key in PROPERTIES[name])

    rubric = RUBRICS.get(type_of(view.settings, path, page), RUBRICS["concept"])
    return [Criterion(name, weight, round(float(met(name)), 2)) for name, weight in rubric.items()]


def completeness(view: View, path: str, today: datetime.date) -> float:
    """Return a score from 0 to 1, at most the share of the page that is not repetition."""
    found = view.page(path).evidence
    earned = sum(one.weight * one.met for one in breakdown(view, path, today))
    return round(min(earned, 1 - found.repeats / (found.blocks or 1)), 2)


def _is_referred_to(view: View, path: str) -> bool:
    return any(
        view.settings.tier(other) in ("durable", "journal", "other")
        and path in view.cited(other)
        and view.may_name(other, path)
        and not conflict_original(other)
        for other in view.having(link_name(path))
    )


def verified_on(page: Page) -> datetime.date | None:
    return read_date(fields.value(page, "last_verified"))


def days_since_verified(page: Page, today: datetime.date) -> int | None:
    """Return the days since `last_verified`, or None if unset or over a day in the future."""
    day = verified_on(page)
    return max((today - day).days, 0) if day and (day - today).days <= 1 else None


def confidence(view: View, path: str, today: datetime.date) -> float | None:
    """Return 1 on the day of `last_verified`, halving with each half-life. None if never verified."""
    page = view.page(path)
    if (age := days_since_verified(page, today)) is None:
        return None
    half_life = view.settings.half_lives.get(type_of(view.settings, path, page), USUAL_HALF_LIFE)
    return round(float(0.5 ** (age / half_life)), 2)
