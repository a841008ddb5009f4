"""Sanitizing untrusted Markdown: it keeps its formatting, but nothing in it runs or loads in Obsidian."""

import re
from bisect import bisect_right
from collections import Counter
from collections.abc import Collection, Iterator
from functools import cached_property
from typing import Any, NamedTuple

import pyromark

from vaultkit.errors import VaultError
from vaultkit.markdown.editing.escaping import ACTS_ANYWHERE, BREAK, CONTAINERS, CONTROL, escaped
from vaultkit.markdown.editing.paragraphs import chunks
from vaultkit.markdown.patterns import lazy_pattern
from vaultkit.markdown.reading.markdown import (
    Document,
    Lines,
    Span,
    end_of_line,
    read_markdown,
    start_of_line,
    within,
)
from vaultkit.markdown.reading.passages import source_marks
from vaultkit.markdown.reading.references import written_addresses
from vaultkit.markdown.splice import Splice, apply_splices, merge_ranges

# An escape can change what is code, so sanitizing repeats. After these rounds nothing counts as code.
CAREFUL_ROUNDS = 4
MAX_ROUNDS = 12

_TYPED = "a citation that is not among the `sources` was made text"
_MARKED = "a citation's address was marked as unverified"

# Any other name may belong to a plugin that runs or renders the block.
_LANGUAGES = (
    "asm bash bat bibtex c c# c++ clojure cmake cmd conf console cpp cs csharp css csv dart diff docker "
    "dockerfile elixir env erlang fish fortran go golang graphql groovy haskell hcl html http ini java "
    "javascript js json json5 jsonc jsonl jsx julia kotlin latex lisp log lua make makefile markdown matlab "
    "md nginx nix objc ocaml output patch perl php plain plaintext powershell proto ps1 py python r rb regex "
    "rs ruby rust scala scheme scss sh shell sql svelte swift terraform tex text toml ts tsx txt typescript "
    "vim vue xml yaml yml zig zsh"
)
_LINE_OPENING = rf"{CONTAINERS}(?:\[[\^!][^\]\n]*+\][:+-]?{CONTAINERS})*+"  # also a footnote's or callout's
_FENCE = lazy_pattern(rf"(?m)^{_LINE_OPENING}(?:```++(?![^\n`]*+`)|~~~++)[ \t]*+(\S+)")
_LOADS_IN_DIAGRAM = lazy_pattern(r"(?i)<(?!br\s*/?>)[a-z]|//|\\|\bimg\b|url\s*\(|^\s*click\b|%%\{", re.M)
_ODD_SCHEME = r"[\s>]*+<?(?!(?i:https?|mailto):)[\w+.-]*+(?::|\\[:+.-]|&#?\w+;)"
_IN_PROSE = lazy_pattern(
    "|".join(
        [
            r"(?P<keep>\\[^<\n]|<https?://[\w./?=&%#:~+,;@-]+>"
            r"|!(?=\[\[(?:[^\[\]\n<`\\]|\\\|)++\]\](?![(\[]))"  # an embed
            r"|!(?=\[[^\[\]\n<`\\$]*+\]\((?:(?!//)[^\r\n:\\&`$)]){1,300}+\))"  # an image in the vault
            r"|\[\^[^\[\]\s<`\\%]++\]:|\]\]:)",
            r"(?P<image>(?<![!\[\]<])!(?=\[[^\[\]\n]*+\]\())",
            rf"(?P<scheme>(?<=\])[(:](?={_ODD_SCHEME}))",
            r"(?<=\]\()<(?P<destination>[^<>\n`\\|$\[\]%]++)>",
            r"(?P<style></?(?:b|br|del|em|i|ins|kbd|mark|s|small|strong|sub|sup|u) ?/?>)",
            r"(?P<remark><(?=!--(?!\s*+/?\s*+(?i:vault\s*+:|timeline\s*+-->))[^<>]*-->))",
            r"(?P<html>\\?<(?=[!?%/]|[A-Za-z][A-Za-z0-9-]*+(?![^\s/>])|[^\s<>:@]*+[:@][^\s<>]*+>))",
            r"(?P<embed>!(?=\[))",
            r"(?P<comment>%%)",
        ]
    )
)
_MARKER = lazy_pattern(rb"(?i)<!--\s*+/?\s*+(?:vault:|timeline)")
_ADDRESS = lazy_pattern(rb"(?i)://|www\.|\]\[")
_UNVERIFIED = lazy_pattern(rb"(?i),\s*unverified\s*\]\Z")
_TEMPLATER_COMMAND = lazy_pattern(rb"(?s)<%(?:(?!<%|%>).)*+%>")
_EXTENSIONS = pyromark.Options.ENABLE_TABLES | pyromark.Options.ENABLE_MATH
_EXTENSIONS |= pyromark.Options.ENABLE_WIKILINKS | pyromark.Options.ENABLE_FOOTNOTES

