"""Judges the claims of a vault's pages against their sources."""

from collections.abc import Callable, Iterator, Sequence
from contextlib import closing, contextmanager
from functools import lru_cache, partial
from pathlib import Path
from typing import Literal, NamedTuple, TypeAlias

from vaultkit.checks.view import View
from vaultkit.errors import VaultError
from vaultkit.evidence.cache import VerdictCache, verdict_key
from vaultkit.evidence.cited import Cited, Sources, SourceText
from vaultkit.evidence.claims import Claim, read_claims, without_hidden_sources
from vaultkit.evidence.judging import JudgeModel, judge
from vaultkit.evidence.verdicts import Judgement, Verdict
from vaultkit.git.agent_text import AgentText
from vaultkit.markdown import fields
from vaultkit.markdown.paths import is_markdown
from vaultkit.markdown.reading.body import why_not_text
from vaultkit.storage import Storage
from vaultkit.writer.access import Actor

ClaimVerdict: TypeAlias = Verdict | Literal["no-source"]

FAILING = ("contradicted", "unsupported")
SHARED_READER = Actor("reader")  # for verdicts that go into a shared page: it sees nothing private

_PRECEDENCE = ("supported", "contradicted", "unchecked", "unsupported")  # among a claim's sources


class JudgedClaim(NamedTuple):
    """A claim with its verdict, and the source's words behind that."""

    path: str
    line: int
    text: str
    verdict: ClaimVerdict
    source: str | None = None
    quotes: tuple[str, ...] = ()  # verbatim from `source`
    reason: str = ""
    source_line: int | None = None  # of the first quote
    sources: tuple[str, ...] = ()  # all that it was judged against
    is_provisional: bool = False  # the model is still to be asked
    source_page: int | None = None  # of the first quote, in a PDF


class PageJudge:
    """Judges the pages of one view, with only the text that a reader may see."""

    def __init__(
        self,
        root: Path,
        view: View,
        read: Callable[[str], bytes],
        reader: Actor,
        cache: VerdictCache,
        agent_text: AgentText,
        model: JudgeModel | None,
        *,
        waits: bool,
    ) -> None:
        self._whole_view, self._read, self._reader, self._cache = view, read, reader, cache
        self.view, self._model, self._waits = reader.visible(view), model, waits
        self.sources = Sources(root, self.view, lambda path: self._shown(path, read(path)), agent_text)
        self._has_private_text = lru_cache(None)(
            lambda path: reader.sees_private and not SHARED_READER.sees_all_of(view, path, read(path), read)
        )

    def _shown(self, path: str, data: bytes) -> bytes:
        return self._reader.shown(self._whole_view, path, data, self._read)

    def claims(self, path: str) -> list[Claim]:
        """Return a page's claims. An attachment, a plugin's data and a hidden page have none."""
        if not is_markdown(path) or path not in self.view.files:
            return []
        data, whole = self._read(path), self._whole_view
        if why_not_text(data) or fields.is_plugin_data(path, whole.page(path)):
            return []
        if not self._reader.sees_private:
            data = without_hidden_sources(
                data, lambda link: not self.view.resolver.resolve(link.target, path)
            )
        return read_claims(self._shown(path, data))

    def page(self, path: str) -> list[JudgedClaim]:
        """Judge each claim of a page."""
        return [self.claim(path, claim) for claim in self.claims(path)]

    def claim(self, path: str, claim: Claim) -> JudgedClaim:
        """Judge one claim of a page. One source that supports it is enough."""
        found = list(dict.fromkeys(self.sources.find(path, claim)))
        if not (cited := [one for one in found if isinstance(one, Cited)]):
            reason = "; ".join(map(str, found)) or ("its citation is a bare label" if claim.is_cited else "")
            return JudgedClaim(
                path, claim.line, claim.text, "no-source", reason=reason or "it has no citation"
            )
        judged = []
        for source, judgement in self._judgements(path, claim.text, cited):
            judged.append((source, judgement))
            if judgement.verdict == "supported":
                break
        source, best = min(judged, key=lambda one: _PRECEDENCE.index(one[1].verdict))
        quotes = tuple(quote for quote in best.quotes if quote in source.text)
        holder = next(one for one in cited if one.whole is source)
        line, page = holder.place_of(quotes[0]) if quotes else (None, None)
        is_settled = best.verdict == "supported"
        unread = [one for one in found if isinstance(one, str) and not is_settled]
        return JudgedClaim(
            path,
            claim.line,
            claim.text,
            best.verdict,
            source.path,
            quotes,
            reason="; ".join(filter(None, [best.reason, *unread])),
            source_line=line,
            source_page=page,
            sources=tuple(dict.fromkeys(one.whole.path for one in cited)),
            is_provisional=not is_settled and any(judgement.is_provisional for _, judgement in judged),
        )

    def _judgements(
        self, path: str, claim: str, cited: Sequence[Cited]
    ) -> Iterator[tuple[SourceText, Judgement]]:
        """Judge against each source, the part that is cited first, and last against all of them together."""
        against, quoted = partial(self._judge, path, claim), list[str]()
        for whole, part in cited:
            found = against(part or whole, [whole])
            if part and found.verdict not in ("supported", "contradicted"):
                found = against(whole, [whole])
            quoted += found.quotes
            yield whole, found
        if len(wholes := list({one.whole.path: one.whole for one in cited}.values())) > 1:
            found = against(SourceText("", "\n\n".join(quoted), ""), wholes)
            holders = (whole for quote in found.quotes for whole in wholes if quote in whole.text)
            if found.verdict in ("supported", "unchecked") and (first := next(holders, None)):
                yield first, found._replace(reason=found.reason or "it takes several sources together")

    def _judge(self, path: str, claim: str, text: SourceText, origins: Sequence[SourceText]) -> Judgement:
        """Return the cached verdict on a claim and a text, or else judge it. The text is from `origins`."""
        subject, model = fields.title(path, self.view.page(path)), self._model
        key = verdict_key(claim, subject, text.digest, model.identity if model else "")
        if found := self._cache.get(key):
            return found
        if model and not self._waits:
            found = judge(claim, text.source, subject=subject)
            return found._replace(is_provisional=found.verdict != "supported")
        is_private = not model or any(map(self._has_private_text, [path, *(one.path for one in origins)]))
        found = judge(claim, text.source, subject=subject, model=model, page=path, is_private=is_private)
        if not found.is_provisional:
            self._cache.put(key, found)
        return found


@contextmanager
def open_judge(
    storage: Storage,
    view: View,
    read: Callable[[str], bytes],
    *,
    reader: Actor = SHARED_READER,
    model: JudgeModel | None = None,
    waits: bool = True,
) -> Iterator[PageJudge]:
    """Yield a judge for a view. Unless it `waits`, it uses only the cached verdicts of the model."""
    try:
        repo = storage.repository
    except VaultError:  # reading needs no git
        repo = None
    with closing(VerdictCache(storage.index.file)) as cache:
        yield PageJudge(storage.root, view, read, reader, cache, AgentText(repo), model, waits=waits)
