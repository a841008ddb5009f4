"""Redacting links to hidden files from a page, leaving only their display text.

Links are sought everywhere, since one in code, a comment or a property's sentence names a page as well.
"""

import html
import re
from collections.abc import Callable, Iterable, Iterator, Sequence
from typing import NamedTuple, TypeAlias
from urllib.parse import parse_qs, unquote

from vaultkit.markdown.editing.yamltext import inline
from vaultkit.markdown.model import Location, Page, Value
from vaultkit.markdown.paths import fold, name_of
from vaultkit.markdown.patterns import lazy_pattern
from vaultkit.markdown.reading.canvas import FileCard, JsonString, read_canvas
from vaultkit.markdown.reading.frontmatter import find_block, read_frontmatter
from vaultkit.markdown.reading.links import EXTERNAL
from vaultkit.markdown.reading.markdown import (
    WIKILINK,
    Document,
    Span,
    end_of_line,
    read_comments,
    read_markdown,
    start_of_line,
    within,
)
from vaultkit.markdown.reading.markers import generated_regions
from vaultkit.markdown.reading.yamltree import Node, read_tree
from vaultkit.markdown.splice import Splice, apply_splices, merge_ranges

# Maps a link's target to the names of its file if that is hidden, and else to no names.
Hides: TypeAlias = Callable[[str], Sequence[str]]

_NAMING_PROPERTIES = ("superseded_by", "involves")  # these name a page even without brackets
_PATH = lazy_pattern(r"[^\n]*(?:/[^\n]+|\.\w{2,6})")
_EXTENSION = lazy_pattern(r"\.\w{2,6}$")
_DESTINATION = rb"(?:<(?P<angled>[^<>\n]*+)>|(?P<bare>(?:[^()\n]++|\([^()\n]*+\))*+))"
_INLINE = lazy_pattern(rb"\[(?P<label>(?:[^\[\]]++|\[[^\[\]]*+\])*+)\]\(\s*+%s[^()\n]*+\)" % _DESTINATION)
_DEFINITION = lazy_pattern(rb"\[(?!\^)[^\[\]\n]++\]:[ \t]*+%s[^\r\n]*+" % _DESTINATION)
_INNER_DESTINATION = lazy_pattern(rb"\][(:]\s*+(?!https?://)")
_MARK = lazy_pattern(rb"[\[<]|://|```|~~~")
# Properties name no file without a link's or query's mark, a path's, an escape, or a naming property.
_MAY_NAME = lazy_pattern(rb"(?i)[\[<`~/.\\]|" + "|".join(_NAMING_PROPERTIES).encode())
_TITLE = lazy_pattern(r"""\s+["'].*""")
_TAG = lazy_pattern(rb"<([a-zA-Z]\w*+)\s[^<>]*+>")
_ATTRIBUTE = lazy_pattern(rb"""(?i)\b(?:href|src|data|poster)\s*=\s*(?:"([^"]*)"|'([^']*)'|([^\s>]+))""")
_APP_LINK = lazy_pattern(rb"obsidian://[^\s<>()\"']++")
_SIZE = lazy_pattern(rb"(?:^|\|)\s*\d+(?:x\d+)?\s*$")
_JSON_STRING = lazy_pattern(rb'"((?:[^"\\]++|\\.)*+)"')
_LINE_END = lazy_pattern(rb"\r?\n")
_QUERY = lazy_pattern(rb"(?is)(```|~~~)[ \t]*+(?:base|dataview|tasks|query|datacore)[^\n]*+\n(.*?)(?:\1|\Z)")
_IN_QUERY = lazy_pattern(
    rb"""(?:link|page|file|from|folder)\w{0,9}+(?:\(|:|\s)\s*+(?P<quote>["'])(?P<name>[^"'\n]++)(?P=quote)"""
    rb"""|"(?P<quoted>[^"\n/]*+/[^"\n]*+)"|path(?::| includes )(?P<bare>[^"\n)]++)""",
    re.IGNORECASE,
)
_LONGEST_ELEMENT = 2000


