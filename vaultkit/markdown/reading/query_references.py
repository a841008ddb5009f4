"""Finding the strings in queries that may name a file or folder, and how each is used."""

import re
from collections.abc import Iterator
from typing import NamedTuple

from vaultkit.markdown.paths import is_canvas, is_markdown
from vaultkit.markdown.patterns import lazy_pattern
from vaultkit.markdown.reading.body import read_body, why_not_text
from vaultkit.markdown.reading.canvas import TextCard, read_canvas
from vaultkit.markdown.reading.markdown import WIKILINK, mask_spans, read_markdown
from vaultkit.markdown.reading.queries import EmbeddedQuery, decode_address, queries_in
from vaultkit.markdown.reading.yamltree import Node, YamlError, read_tree
from vaultkit.markdown.splice import Splice

LINK = "link"
ADDRESS = "address"  # in an HTML attribute, with its escapes as written
SOURCE = "source"  # Dataview's: a folder, or a file's path
IN_FOLDER = "infolder"
EQUALS = "equals"
UNKNOWN = "unknown"

_DOUBLE, _SINGLE = rb'(")((?:[^"\\]|\\.)*+)"', rb"(')((?:[^'\\\n]|\\.)*+)'"
# An expression's strings, as they stand in a YAML value with each kind of quotes.
_STRINGS = {
    "": lazy_pattern(_DOUBLE + b"|" + _SINGLE),
    "'": lazy_pattern(_DOUBLE + rb"|('')([^']*+)''"),
    '"': lazy_pattern(rb'(\\")((?:[^\\]|\\[^"])*+)\\"|' + _SINGLE),
}
_DATAVIEW_PART = lazy_pattern(_DOUBLE + rb"|\[\[[^\n]*?\]\]")
_SCRIPT_STRING = lazy_pattern(rb""""(?:[^"\\\n]|\\.)*+"|'(?:[^'\\\n]|\\.)*+'|`[^`]*+`""")
_FROM = lazy_pattern(rb"(?is)(?<!\S)from\b.*?(?=(?<!\S)(?:where|sort|group|flatten|limit)\b|\Z)")

_FIELD = rb"\bfile\.(?P<field>name|basename|path|folder)"
_PART_TEST = rb"[ie]?(?P<test>contains|startswith|endswith)\(\s*"
# What stands before a string, and the test that it makes of it.
_OPENINGS = (
    (LINK, lazy_pattern(rb"(?:(?<![\w.])(?:link|file|image|csv)|\.(?:hasLink|linksTo))\(\s*\Z")),
    (IN_FOLDER, lazy_pattern(rb"\.inFolder\(\s*\Z")),
    (EQUALS, lazy_pattern(_FIELD + rb"\s*[=!]?=\s*\Z")),
    ("", lazy_pattern(rb"(?i)" + _FIELD + rb"\." + _PART_TEST + rb"\Z")),
    ("", lazy_pattern(rb"(?i)\b" + _PART_TEST + _FIELD + rb"\s*,\s*\Z")),
)
_EQUALS_AFTER = lazy_pattern(rb"\s*[=!]?=\s*(?:this\.)?" + _FIELD + rb"(?![\w.])")
_COMPUTED = lazy_pattern(rb"\s*[+.]")
_NO_FILE = lazy_pattern(rb"(?:\.hasTag|\.hasProperty|tags\.contains\w*)\([^()]*\Z|contains\([\w.]*tags,\s*\Z")
_CONTEXT = 200  # bytes
_OPAQUE_KEY = lazy_pattern(r"[a-z](?:Folder|Template)\Z")  # a view's option, whose value is no expression

_LINE = lazy_pattern(rb"[^\r\n]+")
_TASKS_LINE = lazy_pattern(rb"(?im)^.*(?:\b(?:path|folder|root|filename|heading|description)\b|\[\[).*")
_LINE_WITH_LINK = lazy_pattern(rb"(?m)^.*(?:\[\[|\]\().*")


class QueryReference(NamedTuple):
    """A string in a query. If `test` is UNKNOWN, it is any text whose meaning is not known."""

    text: str
    start: int
    end: int
    test: str = UNKNOWN  # one of the constants above, or contains, startswith or endswith
    field: str = "path"  # what is tested of a file: its path, folder, name or basename
    yaml_quote: str = ""  # that of the YAML value around it

    def encoded(self, text: str) -> bytes:
        """Escape a replacement text for this place."""
        return (text.replace("'", "''") if self.yaml_quote == "'" else text).encode()


def split_address(written: str) -> tuple[str, str, str]:
    """Split an address into its path, its `?query` and its `#fragment`, all as written."""
    rest, *fragment = re.split("(?<!&)(?=#)", written, maxsplit=1)
    path, mark, query = rest.partition("?")
    return path, mark + query, "".join(fragment)


def address_targets(written: str) -> list[str]:
    """Return the link targets that an address may mean: from its page's folder, from the root, anywhere."""
    target = decode_address(split_address(written)[0])
    return [target] if target.startswith(("/", "./", "../")) else [f"./{target}", f"/{target}", target]


def is_base(path: str) -> bool:
    return path[-5:].lower() == ".base"


