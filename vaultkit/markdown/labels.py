"""A page's names and identities, cached apart from its parse so that duplicate checks are fast."""

from typing import NamedTuple

from vaultkit.markdown import fields
from vaultkit.markdown.model import Page
from vaultkit.markdown.names import name_key
from vaultkit.markdown.paths import stem_of
from vaultkit.markdown.titles import has_peers, is_section, is_section_name

IDENTITIES = ("email", "x_handle")


class Labels(NamedTuple):
    """The part of a parse that is needed to find a page by name or identity."""

    names: list[str]  # as `name_key` has them
    suffix: str  # " (disambiguator)", if the page has one and its title depends on the file's name
    identities: list[str]
    heading: str  # an opening heading that is a title or a section's, depending on the file's name
    has_peers: bool

    def name_keys(self, path: str) -> set[str]:
        """Return the `name_key` of each of the page's `lookup_names`."""
        stem = stem_of(path)
        title = self.heading if self.heading and not is_section(stem, self.heading, self.has_peers) else stem
        return {*self.names, *map(name_key, {stem, title, title.removesuffix(self.suffix)})}


def labels_of(page: Page) -> Labels:
    """Extract a page's labels. Like a parse, they depend on the bytes alone, not on the file name."""
    heading, peers = "", has_peers(page)
    if (peers or is_section_name(page.opening_heading)) and not fields.has(page, "title"):
        heading, page = page.opening_heading, page._replace(opening_heading="")
    disambiguator = not fields.title("", page) and fields.text(page, "disambiguator")
    return Labels(
        [name_key(name) for name in dict.fromkeys(fields.lookup_names("", page)) if name],
        f" ({disambiguator})" if disambiguator else "",
        [identity_label(key, typed) for key in IDENTITIES for typed in fields.texts(page, key)],
        heading,
        peers,
    )


def identity_label(key: str, typed: str) -> str:
    return f"{key} {fields.identity(typed)}"
