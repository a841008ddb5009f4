"""The checks behind the doctor's gates: one function for each, which returns its symptoms."""

import re
from collections.abc import Mapping
from datetime import date
from typing import NamedTuple

from vaultkit.checks import scores
from vaultkit.checks.counting import counted_pages
from vaultkit.checks.intake import pending_observations, thinness
from vaultkit.checks.runner import Verdict
from vaultkit.checks.scores import type_of
from vaultkit.checks.unlinked import orphans
from vaultkit.config import PRIVATE_FOLDER
from vaultkit.features.health.survey import Case, Survey, Symptom
from vaultkit.markdown import fields
from vaultkit.markdown.dates import read_date
from vaultkit.markdown.names import name_key, nearly_same
from vaultkit.markdown.namesakes import are_different_entities
from vaultkit.markdown.paths import folder_of, in_private_folder
from vaultkit.wording import counted

SHORT_LIVED_DAYS = 365  # a type with a half-life up to this is time-sensitive
SMALLEST_PILE = 10  # drafts; fewer are no pile, however small the atlas
MAX_COMPARED = 20  # names with the same letters

_PLACEHOLDER = re.compile(r"\{\{|<%")  # a template's title, wherever it is kept


class GateInspection(NamedTuple):
    """What one gate examined, and the symptoms that it found."""

    scope: str  # what was judged, in words
    figures: dict[str, int]
    symptoms: list[Symptom]


def descriptions(survey: Survey) -> GateInspection:
    """Find pages without a type, or without a useful description."""
    view = survey.view
    pages, drafts = [*survey.subjects, *survey.drafts], survey.drafts
    missing = [
        verdict for verdict in survey.violations_of("schema") if _lacks_type_or_description(survey, verdict)
    ]
    thin, blank = [], []
    for path in pages:
        if (page := view.page(path)).unreadable:
            continue
        if view.tier(path) == "other":
            if not (fields.description(page) or page.links or page.properties or page.headings[1:]):
                blank.append(Case(path, "no description, opening sentence, link or property"))
        elif fields.has(page, "description") and (reason := thinness(path, page)):
            thin.append(Case(path, reason))
    step = 'say why one would search for the page: `vault set PAGE description "…"`'
    kinds = {key: [one for one in missing if one.violation.key == key] for key in ("type", "description")}
    return GateInspection(
        f"{counted(len(pages) - len(drafts), survey.noun)} and {counted(len(drafts), 'draft')}",
        {"pages": len(pages)},
        [
            survey.from_findings("no_type", "without a type", kinds["type"], "`vault set PAGE type TYPE`"),
            survey.from_findings("no_description", "without a description", kinds["description"], step),
            survey.symptom("thin_description", "with a thin description", thin, pages, step),
            survey.symptom("blank", "with nothing for a listing to show", blank, pages, step),
        ],
    )


def _lacks_type_or_description(survey: Survey, verdict: Verdict) -> bool:
    key = verdict.violation.key
    return key in ("type", "description") and not fields.has(survey.view.page(verdict.path), key)


def properties(survey: Survey) -> GateInspection:
    """Find unreadable pages, invalid properties and faulty timelines."""
    wrong = [
        verdict
        for verdict in survey.violations_of("schema")
        if not _lacks_type_or_description(survey, verdict)
    ]
    pages = len(counted_pages(survey.view))
    step = "`vault check PAGE` says what to write"
    return GateInspection(
        counted(pages, "page"),
        {"pages": pages},
        [
            survey.from_findings(
                "unreadable",
                "that cannot be read",
                survey.violations_of("unreadable"),
                "repair each in a text editor; until then it counts as private",
            ),
            survey.from_findings("schema", "missing or wrong propert(y|ies)", wrong, step),
            survey.from_findings("timeline", "timeline fault(|s)", survey.violations_of("timeline"), step),
        ],
    )


