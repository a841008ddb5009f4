"""Merging a draft that an offline device edited after its promotion into the promoted page."""

from collections.abc import Sequence
from functools import partial
from itertools import dropwhile, takewhile
from typing import NamedTuple

from vaultkit.checks.index_terms import promoted_term
from vaultkit.checks.intake import is_trusted
from vaultkit.checks.view import View
from vaultkit.disk.files import blob_id
from vaultkit.errors import RefusedError
from vaultkit.features.sync import past
from vaultkit.features.sync.ancestor import NO_ANCESTOR, ancestors_of_edit, merge_unanimously
from vaultkit.features.sync.conflict_copies import require_mergeable, write_merged
from vaultkit.features.sync.starts import lines_of
from vaultkit.git import Repository
from vaultkit.git.undone import INPUT, undone_commits
from vaultkit.index.snapshots import parse_file
from vaultkit.markdown import fields
from vaultkit.markdown.editing.citations import cite
from vaultkit.markdown.model import Page
from vaultkit.markdown.paths import conflict_original, is_markdown
from vaultkit.markdown.reading.body import why_not_text
from vaultkit.markdown.reading.frontmatter import read_frontmatter
from vaultkit.writer.changeset import Changeset
from vaultkit.writer.linking import source_citation

TRAILER = "Vault-Returned"  # the promotion whose draft came back

SAME_NOTE = 0.5  # the share of the promoted draft's prose that an edit of it still has
SAME_DESPITE_SOURCE = 0.9  # an agent may fill in one form, under one name, for each meeting
SURELY_AN_EDIT = 0.8  # below this, it may be another note from the same form, and a person decides
_MAX_CANDIDATES = 3  # of the pages that were promoted from one name, such as Untitled.md
_SHINGLE, _MAX_PROSE = 8, 50_000


class Promotion(NamedTuple):
    """The past promotion of a draft that has come back."""

    page: str  # where the promoted page is now
    version: past.Version  # what the promotion made
    drafts: Sequence[bytes]  # the draft's versions, up to the one that was promoted


def promoted_from(view: View, draft: str) -> list[str]:
    """Return the durable pages that were promoted from a path."""
    pages = filter(is_markdown, view.having(promoted_term(draft)))
    return sorted(path for path in pages if view.tier(path) == "durable" and not conflict_original(path))


def promotion_of(changeset: Changeset, repo: Repository, path: str, pages: Sequence[str]) -> Promotion | None:
    """Return the promotion, among those of `pages`, whose draft this file is. None for a new note."""
    data, origin = changeset.content(path), conflict_original(path) or path
    likeliest = sorted(pages, key=lambda page: -_likeness(changeset.read(page) or b"", data))
    for page in likeliest[:_MAX_CANDIDATES]:
        lineage = list(past.lineage(repo, page))
        since = list(takewhile(lambda version: version.path != origin, lineage))
        drafts = past.contents(repo, list(dropwhile(lambda version: version.path != origin, lineage)))
        if since and drafts and any(_is_same_note(path, draft, data) for draft in drafts[-3:]):
            return Promotion(page, since[-1], drafts)
    return None


def _is_same_note(path: str, draft: bytes, data: bytes) -> bool:
    pages = parse_file(path, draft), parse_file(path, data)
    sources = {(fields.source_url(page), fields.text(page, "source_date")) for page in pages}
    needed = SAME_NOTE if len(sources) == 1 else SAME_DESPITE_SOURCE
    return lines_of(draft) == lines_of(data) or _likeness(draft, data) >= needed


def _likeness(one: bytes, other: bytes, shingle: int = _SHINGLE) -> float:
    """Return the share of the first page's prose that the other has."""
    texts = _prose(one), _prose(other)
    if not (size := min(shingle, *map(len, texts))):
        return 0
    first, second = ({text[at : at + size] for at in range(len(text) - size + 1)} for text in texts)
    return len(first & second) / len(first)


def _prose(data: bytes) -> bytes:
    """Return a page's text without properties and headings, which all notes from one template share."""
    lines = lines_of(data if why_not_text(data) else data[read_frontmatter(data).body_start :])
    text = b" ".join(line for line in lines if not line.startswith(b"#"))[:_MAX_PROSE]
    return b" ".join(text.split())


def plan_return(changeset: Changeset, repo: Repository, path: str, promotion: Promotion) -> str:
    """Put the draft's edits into the promoted page, remove the draft, and return the page's path."""
    page, data = promotion.page, changeset.content(path)
    changeset.message = f"Take the edits of {path} into {page}"
    changeset.trailers |= {INPUT: blob_id(b"returned\0" + data), TRAILER: promotion.version.commit}
    if lines_of(data) == lines_of(promotion.drafts[-1]):
        changeset.message = f"Drop {path}, which was promoted to {page}"
    else:
        require_mergeable(changeset, repo, page, path)
        _require_trusted(changeset.view, path)
        if conflict_original(path) and not past.older_than(repo, path, [promotion.version]):
            raise RefusedError(NO_ANCESTOR)  # the draft as it was promoted is the conflict's other side
        write_merged(changeset, page, _with_edits(changeset, repo, path, promotion))
        changeset.merged[path] = page
    changeset.write(path, None)
    return page


def _require_trusted(view: View, path: str) -> None:
    agent = fields.text(view.page(path), "agent")
    if agent and not is_trusted(view.settings, agent):
        raise RefusedError(f"its agent {agent[:64]} is not trusted")


def _taken(repo: Repository, promotion: Promotion, origin: str) -> list[bytes]:
    """Return the versions of the draft that came back earlier and were merged."""
    undone = undone_commits(repo)
    # A rebase gives the promotion another commit id, so the returns are those that follow it in the log.
    since = takewhile(lambda version: version.commit != promotion.version.commit, past.changes(repo, origin))
    return past.contents(repo, [one for one in since if TRAILER in one.trailers and one.commit not in undone])


def _with_edits(changeset: Changeset, repo: Repository, path: str, promotion: Promotion) -> bytes:
    """Return the promoted page with the draft's edits, whichever plausible version the device had."""
    data, page = changeset.content(path), changeset.content(promotion.page)
    taken = _taken(repo, promotion, conflict_original(path) or path)
    bases = ancestors_of_edit([*promotion.drafts, *taken], data)
    if any(_prose(base) and _likeness(base, data, _SHINGLE // 2) < SURELY_AN_EDIT for base in bases):
        raise RefusedError("it would take away much of the page's text, and may be another note")
    promoted = parse_file(promotion.page, past.contents(repo, [promotion.version])[0])
    # With both drafts cited, the promotion's citation is no edit for new text to clash with.
    cited = partial(_cited, changeset.view, promotion.page, promoted=promoted)
    return merge_unanimously((cited(base), page, cited(data)) for base in bases)


def _cited(view: View, path: str, draft: bytes, promoted: Page) -> bytes:
    if fields.is_covered(promoted) or promoted.uncited:  # the promotion cited nothing
        return draft
    own = {key: value for key, value in parse_file(path, draft).properties.items() if value}
    citation = source_citation(view, path, {**promoted.properties, **own})
    return cite(draft, citation) if citation else draft
