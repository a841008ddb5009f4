"""Import the web page or PDF at a URL."""

import base64
import hashlib
import re
from datetime import date
from typing import Any
from urllib.parse import unquote, urlsplit

from vaultkit.errors import VaultError
from vaultkit.features.imports.document import ImportedDocument
from vaultkit.features.imports.formats import pdf, web
from vaultkit.features.imports.importer import Importer
from vaultkit.markdown.origins import key_of, url_key, without_tracking
from vaultkit.markdown.secrets import redact
from vaultkit.resolvers.network.guard import web_url
from vaultkit.resolvers.registry import ResolverRegistry

_LOGIN = re.compile(r"(?i)(?:^|/)(?:log-?in|sign[-_]?in|sso|captcha|consent)(?:[/.]|$)")


def import_url(importer: Importer, url: str) -> None:
    """Import what a URL serves. Only the owner can bring back a page that was discarded."""
    importer.add(_document(importer, url), again=importer.agent is None)


def _document(importer: Importer, url: str) -> ImportedDocument:
    """Fetch and convert a URL. Its text is left unread if a page has it, or an agent asks a second time."""
    web_url(url := url.strip())
    document = ImportedDocument([url_key(url)], _title_from(url), "", cited=importer.options.cited)
    if importer.known.holds(document) or (importer.agent and importer.was_imported(document)):
        return document
    data, reply = _fetch(importer.registry, url.partition("#")[0])
    final, is_pdf = without_tracking(reply["url"]), _is_pdf(data)
    if redact(final) != final:  # a signed address, whose signature must not enter git
        final = reply["url"] = final.partition("?")[0]
    keys = [*document.keys, url_key(reply["url"]), *([key_of("file", data)] if is_pdf else [])]
    document = ImportedDocument(
        [*dict.fromkeys(keys)],
        _title_from(final),
        (urlsplit(final).hostname or "").removeprefix("www."),
        url=final,
        date=date.today().isoformat(),
        fetched=True,
        cited=document.cited,
        raw={"url_fetch": reply | {"url": final, "sha256": hashlib.sha256(data).hexdigest()}},
    )
    if importer.known.holds(document):
        return document
    if is_pdf:
        return pdf.convert(importer, data, document)
    kind = reply["type"].partition(";")[0].strip().lower()
    if kind not in ("", "text/html", "application/xhtml+xml"):
        raise VaultError(f"it serves {kind[:60]}, and only a web page or a PDF is taken from a URL")
    return web.convert(data, document, reply["type"])


def _fetch(registry: ResolverRegistry, url: str) -> tuple[bytes, dict[str, Any]]:
    """Return the body that a URL serves, and the rest of the reply."""
    reply = dict(registry.run("url_fetch", {"url": url}).value)
    status, (asked, reached) = reply["status"], (urlsplit(one).path for one in (url, reply["url"]))
    if status in (401, 402, 403, 407, 451) or (_LOGIN.search(reached) and not _LOGIN.search(asked)):
        cause = "leads to a login page" if status == 200 else f"answered {status}"
        raise VaultError(
            f"it {cause}, so it wants a login or keeps programs out; save the page from a browser "
            "and import that file"
        )
    if status not in (200, 203):
        step = "try again later" if status == 429 or status >= 500 else "check the address"
        raise VaultError(f"it answered {status}; {step}")
    return base64.b64decode(reply.pop("data")), reply


def _title_from(url: str) -> str:
    """Return a title for a document that has none."""
    parts = urlsplit(url)
    last = unquote(parts.path).rstrip("/").rpartition("/")[2]
    return re.sub(r"(?i)\.(?:pdf|html?|txt|md)$", "", last) or parts.netloc


def _is_pdf(data: bytes) -> bool:
    return data[:1024].removeprefix(b"\xef\xbb\xbf").lstrip().startswith(b"%PDF-")
