"""Compares the claims of some pages with what the vault says elsewhere of the same subjects."""

import datetime
import re
from collections.abc import Callable, Iterable, Iterator, Sequence
from functools import cache, cached_property, lru_cache, partial
from itertools import chain, islice
from typing import NamedTuple
from urllib.parse import unquote

from vaultkit.checks.lookup import pages_called
from vaultkit.checks.sources import cited_files
from vaultkit.checks.view import View
from vaultkit.disk.progress import with_progress
from vaultkit.evidence.claims import Claim, property_references, read_claims
from vaultkit.evidence.disagreeing import Sieve, disagreement, sieve, topics, yields_only_to_denial
from vaultkit.evidence.statements import Statement, Topic, opening_name
from vaultkit.evidence.terms import may_deny
from vaultkit.git import history
from vaultkit.markdown import fields
from vaultkit.markdown.dates import read_date, read_month
from vaultkit.markdown.paths import conflict_original, fold, is_hub, is_markdown, stem_of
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
_BLOCK_END = re.compile(r"\n[ \t\r]*(?:\n|[-*+] )")  # no sentence goes on past a blank line or a bullet
_WORD = re.compile(r"[^\W_]+")
_LINK_DEFINITION = re.compile(r"\]:[ \t]*(?![ \t]|https?:)")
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
        self._is_comparable = cache(partial(is_comparable, view))
        self._paths = list(filter(self._is_comparable, paths))
        self._read, self._names = cache(manager.read), cache(self._find_names)
        self._claims, self._pages_on = cache(self._read_claims), cache(self._find_pages_on)
        self._lowered = cache(lambda path: self._read(path).decode(errors="replace").lower())
        self._blocks = cache(lambda path: _BLOCK_END.split(self._lowered(path)))
        self._lowered_claims = cache(lambda path: [claim.text.lower() for claim in self._claims(path)])
        self._denials = cache(lambda path: list(filter(may_deny, self._blocks(path))))
        self._near, self._denials_near = cache(self._find_near), cache(self._find_denials_near)
        self._is_denied = cache(lambda may_have: bool(may_have.passing(self._searched_denials)))
        self._passing = lru_cache(4096)(self._find_passing)
        self._alike = cache(self._find_alike)  # pages from one template repeat their sentences
        self._pages_called, self._last_commit = cache(self._find_pages), cache(self._find_last_commit)

    def disagreements(self, is_due: Callable[[str], bool] = bool) -> list[Disagreement]:
        """Return each pair of claims that disagree, of which one is on a given page that `is_due`."""
        found: dict[str, Disagreement] = {}
        paths = filter(is_due, with_progress("Comparing pages", self._paths))
        for side in (Side(path, claim) for path in paths for claim in self._claims(path)):
            statement = self._statement(side)
            for names in self._subjects(side):
                alike = (self._rivals(statement, names, topic) for topic in topics(statement, names))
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
        return sorted(filter(self._is_comparable, pages))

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
        return [path for path in found if path and self._is_comparable(path)]

    @cached_property
    def _searched(self) -> list[tuple[str, bytes]]:
        """The pages in which subjects are looked for by name, each with its text in lower case."""
        found: dict[str, bytes] = {}
        others = chain.from_iterable(map(self._view.paths, ("durable", None)))
        for path in filter(self._is_comparable, chain(self._paths, others)):
            found[path] = self._lowered(path).encode()  # bytes are searched faster than wide characters
            if len(found) == MOST_SEARCHED:
                break
        return list(found.items())

    @cached_property
    def _searched_denials(self) -> list[str]:
        return [block for path, _ in self._searched for block in self._denials(path)]

    def _find_near(self, names: Names) -> tuple[set[str], list[str]]:
        """Return a subject's own pages, and those together with the pages that link to them."""
        own = [path for name in names for path in self._pages_called(name)]
        linking = (one for path in own for one in self._view.referrers(path) if self._is_comparable(one))
        return set(own), [*own, *islice(linking, MOST_PAGES)]

    def _find_denials_near(self, names: Names) -> list[str]:
        return [block for path in self._near(names)[1] for block in self._denials(path)]

    def _find_pages_on(self, names: Names) -> tuple[set[str], list[str]]:
        """Return a subject's own pages, and those together with the pages that link to it or name it."""
        own, near = self._near(names)
        wanted = {name.lower().encode(errors="surrogatepass") for name in names}
        named = {path for name in wanted for path, text in self._searched if name in text}
        naming = (path for path, _ in self._searched if path in named) if named else ()
        return own, list(dict.fromkeys([*near, *islice(naming, MOST_PAGES)]))

    def _rivals(self, statement: Statement, names: Names, topic: Topic) -> list[Side]:
        """Return the claims that share a topic with a statement, unless surely none of them disagrees."""
        may_have = sieve(statement, topic)
        is_safe = yields_only_to_denial(statement, names, topic) and not (
            self._is_denied(may_have) or may_have.passing(self._denials_near(names))
        )
        return [] if is_safe else self._alike(names, topic, may_have)

    def _find_alike(self, names: Names, topic: Topic, may_have: Sieve) -> list[Side]:
        """Return the claims on a subject that have a topic, up to one too many."""
        sides = self._sieved(names, may_have)
        alike = (side for side in sides if topic in topics(self._statement(side), names))
        return list(islice(alike, MOST_ALIKE + 1))

    def _sieved(self, names: Names, may_have: Sieve) -> Iterator[Side]:
        """Yield the claims on a subject that pass a sieve. They are read only if a paragraph passes."""
        (own, paths), wanted = self._pages_on(names), [name.lower() for name in names]
        spellings = [_WORD.findall(fold(name)) for name in (*names, *map(stem_of, own))]
        for path in map(paths.__getitem__, may_have.passing(list(map(self._lowered, paths)))):
            blocks = self._passing(path, may_have)
            if not blocks or not (path in own or self._may_mention(path, blocks, spellings)):
                continue
            for at in may_have.passing(texts := self._lowered_claims(path)):
                side = Side(path, self._claims(path)[at])
                is_named = path in own or any(name in texts[at] for name in wanted)
                if is_named or not own.isdisjoint(self._linked(side)):
                    yield side

    def _find_passing(self, path: str, may_have: Sieve) -> list[str]:
        return list(map((blocks := self._blocks(path)).__getitem__, may_have.passing(blocks)))

    def _may_mention(self, path: str, blocks: Iterable[str], spellings: Sequence[list[str]]) -> bool:
        """Whether a paragraph has all the words of a name, or may link to it by a reference."""
        texts = (fold(unquote(block)) for block in blocks)
        is_named = any(all(word in text for word in words) for text in texts for words in spellings)
        return is_named or bool(_LINK_DEFINITION.search(self._lowered(path)))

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
