"""The terms under which the index lists a page, so that a view finds it without reading every page."""

from vaultkit.checks.adoption import top_tag
from vaultkit.markdown import fields
from vaultkit.markdown.model import Page
from vaultkit.markdown.origins import keys_of
from vaultkit.markdown.paths import fold
from vaultkit.markdown.reading.sensitivity import CONFIDENTIAL
from vaultkit.markdown.resolve import link_name
from vaultkit.markdown.titles import title_term

UNREADABLE_TERM = "//"
SECRET_TERM = "///"
TASK_TERM = "/[ ]/"
PLUGIN_TERM = "/plugin/"
RETIRED_TERM = "/retired/"
PROMOTED = "//promoted/"  # the start of each `promoted_term`


def alias_term(alias: str) -> str:
    """Return the index term of the pages that have this alias."""
    return f"//alias/{fold(alias)}"  # no link name holds a slash


def promoted_term(draft: str) -> str:
    """Return the index term of the pages that were promoted from this path."""
    return PROMOTED + draft


def copy_term(key: str) -> str:
    """Return the index term of the pages that are a copy of what has this import key."""
    return f"////{key}"


def anchor_term(target: str) -> str:
    """Return the index term of the pages that link to a heading or block in this target."""
    return f"{link_name(target)}/"


def query_term(word: str) -> str:
    """Return the index term of the pages whose queries hold this word."""
    return f"//{word}"


def property_term(key: str) -> str:
    """Return the index term of the pages that have a value for this property, or have this `top_tag`."""
    return f"/{key.lower()}//"


def terms(page: Page) -> set[str]:
    """Return a page's index terms: link targets, query words, names, keys, its draft and status marks."""
    names = {link_name(link.target) for link in page.links} | set(map(alias_term, fields.aliases(page)))
    names.update(anchor_term(link.target) for link in page.links if link.anchor)
    names.update(map(query_term, page.query_words))
    names.update(property_term(key) for key, held in page.properties.items() if held not in (None, [None]))
    names.update(map(copy_term, keys_of(page) if page.properties else ()))
    if page.tags:
        names.update(map(property_term, ["tags", *map(top_tag, page.tags)]))
    if draft := fields.text(page, "promoted_from"):
        names.add(promoted_term(draft))
    if fields.secrecy(page) >= CONFIDENTIAL:
        names.add(SECRET_TERM)
    if fields.is_plugin_data("", page):
        names.add(PLUGIN_TERM)
    if fields.word(page, "status") in fields.RETIRED:
        names.add(RETIRED_TERM)
    if page.tasks:
        names.add(TASK_TERM)
    names.update(title_term(title) for title in (fields.text(page, "title"), page.opening_heading) if title)
    return names | {UNREADABLE_TERM} if page.unreadable else names
