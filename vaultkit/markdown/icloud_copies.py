"""Detecting iCloud's conflict copies by content, since `Note 2.md` is also an ordinary name."""

from collections.abc import Callable, Collection

from vaultkit.markdown import fields
from vaultkit.markdown.model import Page
from vaultkit.markdown.paths import numbered_original, stem_of, without_md

SHARED_UNDER_ONE_TITLE, SHARED_WITHOUT_TITLE = 0.4, 0.6  # of the longer page's words


def icloud_original(path: str, files: Collection[str], page: Callable[[str], Page]) -> str | None:
    """Return the page that this is probably iCloud's conflict copy of. Too unsure to merge or delete on."""
    original = numbered_original(path)
    if original is None or original not in files or not _is_named_like_a_copy(path, files, page):
        return None
    return original if _is_same_note(page(original), page(path)) else None


def may_be_icloud_copy(path: str, original: str, files: Collection[str], page: Callable[[str], Page]) -> bool:
    """Whether a numbered page could be another's copy: it has that title, and any word in common."""
    if not _is_named_like_a_copy(path, files, page):
        return False
    one, other = _words(page(original)), _words(page(path))
    has_its_title = fields.title("", page(original)) == fields.title("", page(path))
    return has_its_title and (one == other or not one.isdisjoint(other))


def _is_named_like_a_copy(path: str, files: Collection[str], page: Callable[[str], Page]) -> bool:
    """Whether nothing shows that a person chose the number. People count from 1, and iCloud from 2."""
    if path not in files or f"{without_md(numbered_original(path) or '')} 1.md" in files:
        return False
    is_waived = any(waiver.what == "sync-conflict" for waiver in page(path).waivers)
    return not is_waived and all(heading.text != stem_of(path) for heading in page(path).headings)


def _is_same_note(original: Page, numbered: Page) -> bool:
    """Whether two pages have the same title or none, and most of their words in common."""
    title = fields.title("", original)
    if title != fields.title("", numbered):
        return False
    one, other = _words(original), _words(numbered)
    needed = SHARED_UNDER_ONE_TITLE if title else SHARED_WITHOUT_TITLE
    return bool(title or one) and len(one & other) >= needed * max(len(one), len(other))


def _words(page: Page) -> set[str]:
    """Return the prose words that a parse keeps: description, first sentence and uncited passages."""
    texts = fields.text(page, "description"), page.first_sentence, *(one.key for one in page.uncited)
    return set(" ".join(texts).split())
