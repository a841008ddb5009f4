"""Finding the text in a page where a link may be added, and the words that are links already."""

import re
from bisect import bisect_left
from collections.abc import Iterator, Sequence

from vaultkit.markdown.paths import stem_of
from vaultkit.markdown.reading.body import Body, read_body, why_not_text
from vaultkit.markdown.reading.links import links_in_body
from vaultkit.markdown.reading.markdown import Document, Span, mask_spans, within
from vaultkit.markdown.reading.outline import BLOCK_ID, TAG
from vaultkit.markdown.reading.passages import citations

_TEXT = re.compile(rb"[^\x00-\x02\n\v]+")
_TEMPLATE_TAG = re.compile(rb"<%(?:[^%<]++|%(?!>)|<(?!%))*+%>|\{\{[^{}\n]*+\}\}")
# A link inside any brackets would change what they mean: callout marks, task boxes, Dataview's fields.
_NOT_WORDS = re.compile(rb"\[[^\[\]\n]*+\][+-]?|&#?\w++;|\\[!-/:-@\[-`{-~]|!(?=\x01)")
# Anything but a space, a link, or a comma or full stop of Chinese and Japanese.
_IN_ADDRESS = rb"(?:(?!\xc2\xa0|\xe3\x80[\x80-\x82]|\xef\xbc\x8c)[^\s\x01\x02])"
_ROOT = rb"(?<![^\s\0(])(?:~|\.\.?|[A-Za-z]:|[$%]\w++%?)?[/\\]++(?=[\w.\x80-\xff])"
_IN_NAME = rb"[\w\x80-\xff()&-]"
_ADDRESS = re.compile(
    # A URL, an e-mail address, a handle or a citation key.
    rb"(?<![\w.+-])(?:www\.|[\w.+-]*+(?:@|\xef\xbc\xa0)|(?!file:)[\w.+-]++://|(?:[\w-]++\.)++[a-z]{2,}+/)%b++"
    % _IN_ADDRESS
    # A path goes on over spaces, to a word with a separator or an extension.
    + rb"|(?:%b|(?<![\w.+-])file:/)%b++(?:(?<![.,;:])(?: %b++){1,6}?(?=[/\\]|\.\w)%b++)*+"
    % (_ROOT, _IN_ADDRESS, _IN_NAME, _IN_ADDRESS)
    # A relative path is told from "and/or" by its extension.
    + rb"|(?<![^\s\0])%b++(?:[/\\]%b++(?: %b++){0,6}+){1,9}+\.[A-Za-z]\w{0,5}+\b"
    % (_IN_NAME, _IN_NAME, _IN_NAME)
)
# A relative path, identifier, variable, option or emoji code, in a script with spaces.
_IN_WORD = rb"(?:[!-~]|[\xc3-\xdf][\x80-\xbf]|\xe1[\x80-\xbf]{2})"
_SYMBOL = re.compile(
    rb"(?<![!-~])(?<![\xc3-\xdf][\x80-\xbf])(?<!\xe1[\x80-\xbf]{2})"
    rb"(?:\(?(?:--?|\*?\.|[:+%%])(?=\w)|%b*?(?:[/\\{]|(?<!=)=(?!=)|\$(?=[A-Za-z])|\w[:#+]++\w))%b*+"
    % (_IN_WORD, _IN_WORD)
)
_FORMULA = re.compile(
    rb"(?s)\\\((?:(?!\\[()]).)*+\\\)|\\\[(?:(?!\\[\[\]]).)*+\\\]"
    rb"|\\begin(\{[\w*]++\})(?:(?!\\(?:begin|end)\1).){0,5000}+\\end\1"
    rb"|\\[A-Za-z]++\*?(?:\[[^\[\]\n]*+\]|\{(?:[^{}\n]|\{[^{}\n]*+\})*+\})++"
    rb"|\$ (?=[^$\n]*[=+^\\])[^$\n]*+(?<= )\$"
    rb"|(?<!\S)\S++ = \S++(?: (?:[-+*/^]|\xc3\x97) \S++)++"
)
_HTML_TAG = re.compile(rb"<(/?)([A-Za-z][\w-]*+)[^<>]*+>")
_ENTRY_DATE = re.compile(rb"^[ \t]*[-*+][ \t]+\*\*[^*\n]*+\*\*[ \t]*\|", re.MULTILINE)
_FIELD = re.compile(rb"^.*::(?:[ \t].*)?$", re.MULTILINE)  # Dataview's; a link would change key or value
_JOINED = re.compile(rb"[\\^]\w++")  # part of a Windows path, or what would become an inline footnote
_CALLOUT = re.compile(rb"[ \t>]*\[!(?!quote\]|cite\])", re.IGNORECASE)
# A quotation runs to its closing mark or, since it may go on in the next paragraph, to the end of its own.
_MARKS = {'"': '"', "“": "”", "„": "“", "«": "»", "»": "«", "「": "」", "『": "』"}
_QUOTATION = re.compile(
    "|".join(
        [
            *(rf"(?<![A-Za-z0-9]){first}(?:(?!{last}).)*+(?:{last})?" for first, last in _MARKS.items()),
            r"(?<![\w\x80-\xff])(?:‘|')\w(?:(?!‘| ').){0,1000}?(?:’|')(?!\w)",
        ]
    ).encode()
)


