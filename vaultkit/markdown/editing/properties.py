"""Editing frontmatter in place, keeping its style and comments. Each edit is verified by a re-parse."""

import json
import re
from codecs import BOM_UTF8
from collections import defaultdict, deque
from collections.abc import Iterable, Iterator, Mapping
from typing import NamedTuple

from vaultkit.errors import VaultError
from vaultkit.markdown.editing.yamltext import (
    DUMP_OPTIONS,
    block_lines,
    block_scalar,
    check_value,
    flow_entry,
    inline,
    spelled,
    takes_lines,
)
from vaultkit.markdown.model import Value
from vaultkit.markdown.patterns import lazy_pattern
from vaultkit.markdown.reading.frontmatter import (
    Frontmatter,
    Scalar,
    find_block,
    has_misplaced_block,
    read_frontmatter,
)
from vaultkit.markdown.reading.yamltree import Node, read_tree
from vaultkit.markdown.splice import Splice, apply_splices, line_end, lines_for

_COLON = lazy_pattern(r"\s*:")
_COMMENT = lazy_pattern(r"(?<![ \t])[ \t]+#[^\r\n]*")
_CONTENT = lazy_pattern(r"^ *[^\s#]", re.MULTILINE)
_ON_LINES = ("block", "|", ">")
_EMPTY_BLOCK = "---\n---\n"


def set_property(data: bytes, key: str, value: Value) -> bytes:
    """Return the page with one top-level property set. A new property goes last."""
    check_value({key: value})
    before = _readable(data)
    if key in before.properties and _same(before.properties[key], value):
        return data
    if find_block(data) is None:
        data = apply_splices(
            data, [Splice(before.body_start, before.body_start, lines_for(data, _EMPTY_BLOCK))]
        )
    source = _Source.of(data)
    edits = source.changing(key, value) if key in before.properties else [source.adding(key, value)]
    return _verified(map(source.edited, edits), {**before.properties, key: value}, key)


def unset_property(data: bytes, key: str) -> bytes:
    """Return the page without one top-level property, and without frontmatter if that is then empty."""
    before = _readable(data)
    if key not in before.properties:
        return data
    source = _Source.of(data)
    rest = {name: value for name, value in before.properties.items() if name != key}
    return _without_empty_block(_verified([source.edited(source.removing(key))], rest, key))


def replace_scalar(data: bytes, scalar: Scalar, value: str) -> Splice:
    """Return the splice that replaces a YAML string, keeping its quoting style if possible."""
    check_value(value)
    if scalar.style not in ("|", ">"):
        return Splice(scalar.start, scalar.end, inline(value, scalar.style).encode())
    lines = _like_block_scalar(data[scalar.start : scalar.end].decode(), value)
    return Splice(scalar.start, scalar.end, lines_for(data, "\n".join(lines)))


def compose(properties: Mapping[str, Value], body: str) -> bytes:
    """Build a new page from its properties and body."""
    import frontmatter  # only for new pages: loading and dumping one would reformat it

    check_value(values := dict(properties))
    post = frontmatter.Post("")  # without the body, which `dumps` would trim
    post.metadata = spelled(values)  # as arguments, `content` and `handler` would be taken for the Post's own
    head = f"{frontmatter.dumps(post, **DUMP_OPTIONS)}\n" if values else _EMPTY_BLOCK
    try:
        page = (head + body).encode()
    except UnicodeError:
        raise VaultError("the page's text is not valid Unicode; give it as UTF-8") from None
    if error := read_frontmatter(page).error:
        raise VaultError(f"the page would be unreadable ({error.what}); give it fewer or shorter properties")
    return _without_empty_block(page)


def _readable(data: bytes) -> Frontmatter:
    try:
        frontmatter = read_frontmatter(data)
    except UnicodeError:
        raise VaultError("the properties are not UTF-8; save the page as UTF-8 first") from None
    if error := frontmatter.error:
        raise VaultError(f"the properties can't be read (line {error.line}: {error.what}); fix them first")
    if has_misplaced_block(data):
        raise VaultError(
            "the properties can't be read: they must start on the first line, stand between two lines of "
            "`---`, and have LF or CRLF line ends; fix them first"
        )
    return frontmatter


def _identity(value: Value) -> str:
    """Return a key for comparing values. Python alone would take 1, 1.0 and true for one value."""
    return json.dumps(value, sort_keys=True)


def _same(one: Value, other: Value) -> bool:
    return _identity(one) == _identity(other)


