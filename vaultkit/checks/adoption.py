"""Which adoption a page falls under: one by its properties, or else its folder's."""

from functools import cache, partial
from typing import TYPE_CHECKING

from vaultkit.config import SETTINGS_FILE, Adopted, Settings
from vaultkit.errors import VaultError
from vaultkit.markdown import fields
from vaultkit.markdown.model import Page
from vaultkit.markdown.paths import fold, is_markdown

if TYPE_CHECKING:
    from vaultkit.markdown.conditions import ConditionGroup


def read_adoption(text: str) -> "ConditionGroup":
    """Parse an adoption's condition, which must depend on nothing but the page."""
    from vaultkit.markdown.conditions import read_conditions
    from vaultkit.markdown.dates import DAYS_FROM_TODAY

    condition = read_conditions([text])
    for term in condition.terms():
        if term.sign not in ("=", "contains") and term.value.lower() in DAYS_FROM_TODAY:
            raise VaultError(f"a page's type cannot depend on the day; put a date for {term.value!r}")
    return condition


@cache
def stored_condition(text: str) -> "ConditionGroup":
    """Parse a key of `adopted_where`."""
    try:
        return read_adoption(text)
    except VaultError as error:
        raise VaultError(f"{SETTINGS_FILE}: adopted_where: {error}") from None


def conditions_met(settings: Settings, path: str, page: Page) -> list[str]:
    """Return the keys of `adopted_where` that a page meets, wherever it is."""
    values = partial(fields.query_values, path, page)
    return [text for text in settings.adopted_where if stored_condition(text).holds(values)]


def is_adoptable(settings: Settings, path: str) -> bool:
    """Whether a condition applies to the file: it does to the owner's notes, not to drafts or templates."""
    tier = settings.tier(path)
    return is_markdown(path) and (tier == "other" or (tier == "durable" and bool(settings.adoption(path))))


def adoption_of(settings: Settings, path: str, page: Page) -> Adopted | None:
    """Return the first adoption whose condition the page meets, or else that of its folder."""
    met = settings.adopted_where and is_adoptable(settings, path) and conditions_met(settings, path, page)
    return settings.adopted_where[met[0]] if met else settings.adoption(path)


def draft_type(settings: Settings, path: str, page: Page) -> str:
    """Return a draft's type: its `type` if that is durable, else that of a condition that it meets."""
    own = fields.word(page, "type")
    met = own not in settings.types and conditions_met(settings, path, page)
    return settings.adopted_where[met[0]].type if met else own


def needed_keys(settings: Settings) -> set[str] | None:
    """Return keys, or `#tags`, of which a page that meets a condition has one. None if it may have none."""
    terms = [term for text in settings.adopted_where for term in stored_condition(text).terms()]
    keys = {
        top_tag(term.value) if (term.key.lower(), term.sign) == ("tags", "=") else term.key.lower()
        for term in terms
    }
    return None if any(term.negated for term in terms) or keys & {"path", "folder", "title"} else keys


def top_tag(tag: str) -> str:
    """Return the outermost tag of a nested one, case-folded and with its `#`."""
    return f"#{fold(tag.strip().strip('#/').partition('/')[0])}"
