"""The page of suggested links: writing it, and carrying out its ticks."""

import re
from collections.abc import Iterable, Iterator, Mapping, Sequence
from functools import cache, partial

from vaultkit.errors import ConflictError, RefusedError
from vaultkit.features.reweave.entries import (
    LINK,
    LinkEntry,
    Marks,
    dismissed_page,
    entries_on,
    mark,
    pair_line,
    suggestions_page,
)
from vaultkit.features.reweave.suggesting import Suggestion
from vaultkit.features.reweave.weaving import link_anyhow, may_link, phrasebook
from vaultkit.git import Repository
from vaultkit.markdown.editing.inert import escape_markdown
from vaultkit.markdown.secrets import redact
from vaultkit.review.ticks import (
    DISMISS,
    NOTHING_WAITS,
    REFUSED,
    TRAILER,
    TickTokens,
    box,
    copies_of,
    digest,
    regenerate,
    update_page,
)
from vaultkit.writer.changeset import Changeset, Result
from vaultkit.writer.manager import TransactionManager
from vaultkit.writer.validation import refusal_summary

MAX_KEPT = 100  # earlier suggestions stay listed while the page is shorter than this

_PRIVATE = "Suggestions for private pages: {}. See `vault reweave`."
_PRIVATE_COUNT = re.compile(rb"^Suggestions for private pages: (\d{1,9})\.", re.MULTILINE)

Pair = tuple[str, str]


def list_for_review(manager: TransactionManager, suggestions: Sequence[Suggestion], *, keep: bool) -> Result:
    """List suggestions with their boxes. Ticked entries stay, and with `keep` the other open ones too."""
    with manager.begin("review", "Update the suggested links", verbatim=True) as changeset:
        _Pages(changeset, manager.storage.require_repository()).write(suggestions, {}, keep=keep)
    return changeset.result


def carry_out_link_ticks(manager: TransactionManager) -> list[str]:
    """Make one commit of each tick, take what is settled off the page, and say what was done."""
    view, repo = manager.view(), manager.storage.require_repository()
    page = suggestions_page(view)
    if not any(path in view.files for path in (page, dismissed_page(view), *copies_of(view, page))):
        return []
    notes: list[str] = []
    refused: dict[Pair, str] = {}
    book = cache(partial(phrasebook, manager))
    listed = [] if page in manager.busy else _Pages(manager.scratch(view), repo).listed()
    for entry in (entry for entry in listed if entry.ticks):
        labels, (source, target) = set(entry.ticks.values()), entry.pair
        try:
            if len(labels) > 1:
                raise RefusedError("both boxes are ticked")
            with manager.begin(
                "reweave" if LINK in labels else "dismiss", verbatim=DISMISS in labels
            ) as changeset:
                if LINK in labels:
                    link_anyhow(changeset, book, source, target, entry.words)
                else:
                    _Pages(changeset, repo).dismiss(entry)
                changeset.trailers[TRAILER] = " ".join(entry.ticks)
        except ConflictError:
            continue  # the tick stays, and the next run looks again
        except RefusedError as error:
            refused[entry.pair] = refusal_summary(error)
            notes.append(f"the tick on {source} -> {target} was not carried out: {refusal_summary(error)}")
        else:
            if changeset.result.changed:
                notes.append(f"{'linked  ' if LINK in labels else 'dismissed'} {source} -> {target}")
    return notes + update_page(
        manager,
        "the suggested links",
        lambda changeset: _Pages(changeset, repo).write(None, refused, keep=True),
    )


class _Pages:
    """The suggestions and the dismissals, as one workspace finds them."""

    def __init__(self, changeset: Changeset, repo: Repository) -> None:
        self._changeset, self._view = changeset, changeset.view
        self._page, self._dismissed_page = suggestions_page(changeset.view), dismissed_page(changeset.view)
        self._tokens, self._marks = TickTokens(repo), Marks(changeset.view)

    def listed(self) -> list[LinkEntry]:
        """Each pair once, with its unspent ticks. A conflict copy adds only what is ticked in it."""
        found: dict[Pair, LinkEntry] = {}
        for path, entry in entries_on(self._view, self._changeset.read, self._page):
            ticks = {token: label for token, label in entry.ticks.items() if not self._tokens.is_spent(token)}
            if ticks or path == self._page:
                entry = self._marks.located(entry)._replace(ticks={})
                known = found.get(entry.pair, entry)
                found[entry.pair] = known._replace(ticks={**known.ticks, **ticks})
        return list(found.values())

    def _dismissed(self) -> dict[Pair, LinkEntry]:
        """A dismissal goes with its page, so that no later page of that name inherits it."""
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

    def write(self, fresh: Sequence[Suggestion] | None, refused: Mapping[Pair, str], *, keep: bool) -> None:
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
        """A ticked entry stays as it was judged."""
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
        is_public = all(map(self._marks.is_public, (*entry.marks, *entry.via)))
        is_public = is_public and not any(map(self._view.is_private, entry.pair))
        reason = entry.reason if is_public else "See `vault reweave` for the reason."
        yield f"\t- {reason} <!-- why {' '.join((entry.words, *entry.via))} -->"
        if entry.ticks and entry.refusal:
            yield f"\t- {REFUSED} {entry.refusal}"
        ticked = {label: token for token, label in entry.ticks.items()}
        for label in (LINK, DISMISS):
            token = ticked.get(label) or self._tokens.issue(repr(entry.pair), label)
            yield f"\t{box(label, token, ticked=label in ticked)}"

    def _count_private(self, fresh: Sequence[Suggestion] | None) -> int:
        if fresh is None:
            return sum(map(int, _PRIVATE_COUNT.findall(self._changeset.read(self._page) or b"")))
        return sum(self._view.is_private(one.source) for one in fresh)
