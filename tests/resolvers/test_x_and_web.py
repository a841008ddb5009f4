"""The resolvers for X, URLs and the Wayback Machine, against local servers."""

import pytest
from services.wayback import Wayback
from services.x import TIMELINE_START, TOKEN, X
from serving import in_turn
from support import configure

from vaultkit.resolvers.errors import ResolverError, ThrottledError

USER = 200, {"data": {"id": "7000000", "name": "P", "username": "Potter"}}
POST = {"id": "5", "text": "Cut…", "created_at": "2024-03-05T12:00:00.000Z", "author_id": "7000000"}


@pytest.fixture
def asking(vault_of, serve, monkeypatch):
    """Gives `run` for a vault whose every service is this one answer, and the server."""

    def start(answer):
        vault, server = vault_of({}), serve(answer)
        services = {"x": {"url": f"{server.url}/2", "keys": [TOKEN]}, "wayback": {"url": server.url}}
        configure(vault.root, services=services, budget={"day": 5}, allow_hosts=[server.host])
        for name in ("x_handle_to_tweet", "x_search_all", "wayback_snapshot"):
            monkeypatch.setattr(vault.resolvers.get(name), "interval_seconds", 0)
        return vault.resolvers.run, server

    return start


def test_a_timeline_is_paged_and_its_user_is_paid_for_once(asking):
    x = X()
    urls = [x.tweet("Potter", f"Bowls & cups {day}", f"2024-03-0{day}") for day in range(1, 8)]
    run, _ = asking(x)
    first = run("x_user_to_tweets", {"handle": "@potter", "limit": 5})
    rest = run("x_user_to_tweets", {"handle": "POTTER", "limit": 5, "page": first.value["next"]})
    tweets = first.value["tweets"] + rest.value["tweets"]
    assert [tweet["url"] for tweet in tweets] == urls[::-1]
    assert tweets[0]["text"] == "Bowls & cups 7" and rest.raw["data"][0]["author_id"] == "7000000"
    assert (first.cost, rest.cost, rest.value["next"]) == (0.035, 0.01, None)
    assert x.billed == {"user": 1, "post": 7}


def test_a_search_reaches_back_years_and_includes_its_last_day(asking):
    x = X()
    x.tweet("potter", "An old kiln" + " and more" * 40, "2011-05-05")
    run, _ = asking(x)
    for days in ({}, {"since": "1999-01-01", "until": "2011-05-05"}, {"until": "2999-01-01"}):
        (tweet,) = run("x_search_all", {"query": "kiln", **days}).value["tweets"]
        assert len(tweet["text"]) > 280
    assert run("x_search_all", {"query": "kiln", "since": "2999-01-01"})[1:6:4] == (None, 0)


def test_a_timeline_is_sent_no_time_before_its_first(asking):
    x = X()
    urls = [x.tweet("potter", "A kiln", f"{year}-05-05") for year in (2011, 2009, 2007)]
    run, _ = asking(x)
    found = run("x_user_to_tweets", {"handle": "potter", "since": "2008-01-01"})
    assert [tweet["url"] for tweet in found.value["tweets"]] == urls[:2]
    with pytest.raises(ResolverError, match="use x_search_all") as failure:
        run("x_user_to_tweets", {"handle": "potter", "until": "2010-11-05"})
    assert failure.value.cost == 0


@pytest.mark.parametrize("spelling", ["tweet", "post"])
@pytest.mark.parametrize("start, count", [("2006-03-21T00:00:00Z", 2), (TIMELINE_START, 1)])
def test_a_search_works_under_either_reading_of_the_docs(asking, spelling, start, count):
    x = X(spelling=spelling, search_start=start)
    x.tweet("potter", "A kiln", "2007-05-05")
    x.tweet("potter", "A kiln" + " and more" * 40, "2011-05-05", uses="quoted")
    run, _ = asking(x)
    found = run("x_search_all", {"query": "kiln"})
    tweets = found.value["tweets"]
    assert (len(tweets), found.cost) == (count, count * 0.005)
    assert tweets[0]["kind"] == "quote" and len(tweets[0]["text"]) > 280


