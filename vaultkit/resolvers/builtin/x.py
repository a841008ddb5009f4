"""Resolvers for X's API. It bills each tweet and user returned, so a call fetches one page of a set size."""

import datetime
import html
import json
import time
from typing import Any, NamedTuple

from vaultkit.markdown.editing.sources import Source
from vaultkit.markdown.tweets.matching import ReportedTweet, Tweet, best_match, search_terms
from vaultkit.resolvers.contract import DAY, Answer, Backend, Call, Resolver, Service
from vaultkit.resolvers.errors import ResolverError
from vaultkit.schema import DATE, FLAG, TEXT, TEXTS, WORDS, Json, listing, record

X = Backend("x", "https://api.x.com/2", "X_BEARER_TOKEN", prices={"post": 0.005, "user": 0.01})

FIRST_DAY = "2006-03-21"  # without a start, the archive's search covers only 30 days
FIRST_TIMELINE_DAY = "2010-11-06"  # a timeline takes no earlier time
USUAL_LIMIT = 10
CANDIDATES = 25
USER_SECONDS = 30 * DAY  # a handle can pass to someone else

# X's guides have the first spelling, and its OpenAPI definition has the second.
_TWEET_FIELDS = {"tweet.fields": "created_at,author_id,note_tweet,referenced_tweets"}
_POST_FIELDS = {"post.fields": "created_at,note_post", "expansions": "author_id,referenced_posts"}

_HANDLE = {"type": "string", "pattern": r"^@?[A-Za-z0-9_]{1,15}$(?!\n)"}
_ID = {"type": "string", "pattern": r"^[0-9]{1,20}$"}
_DAYS = {"since": DATE, "until": DATE}
_POST = {"id": _ID, "date": DATE, "text": TEXT, "kind": {"enum": ["own", "retweet", "quote"]}, "url": TEXT}
_TWEET = {**_POST, "handle": _HANDLE}


def _page_of(tweet: Json) -> Json:
    return record({"tweets": listing(record(tweet)), "next": {"type": ["string", "null"]}})


def _paging(least: int, most: int) -> Json:
    return {**_DAYS, "limit": {"type": "integer", "minimum": least, "maximum": most}, "page": WORDS}


class _User(NamedTuple):
    id: str
    handle: str


class _PostPage(NamedTuple):
    posts: list[Json]
    next: str | None
    raw: Any = None


class _X(Resolver):
    backend = X
    cost = "paid"

    def worst_case(self, request: Json, service: Service) -> float:
        users = service.prices["user"] if "handle" in request else 0
        return users + self.limit(request) * service.prices["post"]

    def limit(self, request: Json) -> int:
        return int(request.get("limit", USUAL_LIMIT))

    def fingerprint(self, request: Json) -> object:
        return {**request, "handle": request.get("handle", "").removeprefix("@").lower()}


class UserToTweets(_X):
    id = "x_user_to_tweets"
    description = "A user's tweets, newest first, from the newest 3,200"
    input_schema = record({"handle": _HANDLE}, _paging(5, 100))
    output_schema = _page_of(_TWEET)
    examples = ({"handle": "XDevelopers", "limit": 5},)

    def resolve(self, request: Json, call: Call) -> Answer:
        since, until = request.get("since", FIRST_DAY), request.get("until")
        call.charge(0)
        if until and until < FIRST_TIMELINE_DAY:
            raise ResolverError(f"a timeline takes no day before {FIRST_TIMELINE_DAY}; use x_search_all")
        if not (user := _user(call, request["handle"])):
            return Answer(None)
        asked = {"max_results": self.limit(request), "pagination_token": request.get("page")}
        start = since if since > FIRST_TIMELINE_DAY else None
        page = _posts(call, f"/users/{user.id}/tweets", asked, start, until)
        tweets = [_shown(tweet) for tweet in _tweets_by(user, page) if tweet.date >= since]
        return _paged(tweets, page, f"https://x.com/{user.handle}")


class SearchAll(_X):
    id = "x_search_all"
    description = "Tweets since 2006 that fit a query in X's syntax"
    input_schema = record({"query": {**WORDS, "maxLength": 1024}}, _paging(10, 500))
    output_schema = _page_of({**_POST, "author_id": _ID})
    examples = ({"query": "from:XDevelopers API"},)
    interval_seconds = 1

    def resolve(self, request: Json, call: Call) -> Answer:
        asked = {"query": request["query"], "max_results": self.limit(request)}
        asked["next_token"] = request.get("page")
        page = _search(call, asked, request.get("since"), request.get("until"))
        tweets = [
            {**_read(post), "author_id": post["author_id"], "url": f"https://x.com/i/web/status/{post['id']}"}
            for post in page.posts
        ]
        return _paged(tweets, page, "")


