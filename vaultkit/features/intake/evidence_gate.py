"""The `evidence` gate: the claims of a draft that its own source contradicts or doesn't support."""

import re
import time
from collections import Counter
from collections.abc import Callable, Iterable, Iterator, Sequence
from contextlib import ExitStack, suppress
from functools import cache, cached_property, partial
from typing import TYPE_CHECKING, NamedTuple

from vaultkit.checks.sources import may_cite_text
from vaultkit.checks.view import View
from vaultkit.config import OWNER
from vaultkit.disk.files import read_page
from vaultkit.errors import RefusedError, VaultError
from vaultkit.evidence.claims import Claim, read_claims
from vaultkit.evidence.judging import JudgeModel
from vaultkit.evidence.models import load_model
from vaultkit.evidence.pages import FAILING, SHARED_READER, JudgedClaim, PageJudge, open_judge
from vaultkit.evidence.report import judge_pages
from vaultkit.features.intake.quotes import link_source, quote_key
from vaultkit.markdown import fields
from vaultkit.markdown.model import Page
from vaultkit.markdown.origins import LABEL
from vaultkit.markdown.reading.body import why_not_text
from vaultkit.markdown.secrets import redact
from vaultkit.privacy.redaction import names_private
from vaultkit.storage import Storage
from vaultkit.wording import counted, shortened
from vaultkit.writer.access import Actor, agent_name
from vaultkit.writer.changeset import Changeset
from vaultkit.writer.manager import TransactionManager
from vaultkit.writer.reporting import warn

if TYPE_CHECKING:
    from vaultkit.resolvers.registry import ResolverRegistry

MODEL_SECONDS = 10  # of one run of triage, for the verdicts that can wait
QUOTED = 300  # characters of a claim or a quote
PRIVATE_SOURCE = "its source is private, or names a private page; see `vault evidence`"
_LABEL_END, _DETAIL = re.compile(r"[—–] ?|[:-] "), re.compile(r"\d| [A-Z]")
_NO_MODEL = "the model could not be asked, so code alone judged some claims; see `vault evidence`"


class Judged(NamedTuple):
    """The gate's findings on one text of a draft."""

    data: bytes
    failing: tuple[JudgedClaim, ...]
    reason: str  # for holding it, or ""
    is_final: bool  # no claim still waits for the model


class EvidenceGate:
    """Judges drafts for triage. It may wait for a model, so it must not be called under the writer's lock.

    An impatient gate, the watcher's, leaves to its next run what the model has not judged in time.
    """

    def __init__(self, manager: TransactionManager, *, is_patient: bool = True) -> None:
        self._manager, self._is_patient = manager, is_patient
        self.start()

    def start(self) -> None:
        """Begin a run of triage, with new time for the model."""
        self._seconds: float = MODEL_SECONDS
        self.is_behind = False  # whether it has left claims for the model to judge
        self.notes: list[str] = []

    @cached_property
    def _model(self) -> JudgeModel | None:
        resolvers = None if self._manager.dry_run else cache(self._registry)
        return load_model(self._manager.storage.root, resolvers)

    def _registry(self) -> "ResolverRegistry":
        from vaultkit.resolvers.registry import ResolverRegistry

        return ResolverRegistry(self._manager.storage, self._manager.view)

    def judge(self, view: View, paths: Sequence[str], is_ready: Callable[[str], bool]) -> dict[str, Judged]:
        """Judge some drafts. A patient gate takes its time for each that `is_ready` to be promoted."""
        storage, read, found = self._manager.storage, cache(self._manager.read), {}
        actor = cache(self._manager.actor)
        with ExitStack() as stack:

            @cache
            def judge_for(name: str | None, waits: bool) -> PageJudge:
                reader = actor(name)
                opened = open_judge(storage, view, read, reader=reader, model=self._model, waits=waits)
                return stack.enter_context(opened)

            for path in paths:
                judges = partial(judge_for, name := _reader(view, path))
                claims, is_final = list[JudgedClaim](), True
                if view.page(path).links or may_cite_text(view.page(path)):  # a callout may cite one
                    claims, is_final = self._verdicts(judges, path, cache(partial(is_ready, path)))
                failing = tuple(_failing(view, path, claims))
                reasons = filter(None, [_summary(failing), self._misquoted(view, path, actor(name))])
                found[path] = Judged(read(path), failing, "; ".join(reasons), is_final)
                self.is_behind |= not is_final
        return found

    def tell_search(self, view: View, paths: Iterable[str]) -> None:
        """Leave the verdicts on some pages for search to show. It asks no model."""
        cited = [path for path in paths if path in view.files and may_cite_text(view.page(path))]
        if cited and not self._manager.dry_run:
            with suppress(VaultError):  # one of them has gone since
                judge_pages(self._manager, cited, None, self._model, waits=False)

    def _verdicts(
        self, judges: Callable[[bool], PageJudge], path: str, is_ready: Callable[[], bool]
    ) -> tuple[list[JudgedClaim], bool]:
        """Judge each claim by code and the cache, and then by the model if there is time."""
        found, is_final = [], True
        for claim in judges(False).claims(path):
            judged = judges(False).claim(path, claim)
            if judged.is_provisional and (self._seconds > 0 or (self._is_patient and is_ready())):
                start, judged = time.monotonic(), judges(True).claim(path, claim)
                self._seconds -= time.monotonic() - start
                if judged.is_provisional and not self._manager.dry_run:
                    self.notes = [_NO_MODEL]
            elif judged.is_provisional:
                is_final = False
            found.append(judged)
        return found, is_final

    def _misquoted(self, view: View, path: str, reader: Actor) -> str:
        """Return why a draft's quote does not count. `add` checks that too, but not all drafts pass it."""
        if key := quote_key(view.page(path)):
            changeset = self._manager.scratch(view)
            changeset.actor = reader
            try:
                link_source(changeset, path)
            except RefusedError as error:
                if error.code == "quote-not-found":  # its message may quote a private page
                    return f"its `{key}` is not in its source"
        return ""


