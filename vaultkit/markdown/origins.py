"""Import keys: hashes in a page's properties that say which URL, file or message it is a copy of."""

import hashlib
import re
from urllib.parse import parse_qsl, unquote, urlsplit

from vaultkit.markdown import fields
from vaultkit.markdown.model import Page
from vaultkit.markdown.patterns import lazy_pattern

LABEL = "import"  # the `agent` of every imported page, and who asks when nobody else does
KEYS, MESSAGES = "import_id", "import_messages"  # properties

_TRACKING = lazy_pattern(
    r"(?i)(?:utm_\w+|(?:fb|g|d|y|tw|tt|ms)clid|msclkid|[gw]braid|gad_source|srsltid|igshid|mc_[ce]id|mkt_tok"
    r"|_hsenc|_hsmi|_ga|_gl|ref_src)(?:=.*)?"
)
# On such a page a URL says where the facts come from. The page is no copy of what is there.
ONLY_CITING = ("concept", "person", "organization", "idea", "meeting-extract")


def key_of(*parts: str | bytes) -> str:
    """Return a short hash that identifies a source without revealing it."""
    data = (part if isinstance(part, bytes) else part.encode(errors="replace") for part in parts)
    return hashlib.sha256(b"\0".join(data)).hexdigest()[:16]


def without_tracking(url: str) -> str:
    """Return the URL without its fragment and tracking parameters."""
    place, _, query = url.strip().partition("#")[0].partition("?")
    kept = "&".join(part for part in query.split("&") if part and not _TRACKING.fullmatch(part))
    return f"{place}?{kept}" if kept else place


def url_key(url: str) -> str:
    """Return the import key of a URL, which is the same for its trivial variants."""
    try:
        parts = urlsplit(without_tracking(url))
    except ValueError:
        return key_of("url", url)
    host = re.sub(r"^www\.|:(?:80|443)$", "", parts.netloc.lower())
    query = sorted(parse_qsl(parts.query, keep_blank_values=True, errors="backslashreplace"))
    return key_of("url", host, unquote(parts.path, errors="backslashreplace").rstrip("/"), ascii(query))


def keys_in(page: Page, key: str) -> list[str]:
    """Return the keys in a property, and in the `merged_` property that a merge leaves."""
    return " ".join([*fields.texts(page, key), *fields.texts(page, f"merged_{key}")]).split()


def keys_of(page: Page) -> list[str]:
    """Return the keys of all that a page is a copy of, whether it was imported or clipped."""
    url = fields.source_url(page)
    is_copy = url and fields.word(page, "type") not in ONLY_CITING
    return [*keys_in(page, KEYS), *([url_key(url)] if url and is_copy else [])]
