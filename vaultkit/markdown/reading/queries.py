"""Finding the queries in a page: code that Obsidian or a plugin runs, and that may name files."""

import re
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
_QUOTE_IN_TAG = rb"\n[ \t]*+>[ \t>]*+(?=[\w:-]++=)"  # a callout's marks, before the next attribute
_HTML_TAG = lazy_pattern(
    rb"""<(?<!\\<)[A-Za-z][\w-]*+(?=\s)((?:%b|[^<>"'\n]++|\n|"[^"<]*+"|'[^'<]*+')*+)>""" % _QUOTE_IN_TAG
)
_ATTRIBUTE = lazy_pattern(
    rb"""(?<![\w:-])([\w:-]++)\s*+=\s*+(?:"([^"]*+)"|'([^']*+)'|([^\s"'\\]+?)/?(?!\S))"""
)
_ADDRESS_ATTRIBUTES = (b"src", b"href", b"poster", b"data", b"xlink:href")
_WHOLE_VALUE = lazy_pattern(rb"\A\s*+(.*\S)")
_IN_SRCSET = lazy_pattern(rb"(\S*[^\s,])(?:,|\s[^,]*+,?|\Z)")
_NO_FILE = lazy_pattern(rb"[A-Za-z][\w+.-]*+:|//|#")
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
        return decode_address(self.text.decode()) if self.language in ("html", "url") else self.text.decode()


def decode_address(written: str) -> str:
    """Decode an address's character references, such as `&amp;`, and its percent escapes."""
    if "&" in written:
        from html import unescape  # its table of names is slow to load

        written = re.sub(r"&#?\w+;", lambda name: unescape(name[0]), written)
    return unquote(written)


def is_query_file(path: str) -> bool:
    """Whether the file is a base or a script."""
    return path[-5:].lower().endswith((".base", ".js"))


def queries_in(document: Document) -> Iterator[EmbeddedQuery]:
    """Yield code blocks in a query language, Dataview's inline queries, and Templater's commands.

    A file's address in HTML or in an `obsidian://` URL counts too: it is no link, but a move concerns it.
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
    urls = (EmbeddedQuery("url", url["file"], url.start("file")) for url in _OBSIDIAN_URL.finditer(data))
    for address in (*_html_addresses(data), *urls):
        if within(document.html, address.start) or not within(document.verbatim, address.start):
            yield address


def _html_addresses(data: bytes) -> Iterator[EmbeddedQuery]:
    """Yield the addresses of files in `src`, `href` and like attributes."""
    for tag in _HTML_TAG.finditer(data):
        for attribute in _ATTRIBUTE.finditer(data, *tag.span(1)):
            name, value = attribute[1].lower(), attribute.lastindex or 0
            if name == b"srcset" or name in _ADDRESS_ATTRIBUTES:
                for one in (_IN_SRCSET if name == b"srcset" else _WHOLE_VALUE).finditer(attribute[value]):
                    if not _NO_FILE.match(one[1]):
                        yield EmbeddedQuery("html", one[1], attribute.start(value) + one.start(1))


def words_of(text: str) -> list[str]:
    """Split a name or a query into case-folded words and symbols."""
    return _WORD.findall(fold(text))


def query_words(document: Document) -> tuple[str, ...]:
    """Return the words in a page's queries, by which a move finds the queries that may name a file."""
    return tuple(sorted({word for query in queries_in(document) for word in words_of(query.decoded)}))


def query_words_in_cards(cards: Iterable[TextCard | FileCard]) -> tuple[str, ...]:
    texts = (card.text.value() for card in cards if isinstance(card, TextCard))
    return tuple(sorted({word for text in texts for word in query_words(read_markdown(text))}))
