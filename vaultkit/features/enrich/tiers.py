"""Decide how much may be spent on enriching a page, and whether it needs enrichment."""

import datetime
from typing import NamedTuple

from vaultkit.checks.scores import breakdown, completeness, type_of
from vaultkit.checks.view import View
from vaultkit.markdown import fields
from vaultkit.markdown.paths import conflict_original

ENRICHER = "enrich"
ENTITIES = ("person", "organization")
COMPLETE = 0.9  # the rest is `last_verified`, which only a person can give
FILLABLE = ("role", "organization", "website", "source-urls", "timeline")


class Tier(NamedTuple):
    """A level of importance, with its spending limit and the depth of its cascade."""

    name: str
    links: int  # the pages that must link to one of this tier
    allowance: float  # US dollars, for the page and its whole cascade
    steps: int


TIERS = {
    tier.name: tier
    for tier in (Tier("high", 8, 0.10, 2), Tier("medium", 3, 0.02, 1), Tier("low", 0, 0.005, 0))
}


def is_stub(view: View, path: str) -> bool:
    """Return whether enrichment created the page."""
    return fields.word(view.page(path), "agent") == ENRICHER


def is_entity(view: View, path: str) -> bool:
    return view.is_knowledge(path) and type_of(view.settings, path, view.page(path)) in ENTITIES


def links_count(view: View, path: str) -> bool:
    """Return whether a page's links count toward importance. Stubs can't make each other important."""
    counts = view.settings.tier(path) in ("durable", "journal", "other")
    return counts and not (view.is_private(path) or conflict_original(path) or is_stub(view, path))


def links_in(view: View, path: str) -> int:
    """Return the number of pages whose links to this one count toward its importance."""
    return sum(path in view.cited(other) and links_count(view, other) for other in view.referrers(path))


def tier_of(view: View, path: str) -> Tier:
    """Return a page's tier, from its `importance` property or else from its incoming links."""
    if chosen := TIERS.get(fields.word(view.page(path), "importance")):
        return chosen
    links = links_in(view, path)
    return next(tier for tier in TIERS.values() if links >= tier.links)


def why_ineligible(view: View, path: str) -> str:
    """Return why a page is never looked up, even with `--again`, or ""."""
    if path not in view.files:
        return "it was moved or deleted"
    page = view.page(path)
    if view.is_private(path):
        cause = (
            "its properties cannot be read, so it counts as private" if page.unreadable else "it is private"
        )
        return f"{cause}, and nothing of it goes to a hosted service"
    if not (view.is_knowledge(path) and view.is_editable(path)):
        return "only durable pages are enriched; promote it, or adopt its folder"
    if fields.word(page, "importance") == "none":
        return "its importance is none"
    status = fields.word(page, "status")
    return f"it is {status}" if status in fields.RETIRED else ""


def is_complete(view: View, path: str, today: datetime.date) -> bool:
    """Return whether the page scores well, or lacks only what no lookup can supply."""
    lacks = any(one.name in FILLABLE and not one.met for one in breakdown(view, path, today))
    return not lacks or completeness(view, path, today) >= COMPLETE
