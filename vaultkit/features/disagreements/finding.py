"""Compares the claims of some pages with what the vault says elsewhere of the same subjects."""

import datetime
import re
from collections.abc import Iterable, Iterator, Sequence
from functools import cache, cached_property
from itertools import islice
from typing import NamedTuple

from vaultkit.checks.lookup import pages_called
from vaultkit.checks.sources import cited_files
from vaultkit.checks.view import View
from vaultkit.evidence.claims import Claim, property_references, read_claims
from vaultkit.evidence.disagreeing import Statement, Topic, disagreement, opening_name, sieve, topics
from vaultkit.git import history
from vaultkit.markdown import fields
from vaultkit.markdown.dates import read_date, read_month
from vaultkit.markdown.paths import conflict_original, is_hub, is_markdown, stem_of
from vaultkit.markdown.reading.body import why_not_text
from vaultkit.privacy.redaction import names_private
from vaultkit.review.ticks import digest
from vaultkit.writer.manager import TransactionManager

MOST_PAGES = 50  # that are read on one subject
MOST_SEARCHED = 500  # pages in which a subject is looked for by name, besides those that link to it
MOST_ALIKE = 20  # statements on one topic; more are rows of a list, and no facts of one thing
NAME_WORDS = 4

_OPENING = re.compile(r"(?:(?:In|On|Since) [^,]{1,20}, )?(?:[Tt]he )?([^,:;]*)")
_CITED_DAY = re.compile(rb"(?:(?!\n\s*\n).)*?\[Source:[^\n]*?, (\d{4}-\d\d-\d\d)", re.DOTALL)
_DATE_KEYS = ("source_date", "date", "updated", "created")

Names = tuple[str, ...]  # of one subject


class Side(NamedTuple):
    """A claim, with its page and its date."""

    path: str
    claim: Claim
    date: datetime.date | None = None


class Disagreement(NamedTuple):
    """Two claims that can't both be true, the older first."""

    sides: tuple[Side, Side]
    difference: str

    @property
    def key(self) -> str:
        """A hash that stays the same while the two sentences do, wherever their pages move."""
        return digest(*sorted(side.claim.text for side in self.sides))


def is_comparable(view: View, path: str) -> bool:
    """Whether a file is a shared note or draft that still stands."""
    if not is_markdown(path) or view.tier(path) not in ("durable", "intake", "journal", "other"):
        return False
    is_note = not (is_hub(path) or conflict_original(path)) and view.is_shared(path)
    return is_note and view.is_editable(path) and not fields.is_retired(view.page(path))


