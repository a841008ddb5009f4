"""What became of an agent's drafts, observations and proposals, as far as that agent may know."""

from collections.abc import Iterable, Iterator, Mapping
from datetime import datetime, timedelta
from itertools import islice

from vaultkit.agents.approvals import Approvals
from vaultkit.agents.collisions import footprint
from vaultkit.agents.queue import ApprovalQueue
from vaultkit.agents.request import Decided
from vaultkit.agents.state import DraftOutcome, Fate, OwnRequest
from vaultkit.checks.view import View
from vaultkit.config import OWNER
from vaultkit.errors import Finding
from vaultkit.features.intake.adding import reasons_to_hold
from vaultkit.git import Repository, history
from vaultkit.git.messages import AGENT, OPERATION
from vaultkit.git.undone import undone_commits
from vaultkit.markdown import fields
from vaultkit.markdown.names import name_key
from vaultkit.markdown.parse import parse
from vaultkit.markdown.paths import fold, is_hub, is_markdown, stem_of
from vaultkit.markdown.secrets import redact
from vaultkit.writer.manager import TransactionManager

MAX_LISTED = 50
LOOK_BACK = timedelta(days=90)  # for drafts that have left the intake

_ENDINGS: Mapping[str, Fate] = {"merge": "merged", "discard": "discarded", "undo": "undone"}
_REASONS: Mapping[str, str] = {
    "pending": "it waits for triage or the owner",
    "promoted": "it was accepted as a durable page",
    "merged": "the owner merged it into a page on the same subject",
    "moved": "it was moved out of the intake",
    "archived": "the owner put it aside",
    "discarded": "the owner chose not to keep it",
    "undone": "the owner took it back",
    "deleted": "its file was deleted",
    "approved": "the owner approved it",
    "rejected": "the owner rejected it, and gave no reason",
    "replaced": "a later request of yours replaced it",
}


