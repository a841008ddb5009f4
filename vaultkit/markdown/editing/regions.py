"""Reading and writing generated regions: the text between <!-- vault:NAME --> and <!-- /vault:NAME -->.

What a person typed into a region is kept.
Back-links and notices have a fixed form. Every other region ends in a comment with a checksum of each
line that was written. A checksum ignores links and checkbox states, which change without typing.
"""

import re
import zlib
from collections.abc import Collection, Iterator, Sequence
from typing import NamedTuple

from vaultkit.markdown.editing.layout import layout
from vaultkit.markdown.reading.body import read_body
from vaultkit.markdown.reading.markdown import start_of_line
from vaultkit.markdown.splice import line_end

_LINE_END = re.compile(rb"\r?\n")


_LINK = rb"(?:\[\[[^\[\]]*\]\]|\[(?:\\.|[^\[\]\\])*\]\([^\s()]*\))"
_TO_NO_PAGE = rb"\[\[[^|]*#[^/|]*[|\]]|.*\]\([a-z]+:"  # but to a heading, a block or a URL
_FIXED_FORMS = {
    "backlinks": rb"#+ referenced by|[-*+] +(?!%b)%b" % (_TO_NO_PAGE, _LINK),
    "lifecycle": rb">(?: \[!warning\] \w+| read %b(?:, %b)* instead\.| this page is no longer kept up\.)?"
    % (_LINK, _LINK),
}
# What passes for generated in a region that has no checksums.
_LIKELY_FORMS = {
    "hub": rb"## .*|[-*+] +(?:\[(?!.\] ).*|.*/)|nothing is listed here now\.",
    "status": rb"#+ vault status|[-*+] +\*\*.*",
}
_REVIEW_FORM = (
    rb"## .*|>.*|\*\*.*|.*<!-- [\w. -]+ -->|.*`vault [\w -]+`.*"
    rb"|[-*+] +(?:\[(?!.\] )|\*\*|\S+\.md:|a model |the page, |found, |adds: ).*"
    rb"|(?:tick one box|to settle one|nothing waits|it would change nothing) .*"
)
_CHECKSUMS = re.compile(rb"\s*<!-- written ((?:[0-9a-f]{8})*),((?:[0-9a-f]{8})*) -->[ \t]*")
_TOKEN = re.compile(rb" ?<!-- [\w. -]*\b[0-9a-f]{8}[\w. ]* -->")  # of a tick box or a list's entry
# What the Tasks plugin or Dataview adds to a review box that is ticked. Nobody typed it.
_DONE_DATE = re.compile(r"(?<=[0-9a-f] -->) +(?:✅ ?[\d-]{10}|\[completion:: [\d-]{10}\])\s*$".encode())
_ITEM = re.compile(rb"\A\s*[-*+] +(?:\[.\] +)?")


class _Line(NamedTuple):
    """A line of a region, split into its generated start and any text typed after that."""

    generated: bytes
    typed: bytes

    @property
    def is_checksums(self) -> bool:
        return bool(_CHECKSUMS.match(self.generated))


def _checksum_lines(name: str, lines: Sequence[bytes]) -> list[bytes]:
    """Return the checksum comment that ends a region of these lines, if the region needs one."""
    if name in _FIXED_FORMS:
        return []
    lines = [line for line in lines if line.strip()]
    worded = {_checksum(_form(line)) for line in lines if not _is_bare_link(line)}
    links = {_checksum(_ITEM.sub(b"", line)) for line in lines if _is_bare_link(line)}
    return [b"<!-- written %b,%b -->" % (b"".join(sorted(worded)), b"".join(sorted(links)))]


def _split_typed(name: str, lines: Sequence[bytes], new: Collection[bytes] = ()) -> Iterator[_Line]:
    """Split each line of a region into generated and typed text. `new` has the replacement lines."""
    record = next(filter(None, map(_CHECKSUMS.match, lines)), None)
    worded, links = (set(re.findall(b".{8}", part)) for part in (record.groups() if record else (b"", b"")))
    bare = {line: _checksum(_ITEM.sub(b"", line)) for line in lines if _is_bare_link(line)}
    were_renamed = len(set(bare.values()) - links) <= len(links - set(bare.values()))
    form = _FIXED_FORMS.get(name) or _LIKELY_FORMS.get(name, _REVIEW_FORM)
    for line in lines:
        if record and line == record.string:
            yield _Line(record[0], line[record.end() :])
        elif line.strip() in (b"", b"-", b"*", b"+") or (line in new and (line in bare or not record)):
            yield _Line(line, b"")
        elif not record:
            is_generated = re.fullmatch(form, line.strip(), re.IGNORECASE)
            yield _Line(line, b"") if is_generated else _Line(b"", _TOKEN.sub(b"", line))
        elif line in bare:
            yield _Line(line, b"") if were_renamed or bare[line] in links else _Line(b"", line)
        else:
            yield _split(line, worded)


