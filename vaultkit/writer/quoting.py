"""Citing a file of the vault: checking a quotation against its text, and linking to the passage."""

from collections.abc import Sequence
from functools import cached_property
from typing import TYPE_CHECKING, NamedTuple

from vaultkit.checks.sources import cited_files, why_no_source
from vaultkit.checks.view import View
from vaultkit.errors import RefusedError, printable
from vaultkit.index.attachments import AttachmentText, attachment_text
from vaultkit.markdown.editing.sources import WITHHELD_SOURCE, Source, citation, links_in
from vaultkit.markdown.excerpts import anchor_at, excerpt
from vaultkit.markdown.model import Link
from vaultkit.markdown.paths import fold, holds_links, is_markdown, is_pdf, stem_of
from vaultkit.markdown.quotations import find_quote, likeness, nearest_passage
from vaultkit.markdown.reading.body import read_body
from vaultkit.markdown.reading.frontmatter import read_frontmatter
from vaultkit.markdown.reading.markdown import Span, mask_spans
from vaultkit.markdown.resolve import typed_target
from vaultkit.markdown.secrets import redact
from vaultkit.privacy.views import FilteredView
from vaultkit.writer.captured_links import without_captured_links
from vaultkit.writer.changeset import Changeset
from vaultkit.writer.linking import link_to
from vaultkit.writer.reporting import warn

if TYPE_CHECKING:
    from vaultkit.git.agent_text import AgentText

MAX_QUOTE_LENGTH = 5000


class Place(NamedTuple):
    """A file, with a heading, block or page in it."""

    path: str
    anchor: str = ""


class _Miss(NamedTuple):
    """Why a file does not bear a quotation out."""

    nearness: float  # of its nearest passage
    message: str