class _Mention(NamedTuple):
    """Text that may be a link to a file."""

    span: Span
    written: str  # the target, with its anchor
    label: Span | None = None


def redact_hidden_links(data: bytes, hides: Hides, *, canvas: bool = False) -> bytes:
    """Remove links to hidden files from UTF-8 text. Properties stay valid; line numbers are kept.

    Display text that repeats the file's name goes too. So does a generated line with such a link.
    """
    cuts = _cuts(data, hides, canvas)
    return apply_splices(data, (cut._replace(text=cut.text + _line_ends(data, cut)) for cut in cuts))


def hidden_spans(data: bytes, hides: Hides) -> list[Span]:
    """Return the spans of a page that redaction would change."""
    return [(cut.start, cut.end) for cut in _cuts(data, hides, canvas=False)]


def blank_hidden_links(data: bytes, hides: Hides, filler: bytes) -> bytes:
    """Redact links to hidden files, padding with `filler` to keep offsets. The page may hold filler."""

    def filled(cut: Splice) -> Splice:
        ends = _line_ends(data, cut)
        room = cut.end - cut.start - len(ends)
        text = cut.text if len(cut.text) <= room else b""
        return cut._replace(text=text.ljust(room, filler) + ends)

    return apply_splices(data, map(filled, _cuts(data.replace(filler, b" "), hides, canvas=False)))


def targets_in(data: bytes, filler: bytes = b"\0") -> set[str]:
    """Return every target that redaction would test. If none is hidden, redaction changes nothing."""
    asked: set[str] = set()

    def hides(target: str) -> Sequence[str]:
        asked.add(target)
        return ()

    blank_hidden_links(data, hides, filler)
    return asked


def redact_query(data: bytes, hides: Hides) -> bytes:
    """Remove the names of hidden files from a file that is one query, such as a base."""
    return apply_splices(
        data, _merged(_spans_to_cut(data, [*_in_query(data, 0, len(data)), *_anywhere(data, 0)], hides))
    )


def written_targets(data: bytes) -> list[str]:
    """Return the target and anchor of everything that looks like a link."""
    return [one.written for one in _anywhere(data, 0)] if _MARK.search(data) else []


def html_targets(data: bytes) -> list[str]:
    """Return the targets of HTML and `obsidian://` links, whose text a parse keeps without the link."""
    return [one.written for one in _in_html(data, 0)]


def is_unaffected(data: bytes, page: Page, hides: Hides) -> bool:
    """Whether redaction would leave this parse unchanged. Far quicker than redacting."""
    written = {link.target for link in page.links} | {found.written for found in _anywhere(data, 0)}
    return not any(names_in(one, hides) for one in written) and all(
        _redacted_value(key, text, hides) == text for key, text in _texts(dict(page.properties))
    )


def _texts(value: Value, key: str = "") -> Iterator[tuple[str, str]]:
    if isinstance(value, str):
        yield key, value
    elif isinstance(value, list):
        for item in value:
            yield from _texts(item, key)
    elif isinstance(value, dict):
        for name, item in value.items():
            yield from ((key, name), *_texts(item, name.lower()))


def names_hidden_file(words: str, links: Iterable[str], hides: Hides) -> bool:
    """Whether text from a page with these links names a hidden file, as a link or as plain words."""
    data = words.encode(errors="replace")
    return bool(_in_text(data, hides)) or any(_repeats(words, names_in(link, hides)) for link in links)


def _line_ends(data: bytes, cut: Splice) -> bytes:
    return b"".join(_LINE_END.findall(data, cut.start, cut.end))


def _cuts(data: bytes, hides: Hides, canvas: bool) -> list[Splice]:
    if canvas and not isinstance(cards := read_canvas(data), Location):
        return list(_in_canvas(data, [card for card in cards if isinstance(card, FileCard)], hides))
    block = find_block(data)
    if not block:
        return _in_text(data, hides)
    return [*_in_properties(data, block.start, block.end, hides), *_in_text(data, hides, block.body_start)]


