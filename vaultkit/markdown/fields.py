"""Reading a parsed page's properties, tolerating the ways that people type them."""

import re

from vaultkit.config import OWNER
from vaultkit.markdown.model import Page, Value
from vaultkit.markdown.paths import folder_of, is_daily_note, stem_of
from vaultkit.markdown.patterns import lazy_pattern
from vaultkit.markdown.reading.sensitivity import CONFIDENTIAL as CONFIDENTIAL
from vaultkit.markdown.reading.sensitivity import RESTRICTED
from vaultkit.markdown.reading.sensitivity import SENSITIVITIES as SENSITIVITIES
from vaultkit.markdown.titles import heading_title, is_generated, names_otherwise

RETIRED = ("superseded", "archived")  # statuses
TEMPORAL_TYPES = (
    "meeting-extract",
    "meeting",
    "agent-state",
    "observation",
    "daily",
    "daily-note",
    "journal",
)

X_PROFILE = r"(?:https?://)?(?:www\.)?(?:x|twitter)\.com/"

_GAPS = lazy_pattern(r"[\s_]+")
_URL = lazy_pattern(r"https?://\S+", re.IGNORECASE)


def key_as_written(page: Page, key: str) -> str:
    """Return the key in the letter case that this page uses: `Status` for `status`."""
    if key in page.properties:
        return key
    lower = key.lower()
    for own in page.properties:  # this runs several times for every page, and a generator is slower
        if own.lower() == lower:
            return own
    return key


def key_for_original(page: Page, key: str) -> str:
    """Return an unused `original_KEY`, to keep a person's value when vaultkit replaces it."""
    key = f"original_{key}"
    return key_for_original(page, key) if has(page, key) else key


def value(page: Page, key: str) -> Value:
    """Return a property's value, matching the key in any letter case."""
    return page.properties.get(key_as_written(page, key))


def texts(page: Page, key: str) -> list[str]:
    """Return a property's non-empty items as text. A single value is one item."""
    if (held := value(page, key)) is None:
        return []
    items = held if isinstance(held, list) else [held]
    return [word for item in items if item is not None and (word := str(item).strip())]


def text(page: Page, key: str) -> str:
    """Return a property's items, joined by commas."""
    return ", ".join(texts(page, key))


def word(page: Page, key: str) -> str:
    """Return a property as a keyword, so that `Meeting Extract` is `meeting-extract`."""
    return as_word(text(page, key))


def as_word(typed: str) -> str:
    """Normalize text to a keyword: lower case, with hyphens for spaces and underscores."""
    return typed and _GAPS.sub("-", typed.strip().lower())


def title(path: str, page: Page) -> str:
    """Return the page's title. If it has a `type`, a chosen file name wins over an unrelated heading."""
    return _title(stem_of(path), stated_title(path, page), page)


def _title(stem: str, stated: str, page: Page) -> str:
    if stated == stem or has(page, "title") or not has(page, "type"):
        return stated
    is_chosen = names_otherwise(stem, stated) and not is_generated(stem, stated, texts(page, "agent"))
    return stem if is_chosen else stated


def stated_title(path: str, page: Page) -> str:
    """Return the page's `title`, else an opening heading that may be one, else its file name."""
    stem = stem_of(path)
    # Most headings repeat the file name, and judging one is slow.
    return text(page, "title") or (page.opening_heading != stem and heading_title(stem, page)) or stem


def description(page: Page) -> str:
    return text(page, "description") or page.first_sentence


def aliases(page: Page) -> list[str]:
    typed = value(page, "aliases")
    if isinstance(typed, str):
        return [alias.strip() for alias in typed.split(",") if alias.strip()]
    return texts(page, "aliases")


def names(path: str, page: Page) -> list[str]:
    """Return the page's title, aliases and file name, the title first."""
    stem, stated = stem_of(path), stated_title(path, page)
    return list(dict.fromkeys([_title(stem, stated, page), stated, *aliases(page), stem]))


def lookup_names(path: str, page: Page) -> list[str]:
    """Return the page's names, and its title without the disambiguator."""
    suffix = f" ({text(page, 'disambiguator')})"
    return [*names(path, page), stated_title(path, page).removesuffix(suffix)]


def query_values(path: str, page: Page, key: str) -> list[str]:
    """Return a key's items for a condition: a property's, or the page's path, folder, title or tags."""
    match key.lower():
        case "path":
            return [path]
        case "folder":
            return [folder_of(path)]
        case "title":
            return [title(path, page)]
        case "tags":
            return list(page.tags)
        case "aliases":
            return aliases(page)
    return texts(page, key)


def identity(typed: str) -> str:
    """Normalize an `email` or `x_handle`: `@Ann` and `https://x.com/ann` are `ann`."""
    return re.sub(rf"^(?:mailto:|{X_PROFILE})?@?|/$", "", typed.strip().lower())


def source_url(page: Page) -> str | None:
    """Return the URL in `source_url`, or in `source` or `url`, where Web Clipper puts it."""
    given = (item for key in ("source_url", "source", "url") for item in texts(page, key))
    return next((item for item in given if _URL.fullmatch(item)), None)


def is_covered(page: Page, kind: str = "") -> bool:
    """Whether the page is a reference with a source URL for all its text. `kind` overrides its type."""
    return (kind or word(page, "type")) == "reference" and source_url(page) is not None


def is_own_words(page: Page) -> bool:
    """Whether the page names no source or author but the owner."""
    return {word(page, "source"), word(page, "agent")} <= {"", OWNER} and source_url(page) is None


def is_own_note(page: Page) -> bool:
    """Whether the page was promoted from the owner's own words, for which there is no source to cite."""
    return has(page, "promoted_from") and is_own_words(page)


def has(page: Page, key: str) -> bool:
    """Whether the page has a non-empty value for the property."""
    return bool(texts(page, key)) or (key in ("source", "source_url") and source_url(page) is not None)


def has_score(page: Page) -> bool:
    """Whether `completeness` holds a score from 0 to 1, and not something of the owner's."""
    stored = text(page, "completeness")
    return stored.replace(".", "", 1).isdecimal() and float(stored) <= 1


def secrecy(page: Page) -> int:
    """Return the page's index in SENSITIVITIES. An unreadable page gets the highest."""
    return RESTRICTED if page.unreadable else page.secrecy


def is_plugin_data(path: str, page: Page) -> bool:
    """Whether a plugin owns the page's text, which an edit of ours could corrupt."""
    marked = "excalidraw-plugin" in page.properties or "kanban-plugin" in page.properties
    return marked or path.lower().endswith(".excalidraw.md")


def temporal_kind(path: str, page: Page) -> str | None:
    """Return the kind of a time-bound page, such as a meeting or daily note. None for any other."""
    if (kind := word(page, "type")) in TEMPORAL_TYPES:
        return kind.replace("-", " ")
    return "daily note" if is_daily_note(path) else None


def is_retired(page: Page) -> bool:
    return word(page, "status") in RETIRED or has(page, "superseded_by")