def references_in(path: str, data: bytes) -> list[QueryReference]:
    """Return the references in the queries of a page, canvas, base or script, in order."""
    if why_not_text(data):
        return list(_unknown(_LINE, data))
    if is_canvas(path):
        return list(_in_canvas(data))
    if is_markdown(path):
        queries = list(queries_in(read_body(data).document))
    else:
        queries = [EmbeddedQuery("base" if is_base(path) else "js", data, 0)]
    return sorted((one for query in queries for one in _in_query(query)), key=lambda one: one.start)


def _in_canvas(data: bytes) -> Iterator[QueryReference]:
    cards = read_canvas(data)
    texts = [card.text for card in cards if isinstance(card, TextCard)] if isinstance(cards, list) else []
    for text in texts:
        for query in queries_in(read_markdown(text.value())):
            for one in _in_query(query):
                ((start, end, _),) = text.edits([Splice(one.start, one.end, b"")])
                yield one._replace(start=start, end=end)


def _in_query(query: EmbeddedQuery) -> Iterator[QueryReference]:
    language, text, start = query
    if language == "base":
        found = _in_base(text)
    elif language == "dataview":
        found = _in_dataview(text)
    elif language in ("js", "dataviewjs", "templater") or language.startswith("datacore"):
        found = _unknown(_SCRIPT_STRING, text)
    elif language == "html":
        found = iter([QueryReference(text.decode(), 0, len(text), ADDRESS)])
    elif language == "url":
        found = iter([QueryReference(query.decoded, 0, len(text))])
    elif language == "tasks":
        found = _unknown(_TASKS_LINE, text)
    else:
        found = _unknown(_LINE_WITH_LINK if language.startswith("ad-") else _LINE, text)
    return _shifted(found, start)


def _shifted(references: Iterator[QueryReference], by: int) -> Iterator[QueryReference]:
    return (one._replace(start=one.start + by, end=one.end + by) for one in references)


def _unknown(pattern: re.Pattern[bytes], text: bytes) -> Iterator[QueryReference]:
    return (
        QueryReference(found[0].decode(errors="replace"), *found.span()) for found in pattern.finditer(text)
    )


def _in_base(data: bytes) -> Iterator[QueryReference]:
    text = data.decode()
    try:
        tree = read_tree(text.replace("\ufeff", "\n", 1) if text.startswith("\ufeff") else text)
    except YamlError:
        yield from _unknown(_LINE, data)
        return
    for key, value in _texts("", tree) if tree else ():
        quote = value.style if value.style in ("'", '"') else ""
        start, end = value.start + len(quote), value.end - len(quote)
        written = text[start:end].encode()
        found: Iterator[QueryReference] = (
            one for string in _STRINGS[quote].finditer(written) for one in _in_string(string, quote)
        )
        if _OPAQUE_KEY.search(key) or b".matches(" in written or written.startswith(b"[["):
            found = _unknown(_LINE, written)
        yield from _shifted(found, len(text[:start].encode()))


def _texts(key: str, node: Node) -> Iterator[tuple[str, Node]]:
    """Yield each string in a YAML value, with the nearest key above it."""
    if isinstance(node.value, str):
        yield key, node
    elif isinstance(node.value, list):
        yield from (one for child in node.children for one in _texts(key, child))
    else:
        for name, value in zip(node.children[::2], node.children[1::2], strict=True):
            yield from _texts(str(name.value), value)


def _in_dataview(text: bytes) -> Iterator[QueryReference]:
    parts = list(_DATAVIEW_PART.finditer(text))
    sources = _FROM.search(mask_spans(text, [part.span() for part in parts], b"_"))
    for part in parts:
        if not part[1]:
            yield QueryReference(part[0][2:-2].decode(), part.start() + 2, part.end() - 2, LINK)
            continue
        for one in _in_string(part, ""):
            is_source = one.test == UNKNOWN and sources and sources.start() < one.start < sources.end()
            yield one._replace(test=SOURCE) if is_source and "\\" not in one.text else one


def _in_string(string: re.Match[bytes], yaml_quote: str) -> Iterator[QueryReference]:
    code, (start, end) = string.string, string.span(string.lastindex or 0)
    before, after = code[max(string.start() - _CONTEXT, 0) : string.start()], code[string.end() :]
    one = QueryReference(code[start:end].decode(), start, end, yaml_quote=yaml_quote)
    if yaml_quote == "'":
        one = one._replace(text=one.text.replace("''", "'"))
    if _NO_FILE.search(before):
        return
    if "\\" in one.text or "\n" in one.text or _COMPUTED.match(after):
        yield one
    elif WIKILINK.fullmatch(code, start, end):
        yield one._replace(text=one.text[2:-2], start=start + 2, end=end - 2, test=LINK)
    elif compared := _EQUALS_AFTER.match(after):
        yield one._replace(test=EQUALS, field=compared["field"].decode())
    else:
        for test, opening in _OPENINGS:
            if found := opening.search(before):
                named = {key: value.decode().lower() for key, value in found.groupdict().items()}
                one = one._replace(test=named.get("test", test), field=named.get("field", "path"))
        yield one
