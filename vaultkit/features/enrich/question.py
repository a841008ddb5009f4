"""Build a page's search request, without private names. It is deterministic, so a paid reply is reused."""

import re
from collections.abc import Iterable
from functools import cached_property
from typing import NamedTuple
from urllib.parse import unquote

from vaultkit.checks.lookup import NameIndex
from vaultkit.checks.scores import type_of
from vaultkit.checks.view import View
from vaultkit.disk.files import blob_id
from vaultkit.features.enrich.tiers import ENTITIES
from vaultkit.markdown import fields
from vaultkit.markdown.names import name_key
from vaultkit.markdown.paths import stem_of
from vaultkit.markdown.reading.phrases import is_distinct, phrase_of
from vaultkit.markdown.secrets import personal_data, secrets
from vaultkit.privacy.redaction import private_names
from vaultkit.schema import TEXT, Json, listing, record

BLANK = "…"

_LINK = re.compile(
    r"!?\[\[(?P<wiki>[^\[\]|#]*)[^\[\]]*\]\]|!?\[(?P<words>[^\[\]]*)\]\(<?(?P<to>[^)#>]*)[^)]*\)"
)
RESOLVER = "perplexity_query"
NAME_BYTES, DESCRIPTION_BYTES = 120, 300  # so that the lowest tier can afford any question

CLAIM = record(
    {
        "kind": {"enum": ["event", "role", "organization", "website"]},
        "text": TEXT,
        "date": TEXT,
        "url": TEXT,
        "names": listing(record({"name": TEXT, "type": {"enum": [*ENTITIES]}})),
    }
)
ANSWER = record({"sure": {"type": "boolean"}, "claims": listing(CLAIM)})

INSTRUCTIONS = (
    "Search the web for the subject. Others may share its name: set sure to false unless the sources fit "
    "its description. Give at most {claims} claims, each with the exact url of the search result that "
    "states it. event: one plain sentence that names the subject, dated YYYY-MM-DD, YYYY-MM or YYYY. "
    "role, organization: a person's current one, as its name alone. website: an organization's own site. "
    "names: other people and organizations in the text. No links or markup."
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


class Size(NamedTuple):
    """The limits of one request, which determine its cost."""

    claims: int
    searches: int
    search_tokens: int
    max_tokens: int


SIZES = (Size(12, 3, 4000, 2500), Size(6, 1, 3000, 1200), Size(3, 1, 1000, 450))


class Subject(NamedTuple):
    """Everything about a page that is sent to the service."""

    type: str
    name: str
    description: str  # empty if the page has none that may be sent

    @property
    def question(self) -> str:
        return f"{self.name} ({self.type}): {self.description}"

    @property
    def fingerprint(self) -> str:
        """The subject's fingerprint. It survives a move, and changes when someone else is meant."""
        return blob_id(f"enrich\0{self.question}".encode())

    def request(self, size: Size) -> Json:
        limits = size._asdict()
        instructions = INSTRUCTIONS.format(claims=limits.pop("claims"))
        return {"query": self.question, "instructions": instructions, "schema": ANSWER, **limits}


def subject_of(view: View, path: str, privacy: PrivateNames) -> Subject:
    """Return what may be sent about a page. A description with anything private is left out."""
    page = view.page(path)
    heading = "" if _heading_hides(view, path) else page.opening_heading
    name = privacy.unlinked(fields.text(page, "title") or heading or stem_of(path), path)
    description = privacy.unlinked(fields.text(page, "description"), path)
    data = f"{name} {description}".encode()
    if privacy.is_named_in(description, [name]) or secrets(data) or personal_data(data):
        description = ""
    kind = type_of(view.settings, path, page) or "topic"
    return Subject(_cut(kind, 20), _cut(name, NAME_BYTES), _cut(description, DESCRIPTION_BYTES))


def _heading_hides(view: View, path: str) -> bool:
    """Return whether the first heading links to a private page, whose name it would show."""
    lines = [heading.line for heading in view.page(path).headings[:1]]
    targets = (link.target for link in view.page(path).links if link.line in lines and link.target)
    return any(private_names(view, path, target) for target in targets)


def _cut(text: str, size: int) -> str:
    return " ".join(text.split()).encode()[:size].decode(errors="ignore")
