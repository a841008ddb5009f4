"""Applying a person's decision about a draft, given by a tick or by a command."""

from collections.abc import Callable, Iterator
from functools import partial

from vaultkit.checks.intake import find_observation
from vaultkit.errors import ConflictError, Finding, RefusedError, VaultError
from vaultkit.features.intake.choices import Choice
from vaultkit.features.intake.observations import plan_draft
from vaultkit.features.intake.review_page import offers
from vaultkit.features.intake.triage import Decided, Promoter
from vaultkit.git.messages import REVIEWED
from vaultkit.markdown import fields
from vaultkit.review.protocol import Item, Review
from vaultkit.review.ticks import TRAILER, TickTokens, digest, subject_of
from vaultkit.writer.changeset import Changeset, Result
from vaultkit.writer.manager import TransactionManager
from vaultkit.writer.merging import plan_merge
from vaultkit.writer.operations import editable, writable
from vaultkit.writer.promotion import plan_promotion
from vaultkit.writer.sidecars import delete_with_sidecars
from vaultkit.writer.unlisting import unlist_draft

# Absorbs and files a draft, given its path, its judged text and the tick's token. It is another feature's.
Absorb = Callable[[str, bytes, str], Changeset]


def decide(manager: TransactionManager, name: str, choice: Choice, revision: str | None = None) -> Result:
    """Apply a choice to a draft in one commit, unless the draft has changed since `revision`."""
    with manager.begin(choice.verb) as changeset:
        _plan(changeset, writable(changeset, name, revision), choice)
    return changeset.result


def _plan(changeset: Changeset, path: str, choice: Choice) -> str | None:
    """Add a decision to a changeset, and return the path of the page that gets the draft's text."""
    if choice.verb == "promote":
        changeset.trailers[REVIEWED] = "true"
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
    delete_with_sidecars(changeset, writable(changeset, path))
    return None


class DraftReview(Review):
    """Held drafts: a tick absorbs, promotes, merges or discards one. Triage rewrites the page later."""

    ambiguous = "more than one box is ticked"

    def __init__(self, manager: TransactionManager, promoter: Promoter, absorb: Absorb) -> None:
        super().__init__(manager, promoter.view)
        self._promoter, self._absorb = promoter, absorb
        self._judged: dict[str, bytes | None] = {}  # the text that each tick was given to
        self.decided: list[Decided] = []
        self.findings: list[Finding] = []

    @property
    def page(self) -> str:
        return self.view.settings.folders.review_page

    def items(self, ticked: set[str]) -> Iterator[Item]:
        tokens, subjects = TickTokens(self.manager.storage.require_repository()), set(map(subject_of, ticked))
        for path in self._promoter.drafts:
            if digest(path) in subjects:
                self._judged[path] = self.scratch.read(path)
                choices = offers(self.scratch, tokens, path, self._promoter.choices(path))
                yield Item(path, path, choices, partial(self._decide, path))

    def _decide(self, path: str, choice: Choice, token: str) -> str:
        if choice.verb == "absorb":
            changeset = self._absorb(path, self._judged[path] or b"", token)
            destination = next((new for new, old in changeset.origins.items() if old == path), None)
        else:
            with self.manager.begin(choice.verb) as changeset:
                if changeset.read(path) != self._judged[path]:
                    raise ConflictError(f"{path} has changed")
                destination = _plan(changeset, path, choice)
                changeset.trailers[TRAILER] = token
        self.decided.append(Decided(path, choice.verb, destination, changeset.result.commit))
        self.findings += changeset.result.findings
        # A decision may rewrite links in the next ticked draft, which must not void that tick.
        for edit in changeset.edits():
            if edit.before == self._judged.get(edit.path):
                self._judged[edit.path] = edit.after
        return ""


def promote(manager: TransactionManager, name: str, as_type: str | None) -> Result:
    """Turn an observation into a draft, or a draft into a durable page whatever the gates say."""
    with manager.begin("promote") as changeset:
        if observation := find_observation(changeset.view, name):
            plan_draft(changeset, editable(changeset, observation), fields.as_word(as_type or "idea"))
        else:
            changeset.trailers[REVIEWED] = "true"
            plan_promotion(changeset, name, as_type)
    return changeset.result