def _split(line: bytes, checksums: Collection[bytes]) -> _Line:
    """Split a line after its longest prefix that has a known checksum."""
    line = _DONE_DATE.sub(b"", line)
    token = b"".join(_TOKEN.findall(line))
    text = _TOKEN.sub(b"", line) if line.endswith(token) else _TOKEN.sub(b" ", line)
    gaps = [] if text.startswith(b"#") else [gap.start() for gap in re.finditer(rb"(?<=\S)\s", text)]
    for end in (len(text), *reversed(gaps)):
        if _checksum(_form(text[:end] + token)) in checksums:
            return _Line(text[:end] + token, text[end:].strip())
    return _Line(b"", text)


def _form(line: bytes) -> bytes:
    """Normalize a line: drop link targets, the tick and the token, and undo an editor's restyling."""
    return b" ".join(re.sub(_LINK, b"[]", _ITEM.sub(b"- ", _TOKEN.sub(b" <>", line))).lower().split())


def _is_bare_link(line: bytes) -> bool:
    return _form(line) == b"- []"


def _checksum(text: bytes) -> bytes:
    return b"%08x" % zlib.crc32(text.strip())


def region_text(data: bytes, name: str) -> str:
    """Return the generated text of a region, or "" if the page has no such region."""
    start, end = layout(data).regions.get(name, (0, 0))
    lines = [line for line in _lines(data[start:end], name) if not line.is_checksums]
    return (
        b"\n".join(line.generated for line in lines if line.generated or not line.typed).decode().strip("\n")
    )


def typed_in(data: bytes) -> bytes:
    """Return what a person typed in a page's regions or after a closing marker, which editors hide."""
    regions = layout(data).regions.items()
    return b"\n".join(_typed(data[start:end], name) for name, (start, end) in regions)


def without_lines(data: bytes, name: str, numbers: Collection[int]) -> bytes:
    """Remove a region's generated lines by line number, keeping what a person typed on them."""
    start, end = layout(data).regions.get(name, (0, 0))
    lines = data.split(b"\n")
    for at, line in reversed([*enumerate(_lines(data[start:end], name), data.count(b"\n", 0, start) + 1)]):
        if at + 1 in numbers and line.generated:
            lines[at : at + 1] = [line.typed + line_end(data)[:-1]] if line.typed else []
    return b"\n".join(lines)


def _lines(region: bytes, name: str, new: Collection[bytes] = ()) -> list[_Line]:
    return list(_split_typed(name, _LINE_END.split(region.rstrip())[1:-1], new))


def _typed(region: bytes, name: str, new: Collection[bytes] = ()) -> bytes:
    kept = [line.typed for line in _lines(region, name, new) if line.typed or not line.generated.strip()]
    kept.append(region.splitlines()[-1].partition(b"-->")[2].lstrip(b" \t"))
    text = line_end(region).join(kept)
    # Indented text below a blank line would turn into code.
    return (
        text.strip() if text.lstrip(b"\r\n").startswith((b"\t", b"    ")) else text.lstrip(b"\r\n").rstrip()
    )


def with_region(data: bytes, name: str, text: str, *, on_top: bool = False) -> bytes:
    """Set the text of a region, adding the region if needed. Empty text removes it without a trace.

    A new one goes last or, in a page that ends inside an open code fence or comment, just above that.
    `on_top`, it goes below the title. What a person typed into the old one moves below it.
    """
    eol = line_end(data)
    lines = text.encode().split(b"\n")
    opening, closing = f"<!-- vault:{name} -->".encode(), f"<!-- /vault:{name} -->".encode()
    block = eol.join([opening, *lines, *_checksum_lines(name, lines), closing])
    if opening in data and (span := layout(data).regions.get(name)):
        above, old, below = data[: span[0]], data[span[0] : span[1]], data[span[1] :]
        ending = old[len(old.rstrip(b"\r\n")) :]
        if typed := _typed(old, name, set(lines)):
            return above + (block + eol * 2 if text else b"") + typed + ending + below
        if text:
            return above + block + ending + below
        if not ending and not below:
            return above.removesuffix(eol).removesuffix(eol)
        return (above.removesuffix(eol) if above.endswith(eol * 2) else above) + below
    if not text:
        return data
    if not data:
        return block + eol
    if on_top and data.endswith(b"\n", 0, at := layout(data).truth[0]):
        return data[:at] + eol + block + eol + data[at:]
    added = data + eol + block + eol if data.endswith(b"\n") else data + eol * 2 + block
    if name in dict(read_body(added).regions):
        return added
    document = read_body(data).document
    starts = [*(start for start, _ in document.comments), *(one.start for one in document.top_blocks())]
    at = start_of_line(data, max(starts))
    return data[:at] + eol + block + eol + data[at:]
