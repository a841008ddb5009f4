"""Locate the place of a repair in a page, and apply it."""

import re
from collections.abc import Collection, Iterator

from vaultkit.checks.view import View
from vaultkit.features.integrity.problems import Repair
from vaultkit.markdown import fields
from vaultkit.markdown.editing.properties import set_property, unset_property
from vaultkit.markdown.model import Page
from vaultkit.markdown.reading.addresses import Address, addresses
from vaultkit.markdown.reading.body import Body, read_body
from vaultkit.markdown.splice import Splice, apply_splices
from vaultkit.markdown.tweets.reports import TweetReference, references
from vaultkit.privacy.redaction import names_private
from vaultkit.review.ticks import digest
from vaultkit.writer.changeset import Changeset

ARCHIVED, STATUS = "archived_url", "source_status"


def key_of(reference: TweetReference) -> str:
    """Return a digest of everything that decides which tweet a reference means."""
    targets = [link.target for link in reference.links_in(reference.lead + reference.sentence)]
    return digest(
        reference.spelled(reference.sentence), reference.spelled(reference.lead), reference.date, targets
    )


def addresses_of(page: Page, body: Body) -> Iterator[Address]:
    """Yield the URLs in a page's source property and body."""
    if url := fields.source_url(page):
        line = next(line for key, line in page.property_lines.items() if url in fields.texts(page, key))
        yield Address(url, line, None, fields.has(page, ARCHIVED), fields.word(page, STATUS) == "unverified")
    yield from addresses(body)


def is_private_text(view: View, path: str, markdown: str) -> bool:
    """Return whether text from a page must stay on this machine, and off the review page."""
    return view.is_private(path) or names_private(view, path, markdown)


def archive_link(url: str, date: str) -> str:
    """Format a link to an archived copy. It has no words outside the link, which would need citing."""
    return f"[(archived {date})]({url})"


class RepairSites:
    """The places in a page's current text where repairs can be applied."""

    def __init__(self, changeset: Changeset, path: str) -> None:
        self._changeset, self._path = changeset, path
        self._splices: dict[tuple[str, str], list[tuple[int, int] | None]] = {}  # None is a property
        view = changeset.view
        if path not in view.files or not view.is_editable(path) or view.is_private(path):
            return
        body = read_body(changeset.content(path))
        for reference in references(body):
            if not is_private_text(view, path, reference.written):
                self._add("bare-tweet", key_of(reference), (reference.end, reference.end))
        for address in addresses_of(view.page(path), body):
            key, end = digest(address.url), address.end
            if is_private_text(view, path, address.paragraph):
                continue
            if not address.archived:
                self._add("dead-url", key, None if end is None else (end, end))
            if address.unverified:
                self._add("unverified", key, None if end is None else address.mark)

    def _add(self, kind: str, key: str, span: tuple[int, int] | None) -> None:
        self._splices.setdefault((kind, key), []).append(span)

    def takes(self, repair: Repair) -> bool:
        """Return whether the repair's place is still in the page."""
        return repair[:2] in self._splices

    def make(self, repairs: Collection[Repair]) -> list[Repair]:
        """Apply the repairs whose place is still in the page, and return them."""
        made = list({repair[:2]: repair for repair in repairs if self.takes(repair)}.values())
        places = [(repair, span) for repair in made for span in self._splices[repair[:2]]]
        if made:
            self._changeset.edit(self._path, lambda data: self._repaired(data, places))
        return made

    def _repaired(self, data: bytes, places: list[tuple[Repair, tuple[int, int] | None]]) -> bytes:
        page = self._changeset.view.page(self._path)
        added = (Splice(*span, f" {repair.text}".rstrip().encode()) for repair, span in places if span)
        data = apply_splices(data, added)
        for repair in (repair for repair, span in places if not span):
            if repair.kind == "unverified":
                data = unset_property(data, fields.key_as_written(page, STATUS))
            else:
                data = set_property(
                    data, fields.key_as_written(page, ARCHIVED), re.sub(r".*\]\(|\)$", "", repair.text)
                )
        return data