def _verified(pages: Iterable[bytes], expected: dict[str, Value], key: str) -> bytes:
    causes = []
    for page in pages:
        after = read_frontmatter(page)
        if after.error is None and _same(after.properties, expected):
            return page
        causes.append(after.error.what if after.error else "another property would change with it")
    raise VaultError(f"property {key!r} can't be changed safely ({causes[0]}); edit the page by hand")


def _without_empty_block(data: bytes) -> bytes:
    """Remove empty frontmatter as `set_property` writes it, unless the body would then parse as such."""
    start = len(BOM_UTF8) if data.startswith(BOM_UTF8) else 0
    empty = lines_for(data, _EMPTY_BLOCK)
    if not data.startswith(empty, start):
        return data
    bare = data[:start] + data[start + len(empty) :]
    return bare if read_frontmatter(bare).body_start == start else data


def _entries(value: Value) -> list[Value]:
    """Split a list or mapping into lists or mappings of one entry each."""
    if isinstance(value, dict):
        return [{key: item} for key, item in value.items()]
    return [[item] for item in value] if isinstance(value, list) else []


def _is_inline(node: Node) -> bool:
    return node.style not in _ON_LINES and node.start < node.end


def _comment_in(line: str) -> str:
    comment = _COMMENT.search(line)
    return comment[0] if comment else ""


def _like_block_scalar(written: str, value: str) -> list[str]:
    header, _, body = written.partition("\n")
    indent = re.search(r"^ +(?=\S)", body, re.MULTILINE)
    first, *rest = (indent and block_scalar(value, header[0], indent[0])) or [inline(value)]
    return [first + _comment_in(header), *rest]


def _quote_of(items: Iterable[Node]) -> str:
    """Return the quote that all strings in a list share, ignoring links, which must be quoted."""
    styles = {item.style for item in items if isinstance(item.value, str) and item.value[:1] != "["}
    return styles.pop() if styles in ({'"'}, {"'"}) else ""


class _Edit(NamedTuple):
    """A splice whose offsets count characters of the YAML, not bytes of the page."""

    start: int
    end: int
    text: str


