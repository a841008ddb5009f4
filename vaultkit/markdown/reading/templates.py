"""Detecting a page that is only a template which nobody filled in."""

import re
from collections.abc import Iterable, Iterator

from vaultkit.markdown.names import name_key
from vaultkit.markdown.patterns import lazy_pattern
from vaultkit.markdown.reading.body import read_body, why_not_text
from vaultkit.markdown.reading.markdown import mask_spans
from vaultkit.markdown.reading.outline import opening_heading

_PLACEHOLDER = lazy_pattern(r"\{\{[^{}]*+\}\}|<%(?:[^%]|%(?!>))*+%>")
_HTML_COMMENT = lazy_pattern(r"<!--.*?(?:-->|\Z)", re.DOTALL)
_TABLE_HEAD = lazy_pattern(r"^.*+\n(?=[ :-]*+\|)[ |:-]*-[ |:-]*+$", re.MULTILINE)
# Marks of lists, tasks, quotes and tables, and labels, around nothing or around a stand-in for text.
_EMPTY_LINE = lazy_pattern(
    r"(?:[\s>|*_=:.…+-]|\d++[.)]|\[[ x]?\]|\[!\w++\]|\[\[\]\])*+"
    r"(?:\w[\w ]{0,30}+[*_]*+[:：]++)?[\s*_]*+(?:todo|tbd|\.\.\.|…|\[\[\]\])?[\s*_.]*+",
    re.IGNORECASE,
)


def is_placeholder(text: str) -> bool:
    """Whether the text is only a template's `{{title}}` or `<% … %>`."""
    return bool(_PLACEHOLDER.fullmatch(text.strip()))


def template_lines(templates: Iterable[bytes]) -> set[str]:
    """Return a comparison key for each line of text in the templates."""
    readable = (data for data in templates if not why_not_text(data))
    keys = set()
    for line in (line for data in readable for line in _lines(data)):
        key = name_key(bare := _PLACEHOLDER.sub(" ", line))
        keys |= {key} if bare == line else {key, _undated(key)}
    return keys


def is_unfilled(data: bytes, title: str, prompts: set[str]) -> bool:
    """Whether a page holds headings, comments, placeholders or its template's lines, and nothing else.

    A page with no body but its title is not unfilled: its properties may be all there is to say.
    """
    body = read_body(data)
    heading = opening_heading(body.document)
    rest = mask_spans(data, [(heading.start, heading.end)] if heading else [])[body.frontmatter.body_start :]
    if not rest.strip(b"\0 \t\r\n"):
        return False
    for line in _PLACEHOLDER.sub(" ", _TABLE_HEAD.sub("", "\n".join(_lines(data)))).splitlines():
        keys = name_key(line), _undated(name_key(line.replace(title, " ")))
        if not _EMPTY_LINE.fullmatch(line) and prompts.isdisjoint(keys):
            return False
    return True


def _lines(data: bytes) -> Iterator[str]:
    """Yield the body's lines, without headings and comments."""
    body = read_body(data)
    document = body.document
    headings = [(block.start, block.end) for block in document.blocks if block.level]
    text = mask_spans(data, [*headings, *document.comments])[body.frontmatter.body_start :].decode()
    return map(str.strip, _HTML_COMMENT.sub("", text.replace("\0", "")).splitlines())


def _undated(key: str) -> str:
    """Return a line's key without numbers, marked to match only a line that had a placeholder."""
    return "{" + " ".join(re.sub(r"\d+", " ", key).split())
