"""The texts that a claim is judged against."""

import hashlib
from collections.abc import Callable, Iterator
from functools import cached_property, lru_cache
from pathlib import Path
from typing import NamedTuple

from vaultkit.checks.sources import cited_files, why_no_source
from vaultkit.checks.view import View
from vaultkit.evidence.claims import Claim, property_references
from vaultkit.evidence.excerpts import excerpt_path
from vaultkit.evidence.source import Source
from vaultkit.git.agent_text import AgentText
from vaultkit.index.attachments import AttachmentText, attachment_text
from vaultkit.markdown import fields
from vaultkit.markdown.excerpts import excerpt
from vaultkit.markdown.model import Link, Reference
from vaultkit.markdown.origins import KEYS, keys_in
from vaultkit.markdown.paths import is_markdown, is_pdf, stem_of
from vaultkit.markdown.reading.body import why_not_text
from vaultkit.markdown.reading.frontmatter import read_frontmatter

KEPT_TEXTS = 32  # split into sentences, in memory


class SourceText:
    """A file's text, or a part of it. It is split into sentences only if a claim has to be judged."""

    def __init__(self, path: str, text: str, title: str, problem: str = "") -> None:
        self.path, self.text, self.title = path, text, title
        self.problem = problem  # why some or all of an attachment's text is missing
        self.digest = hashlib.sha256(f"{title}\0{text}".encode(errors="replace")).hexdigest()

    @cached_property
    def source(self) -> Source:
        return Source(self.text, self.title)


class Cited(NamedTuple):
    """A source, with the section, block or page of it that a citation names."""

    whole: SourceText
    part: SourceText | None

    def place_of(self, quote: str) -> tuple[int | None, int | None]:
        """Return the line or, in a PDF, the page on which a quote starts: in the cited part, if there."""
        text = self.whole.text
        start = text.find(self.part.text) if self.part and quote in self.part.text else self._body_start()
        at = text.find(quote, start) if quote in text[start:] else text.find(quote)
        if is_pdf(self.whole.path):
            return None, AttachmentText(text).page_at(at)
        return text.count("\n", 0, at) + 1, None

    def _body_start(self) -> int:
        """Return where the text below the properties starts. A `description` may repeat its words."""
        data = self.whole.text.encode()
        return len(data[: read_frontmatter(data).body_start].decode())


class Sources:
    """Finds and reads the sources of claims. `view` and `read` give only what the caller may see."""

    def __init__(self, root: Path, view: View, read: Callable[[str], bytes], agent_text: AgentText) -> None:
        self._root, self._view, self._read, self._agent_text = root, view, read, agent_text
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
                yield from (
                    ["its link leads nowhere"]
                    if isinstance(reference, Link)
                    else self._excerpt(reference, path)
                )
            for file in files:
                yield from self._open(file, reference.anchor if isinstance(reference, Link) else "", path)

    def _excerpt(self, url: str, page: str) -> Iterator[Cited | str]:
        """Yield what enrichment kept of a URL that was never imported."""
        places = (
            excerpt_path(page, url, private=private) for private in {False, self._view.is_private(page)}
        )
        kept = [Cited(self._whole(path), None) for path in places if (self._root / path).is_file()]
        yield from kept
        yield "only an excerpt of the cited URL was read" if kept else "the cited URL was never imported"

    def _open(self, file: str, anchor: str, page: str) -> Iterator[Cited | str]:
        if reason := why_no_source(self._view, file, page, is_accepted=self._agent_text.is_accepted(file)):
            yield reason
            return
        whole = self._whole(file)
        if file in self._shortened:
            yield f"what an agent wrote in {file} was left out, as nobody has reviewed it"
        if whole.problem:
            yield f"{file}: {whole.problem}"
        part = self._part(file, anchor) if anchor else None
        if whole.text.strip() and part and not part.text and is_pdf(file):
            yield f"{file}#{anchor} has no text of its own, as a scan has none"
        elif whole.text.strip():
            yield Cited(whole, part)
        elif file not in self._shortened and not whole.problem:
            yield f"{file} has no text"

    def _read_whole(self, path: str) -> SourceText:
        if not is_markdown(path):
            text, problem = attachment_text(self._root, path)
            return SourceText(path, text, stem_of(path) if path in self._view.files else "", problem)
        data = self._read(path)
        if (reviewed := self._agent_text.left_out(path, data)) != data:
            self._shortened.add(path)
        text = "" if why_not_text(data) else reviewed.decode()
        return SourceText(path, text, fields.title(path, self._view.page(path)))

    def _read_part(self, path: str, anchor: str) -> SourceText | None:
        whole = self._whole(path)
        if not is_markdown(path):
            page = AttachmentText(whole.text).span(anchor)
            return SourceText(path, whole.text[slice(*page)], whole.title) if page else None
        data = whole.text.encode()
        span = excerpt(data, anchor)
        return SourceText(path, data[slice(*span)].decode(), whole.title) if span else None
