"""Finding the file that a citation refers to, and whether it may serve as a source."""

from functools import cached_property

from vaultkit.checks.view import View, property_term
from vaultkit.config import OWNER
from vaultkit.markdown import fields
from vaultkit.markdown.model import Link
from vaultkit.markdown.origins import KEYS, LABEL, keys_in, keys_of, url_key
from vaultkit.markdown.paths import conflict_original, is_hub

_NAMING_A_URL = (KEYS, f"merged_{KEYS}", "source_url", "source", "url")  # properties


def why_no_source(view: View, source: str, page: str) -> str:
    """Return why a file can't vouch for a page's claims, or "" if it can."""
    if (conflict_original(source) or source) == (conflict_original(page) or page):
        return "a page is no source for itself"
    if view.settings.tier(source) in ("template", "review", "observation", "agent") or is_hub(source):
        return f"{source} is not a note"
    if unreadable := view.page(source).unreadable:
        return f"{source} can't be read: {unreadable.what}"
    if is_unreviewed(view, source):
        return f"an agent wrote {source}, and nobody has reviewed it"
    return ""


def is_unreviewed(view: View, path: str) -> bool:
    """Whether a page names an agent as its author, and the owner has not verified it."""
    page = view.page(path)
    is_verified = fields.has(page, "last_verified") and view.settings.tier(path) != "intake"
    return fields.word(page, "agent") not in ("", OWNER, LABEL) and not is_verified


class CitedFiles:
    """Resolves the links and URLs in citations to the files of a view."""

    def __init__(self, view: View) -> None:
        self._view = view

    def find(self, reference: Link | str, page: str) -> list[str]:
        """Return the file that a link leads to, or the copies of a URL: imported ones, if there are any."""
        if isinstance(reference, Link):
            return list(filter(None, [self._view.resolver.resolve(reference.target, page)]))
        copies = self._copies.get(url_key(reference), [])
        return [path for path in copies if keys_in(self._view.page(path), KEYS)] or copies

    @cached_property
    def _copies(self) -> dict[str, list[str]]:
        view, found = self._view, dict[str, list[str]]()
        view.load(
            paths := sorted({path for key in _NAMING_A_URL for path in view.having(property_term(key))})
        )
        for path in paths:
            for key in dict.fromkeys(keys_of(view.page(path))) if not conflict_original(path) else ():
                found.setdefault(key, []).append(path)
        return found
