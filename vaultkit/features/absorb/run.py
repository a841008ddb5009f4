"""`vault absorb`: reading some sources, and adding what they say in one transaction."""

from collections.abc import Mapping, Sequence
from datetime import datetime
from functools import partial
from typing import NamedTuple

from vaultkit.checks.sources import why_no_source
from vaultkit.disk.files import blob_id
from vaultkit.disk.machine import machine_section
from vaultkit.errors import ConflictError, RefusedError, VaultError
from vaultkit.features.absorb import listing, questions
from vaultkit.features.absorb.filing import file_source
from vaultkit.features.absorb.history import History
from vaultkit.features.absorb.meeting import Statement
from vaultkit.features.absorb.names import Subject
from vaultkit.features.absorb.reading import Reading
from vaultkit.features.absorb.results import Absorbed, Question
from vaultkit.features.absorb.writing import Absorber, lacking
from vaultkit.git.messages import ABSORBED, quoted
from vaultkit.markdown.paths import name_of
from vaultkit.review.ticks import TRAILER, TickTokens
from vaultkit.search.common_words import CommonWords
from vaultkit.wording import some
from vaultkit.writer.changeset import Changeset
from vaultkit.writer.manager import TransactionManager

MAX_SOURCES = 500


class Source(NamedTuple):
    """A source that was read before the lock was taken, with a language model's summaries."""

    data: bytes
    summaries: dict[tuple[Subject, Statement], str]


