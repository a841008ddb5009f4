"""Building the Markdown that operations insert, with citations made from their sources."""

import re
from collections.abc import Callable, Iterable, Iterator, Sequence
from functools import partial
from textwrap import indent

from vaultkit.errors import Finding, RefusedError
from vaultkit.markdown import fields
from vaultkit.markdown.dates import read_date
from vaultkit.markdown.editing.layout import extend_truth, require_same_parts
from vaultkit.markdown.editing.paragraphs import (
    Chunk,
    Paragraph,
    chunks,
    join_paragraphs,
    require_closed,
    with_newlines,
)
from vaultkit.markdown.editing.properties import unset_property
from vaultkit.markdown.editing.sources import Source
from vaultkit.markdown.parse import parse
from vaultkit.markdown.reading.markdown import read_markdown
from vaultkit.schema import Json
from vaultkit.writer.changeset import Changeset
from vaultkit.writer.quoting import Citer
from vaultkit.writer.reporting import quoted, warn
from vaultkit.writer.untrusted import sanitize_body, sanitize_text

OWN_HEADINGS = ("related", "timeline", "referenced by")
SOURCES_HINT = 'give it "sources": [{"label": …, "date": …}]'


class TextBuilder:
    """Builds new text for one page. In a durable page, it requires sources and links that resolve."""

    def __init__(self, changeset: Changeset, path: str) -> None:
        self._changeset = changeset
        self._path = path
        self._durable = changeset.view.tier(path) == "durable"
        self._built: set[str] = set()  # the citations, which alone may be new in the text

    def edit(self, change: Callable[[bytes], bytes]) -> None:
        """Apply an edit that inserts a `body`, and sanitize the new text.

        The page's structure is checked afterwards, since escaping HTML may expose a forged timeline.
        """
        changeset, path = self._changeset, self._path
        old = changeset.content(path)
        changeset.edit(path, change)
        sanitize_body(changeset, path, old, self._built)
        changeset.edit(path, partial(require_same_parts, old))
        self.unverify(old)

    def unverify(self, old: bytes) -> None:
        """Remove `last_verified` if an agent has added to the page, which was `old` before."""
        changeset, path = self._changeset, self._path
        if not changeset.actor.is_owner and fields.has(page := changeset.view.page(path), "last_verified"):
            key = fields.key_as_written(page, "last_verified")
            if not set(changeset.content(path).splitlines()) <= set(old.splitlines()):
                changeset.edit(path, partial(unset_property, key=key))
                message = f"`{key}` ({quoted(page, key)}) was removed: nobody has checked the new text"
                warn(changeset, path, "dropped", message, "the owner can run `vault verify`")

    def extend(self, paragraph: Json | str) -> None:
        """Add a paragraph to the page's opening text, unless the page has it."""
        text = self.body([{"paragraphs": [paragraph]}], is_appended=True)
        safe = sanitize_text(self._changeset, self._path, text.encode(), citations=self._built)
        if safe not in self._changeset.content(self._path).replace(b"\r\n", b"\n"):
            self.edit(partial(extend_truth, text=text))

    def body(
        self,
        sections: Iterable[Json],
        old: Sequence[Chunk] = (),
        fixed: Sequence[Chunk] = (),
        *,
        is_appended: bool = False,
    ) -> str:
        """Join sections into one text, not yet sanitized. What `old` holds is not new, so needs no source."""
        headings = [chunk.text for chunk in old if chunk.kind == "Heading"]
        paragraphs = []
        for section in sections:
            if words := " ".join(section.get("heading", "").split()):
                paragraphs.append(Paragraph(_heading(words, headings)))
            paragraphs += map(self._paragraph, section.get("paragraphs", ()))
        if any("\0" in paragraph.text for paragraph in paragraphs):
            raise RefusedError("the text has a NUL character, which no page can hold; remove it")
        text, unsourced = join_paragraphs(paragraphs, old, fixed, is_appended=is_appended)
        known = {chunk.text for chunk in old}
        for chunk in chunks(read_markdown(text.encode())):
            is_own = chunk.text.startswith("## ") and _words(chunk.text).lower() in OWN_HEADINGS
            if is_own and chunk.text not in known:
                raise RefusedError(f"{_words(chunk.text)!r} is a heading that vaultkit keeps; choose another")
        self._require_sources(bool(unsourced))
        return self._resolving(text)

    def entry(self, date: str, summary: str, sources: Iterable[Json], detail: str = "") -> str:
        """Return a timeline entry: the summary's first paragraph and citations, with the rest indented."""
        cited = self.citations(sources)
        self._require_sources(not cited)
        first, rest = _opening_paragraph(summary)
        words, block_id = re.findall(r"(?s)\A(.*?)(\s+\^[A-Za-z0-9-]+)?\Z", first)[0]
        text = " ".join(filter(None, [words, *(one for one in cited if one not in words)])) or "Noted:"
        text += block_id + (f"\n\n{rest}" if rest else "")
        if detail := detail.strip("\r\n").rstrip():
            continues = not (rest or block_id) and _opening_paragraph(detail)[0]
            text += f"\n{detail}" if continues else f"\n\n{detail}"
        return self.item(f"**{iso_date(date)}** | {text}")

    def item(self, text: str) -> str:
        """Return the text as a sanitized list item, with further lines indented."""
        require_closed(text)
        item = "- " + indent(with_newlines(text), "  ").lstrip()
        return self._resolving(
            sanitize_text(self._changeset, self._path, item.encode(), b"", self._built).decode()
        )

    def _paragraph(self, given: Json | str) -> Paragraph:
        if isinstance(given, str):
            return Paragraph(given)
        return Paragraph(given["text"], self.citations(given.get("sources", ())))

    def citations(self, sources: Iterable[Json]) -> list[str]:
        """Return the citation for each source."""
        citer = Citer(self._changeset, self._path)
        built = list(dict.fromkeys(citer.citation(self._source(source)) for source in sources))
        self._built.update(built)
        return built

    def _source(self, given: Json) -> Source:
        date = given.get("date") and iso_date(given["date"])
        verified = self._changeset.actor.is_owner and given.get("verified", True)
        label, url = given.get("label", ""), given.get("url")
        return Source(label, date, url, verified or not url, given.get("page"), given.get("quote"))

    def _require_sources(self, are_lacking: bool) -> None:
        if self._durable and are_lacking:
            self._changeset.checks.append((self._path, _unsourced))

    def _resolving(self, text: str) -> str:
        if self._durable:
            links = (link for link in parse(f"\n{text}".encode()).links if link.place != "comment")
            view = self._changeset.view
            old = view.page(self._path).links if self._path in view.files else ()
            if written := {link.target for link in links} - {link.target for link in old}:
                self._changeset.checks.append((self._path, partial(self._unresolved, written)))
        return text

    def _unresolved(self, written: set[str], path: str) -> Iterator[Finding]:
        """Report new links that are broken. Run at commit, since a later operation may create the target."""
        view, actor = self._changeset.view, self._changeset.actor
        for link, target in view.links(path):
            if link.target in written and not (target and actor.sees(view, target)):
                message, hint = f"nothing is named {link.target!r}", "create it or correct the link"
                yield Finding(path, link.line, "error", "broken-link", message, hint)


def _heading(words: str, unused: list[str]) -> str:
    """Return a heading's Markdown. One that the page has already keeps its level and spelling."""
    if re.match("#{1,6} ", words):
        return words
    own = next((heading for heading in unused if _words(heading) == words), None)
    return unused.pop(unused.index(own)) if own else f"## {words}"


def _words(heading: str) -> str:
    return " ".join(parse(heading.encode()).headings[0].text.split())


def _opening_paragraph(text: str) -> tuple[str, str]:
    """Split a text into its opening paragraph (empty if it starts otherwise) and the rest."""
    data = text.strip("\r\n").rstrip().encode()
    first = chunks(read_markdown(data))[:1]
    end = first[0].end if first and first[0].kind == "Paragraph" else 0
    return data[:end].decode().strip(), data[end:].decode().strip("\r\n")


def _unsourced(path: str) -> Iterator[Finding]:
    yield Finding(path, 1, "error", "uncited", "text for a durable page has no source", SOURCES_HINT)


def iso_date(typed: str) -> str:
    if (date := read_date(typed)) is None:
        raise RefusedError(f"{typed[:40]!r} is not a date, or could be read as two; write it as YYYY-MM-DD")
    return date.isoformat()