def sources(survey: Survey) -> GateInspection:
    """Find claims without a source, or with none that can be checked."""
    view, uncited = survey.view, survey.violations_of("uncited", "bare-tweet")
    asked = [
        path for path in survey.current if view.is_knowledge(path) and view.severity("uncited", path) != "off"
    ]
    evidence = {path: scores.evidence(view, path) for path in asked}
    claims = sum(one.claims for one in evidence.values())
    traced = sum(one.traced for one in evidence.values())
    reported = {verdict.path for verdict in uncited}
    hearsay = [
        Case(path, f"line {one.first_untraced}: {one.claims - one.traced} of {one.claims} not traced")
        for path, one in sorted(evidence.items(), key=lambda item: item[1].traced - item[1].claims)
        if one.traced < one.claims and path not in reported
    ]
    return GateInspection(
        f"{traced:,} of {counted(claims, 'claim')} traced" if survey.durable else "no durable page to judge",
        {"claims": claims, "traced": traced},
        [
            survey.from_findings(
                "uncited", "without a source", uncited, "add [Source: who or what, YYYY-MM-DD] or a footnote"
            ),
            survey.symptom(
                "second_hand",
                "page(|s) with sources that can't be checked",
                hearsay,
                asked,
                "cite the source itself, by a link or URL, in place of a bare label, `via …` or `unverified`",
            ),
        ],
    )


def privacy(survey: Survey) -> GateInspection:
    """Find secrets, personal numbers, and private or temporary pages in the wrong folder."""
    view = survey.view
    shared = [path for path in counted_pages(view) if not in_private_folder(path)]
    # An unreadable page is private only as a precaution, and `properties` reports it.
    exposed = [
        Case(path, "its `sensitivity` makes it private, but git and Syncthing copy it")
        for path in view.pages()
        if not in_private_folder(path) and view.settings.tier(path) != "template"
        if view.is_private(path) and not view.page(path).unreadable
    ]
    hide = f"`vault mv PAGE {PRIVATE_FOLDER}/`; what was committed stays in git's history"
    folders = view.settings.folders
    return GateInspection(
        counted(len(shared), "shared page"),
        {"pages": len(shared)},
        [
            survey.from_findings(
                "secrets", "secret(|s)", survey.violations_of("secret"), "remove each, and revoke it"
            ),
            survey.from_findings(
                "misplaced",
                "temporal or draft page(|s) in a durable folder",
                survey.violations_of("containment"),
                f"`vault mv` it to {folders.journal}/, or a draft to {folders.intake}/",
            ),
            survey.symptom("exposed", f"private page(|s) outside {PRIVATE_FOLDER}/", exposed, shared, hide),
            survey.from_findings(
                "personal_data", "personal number(|s)", survey.violations_of("personal-data"), hide
            ),
        ],
    )


def freshness(survey: Survey) -> GateInspection:
    """Find time-sensitive pages that were never verified, or too long ago."""
    view, most = survey.view, survey.limits.verified_days
    pages = [path for path in survey.current if _is_time_sensitive(survey, path)]
    ages = {path: scores.days_since_verified(view.page(path), survey.today) for path in pages}
    stale = _older({path: age for path, age in ages.items() if age}, most, "verified {:,} days ago")
    undated = [path for path in pages if ages[path] is None and view.is_knowledge(path)]
    never = [Case(path, "never verified") for path in sorted(undated, key=lambda one: -survey.referrers[one])]
    step = "read the page, and if it still holds, `vault verify PAGE`"
    return GateInspection(
        counted(len(pages), "time-sensitive page"),
        {"pages": len(pages)},
        [
            survey.symptom("stale", f"not verified in {most} days", stale, pages, step),
            # Every new page starts so, and a week of good work must not fail the gate.
            survey.symptom("never_verified", "never verified", never, pages, step, can_fail=False),
        ],
    )


def _is_time_sensitive(survey: Survey, path: str) -> bool:
    settings, page = survey.view.settings, survey.view.page(path)
    if said := fields.word(page, "time_sensitive"):
        return said in ("true", "yes")
    kind = scores.type_of(settings, path, page)
    short_lived = kind in settings.half_lives and settings.half_lives[kind] <= SHORT_LIVED_DAYS
    return short_lived or kind in ("person", "organization")