def test_nothing_found_costs_nothing(asking):
    run, _ = asking(X())
    assert run("x_search_all", {"query": "kiln"})[1:6:4] == (None, 0)
    assert run("x_handle_to_tweet", {"handle": "nobody", "text": "the kiln opens"})[1:6:4] == (None, 0)


def test_the_newer_spellings_are_read_and_another_authors_tweet_is_not(asking):
    post = POST | {"note_post": {"text": "Whole"}, "referenced_posts": [{"type": "quoted", "id": "1"}]}
    run, _ = asking(in_turn(USER, (200, {"data": [post, POST | {"author_id": "1"}], "meta": {}})))
    (tweet,) = run("x_user_to_tweets", {"handle": "potter"}).value["tweets"]
    assert (tweet["text"], tweet["kind"], tweet["url"]) == ("Whole", "quote", "https://x.com/Potter/status/5")


@pytest.mark.parametrize(
    "body",
    [{}, b'{"data": [', {"errors": [{"title": "Authorization Error"}]}, {"data": [POST | {"id": "5)"}]}],
)
def test_a_malformed_reply_is_no_empty_timeline(asking, body):
    run, _ = asking(in_turn(USER, (200, body)))
    with pytest.raises(ResolverError):
        run("x_user_to_tweets", {"handle": "potter"})


def test_a_throttled_search_is_not_charged(asking):
    run, _ = asking(in_turn((429, {}, {"x-rate-limit-reset": 99999999999})))
    with pytest.raises(ThrottledError) as caught:
        run("x_search_all", {"query": "kiln"})
    assert caught.value.cost == 0


@pytest.mark.parametrize(
    ("reply", "state"),
    [
        ((200, b""), "alive"),
        ((404, b""), "dead"),
        ((410, b""), "dead"),
        *(((status, b""), "unsure") for status in (202, 400, 401, 403, 405, 451, 500, 503, 999)),
        ((404, b"", {"cf-mitigated": "challenge"}), "unsure"),
        ((200, b"", {"x-amzn-waf-action": "captcha"}), "unsure"),
        ((302, b"", {"location": "/"}), "unsure"),
        ((302, b"", {"location": "/login?next=a"}), "unsure"),
        ((301, b"", {"location": "/moved"}), "alive"),
        ((429, b""), "throttled"),
        ((503, b"", {"retry-after": 5}), "throttled"),
        (lambda socket: socket.write(b"nonsense"), "unsure"),
    ],
)
def test_only_a_plain_not_found_is_dead(asking, reply, state):
    run, server = asking(in_turn(reply, (200, b"")))
    assert run("url_reachable", {"url": f"{server.url}/page"}).value["state"] == state
    assert {request.method for request in server.requests} == {"GET"}


def test_the_nearest_good_copy_is_given(asking):
    wayback, url = Wayback(), "https://example.org/a?b=1&c=2"
    old, _ = wayback.keep(url, "20150102000000"), wayback.keep(url, "20240102000000", status="404")
    run, _ = asking(wayback)
    assert run("wayback_snapshot", {"url": url, "date": "2016-01-01"}).value == {
        "url": old,
        "date": "2015-01-02",
    }
    assert run("wayback_snapshot", {"url": url}).value is None
    assert run("wayback_snapshot", {"url": "https://example.org/never"}).value is None


@pytest.mark.parametrize(
    "body", [b"<html>", {}, {"archived_snapshots": {"closest": {"available": True, "url": "javascript:1"}}}]
)
def test_a_strange_reply_is_no_copy(asking, body):
    run, _ = asking(in_turn((200, body)))
    with pytest.raises(ResolverError):
        run("wayback_snapshot", {"url": "https://example.org/"})
