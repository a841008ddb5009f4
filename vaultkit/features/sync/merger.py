"""`vault sync merge`: merging conflict copies and returned drafts into their pages, a commit for each."""

from collections.abc import Callable
from functools import cached_property, partial
from typing import NamedTuple

from vaultkit.checks.index_terms import PROMOTED
from vaultkit.checks.runner import blocking_findings, errors
from vaultkit.checks.view import View
from vaultkit.config import Tier
from vaultkit.errors import ConflictError, RefusedError, VaultError, explain
from vaultkit.features.sync import past
from vaultkit.features.sync.conflict_copies import plan_copy
from vaultkit.features.sync.returned_drafts import Promotion, plan_return, promoted_from, promotion_of
from vaultkit.git.history import commit_named
from vaultkit.git.undone import INPUT, undone_inputs
from vaultkit.markdown.paths import conflict_original
from vaultkit.markdown.secrets import redact
from vaultkit.state.warned import remember_warned
from vaultkit.writer.changeset import Changeset
from vaultkit.writer.manager import TransactionManager
from vaultkit.writer.uncommitted import new_errors
from vaultkit.writer.validation import refusal_summary, refuse, validate_changes

MERGEABLE = "`vault sync merge` can merge it"
ICLOUD = (
    "it looks like iCloud's conflict copy of the page without the number; "
    "take over what it adds and delete it, or rename it if it is a note of its own"
)


class Merged(NamedTuple):
    """A file that was merged into the page `to`."""

    path: str
    to: str
    commit: str | None


class Unmerged(NamedTuple):
    """A file that is not merged yet, and why."""

    path: str
    reason: str
    promoted_to: str | None = None  # for a draft that came back
    passing: bool = False  # it needs no person, only another try


class Merges(NamedTuple):
    """The result of `vault sync merge`."""

    merged: list[Merged]
    waiting: list[Unmerged]


class SyncMerger:
    """Merges conflict copies, and drafts that a device synced back after their promotion."""

    def __init__(self, manager: TransactionManager, view: View) -> None:
        self._manager, self.view = manager, view
        self._repo = manager.storage.require_repository()
        self._last_lineage: tuple[object, list[past.Version]] = None, []

    def _lineage(self, path: str) -> list[past.Version]:
        """Return a page's versions. A merge is planned twice, and they are read again only if HEAD moved."""
        if self._last_lineage[0] != (asked := (path, commit_named(self._repo, "HEAD"))):
            self._last_lineage = asked, list(past.lineage(self._repo, path))
        return self._last_lineage[1]

    @cached_property
    def _undone(self) -> set[str]:
        return undone_inputs(self._repo)

    def _suspects(self, tier: Tier | None = None) -> list[str]:
        view = self.view
        paths = view.pages(tier) if tier else view.files
        drafts = paths if tier else (term.removeprefix(PROMOTED) for term in view.terms_from(PROMOTED))
        returned = (path for path in drafts if path in view.files and promoted_from(view, path))
        return sorted({*filter(view.original_of, paths), *returned})

    def merge(self, tier: Tier | None = None) -> Merges:
        """Merge every file that can be merged, in one tier or in the whole vault."""
        outcomes = [self._handle(path, commit=True) for path in self._suspects(tier)]
        merged = [one for one in outcomes if isinstance(one, Merged)]
        return Merges(merged, [one for one in outcomes if isinstance(one, Unmerged)])

    def waiting(self) -> list[Unmerged]:
        """Return the files that are not merged, and why. Nothing is written."""
        outcomes = (self._handle(path, commit=False) for path in self._suspects())
        return [one for one in outcomes if isinstance(one, Unmerged)]

    def why(self, copy: str) -> str:
        """Return the reason that a conflict copy is not merged."""
        outcome = self._handle(copy, commit=False)
        return outcome.reason if isinstance(outcome, Unmerged) else ""

    def _handle(self, path: str, *, commit: bool) -> Merged | Unmerged | None:
        """Merge one file, or dry-run that. Return None for a new note with a promoted draft's name."""
        promotion, original = None, conflict_original(path)
        try:
            if self._manager.busy & {path, original}:
                raise ConflictError("it is being edited")
            scratch = self._manager.scratch(self.view)
            if pages := promoted_from(self.view, original or path):
                promotion = promotion_of(scratch, self._repo, path, pages)
            if not (promotion or original):
                return Unmerged(path, ICLOUD) if self.view.original_of(path) else None
            plan = partial(self._plan, path=path, promotion=promotion)
            plan(scratch)  # what must wait then costs neither the lock nor another scan of the disk
            if commit:
                return self._commit(path, plan, strict=bool(promotion))
            refuse(blocking_findings(validate_changes(scratch), strict=bool(promotion)))
            return Unmerged(path, MERGEABLE, promotion.page if promotion else None, passing=True)
        except (VaultError, OSError) as error:
            return self._refused(path, promotion, error)

    def _plan(self, changeset: Changeset, path: str, promotion: Promotion | None) -> str:
        page = (
            plan_return(changeset, self._repo, path, promotion)
            if promotion
            else plan_copy(changeset, self._repo, path, self._lineage)
        )
        if changeset.trailers[INPUT] in self._undone:
            raise RefusedError("its merge was undone")
        return page

    def _commit(self, path: str, plan: Callable[[Changeset], str], *, strict: bool) -> Merged:
        """Commit a merge. A conflict's errors stop nothing, since both sides are in the vault already."""
        with self._manager.begin("sync", strict=strict) as changeset:
            page = plan(changeset)
            # The commit takes in the page's own edits too, whose errors would then no longer count as new.
            own = [] if strict else new_errors(changeset.base, self._repo, self._manager.busy)
        let_through = [*errors(changeset.result.findings), *(error for error in own if error.path == page)]
        if changeset.result.commit and let_through:
            remember_warned(self._repo, let_through)
        self.view = changeset.view
        return Merged(path, page, changeset.result.commit)

    def _refused(self, path: str, promotion: Promotion | None, error: VaultError | OSError) -> Unmerged:
        reason = refusal_summary(error) if isinstance(error, RefusedError) else explain(error)
        if promotion:
            page = promotion.page if self.view.may_name(promotion.page, path) else "a private page"
            reason = f"it came back after its promotion to {page}, and was not merged: {reason}"
        passing = isinstance(error, ConflictError | FileNotFoundError)
        return Unmerged(path, redact(reason), promotion.page if promotion else None, passing)


def waiting(manager: TransactionManager) -> list[Unmerged]:
    """Return the files that are not merged, and why, also on a device without git."""
    view = manager.view()
    if manager.storage.repository:
        return SyncMerger(manager, view).waiting()
    copies = sorted(filter(view.original_of, view.files))
    elsewhere = "it is merged on the machine that holds git"
    return [
        Unmerged(path, elsewhere, passing=True) if conflict_original(path) else Unmerged(path, ICLOUD)
        for path in copies
    ]
