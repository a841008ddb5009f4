"""Carrying out the ticks on sources and names. Triage loads the rest of absorbing only for a tick."""

from __future__ import annotations

from collections.abc import Iterator
from contextlib import suppress
from functools import partial
from typing import TYPE_CHECKING

from vaultkit.disk.files import blob_id
from vaultkit.errors import ConflictError, RefusedError
from vaultkit.features.absorb import listing
from vaultkit.features.absorb.history import ANSWERED, History
from vaultkit.review.protocol import Item, Review
from vaultkit.review.ticks import DISMISS, TRAILER, TickTokens
from vaultkit.writer.changeset import Changeset
from vaultkit.writer.manager import TransactionManager

if TYPE_CHECKING:
    from vaultkit.features.absorb.planning import Doubt
    from vaultkit.features.absorb.reading import Reading


def absorb_ticked(manager: TransactionManager, path: str, judged: bytes, token: str) -> Changeset:
    """Carry out a tick that was given to this text of a source."""
    from vaultkit.features.absorb.run import Absorbing

    return Absorbing(manager).decide(path, blob_id(judged), token)


class AbsorbReview(Review):
    """Sources and names: a tick absorbs a source, or gives a name's sentences to a page."""

    ambiguous = "more than one box is ticked"

    @property
    def page(self) -> str:
        return self.view.settings.folders.review_page

    def items(self, ticked: set[str]) -> Iterator[Item]:
        if not (paths := listing.ticked_sources(self.scratch, ticked)):
            return
        from vaultkit.features.absorb import questions
        from vaultkit.features.absorb.reading import Reading
        from vaultkit.search.common_words import CommonWords

        repo, words = self.manager.storage.require_repository(), CommonWords()
        tokens, history = TickTokens(repo), History(repo)
        for path in filter(self.view.is_shared, paths):
            with suppress(RefusedError):
                reading = Reading(self.scratch, path, words)
                for doubt in questions.open_doubts(self.scratch, reading, history):
                    key, name = questions.key_of(reading, doubt), f"{doubt.meaning.name!r} in {path}"
                    choices = questions.answers(self.view, tokens, reading, doubt)
                    yield Item(key, name, choices, partial(self._answer, reading, doubt, key))
                choices = questions.offers(tokens, path, reading.data)
                yield Item(path, path, choices, partial(self._decide, reading))

    def _answer(self, reading: Reading, doubt: Doubt, key: str, page: str, token: str) -> str:
        from vaultkit.features.absorb.results import Absorbed
        from vaultkit.features.absorb.writing import Absorber

        with self.manager.begin("absorb", "Say whom a name means") as changeset:
            if changeset.read(reading.path) != reading.data or (page and page not in changeset.view.files):
                raise ConflictError(f"{reading.path} has changed")
            changeset.trailers |= {TRAILER: token, ANSWERED: key}
            absorber = Absorber(changeset, reading, result := Absorbed.empty())
            if page:
                absorber.entries(page, dict.fromkeys(doubt.statements, ""))
            if not absorber.is_whole:
                raise RefusedError(result.notes[0])
            listing.remove(changeset, token)
        return f"added to {page} what {reading.path} says of {doubt.meaning.name}" if page else ""

    def _decide(self, reading: Reading, label: str, token: str) -> str:
        path = reading.path
        if label != DISMISS:
            absorb_ticked(self.manager, path, reading.data, token)
            return f"absorbed {path}"
        with self.manager.begin("review", "Dismiss a source", verbatim=True) as changeset:
            changeset.trailers[TRAILER] = token
            listing.show(changeset, {path: []})
        return ""

    def update(self) -> list[str]:
        """Take out the items whose source is gone."""
        if self.page not in self.view.files or self.page in self.manager.busy:
            return []
        links = self.view.links(self.page)
        if all(target for link, target in links if link.region == listing.REGION):
            return []
        return self.rewrite("the sources to absorb", listing.remove_broken)