class Comparer:
    """Finds disagreements in one view. It reads no private page."""

    def __init__(self, manager: TransactionManager, view: View, paths: Sequence[str]) -> None:
        self._manager, self._view = manager, view
        self._paths = [path for path in paths if is_comparable(view, path)]
        self._read, self._names = cache(manager.read), cache(self._find_names)
        self._claims, self._pages_on = cache(self._read_claims), cache(self._find_pages_on)
        self._lowered = cache(lambda path: self._read(path).decode(errors="replace").lower())
        self._pages_called, self._last_commit = cache(self._find_pages), cache(self._find_last_commit)

    def disagreements(self) -> list[Disagreement]:
        """Return each pair of claims that disagree, of which one is on the given pages."""
        found: dict[str, Disagreement] = {}
        for side in (Side(path, claim) for path in self._paths for claim in self._claims(path)):
            for names in self._subjects(side):
                statement = self._statement(side)
                found_on = (self._alike(statement, names, topic) for topic in topics(statement, names))
                alike = (list(islice(sides, MOST_ALIKE + 1)) for sides in found_on)
                others = {other for sides in alike if len(sides) <= MOST_ALIKE for other in sides}
                for other in sorted(
                    others, key=lambda other: (other.path, other.claim.line, other.claim.text)
                ):
                    if one := self._compare(other, side, names):
                        found.setdefault(one.key, one)
        return list(found.values())

    def _read_claims(self, path: str) -> list[Claim]:
        data = self._read(path)
        return [] if why_not_text(data) else read_claims(data)

    def _find_names(self, path: str) -> Names:
        return tuple(fields.names(path, self._view.page(path)))

    def _find_pages(self, name: str) -> list[str]:
        view = self._view
        pages = {*pages_called(view, name), *view.resolver.namesakes(f"{name}.md")}
        return sorted(path for path in pages if is_comparable(view, path))

    def _subjects(self, side: Side) -> Iterable[Names]:
        """Return what a claim may be about: its page, those that it links to, and its opening name."""
        opening = _OPENING.match(side.claim.text)
        words = opening[1].split()[:NAME_WORDS] if opening else []
        starts = [re.sub(r"['’]s$", "", " ".join(words[:count])) for count in range(len(words), 0, -1)]
        named = next(filter(None, map(self._pages_called, starts)), [])
        subjects = dict.fromkeys(map(self._names, (side.path, *named, *self._linked(side))))
        if not named and (name := opening_name(" ".join(words))):
            subjects[name,] = None
        return subjects

    def _linked(self, side: Side) -> list[str]:
        found = (self._view.resolver.resolve(link.target, side.path) for link in side.claim.links)
        return [path for path in found if path and is_comparable(self._view, path)]

    @cached_property
    def _searched(self) -> list[str]:
        view = self._view
        paths = dict.fromkeys([*self._paths, *view.pages("durable"), *view.pages()])
        return list(islice((path for path in paths if is_comparable(view, path)), MOST_SEARCHED))

    def _find_pages_on(self, names: Names) -> tuple[set[str], list[str]]:
        """Return a subject's own pages, and those together with the pages that link to it or name it."""
        view, wanted = self._view, [name.lower() for name in names]
        own = [path for name in names for path in self._pages_called(name)]
        linking = (one for path in own for one in view.referrers(path) if is_comparable(view, one))
        naming = (path for path in self._searched if any(name in self._lowered(path) for name in wanted))
        return set(own), list(
            dict.fromkeys([*own, *islice(linking, MOST_PAGES), *islice(naming, MOST_PAGES)])
        )

    def _alike(self, statement: Statement, names: Names, topic: Topic) -> Iterator[Side]:
        """Yield the claims on a subject that share a topic with a statement."""
        (own, paths), may_have = self._pages_on(names), sieve(statement, topic)
        for path in (path for path in paths if may_have(self._lowered(path))):
            for side in (Side(path, claim) for claim in self._claims(path) if may_have(claim.text.lower())):
                is_named = any(name.lower() in side.claim.text.lower() for name in names)
                is_about = path in own or is_named or not own.isdisjoint(self._linked(side))
                if is_about and topic in topics(self._statement(side), names):
                    yield side

    def _statement(self, side: Side) -> Statement:
        is_entry = bool(side.claim.date or fields.temporal_kind(side.path, self._view.page(side.path)))
        title, *linked = (self._names(path)[0] for path in (side.path, *self._linked(side)))
        return Statement(side.claim.text, title, side.date, is_entry, tuple(linked))

    def _compare(self, one: Side, other: Side, names: Names) -> Disagreement | None:
        # Dates can only excuse a difference, and finding them may take git.
        if one == other or not disagreement(self._statement(one), self._statement(other), names):
            return None
        if any(self._is_left_out(*pair, names) for pair in ((one, other), (other, one))):
            return None
        dated = (side._replace(date=self._date(side)) for side in (one, other))
        older, newer = sorted(dated, key=lambda side: (side.date, side.path, side.claim.line))
        difference = disagreement(self._statement(older), self._statement(newer), names)
        return Disagreement((older, newer), difference) if difference else None

    def _is_left_out(self, side: Side, other: Side, names: Names) -> bool:
        """Whether a claim names a private page, or cites the other, which is for the evidence gate."""
        view, (path, claim, _) = self._view, side
        if names_private(view, path, claim.text, data=self._read(path)):
            return True
        if any(view.is_private(view.resolver.resolve(link.target, path) or "") for link in claim.links):
            return True
        if path == other.path:  # its sections may speak of different cases, so it must name its subject
            return not topics(Statement(claim.text), names) and not claim.text.startswith(("He ", "She "))
        cited = claim.references or property_references(view.page(path))
        return any(other.path in cited_files(view, reference, path) for reference in cited)

    def _date(self, side: Side) -> datetime.date:
        return next(filter(None, self._dates(side)), datetime.date.today())

    def _dates(self, side: Side) -> Iterator[datetime.date | None]:
        """Yield what dates a claim, the best first: its entry, citation, page and last commit."""
        path, claim, _ = side
        yield read_date(claim.date) or read_month(claim.date) or read_date(f"{claim.date}-01-01")
        if cited := _CITED_DAY.match(self._read(path).split(b"\n", claim.line - 1)[-1]):
            yield read_date(cited[1].decode())
        yield read_date(stem_of(path))
        yield from (read_date(fields.value(self._view.page(path), key)) for key in _DATE_KEYS)
        yield self._last_commit(path)

    def _find_last_commit(self, path: str) -> datetime.date | None:
        commits = history.log(self._manager.storage.require_repository(), path)
        return next((commit.time.date() for commit in commits), None)