_Key = tuple[str, bytes]  # a construct's kind and text


class Sanitized(NamedTuple):
    """Sanitized text, with a list of what was changed."""

    data: bytes
    changes: list[tuple[int, str]]  # each with its line, in words for whoever wrote the text


class SanitizeOptions(NamedTuple):
    """Options for sanitizing: which comments, addresses and citations new text may keep."""

    comments: bool = True
    addresses: bool = False  # whether those in its citations and footnotes go without `unverified`
    citations: Collection[str] | None = None  # the only `[Source: …]` that it may hold; None for any


class _Fix(NamedTuple):
    splice: Splice
    what: str


def sanitize_imported(markdown: str) -> str:
    """Sanitize imported text, so that nothing in it runs or loads and no comment hides words."""
    text = re.sub(r"\r\n?", "\n", CONTROL.sub("", markdown))
    return sanitize(text.encode(), b"", SanitizeOptions(comments=False, addresses=True)).data.decode()


def sanitize(new: bytes, old: bytes, trust: SanitizeOptions) -> Sanitized:
    """Sanitize what a page's body has gained. What the old body held is kept, even if it has moved."""
    known = Counter(key for key, _ in _constructs(read_markdown(old)))
    changes: list[tuple[int, str]] = []
    for number in range(MAX_ROUNDS):
        fixes = sorted(_Scan(new, known, trust, spare_code=number < CAREFUL_ROUNDS).fixes())
        if not fixes:
            return Sanitized(new, sorted(set(changes)))
        lines, fixes = Lines(new), list(_non_overlapping(fixes))
        changes += [(lines.at(fix.splice.start), fix.what) for fix in fixes]
        new = apply_splices(new, (fix.splice for fix in fixes))
    raise VaultError("the text's markup is too tangled to be made harmless; simplify it")


def completed_constructs(new: bytes, old: bytes) -> set[bytes]:
    """Return the Templater commands and outside images that an edit made out of parts that `old` had.

    `sanitize` misses these, since it spares an unchanged block even if a later one gives it a new meaning.
    """

    def found(data: bytes) -> set[bytes]:
        images = (link.destination.encode() for link in read_markdown(data).markdown_links if link.embed)
        return {*_TEMPLATER_COMMAND.findall(data), *(one for one in images if b":" in one or b"//" in one)}

    return found(new) - found(old)


def _known_spans(document: Document, known: Counter[_Key]) -> list[Span]:
    """Return the spans of constructs that the old text had, except duplicated citations and markers."""
    found = [(key, span) for key, span in _constructs(document) if key in known]
    copied = Counter(key for key, _ in found) - known
    forged = {(kind, text) for kind, text in copied if kind == "citation" or _MARKER.search(text)}
    return merge_ranges([span for key, span in found if key not in forged])


def _constructs(document: Document) -> Iterator[tuple[_Key, Span]]:
    """Yield each block, HTML tag, code span, link, citation and comment, with its span."""
    data = document.data
    kinds = {
        "html": document.html,
        "code": set(document.verbatim) - set(document.html),
        "link": [link[:2] for link in document.markdown_links],
        "citation": source_marks(document),
        "between blocks": [(chunk.start, chunk.end) for chunk in chunks(document) if not chunk.kind],
        "comment": document.comments,
        "command": [command.span() for command in _TEMPLATER_COMMAND.finditer(data)],
    }
    found = [(kind, span) for kind, spans in kinds.items() for span in spans]
    for kind, (start, end) in [*found, *((block.kind, block[1:3]) for block in document.blocks)]:
        text = data[start:end].strip()
        if b"vault:ignore" in text:  # a waiver is the same only with the line that it waives
            first, last = start_of_line(data, start), end_of_line(data, start + len(text) - 1)
            is_alone = data[first:last].lstrip(b"> \t").rstrip() == text
            text = data[first : end_of_line(data, last) if is_alone else last].strip()
        yield (kind, text.replace(b"\r\n", b"\n")), (start, end)


def _non_overlapping(fixes: list[_Fix]) -> Iterator[_Fix]:
    """Yield fixes that don't touch the one before. The next round finds the rest, if still needed."""
    reached = -1
    for fix in fixes:
        if fix.splice.start > reached:
            reached = fix.splice.end
            yield fix