class Outcomes:
    """Reader of one agent's outcomes. What concerns a page that is hidden from it is left out."""

    def __init__(self, manager: TransactionManager, agent: str) -> None:
        self._manager, self._repo = manager, manager.storage.repository
        self._actor, self._view = manager.actor(agent), manager.view()

    def waiting(self) -> tuple[OwnRequest, ...]:
        """Return the agent's requests that wait, oldest first."""
        if self._repo is None:
            return ()
        approvals, seen = Approvals(self._manager), self._actor.visible(self._view)
        previews = {one.fingerprint: one for one in approvals.waiting(self._actor.label)}
        return tuple(
            OwnRequest(
                one.fingerprint,
                one.action,
                preview.problem,
                tuple(dict.fromkeys(operation["op"] for operation in one.payload.get("ops", ()))),
                self._nameable(footprint(seen, one).pages),
                tuple(finding.message for finding in preview.findings if finding.rule == "evidence"),
            )
            for one in approvals.queue.waiting()
            if (preview := previews.get(one.fingerprint))
        )

    def decided(self) -> tuple[Decided, ...]:
        """Return the agent's requests that waited and were decided, newest first."""
        if self._repo is None:
            return ()
        decided = reversed(ApprovalQueue(self._repo, dry_run=True).decided())
        own = [*islice((one for one in decided if fold(one.agent) == fold(self._actor.label)), MAX_LISTED)]
        undone = undone_commits(self._repo) if any(one.commit for one in own) else {}
        own = [one._replace(status="undone") if one.commit in undone else one for one in own]
        return tuple(
            one._replace(
                pages=self._nameable(one.pages), reason=self._shown(one.reason) or _REASONS[one.status]
            )
            for one in own
        )

    def _nameable(self, paths: Iterable[str]) -> tuple[str, ...]:
        """Return the files that the agent sees, and the pages that it asked for and that never came to be."""
        view = self._view
        return tuple(
            path
            for path in sorted(paths)
            if self._actor.sees(view, path)
            and (
                path in view.files or (is_markdown(path) and name_key(stem_of(path)) not in view.former_names)
            )
        )

    def drafts(self) -> tuple[DraftOutcome, ...]:
        """Return the agent's drafts and observations, newest first."""
        traced = [*self._traced(self._repo)] if self._repo else []
        known = {one.page for one in traced}
        present = (path for tier in ("intake", "observation") for path in self._view.pages(tier))
        older = [
            DraftOutcome(path, "pending", path)
            for path in present
            if path not in known and self._actor.owns(self._view, path)
        ]
        shown = (one for one in (*traced, *older) if self._actor.sees(self._view, one.page or one.path))
        return tuple(map(self._explained, islice(shown, MAX_LISTED)))

    def _traced(self, repo: Repository) -> Iterator[DraftOutcome]:
        """Follow each draft that the agent committed lately through the commits that came after it."""
        since, sender = datetime.now().astimezone() - LOOK_BACK, fold(self._actor.label)
        mark = f"{AGENT}: {sender if sender.isascii() else ''}"  # git folds only ASCII letters
        written = (
            (commit, path)
            for commit in history.log(repo, since=since, containing=mark)
            if fold(commit.trailers.get(AGENT, OWNER)) == sender
            for path, change in commit.changes.items()
            if change.status == "A" and _is_draft(self._view, path)
        )
        if not (starts := [*islice(written, MAX_LISTED)]):
            return
        oldest, _ = starts[-1]
        origins = dict(history.moves_back_to(repo, oldest.id))
        commits = [one for one in history.log(repo, since=oldest.time) if one.id in origins][::-1]
        places = {commit.id: place for place, commit in enumerate(commits)}
        for start, path in starts:
            if path not in origins.get(start.id, ()):  # a renamed draft is no new one
                later = commits[places.get(start.id, 0) + 1 :]
                outcome, removal = _follow(self._view, path, later, origins)
                if not (removal and self._removed_private_text(repo, removal)):
                    yield outcome

    def _removed_private_text(self, repo: Repository, commit: history.Commit) -> bool:
        gone = (edit for edit in history.edits_of(repo, commit.id) if edit.after is None)
        return not self._actor.sees_private and any(
            self._view.is_private(edit.path, parse(edit.before or b"")) for edit in gone
        )

    def _explained(self, outcome: DraftOutcome) -> DraftOutcome:
        """Bring an outcome up to date with the files as they are, and give it its reason."""
        view, path = self._view, outcome.page
        if path and path not in view.files:
            outcome = outcome._replace(status="deleted", page=None)
        elif path and view.settings.tier(path) == "observation":
            if (status := fields.word(view.page(path), "status")) == "archived":
                outcome = outcome._replace(status="archived")
            elif status == "promoted":
                return outcome._replace(status="promoted", reason="the owner made a draft of it")
        elif path and outcome.status == "pending" and (holds := self._holds(path)):
            return outcome._replace(status="held", reason=holds)
        return outcome._replace(reason=_REASONS[outcome.status])

    def _holds(self, path: str) -> str:
        changeset, page = self._manager.scratch(self._view), self._view.page(path)
        changeset.actor = self._actor
        reasons = [page.unreadable.what] if page.unreadable else reasons_to_hold(changeset, path)
        finding = Finding(path, 1, "warning", "held", "; ".join(reasons))
        return redact(self._actor.redact_finding(self._view, finding, page.links).message)

    def _shown(self, remark: str) -> str:
        """Return the owner's words without links to hidden pages."""
        page = self._actor.state_page(self._view.settings)
        return self._actor.shown(self._view, page, remark.encode(errors="replace")).decode()


def _is_draft(view: View, path: str) -> bool:
    return is_markdown(path) and not is_hub(path) and view.settings.tier(path) in ("intake", "observation")


def _follow(
    view: View, path: str, commits: Iterable[history.Commit], origins: Mapping[str, Mapping[str, str]]
) -> tuple[DraftOutcome, history.Commit | None]:
    """Return where later commits leave a draft, and the commit that removed its file, if one did."""
    outcome, at, removal = DraftOutcome(path, "pending", path), path, None
    for commit in commits:
        operation = commit.trailers.get(OPERATION, "")
        change = commit.changes[at].status if at in commit.changes else ""
        if change == "A" and removal:
            if operation != "undo":
                break  # another file has taken its name
            removal = None
        elif change != "D":
            continue
        elif moved := next((new for new, old in origins[commit.id].items() if old == at), None):
            at = moved
        else:  # a merge's subject ends in the page that was kept
            kept = (
                one for one in commit.paths if operation == "merge" and commit.subject.endswith(f" {one}")
            )
            outcome = DraftOutcome(path, _ENDINGS.get(operation, "deleted"), next(kept, None))
            removal = commit
            continue
        left: Fate = "promoted" if operation == "promote" or view.is_knowledge(at) else "moved"
        outcome = DraftOutcome(path, "pending" if _is_draft(view, at) else left, at)
    return outcome, removal
