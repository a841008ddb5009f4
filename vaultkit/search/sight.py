"""What one reader may see of the index.

The index holds every word, so it only proposes. Where a page has a link that is hidden from the reader, a
term counts only if the screened text holds it too. Only the pages that a search gets to are looked at.
"""

from collections.abc import Callable, Collection, Iterable, Mapping
from functools import cache, partial

from vaultkit.checks.view import View
from vaultkit.pages.model import Page
from vaultkit.privacy.redaction import Sees, private_names
from vaultkit.search.index import TextIndex
from vaultkit.search.query import Term
from vaultkit.search.screenings import Screening, Screenings
from vaultkit.search.sections import written
from vaultkit.store.files import blob_id


class Sight:
    """That of a reader from whom nothing is hidden. It holds until the vault changes."""

    def __init__(
        self, index: TextIndex, view: View, paths: Mapping[int, str], read: Callable[[str], bytes]
    ) -> None:
        self._index, self._view, self._paths, self._read = index, view, paths, read

    def sees(self, page: int) -> bool:
        return page in self._paths

    def screened(self, page: int) -> Screening | None:
        """Nothing, if the page has nothing to hide."""
        return None

    def shown(self, page: int) -> tuple[Page, bytes]:
        """Its parse, and its bytes to quote from."""
        path = self._paths[page]
        return self._view.page(path), written(self._read(path))

    def page(self, page: int) -> Page:
        return screened.page if (screened := self.screened(page)) else self._view.page(self._paths[page])

    def shows(self, page: int, term: Term) -> bool:
        """Whether a term that the index finds in a page is in sight there."""
        return True

    def count(self, term: Term) -> int:
        """How many pages of the whole vault hold a term. None do, if the reader can see it nowhere."""
        return self._index.count(term)

    def holding(self, terms: Collection[Term]) -> Callable[[int], bool]:
        """A test of whether a page holds any of the terms in sight."""
        holders = {term: self._index.matching([term]) for term in terms}
        return lambda page: any(page in pages and self.shows(page, term) for term, pages in holders.items())

    def by_terms(self, pages: Iterable[int], terms: Collection[Term]) -> dict[tuple[Term, ...], list[int]]:
        """The pages, grouped by the terms that may count for them."""
        groups: dict[tuple[Term, ...], list[int]] = {}
        for page in pages:
            groups.setdefault(tuple(term for term in terms if self.shows(page, term)), []).append(page)
        return groups


class NarrowSight(Sight):
    """That of a reader who may not know of some files."""

    def __init__(self, whole: Sight, sees: Sees, screenings: Screenings) -> None:
        super().__init__(whole._index, whole._view, whole._paths, whole._read)
        self._sees, self._screenings = cache(sees), screenings
        self._screened: dict[int, Screening | None] = {}

    def sees(self, page: int) -> bool:
        return page in self._paths and self._sees(self._paths[page])

    def screened(self, page: int) -> Screening | None:
        if page not in self._screened:
            self._screened[page] = self._screen(page) if self._may_hide(page) else None
        return self._screened[page]

    def _may_hide(self, page: int) -> bool:
        """The index knows what screening would ask about, so the usual page need not even be read."""
        if (targets := self._index.targets(page)) is None:
            return True
        path, resolve = self._paths[page], self._view.resolver.resolve
        self._view.load(filter(None, (resolve(target, path) for target in targets)))
        return any(private_names(self._view, path, target, self._sees) for target in targets)

    def _screen(self, page: int) -> Screening:
        path = self._paths[page]
        return self._screenings.of(
            path, self._read(path), partial(private_names, self._view, path, sees=self._sees)
        )

    def shown(self, page: int) -> tuple[Page, bytes]:
        if not (screened := self.screened(page)):
            data = self._read(path := self._paths[page])
            if blob_id(data) == self._index.key(page):
                return self._view.page(path), written(data)
            screened = self._screen(page)  # it was saved just now, perhaps with a new link
        return screened.page, screened.data

    def shows(self, page: int, term: Term) -> bool:
        return not (screened := self.screened(page)) or self._screenings.holds(screened, term)

    def count(self, term: Term) -> int:
        pages = self._index.matching([term])
        return len(pages) if any(self.sees(page) and self.shows(page, term) for page in pages) else 0
