"""Work out the X handle of the author of a tweet that a sentence mentions."""

import re
from functools import cached_property
from typing import NamedTuple

from vaultkit.checks.lookup import pages_by_name
from vaultkit.checks.view import View
from vaultkit.markdown import fields
from vaultkit.markdown.paths import fold
from vaultkit.markdown.reading.markdown import Document
from vaultkit.markdown.tweets.reports import TweetReference
from vaultkit.markdown.tweets.wording import FILLERS
from vaultkit.privacy.redaction import names_private

MAX_GUESSES = 2  # each is a paid search

_MENTION = re.compile(r"(?a)(?<![\w/])@(\w{1,15})\b")
_AT_HANDLE = re.compile(r"(?a)@(\w{1,15})\b")
_HANDLE = re.compile(r"(?ai)(?:@|(?:https?://)?(?:www\.)?(?:x|twitter)\.com/)?(\w{1,15})/?")
_PRONOUNS = ("", "he", "she", "they", "his", "her", "their", "彼", "彼女")


class Authors(NamedTuple):
    """The candidate handles, and whether the author is certain."""

    handles: tuple[str, ...]
    sure: bool


class People:
    """Index of the X handles that pages declare. One in a private page is private too, and never used."""

    def __init__(self, view: View) -> None:
        self._view = view

    def authors(self, path: str, reference: TweetReference, subject: str) -> Authors:
        """Return the handle of a tweet's author, or the best guesses."""
        if handle := self._certain(path, reference, subject):
            return Authors((handle,), True)
        guesses = [*self._among(path, reference, subject), self._handle(path)]
        guesses += self._among(path, reference, reference.lead)[::-1]
        guesses += (self._handle_of(name, path) for name in reversed(reference.nearby))
        return Authors(tuple(dict.fromkeys(filter(None, guesses)))[:MAX_GUESSES], False)

    def private_handles(self, path: str, document: Document) -> set[str]:
        """Return the handles that only private pages declare, or that label links to them."""
        spans = [*document.wikilinks, *((link.start, link.end) for link in document.markdown_links)]
        links = (document.data[start:end].decode(errors="replace") for start, end in spans)
        private = (link for link in links if "@" in link and names_private(self._view, path, link))
        linked = {fold(handle) for link in private for handle in _AT_HANDLE.findall(link)}
        return (linked | self._declared_in_private).difference(*self._by_name.values())

    @cached_property
    def _declared_in_private(self) -> set[str]:
        found = set()
        for path in filter(self._view.is_private, self._view.pages()):
            page = self._view.page(path)
            names = [name for name in fields.names(path, page) if name.startswith("@")]
            handles = map(_HANDLE.fullmatch, [*names, fields.text(page, "x_handle")])
            found |= {fold(handle[1]) for handle in handles if handle}
        return found

    def _certain(self, path: str, reference: TweetReference, subject: str) -> str | None:
        if named := re.fullmatch(
            r"(?a)@(\w{1,15})|(?:[\ue000-\uf8ff]|(?:[A-Z]\S* ?){1,4}) ?\(@(\w{1,15})\)", subject
        ):
            return fold(named[1] or named[2])
        if len(subject) == 1 and (links := reference.links_in(subject)):
            return self._handle(self._view.resolver.resolve(links[0].target, path))
        if fold(subject) in _PRONOUNS:
            return None if self._names_another(path, reference) else self._handle(path)
        if fold(subject) in self._own_names(path):
            return self._handle(path)
        handles = self._by_name.get(fold(subject), set())
        return next(iter(handles)) if len(handles) == 1 else None

    def _names_another(self, path: str, reference: TweetReference) -> bool:
        """Return whether a pronoun could mean anyone but the page's own person."""
        earlier = reference.lead + re.split('(?i)tweet|on twitter|on x|["“]', reference.sentence)[0]
        linked = (self._view.resolver.resolve(link.target, path) for link in reference.links_in(earlier))
        if any(not one or (one != path and self._is_someone(one)) for one in linked):
            return True
        if {self._handle_of(name, path) for name in reference.nearby} - {None, self._handle(path)}:
            return True
        names = {
            fold(word) for word in re.findall(r"@?\b[^\W\d]\w*", reference.lead) if not word[0].islower()
        }
        return bool(names - FILLERS - self._own_names(path)) or "@" in earlier

    def _handle_of(self, name: str, path: str) -> str | None:
        return fold(name[1:]) if name[:1] == "@" else self._handle(self._view.resolver.resolve(name, path))

    def _is_someone(self, path: str) -> bool:
        return fields.word(self._view.page(path), "type") not in ("concept", "reference")

    def _own_names(self, path: str) -> set[str]:
        names = list(map(fold, fields.names(path, self._view.page(path))))
        return {*names, *names[0].split()}

    def _among(self, path: str, reference: TweetReference, text: str) -> list[str | None]:
        linked = (self._view.resolver.resolve(link.target, path) for link in reference.links_in(text))
        return [*filter(None, map(self._handle, linked)), *map(fold, _MENTION.findall(text))]

    def _handle(self, path: str | None) -> str | None:
        if not path or self._view.is_private(path):
            return None
        found = _HANDLE.fullmatch(fields.text(self._view.page(path), "x_handle"))
        return fold(found[1]) if found else None

    @cached_property
    def _by_name(self) -> dict[str, set[str | None]]:
        """The handles of the pages with each name. One without a handle counts, as None."""
        named = pages_by_name(self._view, self._view.pages("durable"), fold)
        return {name: set(map(self._handle, paths)) for name, paths in named.items()}
