"""Separating what a person typed into a generated region from what vaultkit wrote there.

Back-links and notices have a fixed form. Every other region ends in a comment with a checksum of each
line that was written. A checksum leaves out what changes without anybody typing: links and ticks.
"""

import re
import zlib
from collections.abc import Collection, Iterator, Sequence
from typing import NamedTuple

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
_ITEM = re.compile(rb"\A\s*[-*+] +(?:\[.\] +)?")


class Line(NamedTuple):
    """A line of a region, split into its generated start and any text typed after that."""

    generated: bytes
    typed: bytes

    @property
    def is_checksums(self) -> bool:
        return bool(_CHECKSUMS.match(self.generated))


def checksum_lines(name: str, lines: Sequence[bytes]) -> list[bytes]:
    """Return the checksum comment that ends a region of these lines, if the region needs one."""
    if name in _FIXED_FORMS:
        return []
    lines = [line for line in lines if line.strip()]
    worded = {_checksum(_form(line)) for line in lines if not _is_bare_link(line)}
    links = {_checksum(_ITEM.sub(b"", line)) for line in lines if _is_bare_link(line)}
    return [b"<!-- written %b,%b -->" % (b"".join(sorted(worded)), b"".join(sorted(links)))]


def sorted_out(name: str, lines: Sequence[bytes], new: Collection[bytes] = ()) -> Iterator[Line]:
    """Split each line of a region into generated and typed text. `new` has the replacement lines."""
    record = next(filter(None, map(_CHECKSUMS.match, lines)), None)
    worded, links = (set(re.findall(b".{8}", part)) for part in (record.groups() if record else (b"", b"")))
    bare = {line: _checksum(_ITEM.sub(b"", line)) for line in lines if _is_bare_link(line)}
    were_renamed = len(set(bare.values()) - links) <= len(links - set(bare.values()))
    form = _FIXED_FORMS.get(name) or _LIKELY_FORMS.get(name, _REVIEW_FORM)
    for line in lines:
        if record and line == record.string:
            yield Line(record[0], line[record.end() :])
        elif line.strip() in (b"", b"-", b"*", b"+") or (line in new and (line in bare or not record)):
            yield Line(line, b"")
        elif not record:
            is_generated = re.fullmatch(form, line.strip(), re.IGNORECASE)
            yield Line(line, b"") if is_generated else Line(b"", _TOKEN.sub(b"", line))
        elif line in bare:
            yield Line(line, b"") if were_renamed or bare[line] in links else Line(b"", line)
        else:
            yield _split(line, worded)


def _split(line: bytes, checksums: Collection[bytes]) -> Line:
    """Split a line after its longest prefix that has a known checksum."""
    token = b"".join(_TOKEN.findall(line))
    text = _TOKEN.sub(b"", line) if line.endswith(token) else _TOKEN.sub(b" ", line)
    gaps = [] if text.startswith(b"#") else [gap.start() for gap in re.finditer(rb"(?<=\S)\s", text)]
    for end in (len(text), *reversed(gaps)):
        if _checksum(_form(text[:end] + token)) in checksums:
            return Line(text[:end] + token, text[end:].strip())
    return Line(b"", text)


def _form(line: bytes) -> bytes:
    """Normalize a line: drop link targets, the tick and the token, and undo an editor's restyling."""
    return b" ".join(re.sub(_LINK, b"[]", _ITEM.sub(b"- ", _TOKEN.sub(b" <>", line))).lower().split())


def _is_bare_link(line: bytes) -> bool:
    return _form(line) == b"- []"


def _checksum(text: bytes) -> bytes:
    return b"%08x" % zlib.crc32(text.strip())
