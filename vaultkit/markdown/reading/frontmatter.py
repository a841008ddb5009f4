"""Parsing frontmatter: the YAML properties at the top of a page."""

from codecs import BOM_UTF8
from collections.abc import Iterator
from typing import NamedTuple

from vaultkit.errors import VaultError
from vaultkit.markdown.model import Location, Value
from vaultkit.markdown.patterns import lazy_pattern
from vaultkit.markdown.reading.yamltree import MAX_BYTES, Node, YamlError, plain_value, read_tree

_OPENING = lazy_pattern(rb"(?:\xef\xbb\xbf)?---[ \t]*\r?\n")
_CLOSING = lazy_pattern(rb"\n---[ \t]*\r?(?:\n|\Z)")
_MISPLACED = lazy_pattern(
    # At the top, but after blank lines or a conflict marker, indented, never closed, or with CR line ends.
    rb"(?:\xef\xbb\xbf|\s|<{7}[^\r\n]*+)*+-{3,}+[ \t]*+[\r\n](?:\s|#[^\r\n]*+)*+[\w\"'-][\w\"' -]*+:\s"
    # Below a few lines, such as a title, if it is what makes the page private.
    rb"|(?:[^\r\n`~]*+(?:\r\n?+|\n)){1,5}?---[ \t]*+[\r\n]++(?:[\w \t-][^\r\n]*+[\r\n]++){0,30}?"
    rb"(?i:sensitivity):[^\r\n]*+[\r\n]++(?:[\w \t-][^\r\n]*+[\r\n]++){0,30}?---"
)
_LONE_CR = lazy_pattern(rb"\r(?!\n)")
_BARE_LINK = lazy_pattern(r"!?\[\[[^\[\]\n]+\]\]")
_DROPPED_MARK = lazy_pattern("[#!&]")  # opens a comment, a tag or an anchor


class Scalar(NamedTuple):
    """A YAML string that might be a link, with its byte span, quotes included."""

    value: str
    line: int
    start: int
    end: int
    style: str  # its quote, '|', '>', or '' for none


class Frontmatter(NamedTuple):
    """A page's properties with their line numbers, or the error that made them unreadable."""

    body_start: int
    properties: dict[str, Value]
    lines: dict[str, int]
    strings: tuple[Scalar, ...] = ()
    error: Location | None = None


class FrontmatterSpan(NamedTuple):
    """Byte offsets of the YAML between the fences, and of what follows them."""

    start: int
    end: int
    body_start: int


def find_block(data: bytes) -> FrontmatterSpan | None:
    """Locate the frontmatter. A `---` that is never closed is a horizontal rule, as in Obsidian."""
    opening = _OPENING.match(data)
    closing = opening and _CLOSING.search(data, opening.end() - 1)
    return FrontmatterSpan(opening.end(), closing.start() + 1, closing.end()) if opening and closing else None


def has_misplaced_block(data: bytes) -> bool:
    """Whether the page has what is meant as frontmatter, in a place where Obsidian ignores it."""
    return find_block(data) is None and bool(_MISPLACED.match(data))


def has_cr_block(data: bytes) -> bool:
    """Whether the page has frontmatter that is not read only because its lines end in CR alone."""
    return b"\r" in data and find_block(data) is None and find_block(without_lone_crs(data)) is not None


def without_lone_crs(data: bytes) -> bytes:
    """Return the bytes with LF for each CR that ends a line alone. All offsets stay the same."""
    return _LONE_CR.sub(b"\n", data)


def read_frontmatter(data: bytes) -> Frontmatter:
    """Parse the properties of a UTF-8 page. If they can't be read, `error` says why."""
    block = find_block(data)
    if block is None:
        return Frontmatter(len(BOM_UTF8) if data.startswith(BOM_UTF8) else 0, {}, {})
    if block.end - block.start > MAX_BYTES:
        return Frontmatter(block.body_start, {}, {}, error=Location(1, "properties take more than 256 KB"))
    text = data[block.start : block.end].decode()
    try:
        root = read_tree(text)
        if root is None:
            return Frontmatter(block.body_start, {}, {})
        if not isinstance(root.value, dict):
            raise YamlError("properties must be lines of `name: value`", root.start)
    except YamlError as error:
        line = 2 + text.count("\n", 0, min(error.at, len(text) - 1))
        return Frontmatter(block.body_start, {}, {}, error=Location(line, error.cause))
    lines = dict(zip(root.value, _key_lines(text, root), strict=True))
    return Frontmatter(block.body_start, root.value, lines, tuple(_scalars(text, root, block.start)))


def read_value(text: str) -> Value:
    """Parse a value that a person typed. Quotes, brackets and several lines are YAML, if nothing is lost."""
    typed = text.strip()
    if len(text) > MAX_BYTES:
        raise VaultError("the value takes more than 256 KB; put long text in the page's body")
    if _BARE_LINK.fullmatch(typed) or not (typed.startswith(("[", "{", '"', "'")) or "\n" in typed):
        return typed if isinstance(value := plain_value(typed), str) else value
    try:
        root = read_tree(text)
    except YamlError as error:
        raise VaultError(f"the value can't be read ({error.cause}); put text in double quotes") from None
    if root is None or root.style in ("", "|", ">") or len(_DROPPED_MARK.findall(text)) > _marks(text, root):
        return typed
    return _as_meant(text, root)


def _marks(text: str, node: Node) -> int:
    if node.children:
        return sum(_marks(text, child) for child in node.children)
    return len(_DROPPED_MARK.findall(text, node.start, node.end))


def _as_meant(text: str, node: Node) -> Value:
    """Return a node's value, but keep a bare `[[Page]]`, and `a: b` without braces, as text."""
    typed = text[node.start : node.end]
    if node.style == "flow" and (_BARE_LINK.fullmatch(typed) or typed[0] not in "[{"):
        return typed
    return [_as_meant(text, child) for child in node.children] if isinstance(node.value, list) else node.value


def _key_lines(text: str, root: Node) -> Iterator[int]:
    line, at = 2, 0
    for key in root.children[::2]:
        line, at = line + text.count("\n", at, key.start), key.start
        yield line


def _scalars(text: str, root: Node, offset: int) -> Iterator[Scalar]:
    line, at = 2, 0
    for string, node in _possible_links(root):
        line += text.count("\n", at, node.start)
        offset += len(text[at : node.start].encode())
        at = node.start
        yield Scalar(string, line, offset, offset + len(text[at : node.end].encode()), node.style)


def _possible_links(parent: Node) -> Iterator[tuple[str, Node]]:
    for node in parent.children[1::2] if isinstance(parent.value, dict) else parent.children:
        value = node.value
        if node.children:
            yield from _possible_links(node)
        elif isinstance(value, str) and ("[[" in value or "](" in value) and node.style != "alias":
            yield value, node
