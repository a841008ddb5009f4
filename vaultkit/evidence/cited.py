"""The texts that a claim is judged against."""

import hashlib
from collections.abc import Callable, Iterator
from functools import cached_property, lru_cache
from typing import NamedTuple

from vaultkit.checks.sources import cited_files, why_no_source
from vaultkit.checks.view import View
from vaultkit.evidence.agent_text import AgentText
from vaultkit.evidence.claims import Claim, property_references
from vaultkit.evidence.source import Source
from vaultkit.markdown import fields
from vaultkit.markdown.excerpts import excerpt
from vaultkit.markdown.model import Link, Reference
from vaultkit.markdown.origins import KEYS, keys_in
from vaultkit.markdown.paths import is_markdown
from vaultkit.markdown.reading.body import why_not_text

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
    part: SourceText | None

    def line_of(self, quote: str) -> int:
        """Return the line on which a quote starts: in the cited part, if it stands there."""
        text = self.whole.text
        start = text.find(self.part.text) if self.part and quote in self.part.text else 0
        return text.count("\n", 0, text.find(quote, start)) + 1


class Sources:
    """Finds and reads the sources of claims. `view` and `read` give only what the caller may see."""

    def __init__(self, view: View, read: Callable[[str], bytes], agent_text: AgentText) -> None:
        self._view, self._read, self._agent_text = view, read, agent_text
        self._shortened: set[str] = set()  # the sources from which agents' text was left out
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
            if not (files := cited_files(self._view, reference, path)):
                is_link = isinstance(reference, Link)
                yield "its link leads nowhere" if is_link else "the cited URL was never imported"
            for file in files:
                yield from self._open(file, reference.anchor if isinstance(reference, Link) else "", path)

    def _open(self, file: str, anchor: str, page: str) -> Iterator[Cited | str]:
        if reason := why_no_source(self._view, file, page, is_accepted=self._agent_text.is_accepted(file)):
            yield reason
            return
        whole = self._whole(file)
        if file in self._shortened:
            yield f"what an agent wrote in {file} was left out, as nobody has reviewed it"
        if whole.text.strip():
            yield Cited(whole, self._part(file, anchor) if anchor else None)
        elif file not in self._shortened:
            yield f"{file} has no text"

    def _read_whole(self, path: str) -> SourceText:
        data = self._read(path) if is_markdown(path) else b""
        if (reviewed := self._agent_text.left_out(path, data)) != data:
            self._shortened.add(path)
        text = "" if why_not_text(data) else reviewed.decode()
        return SourceText(path, text, fields.title(path, self._view.page(path)))

    def _read_part(self, path: str, anchor: str) -> SourceText | None:
        whole = self._whole(path)
        data = whole.text.encode()
        span = excerpt(data, anchor)
        return SourceText(path, data[slice(*span)].decode(), whole.title) if span else None
