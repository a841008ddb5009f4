"""What the watcher does each time a change has settled, and in which order."""

import gc
from collections.abc import Callable, Iterable, Iterator, Mapping, Sequence
from contextlib import suppress
from functools import partial
from typing import TypeAlias

from vaultkit.agents.queue import ApprovalQueue
from vaultkit.checks.overlay import is_kept_from_git
from vaultkit.checks.runner import blocking_findings
from vaultkit.checks.view import View
from vaultkit.config import OWNER, inside
from vaultkit.disk.files import read_file
from vaultkit.disk.settings import hook_is_strict
from vaultkit.errors import ConflictError
from vaultkit.features.check.fixing import maintain_backlinks
from vaultkit.features.health.status import conflict_copies
from vaultkit.features.intake.choices import Held
from vaultkit.features.intake.evidence_gate import EvidenceGate
from vaultkit.features.intake.triage import Triage
from vaultkit.features.reweave.page_features import PostponedError
from vaultkit.features.reweave.reviewing import list_for_review
from vaultkit.features.reweave.suggesting import recent_pages, suggest
from vaultkit.features.sync.merger import SyncMerger
from vaultkit.git import Repository
from vaultkit.git.commit import commit_edits, committed, locked
from vaultkit.git.edits import Edit
from vaultkit.git.messages import AGENT, OPERATION
from vaultkit.review.ticks import digest
from vaultkit.schedule.notices import Notices
from vaultkit.schedule.scheduler import Scheduler
from vaultkit.state.store import state_file
from vaultkit.state.warned import remember_warned
from vaultkit.watch.loop import Watcher
from vaultkit.watch.triage import triage
from vaultkit.writer.attachments import linked_attachments, uncommitted_contents
from vaultkit.writer.changeset import Result
from vaultkit.writer.manager import TransactionManager
from vaultkit.writer.uncommitted import commit_case_renames, introduced_by, uncommitted

Event: TypeAlias = Triage | tuple[str, Result] | str  # a triage, a named write, or a remark
MAX_NAMED = 10
MOST_PUT_OFF = 5  # rounds in a row, or else a file that never stops changing would put work off for good


class Steps:
    """Merges conflicts, updates back-links, triages, suggests links and commits, under a `Watcher`."""

    def __init__(
        self, manager: TransactionManager, notices: Notices, settle: float, report: Callable[[Event], None]
    ) -> None:
        self._manager, self._notices, self._report = manager, notices, report
        self._watcher = Watcher(manager, settle, report)
        self._last = Triage([], [], [], [])
        self._evidence = EvidenceGate(manager, is_patient=False)
        self._rewoven: set[str] = set()
        self._gave_way, self._rounds_put_off = False, 0
        self._flush = partial(notices.flush, patience=0.2)
        notices.report = report

    def run_triage(self) -> None:
        """Triage and suggest links, until interrupted."""
        self._watcher.run([self._triage, self._reweave], [self._flush])

    def run(self, scheduler: Scheduler, *, commit: bool) -> None:
        """Run every step and the scheduled jobs, until interrupted."""
        steps = [self._merge, self._backlinks, self._triage, self._reweave]
        if commit:
            steps.append(self._commit)
        scheduler.report, scheduler.busy = self._report, self._watcher.unsettled
        try:
            self._watcher.run(steps, [scheduler.tick, self._flush])
        finally:
            scheduler.stop()

    def _triage(self) -> None:
        self._gave_way, self._rounds_put_off = False, self._rounds_put_off + 1 if self._gave_way else 0
        self._evidence.start()
        outcome = triage(
            self._manager, self._watcher.is_ready, self._evidence, is_swept=True, gives_way=self._gives_way
        )
        last, self._last = self._last, outcome
        if self._evidence.is_behind:
            self._watcher.run_again()
        news = outcome._replace(
            held=[one for one in outcome.held if one not in last.held],
            notes=[note for note in outcome.notes if note not in last.notes],
        )
        if any(news):
            self._report(news)
        _announce(self._manager, self._notices, outcome.held)

    def _reweave(self) -> None:
        """List links for the pages that were promoted since the last time, by any process."""
        recent = recent_pages(self._manager.recent_view())
        if new := recent - self._rewoven:
            if self._gives_way():
                return
            found = None
            with suppress(PostponedError):
                found = suggest(
                    self._manager,
                    everything=False,
                    per_page=5,
                    limit=50,
                    among=new,
                    gives_way=self._gives_way,
                )
            gc.collect()  # a ranking is large, its memos refer back to it, and the command seldom collects
            if found is None:
                return
            try:
                result = list_for_review(self._manager, found, keep=True)
            except ConflictError:
                return  # someone is at the page; the next run writes it
            if result.commit:
                self._report(("reweave", result))
        self._rewoven = recent

    def _gives_way(self) -> bool:
        """Whether work that can wait should stop, so that no draft waits for it. Another round follows."""
        if self._rounds_put_off >= MOST_PUT_OFF:
            return False
        if self._watcher.is_needed():
            self._watcher.run_again()
        elif not self._is_draft_settling():
            return False
        self._gave_way = True
        return True

    def _is_draft_settling(self) -> bool:
        latest, busy = self._manager.storage.latest, self._manager.busy
        return bool(latest and any(inside(path, latest.settings.folders.intake) for path in busy))

    def _merge(self) -> None:
        for one in SyncMerger(self._manager, self._manager.recent_view()).merge().merged:
            self._report(("sync", Result(one.commit, (one.path, one.to))))

    def _backlinks(self) -> None:
        if (result := maintain_backlinks(self._manager)).commit:
            self._report(("backlinks", result))

    def _commit(self) -> None:
        for result in commit_quiet_edits(self._manager):
            self._report(("edit", result))


