"""Build the search request for a page. It is deterministic, so that a paid reply is found in the cache."""

from typing import NamedTuple

from vaultkit.checks.scores import type_of
from vaultkit.checks.view import View
from vaultkit.disk.files import blob_id
from vaultkit.features.enrich.privacy import PrivateNames
from vaultkit.features.enrich.tiers import ENTITIES
from vaultkit.markdown import fields
from vaultkit.markdown.paths import stem_of
from vaultkit.markdown.secrets import personal_data, secrets
from vaultkit.privacy.redaction import private_names
from vaultkit.schema import TEXT, Json, listing, record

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
        """The search query."""
        return f"{self.name} ({self.type}): {self.description}"

    @property
    def fingerprint(self) -> str:
        """The subject's fingerprint. It survives a move, and changes when someone else is meant."""
        return blob_id(f"enrich\0{self.question}".encode())

    def request(self, size: Size) -> Json:
        """Return the resolver's request, with these limits."""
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
