"""Import a web page's main text and metadata."""

from pathlib import Path

from vaultkit.errors import VaultError
from vaultkit.features.imports import files
from vaultkit.features.imports.document import ImportedDocument
from vaultkit.features.imports.importer import Format, Importer
from vaultkit.markdown.dates import read_date
from vaultkit.resolvers.errors import UnavailableError


def _read(path: Path, importer: Importer) -> None:
    importer.add_file(path, convert)


FORMAT = Format(".html", files.with_extension("html", "htm", "xhtml"), _read)


def convert(data: bytes, document: ImportedDocument, content_type: str = "") -> ImportedDocument:
    """Return the document with the title, text, description and date that the HTML holds."""
    try:
        import trafilatura
        from w3lib.encoding import html_to_unicode
    except ImportError:
        raise UnavailableError("a web page needs trafilatura; run `pip install 'vaultkit-md[web]'`") from None

    _, html = html_to_unicode(content_type, data)  # trafilatura would guess, whatever the page declares
    if (tree := trafilatura.load_html(html)) is None:
        raise VaultError("it is empty, or not HTML; check it in a browser")
    url = document.url or None
    # A thorough search for a date takes any year in the text for one.
    about = trafilatura.extract_metadata(tree, url, extensive=False)
    text = trafilatura.extract(
        html, url=url or about.url, output_format="markdown", include_links=True, include_comments=False
    )
    if not text or not text.strip():
        raise VaultError("it has no text; if scripts draw the page, save it from a browser and import that")
    day = read_date(about.date)
    return document._replace(
        title=about.title or document.title,
        text=text,
        description=about.description or "",
        date=day.isoformat() if day else document.date,
    )
