"""A run of triage: apply the ticks of every review page, merge sync conflicts in intake, promote drafts."""

from collections.abc import Callable, Iterable, Iterator, Sequence
from datetime import date
from functools import partial
from pathlib import Path

from vaultkit.agents.reviewing import RequestReview
from vaultkit.checks.view import View
from vaultkit.config import RULES
from vaultkit.errors import ConflictError, Finding, RefusedError
from vaultkit.features.absorb.filing import file_absorbed
from vaultkit.features.absorb.reviewing import AbsorbReview, absorb_ticked
from vaultkit.features.disagreements.reviewing import DisagreementReview
from vaultkit.features.intake.advice import advise
from vaultkit.features.intake.choices import Choice
from vaultkit.features.intake.decisions import DraftReview
from vaultkit.features.intake.evidence_gate import EvidenceGate
from vaultkit.features.intake.outboxes import collect_outboxes
from vaultkit.features.intake.review_page import write_review
from vaultkit.features.intake.triage import Decided, Promoted, Promoter, SyncHold, Triage
from vaultkit.features.integrity.reviewing import RepairReview
from vaultkit.features.reweave.reviewing import LinkReview
from vaultkit.features.sync.merger import SyncMerger, Unmerged
from vaultkit.privacy.redaction import redact_text
from vaultkit.review.protocol import Review
from vaultkit.state.triaged import remember_triage
from vaultkit.writer.manager import TransactionManager

# The kinds of review item, besides held drafts and disagreements.
# No new page may inherit the dismissals of a deleted one, and a tick may absorb a draft.
BEFORE_PROMOTIONS = (LinkReview, AbsorbReview)
AFTER_PROMOTIONS = (RepairReview, RequestReview)


def triage(
    manager: TransactionManager,
    outbox_ready: Callable[[Path], bool] = lambda file: True,
    evidence: EvidenceGate | None = None,
    *,
    is_swept: bool = False,
    gives_way: Callable[[], bool] = bool,
) -> Triage:
    """Apply ticks, promote the drafts that pass every gate, and list the rest on the review page.

    With `is_swept`, the caller has just taken a view. While `gives_way` says so, no new pages are compared.
    """
    if not is_swept:
        manager.view()
    repo, evidence = manager.storage.require_repository(), evidence or EvidenceGate(manager)
    notes = [*collect_outboxes(manager, outbox_ready), *_run_reviews(manager, BEFORE_PROMOTIONS)]
    # What belongs in another page must not pass the gates as a page of its own.
    arrivals = SyncMerger(manager, manager.recent_view())
    merged, unmerged = arrivals.merge("intake")
    promoter = _promoter(manager, arrivals.view, unmerged, evidence)
    # Ticks come first: a promotion may rewrite links in a ticked draft, which would void its tick.
    drafts = DraftReview(manager, promoter, partial(absorb_ticked, manager))
    refusals = drafts.run()
    if drafts.decided:
        promoter = _promoter(manager, manager.view(), unmerged, evidence)
    held = promoter.promote_all(undecided=drafts.refused)
    sources = (one.path for one in held if Choice("absorb") in one.choices and one.path not in drafts.refused)
    filed = [Decided(old, "absorb", new, commit) for old, new, commit in file_absorbed(manager, sources)]
    held = [one for one in held if one.path not in {gone.path for gone in filed}]
    notes += _warnings(promoter.view, [*drafts.findings, *promoter.findings])
    notes += evidence.notes
    notes += _run_reviews(manager, (*AFTER_PROMOTIONS, partial(DisagreementReview, gives_way=gives_way)))
    advice, failures = advise(manager, held)
    notes += failures
    try:
        write_review(manager, held, drafts.refused, advice, SyncMerger(manager, promoter.view).why)
    except ConflictError:
        pass  # someone is editing the page; the next run writes it
    except RefusedError as error:
        notes.append(f"the review page was not updated: {error}")
    by_tick = [
        Promoted(one.path, one.to or "", one.commit) for one in drafts.decided if one.verb == "promote"
    ]
    decided = [Decided(one.path, "merge", one.to, one.commit) for one in merged]
    decided += (one for one in (*drafts.decided, *filed) if one.verb != "promote")
    arrived = [one.to for one in (*by_tick, *promoter.promoted)]
    evidence.tell_search(promoter.view, [*arrived, *(one.path for one in held if one.claims)])
    if not manager.dry_run:
        remember_triage(repo, date.today())
    return Triage(by_tick + promoter.promoted, held, decided, notes + refusals)


def _run_reviews(
    manager: TransactionManager, kinds: Iterable[Callable[[TransactionManager, View], Review]]
) -> list[str]:
    view = manager.recent_view()
    return [note for kind in kinds for note in kind(manager, view).run()]


def _promoter(
    manager: TransactionManager, view: View, unmerged: Sequence[Unmerged], evidence: EvidenceGate
) -> Promoter:
    """Return a promoter that holds each unmerged file, and the draft of each unmerged conflict copy."""
    holds = {
        original: SyncHold("its conflict copy could not be merged", None, one.passing)
        for one in unmerged
        if not one.promoted_to and (original := view.original_of(one.path))
    }
    holds |= {one.path: SyncHold(one.reason, one.promoted_to, one.passing) for one in unmerged}
    return Promoter(manager, view, holds, evidence)


def _warnings(view: View, findings: Iterable[Finding]) -> Iterator[str]:
    """Yield the warnings of promotions and merges that no later check repeats. The watcher logs them."""
    for one in findings:
        if (one.rule not in RULES or one.rule == "unreadable") and view.is_shared(one.path):
            yield f"{one.path}: {redact_text(view, one.path, one.message)}"
