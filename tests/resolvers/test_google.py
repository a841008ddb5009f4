import pytest
from services.google import VARIABLES, Google, failure
from support import configure

from vaultkit.resolvers import contract
from vaultkit.resolvers.builtin import google
from vaultkit.resolvers.errors import ThrottledError
from vaultkit.sdk import ResolverError, UnavailableError


def thread(name, *senders):
    def message(at, sender):
        headers = [{"name": "subject", "value": f"{'Re: ' * at}Tea"}, {"name": "From", "value": sender}]
        sent = {"id": f"{name}m{at}", "internalDate": str(1_772_064_000_500 + at * 1000)}
        return sent | {"snippet": "It&#39;s hot", "payload": {"headers": headers}}

    return {"id": name, "messages": [message(*one) for one in enumerate(senders or ["a@example.org"])]}


def event(name, start, end, **more):
    key = "dateTime" if "T" in start else "date"
    return {"id": name, "status": "confirmed", "start": {key: start}, "end": {key: end}, **more}


@pytest.fixture
def setup(vault_of, serve, monkeypatch):
    monkeypatch.setattr(contract, "FIRST_WAIT", 0.001)
    monkeypatch.setattr(contract, "THROTTLE_SECONDS", 0.001)
    for name, value in VARIABLES.items():
        monkeypatch.setenv(name, value)

    def make(stand_in, **settings):
        vault, server = vault_of({}), serve(stand_in)
        configure(vault.root, services={"google": {"url": server.url, **settings}})
        return vault, server

    return make


def mail(vault, query="Tea", **more):
    return vault.resolvers.run("gmail_query_to_threads", {"query": query, **more}).value


def events(vault, date, **more):
    return vault.resolvers.run("calendar_date_to_events", {"date": date, **more}).value


def test_threads_are_read_across_empty_pages_with_one_sign_in(setup):
    stand_in = Google(
        [thread("t0", "a@example.org", "b@example.org", "a@example.org"), *map(thread, "abcde")]
    )
    vault, _ = setup(stand_in)
    found = mail(vault, limit=5)
    assert [one["id"] for one in found] == ["t0", *"abcd"]
    assert found[0] == {
        "id": "t0",
        "subject": "Tea",
        "date": "2026-02-26T00:00:02+00:00",
        "snippet": "It's hot",
        "url": "https://mail.google.com/mail/u/?authuser=owner%2Btea%40example.org#all/t0m2",
        "senders": ["a@example.org", "b@example.org"],
        "messages": 3,
    }
    assert len(stand_in.access) == 1
    assert mail(vault, "coffee") is None
    stored = vault._wiring.registry.state.file.read_bytes()
    assert not any(word in stored for word in (b"example.org", b"access-", b"refresh-0003"))


def test_a_thread_that_was_deleted_meanwhile_is_left_out(setup):
    stand_in = Google([thread("a"), thread("b")])
    stand_in.troubles = [None, None, failure(404, "notFound")]
    assert [one["id"] for one in mail(setup(stand_in)[0])] == ["b"]


def test_a_replaced_refresh_token_is_kept_until_the_user_consents_again(setup, monkeypatch):
    stand_in = Google([thread("a")], rotates=True)
    vault, _ = setup(stand_in)
    assert mail(vault) and events(vault, "2026-02-26") is None and mail(vault)
    stand_in.refresh = "new-consent"
    with pytest.raises(UnavailableError, match=r"consent again, and set GOOGLE_REFRESH_TOKEN.*after 7 days"):
        mail(vault)
    monkeypatch.setenv("GOOGLE_REFRESH_TOKEN", "new-consent")
    assert mail(vault)
    monkeypatch.setenv("GOOGLE_CLIENT_SECRET", "another")
    with pytest.raises(UnavailableError, match="check GOOGLE_CLIENT_ID"):
        mail(vault)


