"""Import the text of a PDF."""

import base64
import re
from functools import partial
from pathlib import Path

from vaultkit.disk.pdf import open_pdf, read_pages
from vaultkit.disk.typeset import from_typeset
from vaultkit.errors import VaultError
from vaultkit.features.imports import files
from vaultkit.features.imports.conversion.text import from_plain
from vaultkit.features.imports.document import ImportedDocument
from vaultkit.features.imports.importer import Format, Importer

OCR = "mistral_ocr_pdf"

_LEFT_BY_A_PROGRAM = re.compile(
    r"(?i)Microsoft \w+(?: \w+)? - .*|(?:[a-z]:\\|/\w+/|file:|about:).*"
    r"|.*\.(?:docx?|odt|rtf|txt|pages|pptx?|odp|key|xlsx?|ods|indd|qxd|qxp|ai|cdr|pub|tex|dvi|e?ps|pdf|html?|md|tmp)"
    r"|\(?(?:untitled(?: document| presentation)?|no title|unknown|anonymous|unspecified)\)?[- \d]*"
    r"|(?:document|(?:powerpoint )?presentation|slide|book|layout|print) ?\d*"
)


def _read(path: Path, importer: Importer) -> None:
    importer.add_file(path, partial(convert, importer))


FORMAT = Format(".pdf", files.with_extension("pdf"), _read)


def convert(importer: Importer, data: bytes, document: ImportedDocument) -> ImportedDocument:
    """Return the document with the PDF's text, by OCR if there is a key and the file is not private."""
    reader = open_pdf(data)
    by_ocr = not document.private and importer.registry.available(OCR)
    try:
        title = str(reader.metadata.title or "").strip() if reader.metadata else ""
    except Exception:  # a damaged file makes pypdf raise errors of every kind
        raise VaultError("the PDF is damaged; print it to a new PDF and import that") from None
    if title and not _LEFT_BY_A_PROGRAM.fullmatch(title):
        document = document._replace(title=title)
    if by_ocr:
        return importer.extract_text(OCR, {"data": base64.b64encode(data).decode()}, document)
    if not any(pages := list(read_pages(reader))):
        step = "a private file never goes to OCR" if document.private else "set MISTRAL_API_KEY for OCR"
        raise VaultError(f"the PDF has no text of its own, as a scan has none; {step}")
    gap = "*(Page {} has no text of its own.)*"
    text = "\n\n".join(text or gap.format(number) for number, text in enumerate(pages, 1))
    return document._replace(text=from_plain(from_typeset(text)))
