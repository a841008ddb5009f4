"""Bare tweet references, from the sentence to a proposed citation."""

from collections.abc import Iterator
from typing import NamedTuple

from vaultkit.checks.view import View
from vaultkit.features.integrity.authors import People
from vaultkit.features.integrity.places import is_private_text, key_of
from vaultkit.features.integrity.problems import Problem
from vaultkit.features.integrity.tweet_search import Search, TweetFinder
from vaultkit.markdown.editing.sources import Source, citation
from vaultkit.markdown.reading.body import Body
from vaultkit.markdown.secrets import redact
from vaultkit.markdown.tweets.matching import TweetMatch, search_terms
from vaultkit.markdown.tweets.parsing import parse_tweet_reference
from vaultkit.markdown.tweets.reports import references

MAX_WORDS = 2000  # characters


class TweetLookup(NamedTuple):
    problem: Problem
    searches: tuple[Search, ...] = ()
    doubts: tuple[str, ...] = ()


def is_watched(view: View, path: str) -> bool:
    """Whether the `bare-tweet` rule holds in a page."""
    is_exempt = view.settings.tier(path) == "durable" and not view.is_knowledge(path)
    return not is_exempt and view.settings.severity("bare-tweet", path) != "off"


def wanted_in(view: View, people: People, path: str, body: Body) -> Iterator[TweetLookup]:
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


def concluded(wanted: TweetLookup, finder: TweetFinder) -> Problem:
    problem, searches, doubts = wanted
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
