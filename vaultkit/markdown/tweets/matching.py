"""Matching a page's quotation or paraphrase of a tweet against candidate tweets, with a confidence.

Word overlap can't distinguish synonyms from opposites, so any guess lowers the confidence.
"""

import datetime
import re
from collections.abc import Iterable, Iterator
from functools import lru_cache
from itertools import combinations
from operator import attrgetter
from typing import NamedTuple

from vaultkit.markdown.tweets.wording import MAYBE, NOT, Word, is_number, key_words, tense

BEST = 0.98
DOUBT = 0.75  # what one doubt leaves of a confidence: less than a repair needs by default
CLASH = 0.45  # and one contradiction
LEAST_SHARED = 0.5  # of the report's words, or the tweet is no candidate
LEAST_CONFIDENCE = 0.35  # one contradiction and one doubt leave less
RIVAL_MARGIN = 0.2
FEWEST_WORDS = 4
SLACK = datetime.timedelta(days=1)  # X's days are UTC, and the author's are not

_QUOTATION = re.compile(r'"[^"]*"|“[^”]*”|「[^」]*」')
_HEARSAY = re.compile(
    r"(?i)\b(?:says?|said|claims?|claimed|according to|told|writes|via|h/t)\b|[—–~] ?@?[A-Z]\w+(?: \w+)?$"
)
_TIME_OR_PLACE = re.compile(r"(?i)\W*(?:in|on|at|next|last|this|today|tomorrow|yesterday)\b")
_RELATIONS = {"to": "to", "for": "for", "of": "of", "with": "with", "as": "as", "by": "by"}
_RELATIONS |= dict.fromkeys(("in", "on", "at"), "in")
_OTHERS = frozenset({"he", "him", "his", "she", "her", "they", "them", "their"})
_words = lru_cache(maxsize=4096)(key_words)


class Tweet(NamedTuple):
    """A tweet as fetched from X."""

    id: str
    handle: str
    date: str
    text: str
    kind: str = "own"  # or retweet, quote


class ReportedTweet(NamedTuple):
    """What a page says that someone tweeted."""

    text: str
    quoted: bool = False
    since: str = ""  # the first and the last day that the page's date can mean
    until: str = ""

    def days(self) -> tuple[str, str]:
        """Return the first and last day to search, with slack for time zones."""
        first = self.since and (datetime.date.fromisoformat(self.since) - SLACK).isoformat()
        return first, self.until and (datetime.date.fromisoformat(self.until) + SLACK).isoformat()


class TweetMatch(NamedTuple):
    """A candidate tweet, with a confidence and the reasons that lowered it."""

    tweet: Tweet
    confidence: float
    doubts: tuple[str, ...] = ()

    def doubting(self, doubt: str, factor: float = DOUBT) -> "TweetMatch":
        """Return the match with one more doubt, and its confidence lowered."""
        return TweetMatch(self.tweet, round(self.confidence * factor, 2), (*self.doubts, doubt))


def best_match(report: ReportedTweet, tweets: Iterable[Tweet], *, complete: bool = True) -> TweetMatch | None:
    """Return the best-fitting tweet. Its confidence is lowered unless the candidates are `complete`."""
    fits = (_fit(report, tweet) for tweet in {tweet.id: tweet for tweet in tweets}.values())
    ranked = sorted(filter(None, fits), key=lambda match: (-match.confidence, match.tweet.date))
    if not ranked:
        return None
    best = ranked[0]
    if ranked[1:] and best.confidence - ranked[1].confidence < RIVAL_MARGIN:
        best = best.doubting("another tweet fits nearly as well", 0.6)
    return best if complete else best.doubting("there are more tweets like it than were read")


def search_terms(report: ReportedTweet) -> str:
    """Build an X query for any two of the longest words. Letters only, so a page can add no operator."""
    written = (word.written for word in _words(report.text) if word.stem not in (NOT, MAYBE))
    unspaced = re.findall("[\u30a1-\u30fc\u3400-\u9fff]{2,12}", report.text)
    words = dict.fromkeys([*unspaced, *(word for word in written if word.isalpha() and 1 < len(word) < 40)])
    longest = [f'"{word}"' for word in sorted(words, key=len, reverse=True)[:4]]
    pairs = " OR ".join(f"({one} {other})" for one, other in combinations(longest, 2))
    return f"({pairs})" if pairs else "".join(longest)


def _fit(report: ReportedTweet, tweet: Tweet) -> TweetMatch | None:
    reported, said = [word.stem for word in _words(report.text)], _words(tweet.text)
    topics = set(reported) - {NOT, MAYBE}
    shared = len(topics & {word.stem for word in said}) / max(len(topics), 1)
    if shared < LEAST_SHARED:
        return None
    match = TweetMatch(tweet, BEST)
    if shared < 1:
        match = match.doubting("the tweet lacks some of the words", DOUBT * (1 + shared) / 2)
    if not report.quoted and {tense(report.text), tense(tweet.text)} == {"future", "past"}:
        match = match.doubting("one tells of the past, and one of the future")
    for doubt in (*_meaning_doubts(report, reported, said), *_origin_doubts(report, tweet, topics)):
        match = match.doubting(*doubt)
    return match if match.confidence >= LEAST_CONFIDENCE else None


