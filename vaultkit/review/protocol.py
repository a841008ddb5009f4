"""The review protocol: a feature lists items with choices, and is told which choice was ticked.

To add a kind of item, subclass `Review` and list the class in `vaultkit.watch.triage`.
"""

from abc import ABC, abstractmethod
from collections.abc import Callable, Hashable, Iterable, Mapping
from contextlib import suppress
from typing import Any, NamedTuple

from vaultkit.checks.view import View
from vaultkit.errors import ConflictError, RefusedError
from vaultkit.review.ticks import ticked_in
from vaultkit.writer.changeset import Changeset
from vaultkit.writer.manager import TransactionManager
from vaultkit.writer.validation import refusal_summary


class Item(NamedTuple):
    """One question on a review page.

    `apply` gets the ticked choice and its tokens, commits it with them as the `Vault-Tick` trailer, and
    returns a note for the user, or "".
    """

    key: Hashable  # identifies it in `Review.refused`
    name: str  # identifies it to the user
    choices: Mapping[str, Hashable]  # by the token of each box
    apply: Callable[[Any, str], str]


class Review(ABC):
    """One kind of item, for one run of triage."""

    ambiguous = "both boxes are ticked"  # why an item with several ticked choices is refused

    def __init__(self, manager: TransactionManager, view: View) -> None:
        self.manager, self.view, self.scratch = manager, view, manager.scratch(view)
        self.refused: dict[Hashable, str] = {}  # the reason, by item key

    @property
    @abstractmethod
    def page(self) -> str:
        """The path of the page that shows the boxes."""

    @abstractmethod
    def items(self, ticked: set[str]) -> Iterable[Item]:
        """List the items. Those with none of the ticked tokens may be left out."""

    def update(self) -> list[str]:
        """Rewrite the page after the ticks were applied, and return notes on any failure."""
        return []

    def run(self) -> list[str]:
        """Apply each tick in a commit of its own, update the page, and return notes for the user."""
        ticked = set() if self.page in self.manager.busy else ticked_in(self.scratch, self.page)
        waiting = [item for item in self.items(ticked) if ticked & item.choices.keys()] if ticked else []
        notes: dict[Hashable, str] = {}
        while waiting:
            applied = False
            for item in waiting:
                self.refused.pop(item.key, None)
                try:
                    notes[item.key], applied = self._apply(item, ticked), True
                except ConflictError:
                    notes[item.key] = ""  # the tick stays, and the next run tries again
                except RefusedError as error:
                    reason = self.refused[item.key] = refusal_summary(error)
                    notes[item.key] = f"the tick on {item.name} was not carried out: {reason}"
            # A refused item may have needed another, such as a draft that links to one just promoted.
            waiting = [item for item in waiting if applied and item.key in self.refused]
        return [*filter(None, notes.values()), *self.update()]

    def _apply(self, item: Item, ticked: set[str]) -> str:
        picked = {token: choice for token, choice in item.choices.items() if token in ticked}
        choice, *others = set(picked.values())
        if others:
            raise RefusedError(self.ambiguous)
        return item.apply(choice, " ".join(picked))

    def rewrite(self, subject: str, write: Callable[[Changeset], None]) -> list[str]:
        """Commit what `write` generates, or return why not. A page that is being edited waits."""
        try:
            with suppress(ConflictError):
                self.manager.maintain("review", f"Update {subject}", write, verbatim=True)
        except RefusedError as error:
            return [f"{subject} were not updated: {error}"]
        return []