def _in_canvas(data: bytes, cards: Iterable[FileCard], hides: Hides) -> Iterator[Splice]:
    hidden = [card for card in cards if hides(card.links()[0].target)]
    emptied = {string.start for card in hidden for string in card if string}
    for found in _JSON_STRING.finditer(data):
        string = JsonString(found[1], found.start(1), 0)
        if string.start in emptied:
            yield string.replaced("")
        else:
            yield from string.edits(_in_text(string.value(), hides))


def _in_properties(data: bytes, start: int, end: int, hides: Hides) -> list[Splice]:
    """Redact frontmatter. Strings are rewritten whole, since cutting bytes could change the YAML."""
    if not _MAY_NAME.search(data, start, end):
        return []
    text, cuts, strings = data[start:end].decode(), [], []
    root = None if read_frontmatter(data).error else read_tree(text)
    at, offset = 0, start
    for key, node, value in _strings(text, root) if root else ():
        offset += len(text[at : node.start].encode())
        at, span = node.start, (offset, offset + len(text[node.start : node.end].encode()))
        strings.append(span)
        if (shown := _redacted_value(key, value, hides)) != value:
            cuts.append(Splice(*span, inline(shown, '"').encode()))
    blanks = (Splice(first, last, b" " * (last - first)) for first, last in strings)
    rest = b" " * start + apply_splices(data, blanks)[start:end]
    cuts += _merged(_spans_to_cut(rest, _anywhere(rest, start), hides))
    if root and cuts and read_frontmatter(apply_splices(data, cuts)).error:  # two names have become one
        return [Splice(start, end, b"")]
    return cuts


def _strings(text: str, node: Node, key: str = "") -> Iterator[tuple[str, Node, str]]:
    """Yield each string with its property. An unquoted wikilink counts, though YAML reads a list."""
    if node.style == "flow" and WIKILINK.fullmatch((typed := text[node.start : node.end]).encode()):
        yield key, node, typed
        return
    if isinstance(node.value, str) and node.style != "alias":
        yield key, node, node.value
    for number, child in enumerate(node.children):
        is_value = isinstance(node.value, dict) and number % 2
        yield from _strings(text, child, str(node.children[number - 1].value).lower() if is_value else key)


def _redacted_value(key: str, value: str, hides: Hides) -> str:
    data = value.encode(errors="replace")
    if cuts := _in_text(data, hides):
        return apply_splices(data, cuts).decode()
    is_name = key in _NAMING_PROPERTIES or (len(value) < 1000 and _PATH.fullmatch(value))
    names = {value, *value.split(",")} if key in _NAMING_PROPERTIES else {value}
    return "" if is_name and any(names_in(_decoded(name), hides) for name in names) else value


def _in_text(data: bytes, hides: Hides, start: int = 0) -> list[Splice]:
    if not _MARK.search(data, start):
        return []
    spans = list(_spans_to_cut(data, _anywhere(data, start), hides))
    if not spans and not _INNER_DESTINATION.search(data, start):
        return []
    document = read_markdown(data, start)
    spans += _spans_to_cut(data, _parsed(document), hides)
    generated = [span for _, span in generated_regions(document)] if spans else []

    def widened(first: int, last: int) -> Span:
        whole_lines = within(generated, first)
        return (start_of_line(data, first), end_of_line(data, last - 1)) if whole_lines else (first, last)

    return _merged(widened(*span) for span in spans)


def _parsed(document: Document) -> Iterator[_Mention]:
    """Yield the Markdown links that only a parser finds in all their forms."""
    data = document.data
    may_comment_links = any(data.find(b"](", *comment) >= 0 for comment in document.comments)
    for part in filter(None, (document, read_comments(document) if may_comment_links else None)):
        for link in part.markdown_links:
            start = link.start + link.embed
            if data.startswith(b"[", start) and (written := _decoded(link.destination)):
                label = start + 1, max(data.find(b"]", link.label_end, link.end), start + 1)
                end = link.end + 2 * data.startswith(b"[]", link.end)
                yield _Mention((start, end), written, label)
    for start, end in document.definitions().values() if b"]:" in data else ():
        if found := _DEFINITION.search(re.sub(rb"\s", b" ", data[start:end])):
            yield _Mention((start, end), _destination(found))


