"""Carrying out the ticks on the sources and names that absorbing has listed for review."""

from collections.abc import Iterator
from contextlib import suppress
from functools import partial

from vaultkit.errors import ConflictError, RefusedError
from vaultkit.features.absorb import questions
from vaultkit.features.absorb.history import ANSWERED, History
from vaultkit.features.absorb.planning import Doubt
from vaultkit.features.absorb.reading import Reading
from vaultkit.features.absorb.results import Absorbed
from vaultkit.features.absorb.run import absorb_ticked
from vaultkit.features.absorb.writing import Absorber
from vaultkit.review.protocol import Item, Review
from vaultkit.review.ticks import TRAILER, TickTokens
from vaultkit.search.common_words import CommonWords


class AbsorbReview(Review):
    """Sources and names: a tick absorbs a source, or gives a name's sentences to a page."""

    ambiguous = "more than one box is ticked"

    @property
    def page(self) -> str:
        return self.view.settings.folders.review_page

    def items(self, ticked: set[str]) -> Iterator[Item]:
        repo, words = self.manager.storage.require_repository(), CommonWords()
        tokens, history = TickTokens(repo), History(repo)
        for path in filter(self.view.is_shared, questions.ticked_sources(self.scratch, ticked)):
            with suppress(RefusedError):
                reading = Reading(self.scratch, path, words)
                for doubt in questions.open_doubts(self.scratch, reading, history):
                    choices = questions.answers(self.view, tokens, reading, doubt)
                    name = f"{doubt.meaning.name!r} in {path}"
                    yield Item(
                        questions.key_of(reading, doubt), name, choices, partial(self._answer, reading, doubt)
                    )
                yield Item(
                    path, path, questions.offers(tokens, path, reading.data), partial(self._decide, reading)
                )

    def _answer(self, reading: Reading, doubt: Doubt, page: str, token: str) -> str:
        with self.manager.begin("absorb", "Say whom a name means") as changeset:
            if changeset.read(reading.path) != reading.data or (page and page not in changeset.view.files):
                raise ConflictError(f"{reading.path} has changed")
            changeset.trailers |= {TRAILER: token, ANSWERED: questions.key_of(reading, doubt)}
            absorber = Absorber(changeset, reading, result := Absorbed.empty())
            if page:
                absorber.entries(page, dict.fromkeys(doubt.statements, ""))
            if not absorber.is_whole:
                raise RefusedError(result.notes[0])
            questions.remove(changeset, token)
        return f"added to {page} what {reading.path} says of {doubt.meaning.name}" if page else ""

    def _decide(self, reading: Reading, label: str, token: str) -> str:
        path = reading.path
        if label == questions.ABSORB:
            absorb_ticked(self.manager, path, reading.data, token)
            return f"absorbed {path}"
        with self.manager.begin("review", "Dismiss a source", verbatim=True) as changeset:
            changeset.trailers[TRAILER] = token
            questions.show(changeset, {path: []})
        return ""

    def update(self) -> list[str]:
        """Take out the items whose source is gone."""
        if self.page not in self.view.files or self.page in self.manager.busy:
            return []
        links = self.view.links(self.page)
        if all(target for link, target in links if link.region == questions.REGION):
            return []
        return self.rewrite("the sources to absorb", questions.remove_broken)
