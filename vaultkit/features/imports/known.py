"""Recognize what was imported before: by keys in pages' properties, and by trailers in git's history."""

import re
from collections.abc import Iterable
from urllib.parse import parse_qsl, unquote, urlsplit

from vaultkit.checks.view import View
from vaultkit.features.imports.document import ImportedDocument, Message, key_of
from vaultkit.git import Repository
from vaultkit.git.log import commits_with
from vaultkit.git.messages import AGENT
from vaultkit.git.undone import undone_commits
from vaultkit.markdown import fields
from vaultkit.markdown.model import Page
from vaultkit.markdown.paths import conflict_original, fold
from vaultkit.writer.access import Actor

LABEL = "import"  # the `agent` of every imported page, and who asks when nobody else does
KEYS, MESSAGES = "import_id", "import_messages"  # properties
TRAILER = "Vault-Imported"

_TRACKING = re.compile(
    r"(?i)(?:utm_\w+|(?:fb|g|d|y|tw|tt|ms)clid|msclkid|[gw]braid|gad_source|srsltid|igshid|mc_[ce]id|mkt_tok"
    r"|_hsenc|_hsmi|_ga|_gl|ref_src)(?:=.*)?"
)
# On such a page a URL says where the facts come from. The page is no copy of what is there.
_ONLY_CITING = ("concept", "person", "organization", "idea", "meeting-extract")


def without_tracking(url: str) -> str:
    """Return the URL without its fragment and tracking parameters."""
    place, _, query = url.strip().partition("#")[0].partition("?")
    kept = "&".join(part for part in query.split("&") if part and not _TRACKING.fullmatch(part))
    return f"{place}?{kept}" if kept else place


def url_key(url: str) -> str:
    """Return the import key of a URL, which is the same for its trivial variants."""
    try:
        parts = urlsplit(without_tracking(url))
    except ValueError:
        return key_of("url", url)
    host = re.sub(r"^www\.|:(?:80|443)$", "", parts.netloc.lower())
    query = sorted(parse_qsl(parts.query, keep_blank_values=True, errors="backslashreplace"))
    return key_of("url", host, unquote(parts.path, errors="backslashreplace").rstrip("/"), ascii(query))


def keys_in(page: Page, key: str) -> list[str]:
    """Return the keys in a property, and in the `merged_` property that a merge leaves."""
    return " ".join([*fields.texts(page, key), *fields.texts(page, f"merged_{key}")]).split()


class ImportIndex:
    """An index from import keys to the pages that hold them, among those that an actor sees."""

    def __init__(self, view: View, actor: Actor) -> None:
        self.view = view
        self._holders: dict[str, list[str]] = {}
        for path in view.pages():
            page = view.page(path)
            keys = _keys_of(page) if page.properties else []
            if keys and actor.sees(view, path) and not conflict_original(path):
                self.add(keys, path)

    def add(self, keys: Iterable[str], path: str) -> None:
        for key in keys:
            self._holders.setdefault(key, []).append(path)

    def holders(self, keys: Iterable[str]) -> list[str]:
        """Return the paths of the pages that have any of these keys."""
        return list(dict.fromkeys(path for key in keys for path in self._holders.get(key, ())))

    def unseen(self, document: ImportedDocument) -> list[Message]:
        """Return the messages never imported to the thread's pages. One deleted by hand is not new."""
        had = {key for path in self.holders(document.keys) for key in keys_in(self.view.page(path), MESSAGES)}
        return [message for message in document.messages if message.key not in had]

    def holds(self, document: ImportedDocument) -> bool:
        """Return whether a page has the document, with all of its messages."""
        return bool(self.holders(document.keys)) and not self.unseen(document)


def _keys_of(page: Page) -> list[str]:
    url = fields.source_url(page)
    is_copy = url and fields.word(page, "type") not in _ONLY_CITING
    return [*keys_in(page, KEYS), *([url_key(url)] if url and is_copy else [])]


def mark(repo: Repository | None, version: str) -> str:
    """Return the commit trailer's value for a document's version. A repository may hold several vaults."""
    return key_of(repo.prefix if repo else "", version)


def marks_in_history(repo: Repository, agent: str | None) -> set[str]:
    """Return the marks of imports that were not undone or, for an agent, of all its own."""
    undone, marks = undone_commits(repo), set[str]()
    for commit, trailers in commits_with(repo, TRAILER):
        counts = fold(trailers.get(AGENT, "")) == fold(agent) if agent else commit not in undone
        if counts:
            marks.update(trailers[TRAILER].split())
    return marks
