"""The texts that a claim is judged against."""

import hashlib
from collections.abc import Callable, Iterator
from functools import cached_property, lru_cache
from typing import NamedTuple

from vaultkit.checks.sources import CitedFiles, why_no_source
from vaultkit.checks.view import View
from vaultkit.evidence.claims import Claim, property_references
from vaultkit.evidence.source import Source
from vaultkit.markdown import fields
from vaultkit.markdown.excerpts import excerpt
from vaultkit.markdown.model import Link
from vaultkit.markdown.origins import KEYS, keys_in
from vaultkit.markdown.paths import is_markdown
from vaultkit.markdown.reading.body import why_not_text
from vaultkit.markdown.reading.references import Reference

KEPT_TEXTS = 32  # split into sentences, in memory


class SourceText:
    """A file's text, or a part of it. It is split into sentences only if a claim has to be judged."""

    def __init__(self, path: str, text: str, title: str) -> None:
        self.path, self.text, self.title = path, text, title
        self.digest = hashlib.sha256(f"{title}\0{text}".encode(errors="replace")).hexdigest()

    @cached_property
    def source(self) -> Source:
        return Source(self.text, self.title)


class Cited(NamedTuple):
    """A source, with the section, block or page of it that a citation names."""

    whole: SourceText
    anchor: str = ""
    part: SourceText | None = None


class Sources:
    """Finds and reads the sources of claims. `view` and `read` give only what the caller may see."""

    def __init__(self, view: View, read: Callable[[str], bytes]) -> None:
        self._view, self._read, self._files = view, read, CitedFiles(view)
        self._whole = lru_cache(KEPT_TEXTS)(self._read_whole)
        self._part = lru_cache(KEPT_TEXTS)(self._read_part)
        self._of_page = lru_cache(1)(lambda path: tuple(property_references(view.page(path))))

    def references(self, path: str, claim: Claim) -> tuple[Reference, ...]:
        """Return what a claim's citations refer to or, failing that, what its page's `source` does.

        Outside intake a bare label stands: the page may have gained the claim since it came from there.
        """
        is_label = claim.is_cited and self._view.settings.tier(path) != "intake"
        if claim.references or is_label or keys_in(self._view.page(path), KEYS):
            return claim.references
        return self._of_page(path)

    def find(self, path: str, claim: Claim) -> Iterator[Cited | str]:
        """Yield each source of a claim or, for a reference that gives no text, the reason."""
        for reference in self.references(path, claim):
            if not (files := self._files.find(reference, path)):
                is_link = isinstance(reference, Link)
                yield "its link leads nowhere" if is_link else "the cited URL was never imported"
            for file in files:
                if reason := why_no_source(self._view, file, path):
                    yield reason
                elif not (whole := self._whole(file)).text.strip():
                    yield f"{file} has no text"
                elif isinstance(reference, Link) and reference.anchor:
                    yield Cited(whole, reference.anchor, self._part(file, reference.anchor))
                else:
                    yield Cited(whole)

    def _read_whole(self, path: str) -> SourceText:
        data = self._read(path) if is_markdown(path) else b""
        text = "" if why_not_text(data) else data.decode()
        return SourceText(path, text, fields.title(path, self._view.page(path)))

    def _read_part(self, path: str, anchor: str) -> SourceText | None:
        whole = self._whole(path)
        data = whole.text.encode()
        span = excerpt(data, anchor)
        return SourceText(path, data[slice(*span)].decode(), whole.title) if span else None
