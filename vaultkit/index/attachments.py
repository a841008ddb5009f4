"""The text of attachments, by page. A PDF's is extracted once for each content, and cached."""

import os
import re
from collections.abc import Callable, Collection
from contextlib import closing, suppress
from pathlib import Path
from typing import NamedTuple, TypeVar

from vaultkit.disk.files import UNSETTLED, blob_id, file_stamp, read_content
from vaultkit.disk.large import LargeFile, chunks, digest_of
from vaultkit.disk.progress import with_progress
from vaultkit.errors import VaultError
from vaultkit.index.database import Database, IndexLostError, code_version
from vaultkit.index.parses import Index
from vaultkit.markdown.model import MAX_PAGE_BYTES
from vaultkit.markdown.paths import is_pdf
from vaultkit.markdown.patterns import lazy_pattern
from vaultkit.markdown.reading.body import why_not_text

T = TypeVar("T")

MAX_PDF_BYTES = 100 << 20
PAGE_BREAK = "\n\f\n"
PLAIN_TEXT = (".txt", ".csv", ".tsv", ".log", ".vtt", ".srt")

_NOT_TEXT = lazy_pattern(r"[\0-\x08\x0b-\x1f\x7f\ud800-\udfff]")
_SCHEMA = """
CREATE TABLE IF NOT EXISTS files (path BLOB PRIMARY KEY, stamp INTEGER, digest TEXT);
CREATE TABLE IF NOT EXISTS texts (digest TEXT PRIMARY KEY, key TEXT, problem TEXT, text TEXT);
"""


class AttachmentText(NamedTuple):
    """An attachment's text, with PAGE_BREAK between a PDF's pages."""

    text: str = ""
    problem: str = ""  # why some or all of it is missing

    @property
    def pages(self) -> list[str]:
        return self.text.split(PAGE_BREAK)

    def page_at(self, offset: int) -> int:
        """Return the number of the page that has this place in the text. The first is 1."""
        return self.text.count(PAGE_BREAK, 0, offset) + 1

    def span(self, anchor: str) -> tuple[int, int] | None:
        """Return the span of the page that an anchor such as `page=3` names, or None if there is none."""
        found, pages = re.search(r"(?:^|&)page=(\d{1,9})(?:&|$)", anchor), self.pages
        if not found or not 0 < (number := int(found[1])) <= len(pages):
            return None
        start = sum(len(page) + len(PAGE_BREAK) for page in pages[: number - 1])
        return start, start + len(pages[number - 1])


def attachment_text(root: Path, path: str, data: bytes | None = None) -> AttachmentText:
    """Return the text of a vault's file that is no page. `data` is its content, if not yet on disk."""
    if is_pdf(path):
        with closing(PdfTexts(root)) as texts:
            return texts.text(path, data)
    if not path.lower().endswith(PLAIN_TEXT):
        return AttachmentText(problem=f"only PDFs and plain text ({', '.join(PLAIN_TEXT)}) can be read")
    try:
        data = (read_content(root, path) or b"") if data is None else data
    except VaultError as error:
        return AttachmentText(problem=str(error))
    if isinstance(data, LargeFile):
        return AttachmentText(problem="it is too large to read; split it")
    problem = why_not_text(data)
    return AttachmentText(problem=problem.what) if problem else AttachmentText(data.decode("utf-8-sig"))


