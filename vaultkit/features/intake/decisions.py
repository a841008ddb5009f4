"""Carrying out a person's decision about a held page, from a tick or from the terminal."""

from collections import deque
from collections.abc import Callable, Iterable, Sequence
from typing import NamedTuple

from vaultkit.checks.view import View
from vaultkit.errors import ConflictError, Finding, RefusedError, VaultError
from vaultkit.features.intake.choices import Choice
from vaultkit.features.intake.review_page import offers
from vaultkit.review.ticks import TRAILER, TickTokens, digest, subject_of, ticked_in
from vaultkit.writer.changeset import Changeset, Result
from vaultkit.writer.manager import TransactionManager
from vaultkit.writer.merging import plan_merge
from vaultkit.writer.operations import delete, writable
from vaultkit.writer.promotion import plan_promotion
from vaultkit.writer.validation import refusal_summary
from vaultkit.writer.withdrawal import unlist_draft


class Decided(NamedTuple):
    path: str
    verb: str
    to: str | None
    commit: str | None


def decide(manager: TransactionManager, name: str, choice: Choice, revision: str | None = None) -> Result:
    with manager.begin(choice.verb) as changeset:
        _plan(changeset, writable(changeset, name, revision), choice)
    return changeset.result


def _plan(changeset: Changeset, path: str, choice: Choice) -> str | None:
    """Put a decision into a workspace, and say where the page's text goes."""
    if choice.verb == "promote":
        return plan_promotion(changeset, path, choice.argument)
    if choice.verb == "merge":
        plan_merge(changeset, choice.argument, path)
        return choice.argument
    if choice.verb != "discard":
        raise VaultError(f"{choice.verb!r} is not a choice; use promote, merge or discard")
    if changeset.view.settings.tier(path) != "intake":
        raise RefusedError(f"{path} is not in intake, and only a draft can be discarded")
    changeset.message = f"Discard {path}"
    unlist_draft(changeset, path)
    delete(changeset, path)
    return None


def carry_out_ticks(
    manager: TransactionManager, view: View, drafts: Iterable[str], choices: Callable[[str], Sequence[Choice]]
) -> tuple[list[Decided], dict[str, str], list[Finding]]:
    """Make one commit of each tick. Returns what was done, by page why a tick was refused, and warnings."""
    found = manager.scratch(view)
    review = found.view.settings.folders.review_page
    ticked = set() if review in manager.busy else ticked_in(found, review)
    tokens, subjects = TickTokens(manager.storage.require_repository()), set(map(subject_of, ticked))
    picks = {
        path: [offer for offer in offers(found, tokens, path, choices(path)).items() if offer[0] in ticked]
        for path in drafts
        if digest(path) in subjects
    }
    # One decision may respell links in the page of the next, which is no change of a person's.
    judged = {path: found.read(path) for path, picked in picks.items() if len(picked) == 1}
    decided: list[Decided] = []
    findings: list[Finding] = []
    refused = {path: "more than one box is ticked" for path, picked in picks.items() if len(picked) > 1}
    queue = deque(judged)
    while queue:
        path = queue.popleft()
        ((token, choice),) = picks[path]
        try:
            with manager.begin(choice.verb) as changeset:
                if changeset.read(path) != judged[path]:
                    raise ConflictError(f"{path} has changed")
                destination = _plan(changeset, path, choice)
                changeset.trailers[TRAILER] = token
        except ConflictError:
            continue  # the tick stays, and the next run looks again
        except RefusedError as error:
            refused[path] = refusal_summary(error)
        else:
            decided.append(Decided(path, choice.verb, destination, changeset.result.commit))
            findings += changeset.result.findings
            # A refused page may have been waiting for the name that this one now has.
            for other in judged.keys() & refused.keys():
                del refused[other]
                queue.append(other)
            judged |= {
                edit.path: edit.after for edit in changeset.edits() if edit.before == judged.get(edit.path)
            }
    return decided, refused, findings