def _announce(manager: TransactionManager, notices: Notices, held: Sequence[Held]) -> None:
    """Send notices of the held drafts, conflict copies and agents' requests that are not announced yet."""
    repo, view = manager.storage.require_repository(), manager.view()
    file = state_file(repo, "announced.json")
    stored = file.read() or {}
    # A serial that each notice changes, and a digest of each page and request that is known to wait.
    serial, known = stored.get("serial", "0"), stored.get("pages", [])

    def post(kind: str, new: Sequence[str], lines: Sequence[str]) -> None:
        title = f"{len(new)} new {f'{kind} waits' if len(new) == 1 else f'{kind}s wait'}"
        body = [*lines[:MAX_NAMED], f"Decide in {view.settings.folders.review_page}, or with `vault review`."]
        # After a crash between this and the saving below the key is the same, so nothing is sent twice.
        notices.post(
            f"held {serial} {digest(*new)}", f"{title} in {manager.storage.root.name}", "\n".join(body)
        )

    copies = conflict_copies(view)
    quiet = {*(one.path for one in held), *copies} - manager.busy
    # A notice leaves the machine, so it only counts private pages, and has no word of a request.
    if pages := sorted(path for path in quiet if digest(path) not in known):
        post("page", pages, [path for path in pages if view.is_shared(path)])
    asked = {
        one.fingerprint: f"{one.agent} asks to {one.action}"
        for one in ApprovalQueue(repo, dry_run=True).waiting()
    }
    if requests := [one for one in asked if digest(one) not in known]:
        post("request", requests, [asked[one] for one in requests])
    new = list(map(digest, [*pages, *requests]))
    waiting = set(map(digest, [*view.pages("intake"), *copies, *asked])).intersection([*known, *new])
    if new or waiting != set(known):
        file.write({"serial": digest(serial) if new else serial, "pages": sorted(waiting)})


def commit_quiet_edits(manager: TransactionManager) -> Iterator[Result]:
    """Commit each edited page separately, if the hook would accept it. Staged pages are skipped."""
    repo = manager.storage.require_repository()
    with locked(repo):
        view = manager.view()
        commit_case_renames(view, repo)
        edits, staged = uncommitted(view, repo, manager.busy)
    for group in _page_by_page(edits):
        if any(edit.after is not None and _is_held_back(view, edit.path) for edit in group):
            continue
        found = introduced_by(view, group)
        refused = blocking_findings(found, strict=hook_is_strict(repo.root, view.settings))
        if refused or any(edit.path in staged for edit in group):
            continue
        with suppress(ConflictError), locked(repo):
            # It may have been edited or committed while the others were committed.
            if all(_is_as_found(repo, edit) for edit in group):
                trailers = {OPERATION: "edit", AGENT: OWNER}
                files = linked_attachments(view, (edit.path for edit in group if edit.after))
                along = uncommitted_contents(repo, files - manager.busy)
                commit = commit_edits(repo, group, _message(group[0]), trailers, on_disk=True, along=along)
                remember_warned(repo, found)
                yield Result(commit, tuple(edit.path for edit in group), tuple(found))


def _is_held_back(view: View, path: str) -> bool:
    """Whether only the owner may commit the file: it is private, or has an unresolved conflict."""
    return is_kept_from_git(view, path) or bool(view.original_of(path) or view.page(path).conflict_marker)


def _page_by_page(edits: Iterable[Edit]) -> Iterator[list[Edit]]:
    by_path: Mapping[str, Edit] = {edit.path: edit for edit in edits}
    origins = {edit.origin for edit in by_path.values()}
    for path, edit in sorted(by_path.items()):
        if path not in origins:
            yield [edit, by_path[edit.origin]] if edit.origin else [edit]


def _is_as_found(repo: Repository, edit: Edit) -> bool:
    in_head = committed(repo, [edit.path])[edit.path]
    return in_head == edit.before and read_file(repo.root, edit.path) == edit.after


def _message(edit: Edit) -> str:
    if edit.origin:
        return f"Move {edit.origin} to {edit.path}"
    return f"{'Add' if edit.before is None else 'Delete' if edit.after is None else 'Edit'} {edit.path}"
