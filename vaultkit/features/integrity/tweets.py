"""Find the tweets that pages mention without a link, as cheaply as possible, and propose citations."""

import hashlib
import time
from collections.abc import Callable, Iterator, Mapping
from typing import Any, NamedTuple

from vaultkit.checks.content import is_reference_to_tweet
from vaultkit.checks.view import View
from vaultkit.features.integrity.authors import People
from vaultkit.features.integrity.cache import ResultCache
from vaultkit.features.integrity.places import is_private_text, key_of
from vaultkit.features.integrity.problems import Problem
from vaultkit.markdown.editing.sources import Source, citation
from vaultkit.markdown.reading.body import Body
from vaultkit.markdown.secrets import redact
from vaultkit.markdown.tweets.matching import ReportedTweet, Tweet, TweetMatch, best_match, search_terms
from vaultkit.markdown.tweets.parsing import parse_tweet_reference
from vaultkit.markdown.tweets.reports import references
from vaultkit.resolvers.budget import MILLION, micros
from vaultkit.resolvers.contract import DAY, Resolution
from vaultkit.resolvers.errors import BudgetError, ResolverError, ThrottledError, UnavailableError
from vaultkit.resolvers.registry import ResolverRegistry
from vaultkit.schema import Json

KEPT_SECONDS = 30 * DAY
PER_PAGE = 20  # so many searches could cost several times what a page of the timeline does
TIMELINE_PAGE = 100
TIMELINE_PAGES = 31  # X shows 3,200 tweets, so a timeline that ends before then is whole
RETRY_SECONDS = 30
MAX_FAILURES = 3  # in a row
MAX_WORDS = 2000  # characters


class Search(NamedTuple):
    """A search for one reported tweet by one author."""

    handle: str
    report: ReportedTweet

    @property
    def name(self) -> str:
        """The key under which its result is cached."""
        return f"tweet/{hashlib.sha256(ascii((self.handle, *self.report)).encode()).hexdigest()}"


class _StopError(Exception):
    """No more requests can be sent to X in this run."""


