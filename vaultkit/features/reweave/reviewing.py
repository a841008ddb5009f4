"""The review pages of suggested and dismissed links."""

import re
from collections.abc import Hashable, Iterable, Iterator, Mapping, Sequence
from functools import cache, cached_property, partial

from vaultkit.features.reweave.entries import (
    LINK,
    LinkEntry,
    Marks,
    dismissed_page,
    entries_on,
    mark,
    pair_line,
)
from vaultkit.features.reweave.linking import link_or_list_as_related, may_link, phrasebook
from vaultkit.features.reweave.suggesting import Suggestion
from vaultkit.git import Repository
from vaultkit.markdown.editing.escaping import escape_markdown
from vaultkit.markdown.secrets import redact
from vaultkit.review.protocol import Item, Review
from vaultkit.review.ticks import (
    NOTHING_WAITS,
    REFUSED,
    TRAILER,
    TickTokens,
    digest,
    regenerate,
    versions_of,
)
from vaultkit.writer.changeset import Changeset, Result
from vaultkit.writer.manager import TransactionManager

MAX_KEPT = 100  # earlier suggestions stay listed while the page is shorter than this

_PRIVATE = "Suggestions for private pages: {}. See `vault reweave`."
_PRIVATE_COUNT = re.compile(rb"^Suggestions for private pages: (\d{1,9})\.", re.MULTILINE)

Pair = tuple[str, str]


def list_for_review(manager: TransactionManager, suggestions: Sequence[Suggestion], *, keep: bool) -> Result:
    """List suggestions with their boxes. Ticked entries stay, and with `keep` the other open ones too."""
    with manager.begin("review", "Update the suggested links", verbatim=True) as changeset:
        _Pages(changeset, manager.storage.require_repository()).write(suggestions, {}, keep=keep)
    return changeset.result


class LinkReview(Review):
    """Suggested links: a tick adds the link, or dismisses it."""

    @property
    def page(self) -> str:
        return self.view.settings.folders.suggestions_page

    @cached_property
    def _repo(self) -> Repository:
        return self.manager.storage.require_repository()

    def items(self, ticked: set[str]) -> Iterator[Item]:
        book = cache(partial(phrasebook, self.manager))

        def apply(entry: LinkEntry, label: str, tokens: str) -> str:
            links = label == LINK
            with self.manager.begin("reweave" if links else "dismiss", verbatim=not links) as changeset:
                if links:
                    link_or_list_as_related(changeset, book, *entry.pair, entry.words)
                else:
                    _Pages(changeset, self._repo).dismiss(entry)
                changeset.trailers[TRAILER] = tokens
            note = f"{'linked  ' if links else 'dismissed'} {' -> '.join(entry.pair)}"
            return note if changeset.result.changed else ""

        for entry in _Pages(self.scratch, self._repo).listed():
            yield Item(entry.pair, " -> ".join(entry.pair), entry.ticks, partial(apply, entry))

    def update(self) -> list[str]:
        if not versions_of(self.view, self.page) and dismissed_page(self.view) not in self.view.files:
            return []
        return self.rewrite(
            "the suggested links",
            lambda changeset: _Pages(changeset, self._repo).write(None, self.refused, keep=True),
        )


