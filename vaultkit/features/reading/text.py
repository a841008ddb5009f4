"""`vault show`: a page's text or a part of it, redacted for the caller."""

from datetime import date
from functools import partial
from pathlib import Path
from typing import NamedTuple

from vaultkit.checks.lookup import find_page
from vaultkit.checks.scores import completeness, confidence
from vaultkit.checks.view import View
from vaultkit.disk.files import blob_id, read_file
from vaultkit.errors import VaultError
from vaultkit.index.attachments import attachment_text
from vaultkit.markdown.excerpts import excerpt
from vaultkit.markdown.names import closest
from vaultkit.markdown.parse import parse
from vaultkit.markdown.paths import holds_links, is_pdf
from vaultkit.markdown.reading.body import why_not_text
from vaultkit.markdown.resolve import typed_target
from vaultkit.writer.access import Actor
from vaultkit.writer.revisions import partial_revision


class PageText(NamedTuple):
    """The text of a page or section, with its revision and scores."""

    path: str
    text: str
    revision: str  # the whole page's git blob id, and for an agent's excerpt the lines that it holds
    line: int  # where the text starts
    completeness: float | None  # today's, for a durable page
    confidence: float | None


def read_page(root: Path, view: View, actor: Actor, name: str) -> PageText:
    """Return a page or, for `Page#Heading` and `Page#^block`, that part of it."""
    seen = actor.visible(view)
    bare = typed_target(name)
    name, _, anchor = (name, "", "") if find_page(seen, name) else bare.partition("#")
    path = actor.find(view, name)
    if is_pdf(path):
        return _read_pdf(root, view, actor, path, anchor)
    data = read_file(root, path) if holds_links(path) else None
    if data is None:
        raise VaultError(f"{path} is not a page; open it in a program for its kind")
    if problem := why_not_text(data):
        raise VaultError(f"{path}:{problem.line}: {problem.what}; open it in an editor")
    text = actor.shown(view, path, data, partial(read_file, root))
    start, end = _span(path, text, anchor) if anchor else (0, len(text))
    line, today = text.count(b"\n", 0, start) + 1, date.today()
    score = completeness(seen, path, today) if seen.is_knowledge(path) else None
    revision = blob_id(data)
    if anchor and not actor.is_owner:
        revision = partial_revision(revision, line, line + text.count(b"\n", start, end - 1))
    return PageText(path, text[start:end].decode(), revision, line, score, confidence(seen, path, today))


def _read_pdf(root: Path, view: View, actor: Actor, path: str, anchor: str) -> PageText:
    """Return a PDF's text or, for `page=3`, that page's. It has no revision, since it can't be edited."""
    found = attachment_text(root, path)
    if not found.text:
        raise VaultError(f"{path}: {found.problem}")
    if not (span := found.span(anchor) if anchor else (0, len(found.text))):
        raise VaultError(
            f"{path}: {found.problem or f'name a page from #page=1 to #page={len(found.pages)}'}"
        )
    text = actor.shown(view, path, found.text[slice(*span)].encode(), partial(read_file, root))
    return PageText(path, text.decode(), "", found.text.count("\n", 0, span[0]) + 1, None, None)


def _span(path: str, data: bytes, anchor: str) -> tuple[int, int]:
    if span := excerpt(data, anchor):
        return span
    near = closest(anchor.rpartition("#")[2], (heading.text for heading in parse(data).headings))
    hint = f"did you mean {near!r}?" if near else "check its spelling"
    raise VaultError(f"{path} has no {'block' if anchor[0] == '^' else 'heading'} {anchor!r}; {hint}")
