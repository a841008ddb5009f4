"""Normalizers for single documents: a web page, a PDF and a recording."""

import base64
import re
from typing import Any
from urllib.parse import unquote, urlsplit

from vaultkit.errors import VaultError
from vaultkit.features.imports.document import ImportedDocument
from vaultkit.markdown.dates import read_date
from vaultkit.resolvers.builtin.media import open_pdf
from vaultkit.resolvers.errors import UnavailableError
from vaultkit.resolvers.registry import Registry
from vaultkit.schema import Json

OCR = "mistral_ocr_pdf"
TRANSCRIBERS = ("transcribe_audio_groq", "transcribe_audio")  # the cheaper first

_LOGIN = re.compile(r"(?i)(?:^|/)(?:log-?in|sign[-_]?in|sso|captcha|consent)(?:[/.]|$)")


class WouldPayError(Exception):
    """A dry run has come to a paid call."""


class Services:
    """The resolvers that an import calls, and what they have cost."""

    def __init__(self, registry: Registry, *, dry_run: bool) -> None:
        self.registry, self._dry_run = registry, dry_run
        self.cost = 0.0

    def read(self, name: str, request: Json, document: ImportedDocument) -> ImportedDocument:
        """The document, with the text that a paid service finds in a file."""
        if self._dry_run:
            worst = self.registry.get(name).worst_case(request, self.registry.service(name))
            raise WouldPayError(f"{name} would read it, for at most ${worst:.4f}")
        found = self.registry.run(name, request, private=document.private)
        self.cost += found.cost
        if found.value is None:
            raise VaultError(f"{name} found no words in it; check the file")
        return document._replace(text=found.value["text"], raw={**document.raw, name: found.raw})


def fetch(registry: Registry, url: str) -> tuple[bytes, dict[str, Any]]:
    """What a URL serves, and the rest of the reply."""
    reply = dict(registry.run("url_fetch", {"url": url}).value)
    status, (asked, reached) = reply["status"], (urlsplit(one).path for one in (url, reply["url"]))
    if status in (401, 402, 403, 407, 451) or (_LOGIN.search(reached) and not _LOGIN.search(asked)):
        told = "leads to a login page" if status == 200 else f"answered {status}"
        raise VaultError(
            f"it {told}, so it wants a login or keeps programs out; save the page from a browser "
            "and import that file"
        )
    if status not in (200, 203):
        step = "try again later" if status == 429 or status >= 500 else "check the address"
        raise VaultError(f"it answered {status}; {step}")
    return base64.b64decode(reply.pop("data")), reply


def name_in(url: str) -> str:
    """A title for what has none."""
    parts = urlsplit(url)
    last = unquote(parts.path).rstrip("/").rpartition("/")[2]
    return re.sub(r"(?i)\.(?:pdf|html?|txt|md)$", "", last) or parts.netloc


def is_pdf(data: bytes) -> bool:
    return data[:1024].removeprefix(b"\xef\xbb\xbf").lstrip().startswith(b"%PDF-")


def web_page(data: bytes, document: ImportedDocument, content_type: str = "") -> ImportedDocument:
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


def pdf(data: bytes, document: ImportedDocument, services: Services) -> ImportedDocument:
    """Read by OCR if there is a key and the file may leave this machine, and else from its own text."""
    reader = open_pdf(data)
    by_ocr = not document.private and services.registry.available(OCR)
    try:
        title = str(reader.metadata.title or "").strip() if reader.metadata else ""
        pages = [] if by_ocr else [page.extract_text().strip() for page in reader.pages]
    except Exception:  # a damaged file makes pypdf raise errors of every kind
        raise VaultError("the PDF is damaged; print it to a new PDF and import that") from None
    document = document._replace(title=title or document.title)
    if by_ocr:
        return services.read(OCR, {"data": base64.b64encode(data).decode()}, document)
    if not any(pages):
        step = "a private file never goes to OCR" if document.private else "set MISTRAL_API_KEY for OCR"
        raise VaultError(f"the PDF has no text of its own, as a scan has none; {step}")
    gap = "*(Page {} has no text of its own.)*"
    return document._replace(text="\n\n".join(text or gap.format(n) for n, text in enumerate(pages, 1)))


def recording(
    data: bytes, extension: str, document: ImportedDocument, services: Services
) -> ImportedDocument:
    if not (name := next(filter(services.registry.available, TRANSCRIBERS), None)):
        raise VaultError("a recording needs a transcription service; set GROQ_API_KEY or OPENAI_API_KEY")
    return services.read(name, {"data": base64.b64encode(data).decode(), "format": extension}, document)