class _Source(NamedTuple):
    """A page's valid frontmatter, with methods that compute edits to it."""

    data: bytes
    offset: int
    text: str
    root: Node
    newline: str

    @classmethod
    def of(cls, data: bytes) -> "_Source":
        start, end, _ = find_block(data) or (0, 0, 0)
        text = data[start:end].decode()
        return cls(data, start, text, read_tree(text) or Node({}, 0, 0, "block"), line_end(data).decode())

    def edited(self, edit: _Edit) -> bytes:
        start, end = (self.offset + len(self.text[:at].encode()) for at in (edit.start, edit.end))
        return apply_splices(self.data, [Splice(start, end, edit.text.encode())])

    def adding(self, key: str, value: Value) -> _Edit:
        if self.root.style == "block":
            lines = block_lines({key: value}, self.indent(self.root.start))
            return _Edit(len(self.text), len(self.text), self.joined(lines))
        if not self.root.children:
            return _Edit(self.root.start + 1, self.root.start + 1, flow_entry(key, value, '"'))
        name, last = self.root.children[-2:]
        return _Edit(last.end, last.end, self.separator(name) + flow_entry(key, value, name.style))

    def removing(self, key: str) -> _Edit:
        nodes, at = self.root.children, self.place(key)
        name, old = nodes[at : at + 2]
        if self.root.style == "block":
            return _Edit(self.line_start(name.start), self.next_line(old.end), "")
        if at:
            return _Edit(nodes[at - 1].end, old.end, "")
        comma = re.compile(r"(?:\s*,\s*)?").match(self.text, old.end)
        return _Edit(name.start, comma.end() if comma else old.end, "")

    def changing(self, key: str, value: Value) -> Iterator[_Edit]:
        """Yield candidate edits that change a property, the smallest first."""
        at = self.place(key)
        name, old = self.root.children[at : at + 2]
        in_flow = self.root.style == "flow"
        same_shape = takes_lines(value) and type(value) is type(old.value)
        if same_shape and old.style == "block":
            yield self.block(old, value)
        elif same_shape and old.style == "flow" and isinstance(value, list):
            yield self.flow_list(old, value)
        elif old.style in ("|", ">") and isinstance(value, str):
            lines = _like_block_scalar(self.text[old.start : old.end], value)
            yield _Edit(old.start, old.end, self.newline.join(lines))
        elif old.style == "flow" or (_is_inline(old) and not takes_lines(value)):
            style = name.style if in_flow and not isinstance(old.value, str) else old.style
            yield _Edit(old.start, old.end, inline(value, style, in_flow=in_flow))
        if in_flow:
            yield _Edit(name.start, old.end, flow_entry(key, value, name.style))
        else:
            yield self.rewriting(name, old, value)

    def rewriting(self, name: Node, old: Node, value: Value) -> _Edit:
        """Replace everything after the colon, keeping comments."""
        colon = _COLON.match(self.text, name.end)
        start, end = colon.end() if colon else name.end, self.next_line(old.end)
        tail = (
            self.text[start : self.next_line(start)] if old.style in _ON_LINES else self.text[old.end : end]
        )
        comment = _comment_in(tail)
        if takes_lines(value):
            indent = self.indent(name.start)
            deeper = self.indent(old.start) if old.style == "block" else indent
            lines = [comment, *block_lines(value, deeper if deeper != indent else indent + "  ")]
        else:
            lines = [comment if value is None else f" {inline(value)}{comment}"]
        between = self.comments_in(old, self.next_line(start)) if old.style == "block" else ""
        return _Edit(start, end, self.joined(lines) + between)

    def comments_in(self, old: Node, start: int) -> str:
        above = self.text[start : self.line_start(old.start)]
        return above + "".join(comments for comments, _ in self.entries(old))

    def block(self, old: Node, value: Value) -> _Edit:
        """Edit a block-style collection, keeping the lines of unchanged entries and all comments."""
        indent, style = self.indent(old.start), _quote_of(old.children)
        before, after = _entries(old.value), _entries(value)
        had, staying = set(map(_identity, before)), set(map(_identity, after))
        written: dict[str, deque[str]] = defaultdict(deque)
        above, parts = "", []
        for entry, successor, (comments, lines) in zip(
            before, after + before, self.entries(old), strict=False
        ):
            above += comments
            if _identity(entry) not in staying and _identity(successor) not in had:
                entry, lines = successor, self.joined(block_lines(successor, indent, style))
            if _identity(entry) in staying:
                written[_identity(entry)].append(above + lines)
                above = ""
        for entry in after:
            kept = written[_identity(entry)]
            parts.append(kept.popleft() if kept else self.joined(block_lines(entry, indent, style)))
        return _Edit(self.line_start(old.start), self.next_line(old.end), "".join(parts) + above)

    def entries(self, old: Node) -> Iterator[tuple[str, str]]:
        """Yield, for each block-style entry, the comments and blank lines above it and its own lines."""
        at = self.line_start(old.start)
        for last in old.children[1::2] if isinstance(old.value, dict) else old.children:
            first = _CONTENT.search(self.text, at)
            start, end = first.start() if first else at, self.next_line(last.end)
            yield self.text[at:start], self.text[start:end]
            at = end

    def flow_list(self, old: Node, values: list[Value]) -> _Edit:
        """Edit a list in brackets, keeping unchanged items and the text between them as written."""
        items = old.children
        style = '"' if self.root.style == "flow" and not items else _quote_of(items)
        if not items:
            return _Edit(old.start + 1, old.start + 1, inline(values, style)[1:-1])
        places = {_identity(item.value): place for place, item in enumerate(items)}
        separator, parts, previous = self.separator(items[-1]), [], None
        for value in values:
            place = places.get(_identity(value))
            if place is None:
                parts += [separator, inline(value, style, in_flow=True)]
            else:
                between = self.text[items[place - 1].end : items[place].start]
                parts += [between if previous == place - 1 else separator]
                parts += [self.text[items[place].start : items[place].end]]
            previous = place
        return _Edit(items[0].start, items[-1].end, "".join(parts[1:]))

    def separator(self, last: Node) -> str:
        """Return the separator for a new entry in brackets: a new line if the last entry has its own."""
        before = self.text[self.line_start(last.start) : last.start]
        return ", " if before.strip() else f",{self.newline}{before}"

    def place(self, key: str) -> int:
        assert isinstance(self.root.value, dict)
        return list(self.root.value).index(key) * 2

    def joined(self, lines: list[str]) -> str:
        return "".join(line + self.newline for line in lines)

    def line_start(self, at: int) -> int:
        return self.text.rfind("\n", 0, at) + 1

    def next_line(self, at: int) -> int:
        return self.text.find("\n", at) + 1 or len(self.text)

    def indent(self, at: int) -> str:
        line = self.text[self.line_start(at) : at]
        return " " * (len(line) - len(line.lstrip(" ")))