def _fix(start: int, end: int, text: str, what: str) -> _Fix:
    return _Fix(Splice(start, end, text.encode()), what)


class _Scan:
    """One pass over a text that finds everything that would run or load, and a fix for each."""

    def __init__(
        self, data: bytes, known: Counter[_Key], trust: SanitizeOptions, *, spare_code: bool
    ) -> None:
        self._data, self._known, self._trust, self._spare_code = data, known, trust, spare_code
        self._comment_marks: list[int] = []

    @cached_property
    def document(self) -> Document:
        return read_markdown(self._data)

    @cached_property
    def _kept(self) -> list[Span]:
        return _known_spans(self.document, self._known) if self._known else []

    def _is_new(self, at: int) -> bool:
        return not within(self._kept, at)

    def fixes(self) -> list[_Fix]:
        return [fix for fix in self._all_fixes() if self._is_new(fix.splice.start)]

    def _all_fixes(self) -> Iterator[_Fix]:
        yield from self._in_markup()
        marks = [at for at in self._comment_marks if self._is_new(at)]
        if b"[" in self._data and (self._trust.citations is not None or not self._trust.addresses):
            yield from self._in_citations()
        if self._trust.comments:
            marks = marks[-1:] if len(self._comment_marks) % 2 else []
        for at in marks:
            yield _fix(at, at + 2, r"\%\%", "a comment that is never closed was made text")
        for match, start, _ in self._matches(_FENCE, group=1):
            if not (self._is_in_code(start) or self._is_harmless(match[1].lower(), start)):
                yield _fix(start, start, "text ", "a block that a plugin could run was made plain code")
        for _, start, _ in self._matches(ACTS_ANYWHERE):
            yield _fix(start, start, BREAK, "a zero-width space was put into a command or a vault marker")
        for _, start, end in self._matches(CONTROL):
            yield _fix(start, end, "\ufffd", "a control character was replaced")

    def _matches(
        self, pattern: re.Pattern[str], start: int = 0, end: int | None = None, group: int = 0
    ) -> Iterator[tuple[re.Match[str], int, int]]:
        """Yield each match in a range of the text, with its byte offsets."""
        text, read = self._data[start:end].decode(), 0
        for match in pattern.finditer(text):
            start, read = start + len(text[read : match.start(group)].encode()), match.start(group)
            yield match, start, start + len(match[group].encode())

    def _in_citations(self) -> Iterator[_Fix]:
        allowed, cited = self._trust.citations, source_marks(self.document)
        footnotes = merge_ranges(
            [one[1:3] for one in self.document.blocks if one.kind == "FootnoteDefinition"]
        )
        for start, end in cited:
            text = self._data[start:end]
            is_footnote = text.startswith((b"[^", b"^[")) or within(footnotes, start)
            if not (allowed is None or is_footnote or text.decode() in allowed or self._had(text)):
                yield _fix(start, start + 1, escaped("["), _TYPED)
            elif self._trust.addresses or text.startswith(b"[^") or not _ADDRESS.search(text):
                continue
            elif not text.endswith(b"]"):  # the citation is itself a link
                label = text.partition(b":")[2].decode().lstrip()
                yield _fix(start, end, f"[Source: [{label}, unverified]", _MARKED)
            elif not _UNVERIFIED.search(text):
                yield _fix(end - 1, end - 1, ", unverified", _MARKED)
        if footnotes and not self._trust.addresses:
            yield from self._in_footnotes(footnotes, merge_ranges(cited))

    def _in_footnotes(self, footnotes: list[Span], cited: list[Span]) -> Iterator[_Fix]:
        """Turn each bare address in a footnote into a citation, so that it can be marked unverified."""
        for start, end, _ in written_addresses(self.document):
            if within(footnotes, start) and not within(cited, start):
                yield _fix(start, end, f"[Source: {self._data[start:end].decode()}, unverified]", _MARKED)

    def _had(self, citation: bytes) -> bool:
        return any(("citation", one) in self._known for one in (citation, _UNVERIFIED.sub(b"]", citation)))

    def _is_harmless(self, language: str, at: int) -> bool:
        """Whether a code block's language is safe. Mermaid is, unless it could fetch an image or style."""
        if language != "mermaid":
            return language in _LANGUAGES.split()
        blocks = self.document.verbatim
        end = blocks[bisect_right(blocks, (at,)) - 1][1] if within(blocks, at) else len(self._data)
        return not _LOADS_IN_DIAGRAM.search(self._data[at:end].decode().replace("\\n", ""))

    def _is_in_code(self, at: int) -> bool:
        return within(self._code, at)

    @cached_property
    def _masked(self) -> str:
        """The text with `<` masked, which parses as the page will once its HTML is escaped."""
        return self._data.decode().replace("<", ";")

    @cached_property
    def _literals(self) -> list[tuple[int, int, str]]:
        return list(_literals(self._masked, _EXTENSIONS))

    @cached_property
    def _code(self) -> list[Span]:
        """The spans that are code with and without Obsidian's extensions, and with comments removed.

        A span over two lines is not, since HTML that opens the second line would end it.
        """
        agreed = set(_literals(self._masked, pyromark.Options(0))) if self._spare_code else set()
        spans = [one[:2] for one in self._literals if one in agreed]
        spans = [span for span in spans if not _is_split_span(self._data[slice(*span)])]
        if self._trust.comments and b"%%" in self._data:
            read = read_markdown(self._masked.encode())
            literal = merge_ranges([*read.verbatim, *read.comments])
            return [span for span in spans if within(literal, span[0]) and within(literal, span[1] - 1)]
        return spans

    def _in_markup(self) -> Iterator[_Fix]:
        data, at = self._data, 0
        for start, end, kind in self._literals:
            yield from self._in_prose(at, start)
            if data.startswith(b"`", start) and _ends_with_url(data[at:start].decode()):
                # The address would swallow the backtick, and the code would be markup.
                yield _fix(start, start, " ", "a space was put between an address and code")
            if kind == "query":
                sign = data.index(b"=", start)
                yield _fix(sign, sign, BREAK, "a zero-width space was put into a Dataview query")
            if kind == "math" and b"`" in data[start:end]:  # which another reader may take for code
                yield _fix(start, start + 1, r"\$", "a formula with a backtick was made text")
            if not self._is_in_code(start):
                yield from self._in_prose(start, end, is_math=kind == "math")
            at = end
        yield from self._in_prose(at, len(data))

    def _in_prose(self, start: int, end: int, *, is_math: bool = False) -> Iterator[_Fix]:
        for match, first, last in self._matches(_IN_PROSE, start, end):
            match match.lastgroup:
                case "comment":
                    self._comment_marks.append(first)
                case "image":
                    yield _fix(first, last, "", "an image that would load from outside was made a link")
                case "embed":
                    yield _fix(first, last, r"\!", "an embed that could load from outside was made a link")
                case "scheme":
                    yield _fix(first, last, escaped(match[0]), "a link that opens a program was made text")
                case "destination" if not within(self._links, first):
                    yield _fix(first, first + 1, "&lt;", "HTML was made text")
                case "html" | "style" | "remark" if not self._is_harmless_html(match, first, last):
                    # In a formula, a character reference would show.
                    sign = first + match[0].index("<")
                    yield _fix(first, sign + 1, "< " if is_math else "&lt;", "HTML was made text")

    @cached_property
    def _links(self) -> list[Span]:
        return merge_ranges([(link.label_end, link.end) for link in self.document.markdown_links])

    def _is_harmless_html(self, match: re.Match[str], start: int, end: int) -> bool:
        """Whether HTML is a bare style tag or a comment that doesn't start a raw HTML block."""
        if match["html"] or (match["remark"] and not self._trust.comments):
            return False
        data = self._data
        above = data[start_of_line(data, start) : start].decode()
        if not re.fullmatch(_LINE_OPENING, above):
            return True
        end = data.index(b"-->", start) + 3 if match["remark"] else end
        ends_line = not data[end : end_of_line(data, end)].strip()
        return ends_line if match["remark"] else not ends_line


def _ends_with_url(text: str) -> bool:
    return bool(text[-1:].strip() and re.search(r"(?i)://|www\.", text.rsplit(None, 1)[-1]))


def _is_split_span(code: bytes) -> bool:
    return code.startswith(b"`") and code.endswith(b"`") and b"\n" in code


def _literals(text: str, options: pyromark.Options) -> Iterator[tuple[int, int, str]]:
    """Yield the byte range and kind of each formula, piece of code, and inline Dataview query."""
    event: Any
    in_block = opening = False
    for event, span in pyromark.events_with_range(text, options=options):
        name, content = next(iter(event.items())) if isinstance(event, dict) else (event, "")
        if name in ("Start", "End"):
            in_block, opening = name == "Start" and "CodeBlock" in content, True
        elif name in ("InlineMath", "DisplayMath"):
            yield span["start"], span["end"], "math"
        elif name == "Code" or (in_block and name == "Text"):
            is_query = (name == "Code" or opening) and re.match(r"\s*=(?!=|\s*\Z)", content)
            opening = opening and not content.strip()
            yield span["start"], span["end"], "query" if is_query else "code"