class _Pages:
    """Reader and writer of the suggestions page and the dismissals page, within one changeset."""

    def __init__(self, changeset: Changeset, repo: Repository) -> None:
        self._changeset, self._view = changeset, changeset.view
        self._page, self._dismissed_page = (
            self._view.settings.folders.suggestions_page,
            dismissed_page(changeset.view),
        )
        self._tokens, self._marks = TickTokens(repo), Marks(changeset.view)

    def listed(self) -> list[LinkEntry]:
        """Parse the entries, with their unspent ticks. A conflict copy adds only what is ticked in it."""
        found: dict[Pair, LinkEntry] = {}
        for path, entry in entries_on(self._view, self._changeset.read, self._page):
            ticks = {token: label for token, label in entry.ticks.items() if not self._tokens.is_spent(token)}
            if ticks or path == self._page:
                entry = self._marks.located(entry)._replace(ticks={})
                known = found.get(entry.pair, entry)
                found[entry.pair] = known._replace(ticks={**known.ticks, **ticks})
        return list(found.values())

    def _dismissed(self) -> dict[Pair, LinkEntry]:
        """Return the dismissals. Those of a deleted page are dropped, so no namesake inherits them."""
        entries = entries_on(self._view, self._changeset.read, self._dismissed_page)
        located = (self._marks.located(entry) for _, entry in entries)
        return {one.pair: one for one in located if not self._marks.has_lost_a_page(one)}

    def dismiss(self, entry: LinkEntry) -> None:
        self._changeset.message = "Dismiss a suggested link"
        self._write_dismissed({**self._dismissed(), entry.pair: entry}.values())

    def _write_dismissed(self, entries: Iterable[LinkEntry]) -> None:
        text = "\n".join(pair_line(self._view, entry, self._dismissed_page) for entry in entries)
        if text or self._dismissed_page in self._view.files:
            opening = "# Dismissed links\n\nDelete a line, and its link may be suggested again."
            regenerate(self._changeset, self._dismissed_page, "dismissed", text or "None.", opening)

    def write(
        self, fresh: Sequence[Suggestion] | None, refused: Mapping[Hashable, str], *, keep: bool
    ) -> None:
        """Rewrite both pages. `fresh` is None if no new suggestions were computed."""
        old = {entry.pair: entry for entry in self.listed()}
        new = {one[:2]: self._entry(one, old.get(one[:2])) for one in fresh or ()}
        dismissed = self._dismissed()
        entries = [entry for pair, entry in (new | old | new).items() if pair not in dismissed]
        entries = [entry for entry in entries if self._is_open(entry)]
        shown = [
            entry._replace(refusal=escape_markdown(redact(refused.get(entry.pair, ""))) or entry.refusal)
            for number, entry in enumerate(entries)
            if entry.ticks or entry.pair in new or (keep and number < MAX_KEPT)
        ]
        text = "\n".join(line for entry in shown for line in self._lines(entry))
        if private := self._count_private(fresh):
            text = f"{text}\n\n{_PRIVATE.format(private)}".lstrip()
        if text or old or self._page in self._view.files:
            opening = "# Suggested links\n\nTick one box under a suggestion. The first page gains the link."
            regenerate(self._changeset, self._page, "reweave", text or NOTHING_WAITS, opening)
        self._write_dismissed(dismissed.values())

    def _entry(self, one: Suggestion, old: LinkEntry | None) -> LinkEntry:
        """Return the entry for a suggestion. A ticked entry stays as the person saw it."""
        if old and old.ticks:
            return old
        source, target, *via = (mark(self._view, path) for path in (one.source, one.target, *one.via))
        reason = f"{one.kind.capitalize()}: {escape_markdown(one.reason)}"
        return LinkEntry(one.source, one.target, (source, target), reason, digest(one.words), tuple(via))

    def _is_open(self, entry: LinkEntry) -> bool:
        if entry.is_unwanted:
            return True
        return may_link(self._changeset, *entry.pair) and not any(map(self._view.is_private, entry.pair))

    def _lines(self, entry: LinkEntry) -> Iterator[str]:
        yield pair_line(self._view, entry, self._page)
        is_public = self._marks.are_public(entry) and not any(map(self._view.is_private, entry.pair))
        reason = entry.reason if is_public else "See `vault reweave` for the reason."
        yield f"\t- {reason} <!-- why {' '.join((entry.words, *entry.via))} -->"
        if entry.ticks and entry.refusal:
            yield f"\t- {REFUSED} {entry.refusal}"
        ticked = {label: token for token, label in entry.ticks.items()}
        yield from self._tokens.boxes(LINK, ticked, repr(entry.pair))

    def _count_private(self, fresh: Sequence[Suggestion] | None) -> int:
        if fresh is None:
            return sum(map(int, _PRIVATE_COUNT.findall(self._changeset.read(self._page) or b"")))
        return sum(self._view.is_private(one.source) for one in fresh)