def test_a_403_is_repeated_only_when_it_means_throttling(setup):
    stand_in = Google([thread("a")])
    vault, _ = setup(stand_in)
    stand_in.troubles = [failure(403, "rateLimitExceeded"), failure(403, "userRateLimitExceeded")]
    assert mail(vault)
    stand_in.troubles = [failure(403, "insufficientPermissions")]
    with pytest.raises(ResolverError, match=r"403.*insufficientPermissions"):
        mail(vault)
    stand_in.troubles = [failure(403, "rateLimitExceeded")] * 9
    with pytest.raises(ThrottledError):
        mail(vault)


@pytest.mark.parametrize(
    ("reply", "message"),
    [
        ((200, b'{"threads": [{"id'), "not valid JSON"),
        ((200, {"threads": [{}]}), "cannot use the reply"),
        ((200, {"threads": [{"id": "../profile"}]}), "goes into a path"),
        ((200, {"nextPageToken": "1"}), "goes on past 3 pages"),
    ],
)
def test_a_broken_list_is_an_error(setup, monkeypatch, reply, message):
    monkeypatch.setattr(google, "MAX_PAGES", 3)
    stand_in = Google()
    stand_in.troubles = [reply] * 3
    with pytest.raises(ResolverError, match=message):
        mail(setup(stand_in)[0])


def test_a_day_is_the_users_own_also_when_the_clocks_change(setup):
    guests = [{"email": "a@example.org"}, {"email": "room@example.org", "resource": True}]
    stand_in = Google(
        zone="America/New_York",
        events=[
            event("yesterday", "2026-03-28", "2026-03-29"),
            event("festival", "2026-03-27", "2026-03-30"),
            event("ended", "2026-03-28T22:00:00Z", "2026-03-28T23:00:00Z"),
            event("early", "2026-03-28T23:30:00Z", "2026-03-29T01:30:00Z", attendees=guests),
            event("off", "2026-03-29T10:00:00Z", "2026-03-29T11:00:00Z", status="cancelled"),
            event("late", "2026-03-29T21:30:00Z", "2026-03-29T22:30:00Z", summary="Tea"),
            event("tomorrow", "2026-03-29T22:00:00Z", "2026-03-29T23:00:00Z"),
        ],
    )
    vault, _ = setup(stand_in, timezone="Europe/Berlin")
    festival, early, late = events(vault, "2026-03-29", calendar="tea#club@example.org")
    assert (festival["all_day"], festival["start"], festival["end"]) == (True, "2026-03-27", "2026-03-30")
    assert (early["start"], early["end"]) == ("2026-03-29T00:30:00+01:00", "2026-03-29T03:30:00+02:00")
    assert (early["attendees"], late["title"]) == ([{"name": "", "email": "a@example.org"}], "Tea")
    assert [one["id"] for one in events(vault, "2026-03-30", timezone="Asia/Tokyo")] == ["late", "tomorrow"]
    assert events(vault, "2026-03-29", timezone="america/new york")[-1]["end"].endswith("-04:00")
    with pytest.raises(ResolverError, match="IANA time zone"):
        events(vault, "2026-03-29", timezone="Berlin time")


def test_the_token_endpoint_can_move_by_itself(setup, serve):
    stand_in = Google([thread("a")])
    tokens = serve(stand_in)
    vault, server = setup(stand_in, token_url=f"{tokens.url}/token")
    assert mail(vault)
    assert [request.path for request in tokens.requests] == ["/token"]
    assert "/token" not in [request.path for request in server.requests]


def test_the_whole_contract_holds(setup):
    vault, _ = setup(
        Google([thread("a", "newer_than:30d")], [event("a", "2026-02-26", "2026-02-27")]), timezone="UTC"
    )
    for resolver in google.RESOLVERS:
        verdicts = vault.resolvers.test(resolver.id)
        skipped = [] if resolver.health else ["health"]
        assert [verdict.check for verdict in verdicts if verdict.status != "passed"] == skipped