def _reader(view: View, path: str) -> str | None:
    """Return the agent with whose sight a draft is judged, as a hold must tell it nothing private."""
    if _is_owners(view, path) or view.is_private(path):
        return None
    with suppress(VaultError):
        return agent_name(fields.text(view.page(path), "agent"))
    return SHARED_READER.name


def failing_at_once(changeset: Changeset, path: str, old: bytes = b"") -> list[JudgedClaim]:
    """Return a page's failing claims that its `old` text lacks, by code and cached verdicts alone."""
    view, model = changeset.view, None
    with suppress(VaultError):  # a mistake in the machine's config is for triage to report
        model = load_model(changeset.root, None)

    def read(one: str) -> bytes:
        if one == path or one in changeset.pages:
            return changeset.content(one)
        with suppress(OSError):  # not through the changeset, which would then stop for an edit to a source
            return read_page(changeset.root, one)
        return b""

    known = set() if why_not_text(old) else set(map(_identity, read_claims(old)))
    storage, reader = Storage(changeset.root), changeset.actor
    with open_judge(storage, view, read, reader=reader, model=model, waits=False) as judge:
        new = (claim for claim in judge.claims(path) if _identity(claim) not in known)
        return list(_failing(view, path, [judge.claim(path, claim) for claim in new]))


def _identity(claim: Claim) -> tuple[str, ...]:
    """Return a claim's words and what it cites, without its place."""
    return claim.text, *map(str, claim.references)


def _is_owners(view: View, path: str) -> bool:
    """Whether a page is the owner's, or a document that was imported as it is."""
    return fields.word(view.page(path), "agent") in ("", OWNER, LABEL)


def _failing(view: View, path: str, claims: Sequence[JudgedClaim]) -> Iterator[JudgedClaim]:
    """Yield the claims that count against a page, the worst first, without private words."""
    is_own_draft = view.settings.tier(path) == "intake" and _is_owners(view, path)
    for verdict in FAILING[:1] if is_own_draft else FAILING:  # people add their own thoughts to a source
        for claim in (claim for claim in claims if claim.verdict == verdict):
            if verdict == "unsupported" and _is_pointer(view.page(path), claim):
                continue
            words = " ".join([*claim.quotes, claim.reason])
            if any(view.is_private(one) or names_private(view, one, words) for one in claim.sources):
                claim = JudgedClaim(path, claim.line, claim.text, claim.verdict, reason=PRIVATE_SOURCE)
            quotes = tuple(map(redact, claim.quotes))
            yield claim._replace(text=redact(claim.text), quotes=quotes, reason=redact(claim.reason))


def _is_pointer(page: Page, claim: JudgedClaim) -> bool:
    """Whether a claim only says why another page is related, with no name or number of its own."""
    above = [one.text.lower() for one in page.headings if one.line < claim.line]
    is_linking = any(link.line == claim.line for link in page.links)
    remark = _LABEL_END.split(claim.text, maxsplit=1)[-1]
    return is_linking and above[-1:] in (["related"], ["see also"]) and not _DETAIL.search(remark)


def _summary(claims: Sequence[JudgedClaim]) -> str:
    tally = Counter(claim.verdict for claim in claims)
    verbs = {"contradicted": "contradicts", "unsupported": "does not support"}
    said = " and ".join(f"{verbs[verdict]} {counted(number, 'claim')}" for verdict, number in tally.items())
    return said and f"its source {said}"


def explained(claim: JudgedClaim) -> str:
    """Return a failing claim and its source's words on one line, for the claim's author."""
    reason = f" ({claim.reason})" if claim.reason else ""
    quotes = f"; {claim.source} says “{shortened(' '.join(claim.quotes), QUOTED)}”" if claim.quotes else ""
    return f"“{shortened(claim.text, QUOTED)}” is {claim.verdict} by its source{reason}{quotes}"


def warn_of_claims(changeset: Changeset, path: str, old: bytes) -> None:
    """Add a warning for each failing claim that a changeset brings to a page."""
    for claim in failing_at_once(changeset, path, old):
        hint = "say only what the source says, or cite the page that says it"
        warn(changeset, path, "evidence", explained(claim), hint, near=claim.text[:30].encode())
