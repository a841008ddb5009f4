"""Keep private pages' names out of enrichment's questions and claims."""

import re
from collections.abc import Iterable
from functools import cached_property
from urllib.parse import unquote

from vaultkit.checks.lookup import NameIndex
from vaultkit.checks.view import View
from vaultkit.markdown import fields
from vaultkit.markdown.names import name_key
from vaultkit.markdown.reading.phrases import is_distinct, phrase_of
from vaultkit.privacy.redaction import private_names

BLANK = "…"

_LINK = re.compile(
    r"!?\[\[(?P<wiki>[^\[\]|#]*)[^\[\]]*\]\]|!?\[(?P<words>[^\[\]]*)\]\(<?(?P<to>[^)#>]*)[^)]*\)"
)


class PrivateNames:
    """The names of the vault's private pages."""

    def __init__(self, view: View) -> None:
        self._view = view

    @cached_property
    def _pages(self) -> list[str]:
        return [path for path in self._view.pages() if self._view.is_private(path)]

    @cached_property
    def _phrases(self) -> set[str]:
        names = (name for path in self._pages for name in fields.names(path, self._view.page(path)))
        return {_words(name) for name in names if is_distinct(name)}

    @cached_property
    def _registry(self) -> NameIndex:
        return NameIndex(self._view, self._pages)

    def has_page_like(self, name: str) -> bool:
        """Return whether a private page has this name or a similar one."""
        return self._registry.duplicate([name]) is not None

    def is_named_in(self, text: str, public: Iterable[str]) -> bool:
        """Return whether text holds a private page's name, other than within a `public` name."""
        words = f" {_words(text)} "
        for name in sorted(map(_words, public), key=len, reverse=True):
            words = words.replace(f" {name} ", f" {BLANK} ")
        return any(f" {phrase} " in words for phrase in self._phrases)

    def unlinked(self, text: str, origin: str) -> str:
        """Replace each link with its page's name, or with a blank if that may be private."""

        def name(link: re.Match[str]) -> str:
            if "://" in (link["to"] or ""):
                return link["words"]
            target = (link["wiki"] or unquote(link["to"] or "")).strip()
            if target and private_names(self._view, origin, target):
                return BLANK
            if not (path := self._view.resolver.resolve(target, origin)):
                return BLANK if "/" in target else target
            return fields.title(path, self._view.page(path))

        return _LINK.sub(name, text)


def _words(text: str) -> str:
    """Normalize a name for comparing, so that `ada-king` matches Ada King."""
    return phrase_of(name_key(text))
