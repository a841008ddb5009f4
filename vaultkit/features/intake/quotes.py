"""Checking a draft's quotation against its source."""

from functools import partial

from vaultkit.markdown import fields
from vaultkit.markdown.editing.properties import unset_property
from vaultkit.markdown.editing.sources import WITHHELD_SOURCE, Source, draft_source, links_in, source_items
from vaultkit.markdown.model import Page, Value
from vaultkit.writer.changeset import Changeset
from vaultkit.writer.quoting import Citer

QUOTE = "source_quote"
PAGE = "source_page"  # an argument of `add`, and no property: it becomes a link in `source`


def quoting(page: str | None, quote: str | None) -> dict[str, Value]:
    """Return the properties by which `add` is given a page and a quote."""
    return {key: value for key, value in ((PAGE, page), (QUOTE, quote)) if value}


def quote_key(page: Page) -> str:
    """Return the property that quotes a draft's source, or "". A bare `quote` needs a link to quote from."""
    is_linked = any(any(links_in(item)) for item in source_items(fields.value(page, "source")))
    return next((key for key in [QUOTE, *["quote"] * is_linked] if fields.text(page, key)), "")


def link_source(changeset: Changeset, path: str, cited_page: str = "") -> None:
    """Make a draft's `source` link to the passage that it quotes. Raise if the source lacks the words."""
    page = changeset.view.page(path)
    items, known = list(source_items(fields.value(page, "source"))), draft_source(page.properties)
    if not (cited_page or changeset.actor.is_owner):  # an agent may name a file by its bare path
        files = changeset.actor.visible(changeset.view).files
        cited_page = next((item for item in items if item in files and item != path), "")
        items = [item for item in items if item != cited_page]
    if not ((key := quote_key(page)) or cited_page):
        return
    items = [item for item in items if item != "manual"]  # which `add` writes for want of a source
    quote = fields.text(page, key) if key else None
    source = Source(", ".join(items), url=known and known.url, page=cited_page, quote=quote)
    label, link = Citer(changeset, path).linked(source)
    linked: list[Value] = [
        *(items if label == source.label else filter(None, [label])),
        *filter(None, [link]),
    ]
    if link or cited_page:  # else the owner's own link to a private page stays, and promotion withholds it
        changeset.set_property(path, "source", linked if linked[1:] else linked[0])
    if key and label == WITHHELD_SOURCE:
        changeset.edit(path, partial(unset_property, key=fields.key_as_written(page, key)))
