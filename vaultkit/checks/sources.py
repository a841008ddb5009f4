"""Finding the files that a citation refers to, and whether they may serve as a source."""

from vaultkit.checks.index_terms import copy_term
from vaultkit.checks.view import View
from vaultkit.config import OWNER
from vaultkit.markdown import fields
from vaultkit.markdown.model import Link, Page, Reference
from vaultkit.markdown.origins import KEYS, LABEL, keys_in, url_key
from vaultkit.markdown.paths import conflict_original, is_hub


def cited_files(view: View, reference: Reference, page: str) -> list[str]:
    """Return the file that a page's link leads to, or a URL's copies: the imported ones, if there are any."""
    if isinstance(reference, Link):
        return list(filter(None, [view.resolver.resolve(reference.target, page)]))
    copies = [path for path in view.having(copy_term(url_key(reference))) if not conflict_original(path)]
    return [path for path in copies if keys_in(view.page(path), KEYS)] or copies


def may_cite_text(page: Page) -> bool:
    """Whether any of a page's claims may have a source to judge it against. It takes only the parse."""
    is_cited = page.evidence.traced or any(claim.references for claim in page.cited_claims)
    source = str(fields.value(page, "source"))  # YAML reads an unquoted wikilink as a list in a list
    has_source = fields.source_url(page) or "[" in source or "://" in source
    return bool(is_cited or has_source)


def why_no_source(view: View, source: str, page: str, *, is_accepted: bool = False) -> str:
    """Return why a file can't vouch for a page's claims, or "" if it can.

    `is_accepted` says that history shows the owner's review, which a view alone can't know.
    """
    if (conflict_original(source) or source) == (conflict_original(page) or page):
        return "a page is no source for itself"
    if view.settings.tier(source) in ("template", "review", "observation", "agent") or is_hub(source):
        return f"{source} is not a note"
    if unreadable := view.page(source).unreadable:
        return f"{source} can't be read: {unreadable.what}"
    if not is_accepted and _is_unverified_work_of_agent(view, source):
        return f"an agent wrote {source}, and nobody has reviewed it"
    return ""


def is_checkable(view: View, reference: Reference, page: str) -> bool:
    """Whether a reference leads to a source in the vault that every reader of the page may open."""
    files = cited_files(view, reference, page)
    return any(view.may_name(file, page) and not why_no_source(view, file, page) for file in files)


def _is_unverified_work_of_agent(view: View, path: str) -> bool:
    page = view.page(path)
    is_verified = fields.has(page, "last_verified") and view.settings.tier(path) != "intake"
    return fields.word(page, "agent") not in ("", OWNER, LABEL) and not is_verified
