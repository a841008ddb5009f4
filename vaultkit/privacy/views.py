"""Views that hide some files from a reader, so that code which uses them needs no access checks."""

import hashlib
from collections.abc import Callable, Collection, Iterable, Iterator
from functools import cache, cached_property, partial
from typing import NamedTuple

from vaultkit.checks.view import View
from vaultkit.markdown.editing.redacting import is_unaffected, redact_hidden_links
from vaultkit.markdown.model import Page
from vaultkit.markdown.parse import parse
from vaultkit.markdown.paths import (
    holds_links,
    is_canvas,
)
from vaultkit.markdown.reading.body import why_not_text
from vaultkit.markdown.resolve import LinkResolver
from vaultkit.privacy.redaction import Sees, private_names


class FilteredView(View):
    """A view without the files that `sees` rejects. It tests every file only when all are listed."""

    def __init__(self, base: View, sees: Sees) -> None:
        self.base, self.sees = base, cache(sees)
        super().__init__(base.settings, _Files(base, self.sees), base.nested)
        self.read_former_names = lambda: base.former_names

    def page(self, path: str) -> Page:
        return self.base.page(path) if self.sees(path) else Page()

    def is_private(self, path: str, version: Page | None = None) -> bool:
        return self.base.is_private(path, version)

    def load(self, paths: Iterable[str]) -> None:
        self.base.load(paths)

    def having(self, term: str) -> Iterator[str]:
        return filter(self.sees, self.base.having(term))

    def terms_from(self, prefix: str) -> Iterator[str]:
        return (term for term in self.base.terms_from(prefix) if any(self.having(term)))

    @cached_property
    def daily_folder(self) -> str:
        return self.base.daily_folder

    @cached_property
    def resolver(self) -> LinkResolver:
        return _VisibleResolver(self.base.resolver, self.sees)


class RedactedParse(NamedTuple):
    """A cached parse of a redacted page, valid while its bytes and its links' visibility are unchanged."""

    digest: bytes
    answers: dict[str, list[str]]
    page: Page | None  # None if redaction changed nothing


class RedactedView(FilteredView):
    """A filtered view whose pages have no links to hidden files. `kept` is a cache that outlives it."""

    def __init__(
        self, base: View, sees: Sees, read: Callable[[str], bytes], kept: dict[str, RedactedParse]
    ) -> None:
        super().__init__(base, sees)
        self._read, self._kept = read, kept
        self._pages: dict[str, Page] = {}

    def page(self, path: str) -> Page:
        if path not in self._pages:
            is_text = holds_links(path) and path in self.files
            self._pages[path] = (self._redacted(path).page if is_text else None) or super().page(path)
        return self._pages[path]

    def _redacted(self, path: str) -> RedactedParse:
        data, hides = self._read(path), partial(private_names, self.base, path, sees=self.sees)
        digest, last = hashlib.sha256(data).digest(), self._kept.get(path)
        if last and last.digest == digest and all(hides(one) == names for one, names in last.answers.items()):
            return last
        answers: dict[str, list[str]] = {}

        def asking(target: str) -> list[str]:
            return answers.setdefault(target, hides(target))

        page, canvas = None, is_canvas(path)
        if not data or why_not_text(data):
            page = parse(data, canvas)
        elif canvas or not is_unaffected(data, self.base.page(path), asking):
            page = parse(redact_hidden_links(data, asking, canvas=canvas), canvas)
        self._kept[path] = RedactedParse(digest, answers, page)
        return self._kept[path]


class _Files(Collection[str]):
    def __init__(self, base: View, sees: Sees) -> None:
        self._base, self._sees = base, sees

    def __contains__(self, path: object) -> bool:
        return isinstance(path, str) and path in self._base.files and self._sees(path)

    def __iter__(self) -> Iterator[str]:
        self._base.load(self._base.files)
        return filter(self._sees, self._base.files)

    def __len__(self) -> int:
        return sum(1 for _ in self)


class _VisibleResolver(LinkResolver):
    """Link resolver that falls back to a visible file of the same name when a hidden one would win."""

    def __init__(self, base: LinkResolver, sees: Sees) -> None:
        super().__init__()
        self._base, self._sees = base, sees

    def namesakes(self, path: str) -> list[str]:
        return list(filter(self._sees, self._base.namesakes(path)))

    def spellings(self, path: str) -> list[str]:
        return list(filter(self._sees, self._base.spellings(path)))

    def resolve(self, target: str, origin: str) -> str | None:
        found = self._base.resolve(target, origin)
        if found is None or self._sees(found):
            return found
        return LinkResolver([*self.namesakes(target), *self.namesakes(f"{target}.md")]).resolve(
            target, origin
        )
