"""Reading a PDF's pages, within limits."""

import io
import logging
import time
from collections.abc import Iterator
from contextlib import suppress
from typing import TYPE_CHECKING, Any

from vaultkit.disk.typeset import page_text
from vaultkit.errors import VaultError

if TYPE_CHECKING:
    from pypdf import PdfReader

MAX_PAGES = 1000
MAX_SECONDS = 120  # of the processor's time, for one file
MAX_DRAWING_BYTES = 8 << 20  # of a page or a figure. More is a map or a plot, and takes gigabytes.

logging.getLogger("pypdf").addHandler(logging.NullHandler())  # it would print each defect that it repairs


def open_pdf(data: bytes) -> "PdfReader":
    """Parse a PDF. Raise if it is damaged, locked, empty or too long."""
    from pypdf import PdfReader

    try:
        reader = PdfReader(io.BytesIO(data))
        count = len(reader.pages)
    except Exception:  # a damaged file makes pypdf raise errors of every kind
        raise VaultError("the PDF is damaged or locked; print it to a new PDF and use that") from None
    if not 0 < count <= MAX_PAGES:
        raise VaultError(f"the PDF has {count:,} pages, and 1 to {MAX_PAGES:,} can be read; split it")
    return reader


def read_pages(reader: "PdfReader") -> Iterator[str]:
    """Yield each page's text. Raise at a page that is damaged, or that there is no time left for."""
    deadline = time.thread_time() + MAX_SECONDS

    def check_time(*_: object) -> None:
        if time.thread_time() > deadline:
            raise TimeoutError

    for number, page in enumerate(reader.pages, 1):
        try:
            check_time()
            _drop_large_figures(page, set())
            contents = page.get_contents()
            is_small = contents is None or len(contents.get_data()) <= MAX_DRAWING_BYTES
            text = page_text(page, check_time) if is_small else ""
            check_time()  # pypdf hides an error in a figure
        except TimeoutError:
            raise VaultError(f"the PDF takes too long to read, from page {number} on; split it") from None
        except Exception:
            raise VaultError(f"the PDF is damaged at page {number}; print it to a new PDF") from None
        yield text


def _drop_large_figures(holder: Any, seen: set[int]) -> None:
    """Take the figures with too much drawing out of a page or a figure, so that the text around is read."""
    with suppress(Exception):  # most have no figures, and pypdf passes over a damaged one
        figures = holder["/Resources"]["/XObject"]
        for name in list(figures):
            if (figure := figures[name]).get("/Subtype") != "/Form":
                continue
            if len(figure.get_data()) > MAX_DRAWING_BYTES:
                del figures[name]
            elif id(figure) not in seen:
                seen.add(id(figure))
                _drop_large_figures(figure, seen)
