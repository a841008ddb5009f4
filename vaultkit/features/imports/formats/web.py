"""Import a web page's main text and metadata."""

from email.message import Message
from pathlib import Path

import webencodings

from vaultkit.errors import VaultError
from vaultkit.features.imports import files
from vaultkit.features.imports.document import ImportedDocument
from vaultkit.features.imports.importer import Format, Importer


def _read(path: Path, importer: Importer) -> None:
    importer.add_file(path, convert)


FORMAT = Format(".html", files.with_extension("html", "htm", "xhtml"), _read)


def convert(data: bytes, document: ImportedDocument, content_type: str = "") -> ImportedDocument:
    """Return the document with the title, text, description and date that the HTML holds."""
    files.require_html_parser()
    from vaultkit.features.imports.conversion.articles import read_article

    if not data.strip() or b"\0\0" in data[:1024]:
        raise VaultError("it is empty, or not HTML; check it in a browser")
    header = Message()
    header["Content-Type"] = content_type
    charset = webencodings.lookup(header.get_content_charset(""))
    article = read_article(data, charset.name if charset else None, document.url)
    if not article.text:
        raise VaultError("it has no text; if scripts draw the page, save it from a browser and import that")
    return document._replace(**{field: value for field, value in article._asdict().items() if value})