def prose(data: bytes) -> list[tuple[int, int, bool]]:
    """Return the spans of running text in which a link may be added: no quotation, timeline or symbol."""
    if why_not_text(data):
        return []
    body = read_body(data)
    symbols = (found.span() for found in _SYMBOL.finditer(body.document.plain))
    return prose_of(body, [*_quoted(body), *symbols])


def prose_of(body: Body, without: Sequence[Span] = ()) -> list[tuple[int, int, bool]]:
    """Return the spans of plain running text, each within one line, and whether it is in a table."""
    document = body.document
    shadow = mask_spans(document.plain, [*body.generated, *_off_limits(document), *without])
    tables = [(block.start, block.end) for block in document.blocks if block.kind == "Table"]
    runs = (run for run in _TEXT.finditer(shadow) if run[0].strip())
    return [(run.start(), run.end(), within(tables, run.start())) for run in runs]


def labelled_links(body: Body) -> Iterator[tuple[str, str, Span]]:
    """Yield the target, display text and span of each link that an author wrote in the body."""
    document, data = body.document, body.document.data
    labels = {link.label_end: link for link in document.markdown_links}
    ends = sorted(labels)
    for link, start, end, style in links_in_body(document, None, body.regions):
        if link.place != "body" or link.embed or not link.target:
            continue
        if style == "wiki":
            close = data.index(b"]]", end)
            label = data[end:close].partition(b"|")[2]
            yield link.target, label.decode() or stem_of(link.target), (start - 2, close + 2)
        elif (before := bisect_left(ends, start)) and start < (found := labels[ends[before - 1]]).end:
            yield link.target, data[found.start + 1 : found.label_end].decode(), (found.start, found.end)


def _quoted(body: Body) -> list[Span]:
    document = body.document
    spans = [timeline.span for timeline in body.timelines]
    for kind, start, end, *_ in document.blocks:
        if kind == "FootnoteDefinition" or (
            kind == "BlockQuote" and not _CALLOUT.match(document.data, start)
        ):
            spans.append((start, end))
    return spans + [found.span() for found in _QUOTATION.finditer(document.plain)]


def _elements(document: Document) -> Iterator[Span]:
    """Yield each HTML element that has a closing tag. Obsidian renders no Markdown inside one."""
    opened: dict[bytes, list[int]] = {}
    for span in document.html:
        for tag in _HTML_TAG.finditer(document.visible, *span):
            starts = opened.setdefault(tag[2].lower(), [])
            if not tag[1]:
                starts.append(tag.start())
            elif starts:
                yield starts.pop(), tag.end()


def _off_limits(document: Document) -> list[Span]:
    spans = [(block.start, block.end) for block in document.blocks if block.level] + citations(document)
    for pattern in (_ADDRESS, TAG, BLOCK_ID, _NOT_WORDS):
        spans += [match.span() for match in pattern.finditer(document.plain)]
    for pattern in (_TEMPLATE_TAG, _ENTRY_DATE, _FORMULA, _FIELD, _JOINED):
        spans += [match.span() for match in pattern.finditer(document.visible)]
    return [*spans, *_elements(document)]
