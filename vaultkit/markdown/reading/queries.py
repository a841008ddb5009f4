"""Finding the queries in a page: code that Obsidian or a plugin runs, and that may name files."""

from collections.abc import Iterable, Iterator
from typing import NamedTuple
from urllib.parse import unquote

from vaultkit.markdown.paths import fold
from vaultkit.markdown.patterns import lazy_pattern
from vaultkit.markdown.reading.canvas import FileCard, TextCard
from vaultkit.markdown.reading.markdown import Document, read_markdown, within

_LANGUAGES = rb"base|dataview(?:js)?|tasks|query|datacore\w*|tracker|button|leaflet|meta-bind[\w-]*|ad-[\w-]+"
_FENCE = lazy_pattern(rb"(?i)[ \t]*(?:`{3,}|~{3,})[ \t]*(" + _LANGUAGES + rb")(?:[ \t][^\n]*)?\r?\n")
_CLOSING_FENCE = lazy_pattern(rb"(?m)^[ \t>]*(?:`{3,}|~{3,})\s*\Z")
_INLINE = lazy_pattern(rb"`+(\$?)=(?!=)")
_TEMPLATER = lazy_pattern(rb"<%((?:[^%<]++|%(?!>)|<(?!%))*+)%>")
_HTML_ADDRESS = lazy_pattern(
    rb"""(?i)<\w++\s[^<>]*?(?<![\w-])(?:src|href)=(["'])(?!\w++:|//|#)(?P<file>(?:(?!\1)[^<>\n])++)\1"""
)
_OBSIDIAN_URL = lazy_pattern(rb"""obsidian://[^\s:]*?[?&](?:file|filepath|path)=(?P<file>[^\s<>)&"'\]]+)""")
_QUOTE_MARKS = lazy_pattern(rb"(?m)^[ \t]*>[ \t>]*")
_WORD = lazy_pattern(r"\w+|[^\w\s\0-\x7f]")


class EmbeddedQuery(NamedTuple):
    """A query's language, text and offset in its page."""

    language: str
    text: bytes  # as long as in the page, with spaces for the marks of a callout that holds it
    start: int

    @property
    def decoded(self) -> str:
        return unquote(self.text.decode()) if self.language == "address" else self.text.decode()


def is_query_file(path: str) -> bool:
    """Whether the file is a base or a script."""
    return path[-5:].lower().endswith((".base", ".js"))


def queries_in(document: Document) -> Iterator[EmbeddedQuery]:
    """Yield code blocks in a query language, Dataview's inline queries, and Templater's commands.

    A file's address in HTML or in an `obsidian://` URL counts too: it is no link, and a move breaks it.
    """
    data = document.data
    for start, end in document.verbatim:
        if fence := _FENCE.match(data, start, end):
            closing = _CLOSING_FENCE.search(data, fence.end(), end)
            text = data[fence.end() : closing.start() if closing else end]
            if b">" in data[data.rfind(b"\n", 0, start) + 1 : start]:
                text = _QUOTE_MARKS.sub(lambda marks: b" " * len(marks[0]), text)
            yield EmbeddedQuery(fence[1].decode().lower(), text, fence.end())
        elif inline := _INLINE.match(data, start, end):
            language = "dataviewjs" if inline[1] else "dataview"
            yield EmbeddedQuery(language, data[inline.end() : end].rstrip(b"`"), inline.end())
    for command in _TEMPLATER.finditer(data):
        yield EmbeddedQuery("templater", command[1], command.start(1))
    for address in (*_HTML_ADDRESS.finditer(data), *_OBSIDIAN_URL.finditer(data)):
        if within(document.html, address.start()) or not within(document.verbatim, address.start()):
            yield EmbeddedQuery("address", address["file"], address.start("file"))


def words_of(text: str) -> list[str]:
    """Split a name or a query into case-folded words and symbols."""
    return _WORD.findall(fold(text))


def query_words(document: Document) -> tuple[str, ...]:
    """Return the words in a page's queries, by which a move finds the queries that may name a file."""
    return tuple(sorted({word for query in queries_in(document) for word in words_of(query.decoded)}))


def query_words_in_cards(cards: Iterable[TextCard | FileCard]) -> tuple[str, ...]:
    texts = (card.text.value() for card in cards if isinstance(card, TextCard))
    return tuple(sorted({word for text in texts for word in query_words(read_markdown(text))}))