class Citer:
    """Makes the citations of one page. To an agent, a file that it may not see does not exist."""

    def __init__(self, changeset: Changeset, path: str) -> None:
        self._changeset, self._path = changeset, path

    @cached_property
    def _whole(self) -> View:
        return without_captured_links(self._changeset.view, self._path)

    @cached_property
    def _view(self) -> View:
        """What the writer may read. Its own new link must not make a private attachment a shared one."""
        actor, base = self._changeset.actor, self._changeset.base
        seen = actor.visible(self._whole)
        return (
            seen
            if actor.sees_private
            else FilteredView(seen, lambda path: holds_links(path) or base.is_shared(path))
        )

    @cached_property
    def _agents(self) -> "AgentText":
        from vaultkit.git.agent_text import AgentText

        return AgentText(self._changeset.repository)

    def citation(self, source: Source) -> str:
        """Return a source's citation. Raise if it has a quotation that its page lacks."""
        label, link = self.linked(source)
        return citation(source._replace(label=label), link, self._leads_on)

    def linked(self, source: Source) -> tuple[str, str]:
        """Return a source's label, and the link to its page or passage. Neither names a private file."""
        label, place = source.label, self._named(source.page) if source.page else None
        in_label = {written[0]: found for written, link in links_in(label) if (found := self._place(link))}
        if source.quote and source.quote.strip():
            copies = cited_files(self._view, source.url, self._path) if source.url else []
            place = self._quoted(
                [place] if place else [*in_label.values(), *map(Place, copies)], source.quote
            )
        if any(self._is_withheld(one.path) for one in [*in_label.values(), *filter(None, [place])]):
            message = "its source is private and this page is not, so the citation does not name it"
            warn(self._changeset, self._path, "left-out", message, "make this page private, to cite it")
            return WITHHELD_SOURCE, ""
        if not place:
            return label, ""
        for written in (written for written, one in in_label.items() if one.path == place.path):
            label = label.replace(written, "").strip(" ,;:")
        if not self._view.anchor_ok(Link(place.path, place.anchor, 1), place.path):
            raise RefusedError(f"{place.path} has no heading or block {place.anchor!r}; check its spelling")
        link = link_to(self._changeset.view, place.path, self._path, anchor=place.anchor)
        return "" if fold(label) == fold(stem_of(place.path)) else label, link

    def _is_withheld(self, path: str) -> bool:
        return not self._changeset.view.may_name(path, self._path)

    def _place(self, link: Link) -> Place | None:
        path = self._view.resolver.resolve(link.target, self._path)
        return Place(path, link.anchor) if path else None

    def _leads_on(self, link: Link) -> bool:
        return bool((place := self._place(link)) and self._view.anchor_ok(link, place.path))

    def _named(self, name: str) -> Place:
        """Return the place that a source's `page` names: a path, or what a wikilink would hold."""
        target, _, anchor = (name, "", "") if name in self._view.files else typed_target(name).partition("#")
        return Place(self._changeset.actor.find(self._view, target), anchor)

    def _quoted(self, places: Sequence[Place], quote: str) -> Place:
        """Return where the first of these files has the quotation."""
        if len(quote) > MAX_QUOTE_LENGTH:
            raise _refusal(f"a quote has at most {MAX_QUOTE_LENGTH:,} characters; give the words that matter")
        if self._changeset.actor.grant.actions.get("read") == "deny":
            raise _refusal("an agent that may not read can't have a quote checked; leave the quote out")
        if not places:
            raise _refusal(
                "a quote needs a source in the vault; name the page or attachment that has it, as `page` or "
                "as a [[link]], or import its URL first"
            )
        misses = []
        for place in places:
            is_accepted = self._agents.is_accepted(place.path)
            if reason := why_no_source(self._view, place.path, self._path, is_accepted=is_accepted):
                misses.append(
                    _Miss(0, f"the quote can't be checked: {reason}; cite where the words come from")
                )
                continue
            found = (self._in_page if is_markdown(place.path) else self._in_attachment)(*place, quote)
            if isinstance(found, Place):
                return found
            misses.append(found)
        raise _refusal(max(misses).message)

    def _in_page(self, path: str, anchor: str, quote: str) -> Place | _Miss:
        changeset = self._changeset
        data = changeset.actor.shown(changeset.view, path, changeset.peek(path), changeset.peek)
        own = mask_spans(data, read_body(data).generated, b" ")
        part = (anchor and excerpt(data, anchor)) or (read_frontmatter(data).body_start, len(data))
        first, last = (len(own[:at].decode()) for at in part)
        if not (span := _find(text := own.decode(), quote, (first, last))):
            return _miss(path, AttachmentText(text), quote)
        if (reviewed := self._agents.left_out(path, own)) != own and not find_quote(reviewed.decode(), quote):
            return _Miss(
                100, f"an agent wrote these words in {path}, and nobody has reviewed them; cite their origin"
            )
        return Place(path, anchor_at(data, len(text[: span[0]].encode())))

    def _in_attachment(self, path: str, anchor: str, quote: str) -> Place | _Miss:
        changeset = self._changeset
        found = attachment_text(
            changeset.root, path, changeset.read(path) if path in changeset.pages else None
        )
        if not (span := _find(found.text, quote, found.span(anchor))):
            return _miss(path, found, quote)
        return Place(path, f"page={found.page_at(span[0])}" if is_pdf(path) else "")


def _find(text: str, quote: str, cited: Span | None) -> Span | None:
    """Find a quotation, in the part that is cited if it is there."""
    first = find_quote(text, quote)
    if first and cited and first[0] < cited[0] and (span := find_quote(text[slice(*cited)], quote)):
        return cited[0] + span[0], cited[0] + span[1]
    return first


def _miss(path: str, source: AttachmentText, quote: str) -> _Miss:
    source = source._replace(text=redact(source.text))
    if not (near := nearest_passage(source.text, quote)):
        return _Miss(0, f"the quote can't be checked against {path}: {source.problem or 'it has no text'}")
    passage = printable(" ".join(source.text[slice(*near)].split()))
    unread = f" (not all of it was read: {source.problem})" if source.problem else ""
    where = f", on page {source.page_at(sum(near) // 2)}," if is_pdf(path) else ""
    words = f"the quote is not in {path}{unread}. The nearest passage{where} is: “{passage}”"
    return _Miss(likeness(passage, quote), f"{words} Copy the words exactly, or cite another source")


def _refusal(message: str) -> RefusedError:
    return RefusedError(message, code="quote-not-found")