def _anywhere(data: bytes, start: int) -> Iterator[_Mention]:
    """Yield everything that looks like a link, even in code or comments."""
    for found in WIKILINK.finditer(data, start):
        target, pipe, _ = found[0][2:-2].partition(b"|")
        label = (found.start() + len(target) + 3, found.end() - 2) if pipe else None
        yield _Mention(found.span(), target.decode().rstrip("\\"), label)
    for found in _INLINE.finditer(data, start) if _INNER_DESTINATION.search(data, start) else ():
        yield _Mention(found.span(), _destination(found), found.span("label"))
    for found in _DEFINITION.finditer(data, start) if b"]:" in data else ():
        yield _Mention(found.span(), _destination(found))
    for query in _QUERY.finditer(data, start):
        yield from _in_query(data, *query.span(2))
    yield from _in_html(data, start)


def _in_query(data: bytes, start: int, end: int) -> Iterator[_Mention]:
    for found in _IN_QUERY.finditer(data, start, end):
        group = next(name for name in ("name", "quoted", "bare") if found[name])
        yield _Mention(found.span(group), found[group].decode().strip())


def _in_html(data: bytes, start: int) -> Iterator[_Mention]:
    """Yield HTML links and `obsidian://` addresses."""
    for found in _APP_LINK.finditer(data, start):
        yield _Mention(found.span(), _decoded(found[0].decode()))
    for tag in _TAG.finditer(data, start):
        for attribute in _ATTRIBUTE.finditer(tag[0]):
            written = _decoded(html.unescape(b"".join(attribute.groups(b"")).decode()))
            closing = b"</%s>" % tag[1]
            if (end := data.find(closing, tag.end(), tag.end() + _LONGEST_ELEMENT)) >= 0:
                yield _Mention((tag.start(), end + len(closing)), written, (tag.end(), end))
            else:
                yield _Mention(tag.span(), written)


def _destination(found: re.Match[bytes]) -> str:
    written = found["angled"] or found["bare"] or b""
    if written.startswith(b"https://"):  # which only saves time
        return ""
    return _decoded(_TITLE.sub("", written.decode()))


def _decoded(address: str) -> str:
    """Return the target and anchor in an address, or "" if it leads out of the vault."""
    if address.startswith("obsidian://"):
        asked = parse_qs(address.partition("?")[2])
        return next((asked[key][0] for key in ("file", "filepath", "path") if key in asked), "")
    return "" if EXTERNAL.match(address) else unquote(address)


def names_in(written: str, hides: Hides) -> list[str]:
    """Return what a link reveals if its file is hidden: the file's names, and the anchors."""
    target, *anchors = map(str.strip, written.split("#"))
    names = hides(target) if target else ()
    return [*names, target, _EXTENSION.sub("", name_of(target)), *anchors] if names else []


def _spans_to_cut(data: bytes, mentions: Iterable[_Mention], hides: Hides) -> Iterator[Span]:
    for (start, end), written, label in mentions:
        if not (names := written and names_in(written, hides)):
            continue
        is_embed = data.endswith(b"!", 0, start) and data.startswith(b"[", start)
        if label and is_embed and (size := _SIZE.search(data[slice(*label)])):
            label = label[0], label[0] + size.start()
        if label and not _repeats(data[slice(*label)].decode(), names):
            yield from ((start - is_embed, label[0]), (label[1], end))
        else:
            yield start - is_embed, end


def _repeats(label: str, names: Iterable[str]) -> bool:
    """Whether a label contains one of the names: as whole words if ASCII, since some scripts lack spaces."""
    phrases = filter(str.strip, map(words_in, names))
    return any((name if name.isascii() else name.strip()) in words_in(unquote(label)) for name in phrases)


def words_in(text: str) -> str:
    """Return the text's case-folded words, each with a space on both sides."""
    return " {} ".format(" ".join(re.findall(r"[^\W_]+", fold(text))))


def _merged(spans: Iterable[Span]) -> list[Splice]:
    return [Splice(start, end, b"") for start, end in merge_ranges(spans)]
