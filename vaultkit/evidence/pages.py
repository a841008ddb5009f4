"""Judges the claims of a vault's pages against their sources."""

from collections.abc import Callable, Iterator, Sequence
from typing import Literal, NamedTuple, TypeAlias

from vaultkit.checks.view import View
from vaultkit.evidence.cache import VerdictCache, verdict_key
from vaultkit.evidence.cited import Cited, Sources, SourceText
from vaultkit.evidence.claims import Claim, read_claims, without_hidden_sources
from vaultkit.evidence.judging import judge
from vaultkit.evidence.verdicts import Judgement, Verdict
from vaultkit.markdown import fields
from vaultkit.markdown.paths import is_markdown
from vaultkit.markdown.reading.body import why_not_text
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


class PageJudge:
    """Judges the pages of one view, with only the text that a reader may see."""

    def __init__(
        self, view: View, read: Callable[[str], bytes], cache: VerdictCache, reader: Actor = SHARED_READER
    ) -> None:
        self._whole_view, self._read, self._cache, self._reader = view, read, cache, reader
        self.view = reader.visible(view)
        self.sources = Sources(self.view, lambda path: self._shown(path, read(path)))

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
        for source, judgement in self._judgements(
            claim.text, fields.title(path, self.view.page(path)), cited
        ):
            judged.append((source, judgement))
            if judgement.verdict == "supported":
                break
        source, best = min(judged, key=lambda one: _PRECEDENCE.index(one[1].verdict))
        quotes = tuple(quote for quote in best.quotes if quote in source.text)
        line = source.text.count("\n", 0, source.text.index(quotes[0])) + 1 if quotes else None
        paths = tuple(dict.fromkeys(one.whole.path for one in cited))
        return JudgedClaim(
            path, claim.line, claim.text, best.verdict, source.path, quotes, best.reason, line, paths
        )

    def _judgements(
        self, claim: str, subject: str, cited: Sequence[Cited]
    ) -> Iterator[tuple[SourceText, Judgement]]:
        """Judge against each source, the part that is cited first, and last against all of them together."""
        for whole, _, part in cited:
            found = self._judge(claim, subject, part) if part else None
            is_settled = found and found.verdict in ("supported", "contradicted")
            yield whole, found if found and is_settled else self._judge(claim, subject, whole)
        if len(wholes := list({one.whole.path: one.whole for one in cited}.values())) > 1:
            quoted = (quote for whole in wholes for quote in self._judge(claim, subject, whole).quotes)
            found = self._judge(claim, subject, SourceText("", "\n\n".join(quoted), ""))
            holders = (whole for quote in found.quotes for whole in wholes if quote in whole.text)
            if found.verdict in ("supported", "unchecked") and (first := next(holders, None)):
                yield first, found._replace(reason=found.reason or "it takes several sources together")

    def _judge(self, claim: str, subject: str, text: SourceText) -> Judgement:
        key = verdict_key(claim, subject, text.digest, "")
        if not (found := self._cache.get(key)):
            self._cache.put(key, found := judge(claim, text.source, subject=subject))
        return found
