"""Reading and writing generated regions: the text between <!-- vault:NAME --> and <!-- /vault:NAME -->."""

import re
from collections.abc import Collection

from vaultkit.markdown.editing.layout import layout
from vaultkit.markdown.editing.typed import Line, checksum_lines, sorted_out
from vaultkit.markdown.reading.body import read_body
from vaultkit.markdown.reading.markdown import start_of_line
from vaultkit.markdown.splice import line_end

_LINE_END = re.compile(rb"\r?\n")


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


def _lines(region: bytes, name: str, new: Collection[bytes] = ()) -> list[Line]:
    return list(sorted_out(name, _LINE_END.split(region.rstrip())[1:-1], new))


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
    block = eol.join([opening, *lines, *checksum_lines(name, lines), closing])
    if span := layout(data).regions.get(name):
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
    if name in layout(added).regions:
        return added
    document = read_body(data).document
    starts = [*(start for start, _ in document.comments), *(one.start for one in document.top_blocks())]
    at = start_of_line(data, max(starts))
    return data[:at] + eol + block + eol + data[at:]