def backlog(survey: Survey) -> GateInspection:
    """Find old drafts, and too many drafts for the number of durable pages."""
    limits, drafts, durable = survey.limits, survey.drafts, len(survey.durable)
    ages = _ages(survey, {path: survey.arrival(path) for path in drafts})
    old = _older(ages, limits.intake_days, "{:,} days old")
    allowed = max(durable * limits.intake_percent // 100, SMALLEST_PILE - 1)
    excess = max(len(drafts) - allowed, 0)
    step = "`vault triage` promotes what is ready, and `vault review` goes through the rest"
    return GateInspection(
        f"{counted(len(drafts), 'draft')} against {counted(durable, 'durable page')}",
        {"drafts": len(drafts), "durable": durable},
        [
            survey.symptom("old", f"older than {limits.intake_days} days", old, drafts, step),
            Symptom("excess", "too many", excess, [], "WARN" if excess else "PASS", step),
        ],
    )


def links(survey: Survey) -> GateInspection:
    """Find broken links and back-links, orphans, duplicates, conflicts and overdue observations."""
    view, pages, most = survey.view, survey.current, survey.limits.observation_days
    broken = survey.violations_of("broken-link", "broken-anchor")
    # The review page is made anew by each triage, and no repair touches it.
    backlinks = survey.violations_of("missing-backlink", "stale-backlink")
    backlinks = [one for one in backlinks if view.settings.tier(one.path) != "review"]
    observed, pending = view.pages("observation"), pending_observations(view)
    ages = _ages(survey, {path: read_date(fields.value(view.page(path), "observed")) for path in pending})
    overdue = _older(ages, most, "has waited {:,} days")
    scope = counted(len(pages), f"current {survey.noun}" if pages != survey.subjects else survey.noun)
    return GateInspection(
        f"{scope} and {counted(len(pending), 'pending observation')}" if pending else scope,
        {"pages": len(pages), "pending_observations": len(pending)},
        [
            survey.from_findings(
                "backlinks",
                "back-link(|s) missing or stale",
                backlinks,
                "`vault doctor --apply`",
            ),
            survey.from_findings(
                "sync_conflicts",
                "sync conflict(|s)",
                survey.violations_of("sync-conflict"),
                "`vault sync merge`",
            ),
            survey.from_findings(
                "broken_links",
                "broken link(|s) in the vault",
                broken,
                "`vault check PAGE` suggests corrections; after a rename in git, `vault doctor --apply`",
            ),
            survey.symptom(
                "duplicates",
                "likely duplicate(|s)",
                _duplicates(survey),
                pages,
                "`vault merge KEEP DUPLICATE`",
            ),
            survey.symptom(
                "orphans", "orphan(|s)", _orphans(survey), pages, "`vault reweave --all` finds links"
            ),
            survey.symptom(
                "overdue_observations",
                f"observation(|s) older than {most} days",
                overdue,
                observed,
                "`vault observations` lists them, to promote or archive",
            ),
            survey.from_findings(
                "file_names", "unportable name(|s)", survey.violations_of("file-name"), "`vault mv FROM TO`"
            ),
        ],
    )


def _ages(survey: Survey, days: Mapping[str, date | None]) -> dict[str, int]:
    return {path: (survey.today - day).days for path, day in days.items() if day}


def _older(ages: dict[str, int], most: int, remark: str) -> list[Case]:
    oldest_first = sorted(ages, key=lambda path: -ages[path])
    return [Case(path, remark.format(ages[path])) for path in oldest_first if ages[path] > most]


def _orphans(survey: Survey) -> list[Case]:
    alone = orphans(survey.view, survey.current)
    return [Case(path, "no link leads to it or from it") for path in alone if len(survey.current) > 1]


def _duplicates(survey: Survey) -> list[Case]:
    """Return each page that has the same name as an earlier page of its type, or nearly so.

    People keep namesakes apart by folders, so their own notes need the same title and folder to count.
    """
    view, found = survey.view, []
    met: dict[str, tuple[tuple[str, str], ...]] = {}  # compact, since it has every name in the vault
    for path in survey.current:
        page, bound = view.page(path), survey.is_bound(path)
        title = fields.title(path, page)
        if fields.has(page, "disambiguator") or _PLACEHOLDER.search(title):
            continue
        twins = []
        for key in map(name_key, fields.names(path, page) if bound else [title]):
            kind = type_of(view.settings, path, page)
            group = f"{kind}\0{_letters(key)}" if bound else f"{folder_of(path)}/{key}"
            alike = met.get(group, ())
            twins += [other for other, its in alike if other != path and nearly_same(key, its)]
            met[group] = (*alike, (path, key))[:MAX_COMPARED]
        if twins := [one for one in twins if not are_different_entities(path, page, one, view.page(one))]:
            other = twins[0] if survey.shown(twins[0]) else "another page"
            found.append(
                Case(path, f"shares a title or alias with {other.removeprefix(f'{folder_of(path)}/')}")
            )
    return found


def _letters(key: str) -> str:
    """Return a key that ignores spacing, word order, 'the', a plural's s and swapped letters."""
    return "".join(sorted(key.removeprefix("the ").replace(" ", "").replace("s", "")))