def _meaning_doubts(
    report: ReportedTweet, reported: list[str], said: list[Word]
) -> Iterator[tuple[str, float]]:
    whole, part = [word.stem for word in said], _matching_part(reported, said)
    if not set(filter(is_number, reported)) <= set(part):
        yield "the numbers differ", CLASH
    if reported.count(NOT) != part.count(NOT):
        yield "only one of them is negated", CLASH
    elif (MAYBE in reported) != (MAYBE in part):
        yield "only one of them is hedged, or a question", DOUBT
    elif not report.quoted and {NOT, MAYBE} & set(whole) - set(reported):
        yield "the rest of the tweet may take it back", DOUBT
    elif (start := _start_in(whole, reported, _opening_moves(report))) is None:
        if set(reported) <= set(whole):
            yield "the words stand in another order, or with others between", DOUBT
    elif doubt := _wording_doubt(report, said, start):
        yield doubt, DOUBT
    if _weight(reported) < FEWEST_WORDS - (reported == whole):
        yield "the page gives too few words", DOUBT


def _wording_doubt(report: ReportedTweet, said: list[Word], start: int) -> str:
    """Return a remaining doubt, or "", for a tweet that has all the key words in a row from `start`."""
    reported = _words(report.text)
    end = start + len(reported)
    if not report.quoted and start and said[start - 1].clause == said[start].clause:
        return "the tweet's sentence opens with other words"
    if not report.quoted and said[end:] and said[end].sentence == said[end - 1].sentence:
        return "the tweet's sentence goes on"
    by_stem = attrgetter("stem")
    for ours, theirs in zip(sorted(reported, key=by_stem), sorted(said[start:end], key=by_stem), strict=True):
        # A paraphrase turns "I" into "she", so a "she" in the tweet itself is someone else.
        if theirs.fillers & _OTHERS - (ours.fillers if report.quoted else frozenset()):
            return "the tweet may speak of someone else"
        relations = [{_RELATIONS[one] for one in word.fillers & {*_RELATIONS}} for word in (ours, theirs)]
        if all(relations) and not relations[0] & relations[1]:
            return "a preposition differs"
        has_ended = ours.fillers & {"is", "are", "am"} and theirs.fillers & {"was", "were"}
        if has_ended or {word.written[-2:] for word in (ours, theirs)} == {"ed", "ng"}:
            return "one tells of the past, and one of the present"
    return ""


def _origin_doubts(report: ReportedTweet, tweet: Tweet, topics: set[str]) -> Iterator[tuple[str, float]]:
    first, last = report.days()
    if not first <= tweet.date <= (last or tweet.date):
        yield "the dates differ", CLASH
    own = {word.stem for word in _words(_QUOTATION.sub(" ", tweet.text))}
    borrowed = topics & {word.stem for word in _words(tweet.text)} - own
    if tweet.kind == "retweet":
        yield "it is a retweet", CLASH
    elif tweet.kind == "quote" or len(borrowed) > len(topics) / 2:
        yield "the tweet quotes someone", DOUBT
    elif _HEARSAY.search(tweet.text) and not _HEARSAY.search(report.text):
        yield "the tweet may report another's words", DOUBT


def _weight(stems: list[str]) -> float:
    """Count distinct words. In scripts without spaces a stem is one letter, and three make a word."""
    return sum(1 / 3 if "\u3040" <= stem <= "\u9fff" else 1 for stem in set(stems))


def _matching_part(reported: list[str], said: list[Word]) -> list[str]:
    """Return the shortest run of the tweet's sentences that has all words shared with the report."""
    wanted = {word.stem for word in said} & set(reported)
    numbers = sorted({word.sentence for word in said})
    for length in range(len(numbers)):
        for first, last in zip(numbers, numbers[length:], strict=False):
            if wanted <= set(part := [word.stem for word in said if first <= word.sentence <= last]):
                return part
    return []


def _opening_moves(report: ReportedTweet) -> bool:
    """Whether a paraphrase opens with a time or a place, which the tweet may have at its end."""
    return not report.quoted and bool(_TIME_OR_PLACE.match(report.text))


def _start_in(whole: list[str], reported: list[str], may_rotate: bool) -> int | None:
    """Find the report's words in the tweet, in order or rotated. Other orders could change the meaning."""
    rotations = (reported[at:] + reported[:at] for at in range(len(reported) if may_rotate else 1))
    return next(
        (at for run in rotations for at in range(len(whole)) if whole[at : at + len(run)] == run), None
    )
