"""Detecting iCloud's conflict copies by content, since `Note 2.md` is also an ordinary name."""

from collections.abc import Callable, Collection

from vaultkit.markdown import fields
from vaultkit.markdown.model import Page
from vaultkit.markdown.paths import numbered_original, stem_of, without_md

SHARED_UNDER_ONE_TITLE, SHARED_WITHOUT_TITLE = 0.4, 0.6  # of the longer page's words


def icloud_original(path: str, files: Collection[str], page: Callable[[str], Page]) -> str | None:
    """Return the page that this is probably iCloud's conflict copy of. Too unsure to merge or delete on."""
    original = numbered_original(path)
    if original is None or original not in files or path not in files:
        return None
    if f"{without_md(original)} 1.md" in files:  # Obsidian and people count from 1, and iCloud from 2
        return None
    numbered = page(path)
    if any(waiver.what == "sync-conflict" for waiver in numbered.waivers):
        return None
    if any(heading.text == stem_of(path) for heading in numbered.headings):
        return None
    return original if _is_same_note(page(original), numbered) else None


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