class HandleToTweet(_X):
    id = "x_handle_to_tweet"
    description = "The tweet in which a user said something, with the reasons to doubt it"
    input_schema = record(
        {"handle": _HANDLE, "text": {**WORDS, "maxLength": 2000}}, {"quoted": FLAG, **_DAYS}
    )
    output_schema = record({**_TWEET, "doubts": TEXTS})
    examples = ({"handle": "jack", "text": "just setting up my twttr", "quoted": True},)
    interval_seconds = 1

    def limit(self, request: Json) -> int:
        return CANDIDATES

    def resolve(self, request: Json, call: Call) -> Answer:
        report = ReportedTweet(**{key: value for key, value in request.items() if key != "handle"})
        call.charge(0)
        if not (terms := search_terms(report)) or not (user := _user(call, request["handle"])):
            return Answer(None)
        asked = {"query": f"from:{user.handle} {terms}", "max_results": CANDIDATES}
        page = _search(call, asked, *report.days())
        if not (match := best_match(report, _tweets_by(user, page), complete=not page.next)):
            return Answer(None, raw=page.raw)
        tweet = _shown(match.tweet)
        return Answer({**tweet, "doubts": match.doubts}, match.confidence, tweet["url"], page.raw)


def _user(call: Call, handle: str) -> _User | None:
    """Look up a user. The lookup is billed, so its result is cached."""
    handle = handle.removeprefix("@").lower()
    name = f"user/{handle}"
    asked, *known = json.loads(call.recall(name) or "[0]")
    if time.time() - asked < (USER_SECONDS if known else DAY):
        call.charge(0)
        return _User(*known) if known else None
    try:
        reply = call.request("GET", f"/users/by/username/{handle}").json()
    except ResolverError as error:
        if error.status != 404:
            raise
        return None
    data = reply["data"] if "errors" not in reply else reply.get("data")
    call.charge(call.service.prices["user"] if data else 0)
    if data and not (data["id"].isdecimal() and data["username"].lower() == handle):
        raise ResolverError("X answered with another user than was asked for")
    user = _User(data["id"], data["username"]) if data else None
    call.remember(name, json.dumps([time.time(), *(user or ())]))
    return user


def _search(call: Call, asked: Json, since: str | None, until: str | None) -> _PostPage:
    """Search the archive. It is documented to reach 2006; if X refuses that, start where timelines do."""
    try:
        return _posts(call, "/tweets/search/all", asked, since or FIRST_DAY, until)
    except ResolverError as error:
        is_early = (since or FIRST_DAY) < FIRST_TIMELINE_DAY <= (until or FIRST_TIMELINE_DAY)
        if not (is_early and _refuses(error, "start_time")):
            raise
        return _posts(call, "/tweets/search/all", asked, FIRST_TIMELINE_DAY, until)


def _refuses(error: ResolverError, parameter: str) -> bool:
    return error.status == 400 and parameter in error.body


def _posts(call: Call, path: str, asked: Json, since: str | None, until: str | None) -> _PostPage:
    """Fetch one page of posts between two days, inclusive. X rejects times before 2006 or in the future."""
    today, since = datetime.datetime.now(datetime.UTC).date().isoformat(), since and max(since, FIRST_DAY)
    if (since or FIRST_DAY) > min(until or today, today):
        call.charge(0)
        return _PostPage([], None)
    params = {
        **asked,
        "start_time": since
        and f"{since}T00:00:0{int(since == FIRST_TIMELINE_DAY)}Z",  # its first valid second
        "end_time": until and until < today and f"{until}T23:59:59Z",
    }
    params = {key: value for key, value in params.items() if value}
    try:
        reply = call.request("GET", path, params=params | _TWEET_FIELDS).json()
    except ResolverError as error:
        if not _refuses(error, "tweet.fields"):
            raise
        reply = call.request("GET", path, params=params | _POST_FIELDS).json()
    if "data" not in reply and "meta" not in reply and "errors" not in reply:
        raise ResolverError("the reply has neither tweets nor a count of them")
    posts = reply.get("data", [])
    call.charge(len(posts) * call.service.prices["post"])
    if not posts and "meta" not in reply:
        raise ResolverError(f"X gave no tweets: {str(reply['errors'][0].get('title'))[:100]}")
    return _PostPage(posts, reply.get("meta", {}).get("next_token"), reply)


def _read(post: Json) -> dict[str, str]:
    text = html.unescape((post.get("note_tweet") or post.get("note_post") or post)["text"])
    uses = {one["type"] for one in post.get("referenced_tweets") or post.get("referenced_posts") or ()}
    is_retweet = bool(uses & {"retweeted", "reposted"}) or text.startswith("RT @")
    kind = "retweet" if is_retweet else "quote" if "quoted" in uses else "own"
    return {"id": post["id"], "date": post["created_at"][:10], "text": text, "kind": kind}


def _tweets_by(user: _User, page: _PostPage) -> list[Tweet]:
    return [Tweet(handle=user.handle, **_read(post)) for post in page.posts if post["author_id"] == user.id]


def _shown(tweet: Tweet) -> Json:
    return {**tweet._asdict(), "url": Source.tweet(tweet.handle, tweet.id).url}


def _paged(tweets: list[Any], page: _PostPage, source: str) -> Answer:
    value = {"tweets": tweets, "next": page.next} if tweets or page.next else None
    return Answer(value, source=source, raw=page.raw)


RESOLVERS = (HandleToTweet(), SearchAll(), UserToTweets())
