"""Tells which URLs must not be requested unless a person names them."""

import re

from vaultkit.markdown.secrets import redact

_PERSONAL = re.compile(r"(?i)unsubscribe\S*[/?]\S|[?&](?:\w*token|auth|sig|signature|otp)=")
_ACTION = re.compile(
    r"(?i)(?<![a-z])(?:accept|activate|approve|cancel|confirm|decline|invite|log-?(?:in|out)|magic|opt-?out"
    r"|reset|rsvp|sign-?(?:in|out)|unsub|verify)"
)
_RANDOM = re.compile(r"(?=[A-Za-z]*\d)(?=\d*[A-Za-z])[A-Za-z\d]{12,}|[\da-f]{8}-[\da-f]{4}-")


def why_not_opened(url: str) -> str:
    """Return why requesting a URL that a page holds could do harm, or ""."""
    if redact(url) != url:
        return "it holds a secret"
    if _PERSONAL.search(url) or (_ACTION.search(url) and _RANDOM.search(url)):
        return "it looks like a personal link, which may act when it is opened"
    return ""