class Absorbing:
    """One run, for the owner or an agent."""

    def __init__(self, manager: TransactionManager, agent: str | None = None) -> None:
        self._manager, self._agent, self._words = manager, agent, CommonWords()
        self._history = History(manager.storage.repository)
        self._result = Absorbed.empty()

    def _scratch(self) -> Changeset:
        scratch = self._manager.scratch(self._manager.view())
        scratch.actor = self._manager.actor(self._agent)
        return scratch

    def _paths(self, changeset: Changeset, names: Sequence[str]) -> list[str]:
        if not 0 < len(names) <= MAX_SOURCES:
            raise VaultError(f"name from 1 to {MAX_SOURCES} pages to absorb")
        return list(dict.fromkeys(changeset.actor.find(changeset.view, name) for name in names))

    def preview(self, names: Sequence[str]) -> Absorbed:
        """Return what applying would add. An agent is shown what it could propose too."""
        scratch = self._scratch()
        scratch.actor = scratch.actor._replace(proposed_at=datetime.now())
        for path in self._paths(scratch, names):
            self._add(scratch, Reading(scratch, path, self._words), {})
        return self._result

    def review(self, names: Sequence[str]) -> Absorbed:
        """List on the review page what each source would add, with a box to absorb it."""
        if self._agent is not None:
            raise VaultError(
                "only the owner lists a source for review; an agent's MCP tool `absorb` proposes it"
            )
        whole, items = self._result, {}
        with self._manager.begin("review", "Update the review page", verbatim=True) as changeset:
            tokens = TickTokens(self._manager.storage.require_repository())
            for path in self._paths(changeset, names):
                if changeset.view.is_private(path):
                    raise RefusedError(f"{path} is private, and the review page is shared", code="private")
                self._result, trial = Absorbed.empty(), self._manager.scratch(changeset.view)
                self._add(trial, reading := Reading(trial, path, self._words), {})
                doubts = questions.open_doubts(changeset, reading, self._history)
                offer = (
                    questions.offer_item(changeset, tokens, reading, self._result) if trial.edits() else ()
                )
                items[path] = [*offer, *questions.question_items(changeset, tokens, reading, doubts)]
                whole = whole.joined(self._result)
            listing.show(changeset, items)
        return whole._replace(**changeset.result._asdict())

    def apply(self, names: Sequence[str]) -> Absorbed:
        """Add it all in one commit."""
        written = self._commit(names).result
        return self._result._replace(**written._asdict())

    def decide(self, name: str, revision: str | None, token: str = "") -> Changeset:
        """Absorb a source and move it out of intake in one commit, unless it has changed since `revision`."""
        return self._commit([name], revision, {TRAILER: token} if token else {}, files=True)

    def _commit(
        self,
        names: Sequence[str],
        revision: str | None = None,
        trailers: Mapping[str, str] | None = None,
        *,
        files: bool = False,
    ) -> Changeset:
        summarized = self._summarize(names)
        with self._manager.begin("absorb", agent=self._agent) as changeset:
            whole, items = {}, {}
            for path in (paths := self._paths(changeset, names)):
                if revision not in (None, blob_id(changeset.content(path))):
                    raise ConflictError(f"{path} has changed; look at it again")
                reading, earlier = Reading(changeset, path, self._words), summarized.get(path)
                summaries = earlier.summaries if earlier and earlier.data == reading.data else {}
                is_whole = self._add(changeset, reading, summaries)
                if changeset.view.is_private(path):
                    continue
                doubts = questions.open_doubts(changeset, reading, self._history)
                if changeset.actor.is_owner:
                    tokens = TickTokens(self._manager.storage.require_repository())
                    items[path] = [*questions.question_items(changeset, tokens, reading, doubts)]
                if is_whole and (changeset.actor.is_owner or not doubts):
                    whole[path] = blob_id(changeset.content(path))
            listing.show(changeset, items)
            if files and not whole:
                raise RefusedError("; ".join(self._result.notes))
            if files:
                whole = {file_source(changeset, path): blob for path, blob in whole.items()}
            shared = [name_of(path) for path in paths if changeset.base.is_shared(path)]
            changeset.message = f"Absorb {some(shared, 3) or 'a page'}"
            changeset.trailers |= {**(trailers or {}), **({ABSORBED: quoted(whole)} if whole else {})}
        return changeset

    def _add(
        self, changeset: Changeset, reading: Reading, summaries: Mapping[tuple[Subject, Statement], str]
    ) -> bool:
        """Write one source's additions, and return whether nothing had to be left out."""
        view, path = changeset.view, reading.path
        absorber = Absorber(changeset, reading, self._result)
        doubts = questions.open_doubts(changeset, reading, self._history)
        # A draft that was discarded since is not offered again.
        absorber.write(summaries, with_drafts=blob_id(reading.data) not in self._history.absorbed)
        for meaning, (first, *_) in doubts:
            pages = tuple(one.path for one in meaning.subjects if one.path)
            self._result.questions.append(Question(meaning.name, pages, first.remark.quote, path))
        if not changeset.actor.is_owner and (reason := why_no_source(view, path, "")):
            self._result.notes.append(f"{reason}, so the entries have no source until the owner accepts it")
        return absorber.is_whole

    def _summarize(self, names: Sequence[str]) -> dict[str, Source]:
        """Ask the language model, if the owner has one. No other writer waits for it."""
        manager, root = self._manager, self._manager.storage.root
        if self._agent is not None or manager.dry_run or machine_section(root, "models").empty:
            return {}
        from vaultkit.evidence.models import load_model
        from vaultkit.features.absorb.summaries import Summarizer
        from vaultkit.resolvers.registry import ResolverRegistry

        registry, scratch, found = ResolverRegistry(manager.storage, manager.view), self._scratch(), {}
        model = Summarizer(registry, partial(load_model, root, lambda: registry))
        for path in self._paths(scratch, names):
            reading = Reading(scratch, path, self._words)
            wanted = [
                (subject, one)
                for subject, said in reading.plan.entries.items()
                if subject.path
                or (scratch.view.is_shared(path) and blob_id(reading.data) not in self._history.absorbed)
                for one in (lacking(scratch, reading, subject.path, said) if subject.path else said)
            ]
            found[path] = Source(
                reading.data, dict(model.summaries(reading, wanted, scratch.view.is_private))
            )
        self._result.notes.extend(model.notes)
        self._result = self._result._replace(dropped=model.dropped)
        return found
