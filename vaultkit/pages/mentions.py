"""Where in a page a mention may be turned into a link."""

import re

from vaultkit.pages.body import read_body, why_not_text
from vaultkit.pages.markdown import Document, Span, filled, within
from vaultkit.pages.outline import BLOCK_ID, TAG
from vaultkit.pages.passages import citations

_TEXT = re.compile(rb"[^\x00-\x02\n\v]+")
_TEMPLATE_TAG = re.compile(rb"<%(?:[^%<]++|%(?!>)|<(?!%))*+%>|\{\{[^{}\n]*+\}\}")
# A link inside any brackets would change what they mean: callout marks, task boxes, Dataview's fields.
_NOT_WORDS = re.compile(rb"\[[^\[\]\n]*+\][+-]?|&#?\w++;|\\[!-/:-@\[-`{-~]|!(?=\x01)")
_ADDRESS = re.compile(rb"(?<![\w.+-])(?:www\.|[\w.+-]++(?:@|://))[!-~]+")
_ENTRY_DATE = re.compile(rb"^[ \t]*[-*+][ \t]+\*\*[^*\n]*+\*\*[ \t]*\|", re.MULTILINE)
_ELEMENT = re.compile(rb"<(a|code|kbd|samp)(?:\s[^<>]*+)?>[^<]*+</\1>", re.IGNORECASE)


def prose(data: bytes) -> list[tuple[int, int, bool]]:
    """The spans of plain running text, each within a line, and whether it is in a table."""
    if why_not_text(data):
        return []
    body = read_body(data)
    document = body.document
    shadow = filled(document.plain, body.generated + _off_limits(document))
    tables = [(block.start, block.end) for block in document.blocks if block.kind == "Table"]
    runs = (run for run in _TEXT.finditer(shadow) if run[0].strip())
    return [(run.start(), run.end(), within(tables, run.start())) for run in runs]


def _off_limits(document: Document) -> list[Span]:
    spans = [(block.start, block.end) for block in document.blocks if block.level] + citations(document)
    for pattern in (_ADDRESS, TAG, BLOCK_ID, _NOT_WORDS):
        spans += [match.span() for match in pattern.finditer(document.plain)]
    for pattern in (_TEMPLATE_TAG, _ENTRY_DATE, _ELEMENT):
        spans += [match.span() for match in pattern.finditer(document.visible)]
    return spans
