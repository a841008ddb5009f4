"""Renaming a tag, with the tags nested below it, in a page's text, properties and queries."""

import re
from collections.abc import Iterator
from typing import NamedTuple

from vaultkit.errors import VaultError
from vaultkit.markdown.conditions import is_under_tag
from vaultkit.markdown.editing.properties import set_property
from vaultkit.markdown.model import Value
from vaultkit.markdown.paths import fold, is_canvas, is_markdown
from vaultkit.markdown.patterns import lazy_pattern
from vaultkit.markdown.reading.body import read_body
from vaultkit.markdown.reading.canvas import TextCard, read_canvas
from vaultkit.markdown.reading.frontmatter import find_block, read_frontmatter
from vaultkit.markdown.reading.markdown import WIKILINK, Document, mask_spans, read_comments, read_markdown
from vaultkit.markdown.reading.outline import TAG, TAG_NAME, tag_matches
from vaultkit.markdown.reading.queries import EmbeddedQuery, queries_in
from vaultkit.markdown.reading.query_references import is_base
from vaultkit.markdown.reading.yamltree import read_tree
from vaultkit.markdown.splice import Splice, apply_splices

_LISTED = lazy_pattern(r"""[^\s,#"']+""")  # a tag in a property's value
_FOLLOWED = ("base", "dataview", "tasks", "query")  # languages in which a tag can be told from other text
_MARKED = lazy_pattern(rb"(?:(?<![\w/&#\x80-\xff])#|\btag:(?!#))" + TAG_NAME)
_TAG_TEST = lazy_pattern(
    rb"(?:\.hasTag\(|\btags\.contains\w*\(|contains\([\w.]*\be?tags,)[^()]*|\btags\s*[=!]?=\s*\[[^\]]*"
)
_QUOTED = lazy_pattern(rb"""["']""" + TAG_NAME + rb"""(?=\\?["'])""")
_WORD = lazy_pattern(TAG_NAME)


def tag_name(typed: str) -> str:
    """Return a tag without its `#`. Raise if Obsidian would not read it as one."""
    name = typed.strip().removeprefix("#").removesuffix("/")
    if not TAG.fullmatch(f"#{name}".encode()) or name.isdigit() or "" in name.split("/"):
        raise VaultError(f"{typed[:80]!r} is not a tag; use letters, digits, _, - and /, and not only digits")
    return name


class TagRenaming(NamedTuple):
    """The renaming of one tag. Both names are without `#`."""

    old: str
    new: str

    def of(self, tag: str) -> str:
        """Return a tag's new name, which for an unrelated one is the same."""
        below = tag.split("/")[self.old.count("/") + 1 :]
        return "/".join([self.new, *below]) if is_under_tag(tag, self.old) else tag

    def in_file(self, path: str, data: bytes) -> bytes:
        """Rename the tag in a UTF-8 page, canvas or base. Any other file is returned as it is."""
        if is_markdown(path):
            return self._in_properties(apply_splices(data, self._in_text(read_body(data).document)))
        if is_canvas(path):
            cards = read_canvas(data)
            texts = [one.text for one in cards if isinstance(one, TextCard)]
            edits = (text.edits(self._in_text(read_markdown(text.value()))) for text in texts)
            return apply_splices(data, (splice for splices in edits for splice in splices))
        return apply_splices(data, self._in_query(EmbeddedQuery("base", data, 0))) if is_base(path) else data

    def in_search(self, text: bytes) -> set[Splice]:
        """Return the splices that rename the tag in one of Obsidian's searches."""
        return self._in_query(EmbeddedQuery("query", text, 0))

    def doubtful_lines(self, path: str, data: bytes) -> Iterator[int]:
        """Yield the lines of queries, scripts and unreadable properties that may mean the old tag."""
        texts = [(data, 0)]
        if is_markdown(path):
            body = read_body(data)
            texts = [(query.text, query.start) for query in queries_in(body.document)]
            if body.frontmatter.error:
                texts.append((data[: body.frontmatter.body_start], 0))
        for text, start in texts:
            for word in _WORD.finditer(mask_spans(text, [link.span() for link in WIKILINK.finditer(text)])):
                tag, before = word[1].decode(), text[max(word.start() - 80, 0) : word.start()]
                is_old = is_under_tag(tag, self.old) and not is_under_tag(tag, self.new)
                if is_old and re.search(rb"(?i)#\Z|tag[^\n]*\Z|tags:\s*(?:\n\s*-[^\n]*)+\Z", before):
                    yield data.count(b"\n", 0, start + word.start()) + 1

    def _in_text(self, document: Document) -> set[Splice]:
        texts = filter(None, (document, read_comments(document)))
        found = {self._splice(match) for text in texts for match in tag_matches(text)}
        return found.union(*map(self._in_query, queries_in(document)))

    def _in_query(self, query: EmbeddedQuery) -> set[Splice]:
        if query.language not in _FOLLOWED:
            return set()
        text = mask_spans(query.text, [link.span() for link in WIKILINK.finditer(query.text)])
        quoted = (one for test in _TAG_TEST.finditer(text) for one in _QUOTED.finditer(text, *test.span()))
        return {self._splice(match, query.start) for match in (*_MARKED.finditer(text), *quoted)}

    def _splice(self, match: re.Match[bytes], offset: int = 0) -> Splice:
        return Splice(offset + match.start(1), offset + match.end(1), self.of(match[1].decode()).encode())

    def _in_properties(self, data: bytes) -> bytes:
        for index, (key, value) in enumerate(read_frontmatter(data).properties.items()):
            if key.lower() == "tags" and (wanted := self._in_value(value)) != value:
                # The splice keeps quotes and comments. set_property drops a double, and quotes `true`.
                data = set_property(self._in_yaml(data, index), key, wanted)
        return data

    def _in_yaml(self, data: bytes, index: int) -> bytes:
        start, end, _ = find_block(data) or (0, 0, 0)
        text = data[start:end].decode()
        root = read_tree(text)
        assert root
        value = root.children[2 * index + 1]
        for node in reversed(value.children or [value]):
            if isinstance(node.value, str):
                text = text[: node.start] + self._in_words(text[node.start : node.end]) + text[node.end :]
        return data[:start] + text.encode() + data[end:]

    def _in_words(self, text: str) -> str:
        return _LISTED.sub(lambda word: self.of(word[0]), text)

    def _in_value(self, value: Value) -> Value:
        if not isinstance(value, list):
            return self._in_words(value) if isinstance(value, str) else value
        items = [self._in_words(item) if isinstance(item, str) else item for item in value]
        names = [fold(str(item)).lstrip("#") for item in items]
        kept = {name for name, old, new in zip(names, value, items, strict=True) if old == new}
        return [
            new
            for at, (name, old, new) in enumerate(zip(names, value, items, strict=True))
            if old == new or (name not in kept and name not in names[:at])
        ]