class TweetFinder:
    """Searches X for tweets. Each result is cached at once, so no later run pays for it again."""

    def __init__(self, resolvers: ResolverRegistry, progress: Callable[[str], None], patience: float) -> None:
        self._resolvers, self._progress, self._patience = resolvers, progress, patience
        self._cache = ResultCache(resolvers.state)
        self._failures = self._micros = 0
        self.found: dict[Search, TweetMatch | None] = {}
        self.failed: dict[Search, str] = {}
        self.stopped = ""
        self._unpaid: set[str] = set()

    @property
    def cost(self) -> float:
        return self._micros / MILLION

    def recall(self, searches: Mapping[Search, str]) -> None:
        """Load the cached results of these searches into `found`."""
        kept = self._cache.recall(search.name for search in searches)
        self.found |= {search: _match(kept[search.name]) for search in searches if search.name in kept}

    def look_up(self, searches: Mapping[Search, str]) -> None:
        """Run the open searches. Each maps to the page whose budget pays for it."""
        by_author: dict[str, list[Search]] = {}
        for search in searches:
            if search not in self.found:
                by_author.setdefault(search.handle, []).append(search)
        try:
            for handle, own in by_author.items():
                self._read_timeline(handle, own)
                for search in own:
                    self._progress(f"tweets: {len(self.found):,} of {len(searches):,}")
                    if search not in self.found and searches[search] not in self._unpaid:
                        self._search(search, searches[search])
        except _StopError as error:
            self.stopped = str(error)

    def _read_timeline(self, handle: str, searches: list[Search]) -> None:
        """If an author has many searches, read their timeline once and settle those that it covers."""
        tweets: list[Tweet] = []
        request: Json = {"handle": handle, "limit": TIMELINE_PAGE}
        is_whole = False
        for _ in range(min(len(searches) // PER_PAGE, TIMELINE_PAGES)):
            try:
                page = self._run("x_user_to_tweets", request).value or {"tweets": [], "next": None}
            except (BudgetError, ResolverError):
                break  # a search costs less, and may still fit
            tweets += map(_tweet, page["tweets"])
            if is_whole := not page["next"]:
                break
            request = {**request, "page": page["next"]}
        oldest = min((tweet.date for tweet in tweets), default="9999")
        covered = (search for search in searches if is_whole or search.report.days()[0] > oldest)
        self._keep({search: best_match(search.report, tweets) for search in covered})

    def _search(self, search: Search, page: str) -> None:
        request = {
            "handle": search.handle,
            **{key: one for key, one in search.report._asdict().items() if one},
        }
        try:
            found = self._run("x_handle_to_tweet", request, page)
        except BudgetError as error:
            self._unpaid.add(page)  # the cap may be this page's alone, so others still get their turn
            self.stopped = str(error)
        except ResolverError as error:
            self.failed[search] = str(error)
        else:
            tweet = found.value
            self._keep(
                {search: tweet and TweetMatch(_tweet(tweet), found.confidence, tuple(tweet["doubts"]))}
            )

    def _run(self, name: str, request: Json, page: str = "") -> Resolution:
        gives_up = time.monotonic() + self._patience
        while True:
            try:
                found = self._resolvers.run(name, request, entity=page, private=False)
            except ResolverError as error:
                self._micros += micros(error.cost)
                self._wait_or_raise(error, gives_up)
            else:
                self._micros, self._failures = self._micros + micros(found.cost), 0
                return found

    def _wait_or_raise(self, error: ResolverError, gives_up: float) -> None:
        """Wait for a throttle to lift, or raise."""
        if isinstance(error, ThrottledError) and time.monotonic() + RETRY_SECONDS < gives_up:
            self._progress("tweets: X asks for a pause, and this waits; Ctrl-C loses nothing")
            time.sleep(RETRY_SECONDS)
            return
        self._failures += 1
        if isinstance(error, ThrottledError | UnavailableError) or self._failures >= MAX_FAILURES:
            raise _StopError(error)
        raise error

    def _keep(self, found: Mapping[Search, TweetMatch | None]) -> None:
        if found:
            self._cache.keep({search.name: match for search, match in found.items()}, KEPT_SECONDS)
            self.found |= found


def _tweet(given: Json) -> Tweet:
    return Tweet._make(given[field] for field in Tweet._fields)


def _match(kept: Any) -> TweetMatch | None:
    return TweetMatch(Tweet._make(kept[0]), kept[1], tuple(kept[2])) if kept else None


class TweetLookup(NamedTuple):
    """A bare tweet reference, with the searches that may find its tweet."""

    problem: Problem
    searches: tuple[Search, ...] = ()
    doubts: tuple[str, ...] = ()


def checks_bare_tweets(view: View, path: str) -> bool:
    is_exempt = view.tier(path) == "durable" and not view.is_knowledge(path)
    is_exempt = is_exempt or is_reference_to_tweet(view.page(path))
    return not is_exempt and view.severity("bare-tweet", path) != "off"


def lookups_in(view: View, people: People, path: str, body: Body) -> Iterator[TweetLookup]:
    """Yield a lookup for each bare tweet reference in a page. A private one has no searches."""
    waived = {waiver.line for waiver in view.page(path).waivers if waiver.what == "bare-tweet"}
    reported = [reference for reference in references(body) if reference.passage_line not in waived]
    hidden = people.private_handles(path, body.document) if reported else set()
    for reference in reported:
        sentence = reference.spelled(reference.sentence)
        problem = Problem("bare-tweet", path, reference.line, redact(sentence), key_of(reference))
        subject, report, doubts = parse_tweet_reference(reference.sentence[:MAX_WORDS], reference.date)
        report = report._replace(text=reference.spelled(report.text)[:MAX_WORDS])
        authors, is_sure = people.authors(path, reference, subject)
        handles = [handle for handle in authors if handle not in hidden]
        is_private = is_private_text(view, path, reference.written) or bool(authors and not handles)
        if is_private or problem.subject != sentence:
            yield TweetLookup(problem._replace(detail="it is private, so nothing was sent"))
        elif not search_terms(report):
            yield TweetLookup(problem._replace(detail="the sentence has none of the tweet's words"))
        elif not handles:
            yield TweetLookup(
                problem._replace(detail="no handle is known; add `x_handle` to the author's page")
            )
        else:
            doubts += () if is_sure else ("the author is uncertain",)
            yield TweetLookup(problem, tuple(Search(handle, report) for handle in handles), doubts)


def with_best_match(lookup: TweetLookup, finder: TweetFinder) -> Problem:
    """Return a lookup's problem, with the best matching tweet as its proposed citation."""
    problem, searches, doubts = lookup
    if not searches:
        return problem
    if missing := [search for search in searches if search not in finder.found]:
        return problem._replace(detail=finder.failed.get(missing[0], "not looked up yet"))
    matches: list[TweetMatch] = [match for search in searches if (match := finder.found[search])]
    if not matches:
        return problem._replace(detail=f"no tweet of @{' or @'.join(one.handle for one in searches)} fits")
    match, *rivals = sorted(matches, key=lambda one: -one.confidence)
    for doubt in (*doubts, *(f"@{rival.tweet.handle} tweeted much the same" for rival in rivals)):
        match = match.doubting(doubt)
    tweet = match.tweet
    said = f"@{tweet.handle} tweeted “{redact(' '.join(tweet.text.split()))[:500]}”"
    return problem._replace(
        detail=f"{said}, but {'; '.join(match.doubts)}" if match.doubts else said,
        repair=citation(Source.tweet(tweet.handle, tweet.id, tweet.date)),
        confidence=match.confidence,
    )
