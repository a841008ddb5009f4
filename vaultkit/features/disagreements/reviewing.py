"""The review page of claims that disagree. Its links say which pages to compare again."""

from collections.abc import Callable, Iterator, Sequence
from functools import cached_property, partial

from vaultkit.checks.view import View
from vaultkit.errors import RefusedError
from vaultkit.features.disagreements.finding import Comparer, Disagreement, Side
from vaultkit.features.disagreements.news import NewPages
from vaultkit.features.disagreements.striking import strike_out
from vaultkit.git.log import commits_with
from vaultkit.git.undone import undone_commits
from vaultkit.markdown.editing.escaping import escape_markdown
from vaultkit.markdown.secrets import redact
from vaultkit.review.protocol import Item, Review
from vaultkit.review.ticks import (
    DISMISS,
    NOTHING_WAITS,
    REFUSED,
    TRAILER,
    TickTokens,
    box,
    digest,
    regenerate,
    ticked_in,
    versions_of,
)
from vaultkit.wording import counted
from vaultkit.writer.changeset import Changeset
from vaultkit.writer.linking import link_or_path
from vaultkit.writer.manager import TransactionManager

DISMISSED = "Vault-Dismissed"  # the trailer with the keys of the pairs that may both stand
REGION = "disagreements"
OPENING = "# Pages that disagree\n\nTick one box under a pair, or correct one of the pages."

# Each choice's label, and the side that it strikes out.
_CHOICES = {
    "The first is right: strike out the second": 1,
    "The second is right: strike out the first": 0,
    f"{DISMISS}: both can stand": None,
}

Conflict = list[Disagreement]  # pairs that share a claim, of which the first is shown


class DisagreementReview(Review):
    """Claims that disagree: a tick strikes out one of them, or lets both stand."""

    ambiguous = "more than one box is ticked"

    def __init__(self, manager: TransactionManager, view: View, gives_way: Callable[[], bool] = bool) -> None:
        """While `gives_way` says so, new pages are left for the next run."""
        super().__init__(manager, view)
        self._gives_way = gives_way

    @property
    def page(self) -> str:
        return f"{self.view.settings.folders.review}/disagreements.md"

    @cached_property
    def _listed(self) -> list[str]:
        """The pages that the review page linked to when this run began."""
        view = self.view
        return sorted({path for page in versions_of(view, self.page) for path in view.linked(page)})

    @cached_property
    def _open(self) -> list[Conflict]:
        return self._conflicts(self.view, self._listed)

    def _conflicts(
        self, view: View, paths: Sequence[str], is_due: Callable[[str], bool] = bool
    ) -> list[Conflict]:
        """Return the conflicts that involve some pages, and were not dismissed."""
        if not (pairs := Comparer(self.manager, view, paths).disagreements(is_due)):
            return []
        dismissed, found, groups = self._dismissed(), list[Conflict](), dict[Side, Conflict]()
        pairs.sort(key=lambda pair: (-sum(view.is_knowledge(side.path) for side in pair.sides), pair.key))
        for pair in (pair for pair in pairs if pair.key not in dismissed):
            if not (group := next(filter(None, map(groups.get, pair.sides)), [])):
                found.append(group)
                groups |= dict.fromkeys(pair.sides, group)
            group.append(pair)
        return found

    def _dismissed(self) -> set[str]:
        repo = self.manager.storage.require_repository()
        commits = dict(commits_with(repo, DISMISSED))
        undone = undone_commits(repo) if commits else {}
        return {key for id, own in commits.items() if id not in undone for key in own[DISMISSED].split()}

    def items(self, ticked: set[str]) -> Iterator[Item]:
        tokens = TickTokens(self.manager.storage.require_repository())
        for conflict in self._open:
            pair = conflict[0]
            name = " and ".join(side.path for side in pair.sides)
            yield Item(pair.key, name, _offers(pair, tokens), partial(self._settle, conflict))

    def _settle(self, conflict: Conflict, label: str, token: str) -> str:
        pair, wrong = conflict[0], _CHOICES[label]
        with self.manager.begin("settle", verbatim=True) as changeset:
            changeset.trailers[TRAILER] = token
            if wrong is None:
                changeset.message = "Dismiss a disagreement"
                changeset.trailers[DISMISSED] = " ".join(one.key for one in conflict)
                self._write(changeset, [one[0] for one in self._open if one is not conflict])
                return ""
            path, claim, _ = pair.sides[wrong]
            changeset.message = f"Strike out a claim in {path}"
            if (struck := strike_out(changeset.content(path), claim.text, claim.line)) is None:
                raise RefusedError(f"the sentence in {path} could not be marked; edit the page itself")
            changeset.write(path, struck)
        return f"struck out a claim in {path}"

    def update(self) -> list[str]:
        if self.page in self.manager.busy:
            return []
        view = self.manager.recent_view()
        news = NewPages(self.manager, view)
        if not (news.paths or (self._listed and (news.any_gone or ticked_in(self.scratch, self.page)))):
            return []

        def is_due(path: str) -> bool:
            if waits := path not in self._listed and self._gives_way():
                news.postpone(path)
            return not waits

        conflicts = self._conflicts(view, list(dict.fromkeys([*self._listed, *news.paths])), is_due)
        pairs, old = [conflict[0] for conflict in conflicts], self.manager.read(self.page)
        is_shown = bool(pairs) or self.page in view.files
        notes = self.rewrite("the disagreements", partial(self._write, pairs=pairs)) if is_shown else []
        if not _unlisted(pairs, self.manager.read(self.page)):  # or else the next run tries again
            news.remember()
            if new := _unlisted(pairs, old):
                notes.append(f"{counted(new, 'new disagreement')} between pages: see {self.page}")
        return notes

    def _write(self, changeset: Changeset, pairs: Sequence[Disagreement]) -> None:
        view, ticked = changeset.view, ticked_in(changeset, self.page)
        tokens, lines = TickTokens(self.manager.storage.require_repository()), []
        for pair in pairs:
            if all(side.path in view.files and view.is_shared(side.path) for side in pair.sides):
                lines.append(f"- **{_inert(pair.difference)}**")
                lines += (f"\t{at}. {self._quoted(view, side)}" for at, side in enumerate(pair.sides, 1))
                if refusal := self.refused.get(pair.key):
                    lines.append(f"\t- {REFUSED} {_inert(refusal)}")
                offers = _offers(pair, tokens).items()
                lines += (f"\t{box(label, token, ticked=token in ticked)}" for token, label in offers)
        regenerate(changeset, self.page, REGION, "\n".join(lines) or NOTHING_WAITS, OPENING)

    def _quoted(self, view: View, side: Side) -> str:
        link = link_or_path(view, side.path, self.page)
        return f"{link}, {_inert(side.claim.date or str(side.date))}: “{_inert(side.claim.text)}”"


def _offers(pair: Disagreement, tokens: TickTokens) -> dict[str, str]:
    """Return the label of each box by its token. That names the sentence, as the two may change places."""
    return {
        tokens.issue(pair.key, None if wrong is None else pair.sides[wrong].claim.text): label
        for label, wrong in _CHOICES.items()
    }


def _unlisted(pairs: Sequence[Disagreement], page: bytes) -> int:
    return sum(f"tick {digest(pair.key)}.".encode() not in page for pair in pairs)


def _inert(text: str) -> str:
    return escape_markdown(redact(text))