class PdfTexts:
    """The cache of one vault's PDF texts. A file is read again only if its stamp has changed."""

    def __init__(self, root: Path) -> None:
        version = code_version("index/attachments.py", "disk/pdf.py", "disk/typeset.py")
        self._root, self.database = root, Database(Index(root).file.with_suffix(".pdfs"), _SCHEMA, version)

    def close(self) -> None:
        self.database.close()

    def text(self, path: str, data: bytes | None = None) -> AttachmentText:
        try:
            return _retried(lambda: self._stored(self._digest(path) if data is None else self._extract(data)))
        except VaultError as error:
            return AttachmentText(problem=str(error))

    def keys(self, paths: Collection[str], existing: Collection[str]) -> dict[str, str]:
        """Return the blob id of each PDF's text. New texts are extracted, and those of lost files dropped."""
        select = "SELECT path, stamp, key FROM files JOIN texts USING (digest)"
        with self.database.opened() as db:
            known = {(os.fsdecode(path), stamp): key for path, stamp, key in db.execute(select)}
        stamps = {path: file_stamp(self._root / path) for path in paths}
        keys = {one[0]: known[one] for one in stamps.items() if one in known and one[1] != UNSETTLED}
        stale = [path for path in paths if path not in keys]
        for path in with_progress("Reading PDFs", stale):
            keys[path] = blob_id(self.text(path).text.encode())
        if stale or any(path not in existing for path, _ in known):
            self._keep_only(existing)
        return keys

    def problems(self) -> dict[str, str]:
        """Return the files that could not be read in full, each with the reason."""
        select = "SELECT path, problem FROM files JOIN texts USING (digest) WHERE problem != ''"
        with self.database.opened() as db:
            return {os.fsdecode(path): problem for path, problem in db.execute(select)}

    def _keep_only(self, paths: Collection[str]) -> None:
        """Forget the texts of all other files, and of these files' earlier contents."""
        with self.database.opened(writing=True) as db:
            gone = [row for row in db.execute("SELECT path FROM files") if os.fsdecode(row[0]) not in paths]
            db.executemany("DELETE FROM files WHERE path = ?", gone)
            db.execute("DELETE FROM texts WHERE digest NOT IN (SELECT digest FROM files)")

    def _digest(self, path: str) -> str:
        """Return the digest of a file's content, whose text is then in the cache."""
        row = os.fsencode(path), file_stamp(self._root / path)
        select = "SELECT digest FROM files JOIN texts USING (digest) WHERE path = ? AND stamp = ?"
        with self.database.opened() as db:
            if row[1] != UNSETTLED and (found := db.execute(select, row).fetchone()):
                return str(found[0])
        digest = self._extract(read_content(self._root, path) or b"")
        with self.database.opened(writing=True) as db:
            db.execute("REPLACE INTO files VALUES (?, ?, ?)", [*row, digest])
        return digest

    def _extract(self, data: bytes) -> str:
        digest = digest_of(data)
        with self.database.opened() as db:
            if db.execute("SELECT 1 FROM texts WHERE digest = ?", [digest]).fetchone():
                return digest
        text, problem = _pdf_text(data)
        with self.database.opened(writing=True) as db:
            db.execute(
                "REPLACE INTO texts VALUES (?, ?, ?, ?)", [digest, blob_id(text.encode()), problem, text]
            )
        return digest

    def _stored(self, digest: str) -> AttachmentText:
        with self.database.opened() as db:
            row = db.execute("SELECT text, problem FROM texts WHERE digest = ?", [digest]).fetchone()
        if row is None:
            raise IndexLostError("another process has just cleared its text; try again")
        return AttachmentText(*row)


def _pdf_text(data: bytes) -> AttachmentText:
    """Extract a PDF's text. The pages before a fault or a limit are kept."""
    from vaultkit.disk.pdf import open_pdf, read_pages
    from vaultkit.disk.typeset import from_typeset

    if (data.file.stat().st_size if isinstance(data, LargeFile) else len(data)) > MAX_PDF_BYTES:
        return AttachmentText(problem=f"the PDF is over {MAX_PDF_BYTES >> 20} MB; split it")
    whole, pages, size, problem = b"".join(chunks(data)), list[str](), 0, ""
    try:
        for page in read_pages(open_pdf(whole)):
            text = _NOT_TEXT.sub(" ", page).strip()
            if (size := size + len(text.encode()) + len(PAGE_BREAK)) > MAX_PAGE_BYTES:
                raise VaultError(f"the PDF has too much text, from page {len(pages) + 1} on; split it")
            pages.append(text)
    except VaultError as error:
        problem = str(error)
    if not any(pages):
        return AttachmentText(
            problem=problem or "the PDF has no text of its own, as a scan has none; run OCR on it"
        )
    return AttachmentText(from_typeset(PAGE_BREAK.join(pages)), problem)


def _retried(work: Callable[[], T]) -> T:
    with suppress(IndexLostError):
        return work()
    return work()
