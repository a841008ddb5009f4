"""What the registry gives every resolver, seen through a real server."""

import gzip
import threading
import time

import pytest
from serving import in_turn
from support import configure

from vaultkit import Vault, VaultError
from vaultkit.resolvers import contract
from vaultkit.resolvers.errors import DeadlineError, ThrottledError
from vaultkit.resolvers.network import http
from vaultkit.schema import TEXT, record
from vaultkit.sdk import Answer, Backend, BlockedError, BudgetError, Resolver, ResolverError, TransientError

KEYS = ["first-key/0001", "second-key/0002"]
GOOD = 200, {"word": "wabi"}


class Dictionary(Resolver):
    id = "dictionary"
    backend = Backend("words", key="WORDS_API_KEY", prices={"call": 0.10})
    input_schema = record({"q": TEXT})
    output_schema = TEXT

    def __init__(self, **traits):
        vars(self).update(traits)

    def resolve(self, request, call):
        raw = call.request("GET", "/define", params=request).json()
        call.charge(0.03)
        return Answer(raw["word"], 0.9, raw=raw)


@pytest.fixture(autouse=True)
def quick_backoff(monkeypatch):
    monkeypatch.setattr(contract, "FIRST_WAIT", 0.001)


@pytest.fixture
def setup(vault_of, serve):
    def make(*replies, keys=KEYS[:1], budget=None, **traits):
        vault, server = vault_of({}), serve(in_turn(*replies))
        services = {"words": {"url": server.url, "keys": keys}}
        configure(vault.root, services=services, budget={"day": 1} if budget is None else budget)
        vault.resolvers.register(Dictionary(**traits))
        return vault, server

    return make


def define(vault, word="a", **terms):
    return vault.resolvers.run("dictionary", {"q": word}, **terms)


def keys_seen(server):
    return [request.headers["Authorization"].removeprefix("Bearer ") for request in server.requests]


def test_an_answer_is_paid_for_once_and_then_cached(setup):
    vault, server = setup(GOOD, cost="paid")
    first, again = define(vault), define(vault)
    assert first[:4] == ("dictionary", "wabi", 0.9, "words")
    assert (first.cost, first.raw, again.cost, again.cached) == (0.03, GOOD[1], 0, True)
    assert again.time == first.time
    assert len(server.requests) == 1
    assert not define(vault, again=True).cached
    assert vault.resolvers.budget().spent == 0.06
    assert vault.resolvers.usage()[0][:6] == ("dictionary", 2, 1, 0, 0, 0)


def test_both_ends_are_validated(setup):
    vault, server = setup((200, {"word": 7}))
    with pytest.raises(VaultError, match=r"\$\.q: 1 is not of type 'string'"):
        define(vault, 1)
    assert not server.requests
    with pytest.raises(ResolverError, match="does not fit its schema"):
        define(vault)


def truncated(socket):
    socket.write(b'HTTP/1.1 200 OK\r\nContent-Length: 99\r\n\r\n{"wo')


BAD_REPLIES = {
    "is empty": (200, b""),
    "not valid JSON": (200, b"<html>"),
    "KeyError: 'word'": (200, {}),
    "over the limit of 25 MB": (200, b"{}", {"Content-Length": http.MAX_BYTES + 1}),
    "over the limit": (200, gzip.compress(b" " * (http.MAX_BYTES + 1), 1), {"Content-Encoding": "gzip"}),
    "compressed in a way": (200, b"x", {"Content-Encoding": "gzip, gzip"}),
    "broke off": truncated,
    "answered 500; it may have been billed": (500, b""),
}


@pytest.mark.parametrize("message", BAD_REPLIES)
def test_a_paid_call_with_an_unknown_outcome_is_charged_and_not_repeated(setup, message):
    vault, server = setup(BAD_REPLIES[message], GOOD, cost="paid")
    with pytest.raises(ResolverError, match=message) as failure:
        define(vault)
    charge = 0.03 if "KeyError" in message else 0.10
    assert (len(server.requests), failure.value.cost) == (1, charge)
    assert vault.resolvers.budget().spent == charge


@pytest.mark.parametrize("reply", [(500, b""), truncated])
def test_a_free_call_is_repeated(setup, reply):
    vault, server = setup(reply, reply, GOOD)
    assert (define(vault).value, len(server.requests)) == ("wabi", 3)


def test_a_paid_call_that_was_turned_away_is_repeated_and_costs_nothing(setup):
    vault, server = setup((503, b""), (429, b"", {"Retry-After": "0"}), (404, b"no such word"), cost="paid")
    with pytest.raises(ResolverError, match="answered 404: no such word"):
        define(vault)
    assert (len(server.requests), vault.resolvers.budget().spent) == (3, 0)


def test_retries_end_and_do_not_multiply(setup):
    vault, server = setup((503, b""))
    with pytest.raises(ResolverError, match="answered 503; try again later"):
        define(vault)
    assert len(server.requests) == contract.ATTEMPTS + 1


def test_a_reply_that_drips_meets_the_deadline(setup):
    def drip(socket):
        socket.write(b"HTTP/1.1 200 OK\r\n\r\n")
        while not server.closing.wait(0.05):
            socket.write(b" ")

    vault, server = setup(drip, cost="paid", deadline_seconds=1.5)
    with pytest.raises(DeadlineError):
        define(vault)
    assert vault.resolvers.budget().spent == 0.10 * len(server.requests)


def test_a_plugin_that_hangs_or_stumbles_gets_the_same_deadline_and_retries(setup):
    release, tries = threading.Event(), []

    def resolve(request, call):
        tries.append(request["q"])
        if len(tries) < 3:
            raise TransientError("busy")
        release.wait()

    vault, _ = setup(GOOD, resolve=resolve, deadline_seconds=1)
    with pytest.raises(DeadlineError, match="within 1 seconds"):
        define(vault)
    release.set()
    assert tries == ["a"] * 3


@pytest.mark.parametrize("header", ["Retry-After", "x-rate-limit-reset"])
def test_a_throttled_key_rests_across_a_restart(setup, header):
    throttled = 429, b"", {header: 600 if header == "Retry-After" else int(time.time()) + 600}
    vault, server = setup(throttled, GOOD, GOOD, throttled, keys=KEYS)
    define(vault)
    with Vault.open(vault.root) as restarted:
        restarted.resolvers.register(Dictionary())
        define(restarted, "b")
        for word in "cd":
            with pytest.raises(ThrottledError, match=r"try again in \d\d\d seconds"):
                define(restarted, word)
    assert keys_seen(server) == [KEYS[0], KEYS[1], KEYS[1], KEYS[1]]


def test_keys_take_turns_and_a_refused_one_goes_last(setup):
    vault, server = setup(GOOD, GOOD, (401, b""), GOOD, keys=KEYS)
    for word in "abcd":
        define(vault, word)
    assert keys_seen(server) == [*KEYS, *KEYS, KEYS[1]]


def test_a_key_that_the_service_echoes_is_kept_nowhere(setup):
    echo = {"word": f"{KEYS[0]} first-key%2F0001"}
    vault, _ = setup((200, echo), (400, echo))
    assert define(vault).raw == {"word": "[secret] [secret]"}
    with pytest.raises(ResolverError) as failure:
        define(vault, "b")
    assert "first-key" not in str(failure.value)
    assert b"first-key" not in vault._wiring.registry.state.file.read_bytes()


def test_nothing_is_sent_without_a_key_or_a_cap_or_with_private_words(setup):
    vault, server = setup(GOOD, cost="paid", budget={})
    with pytest.raises(BudgetError, match="until you set a cap"):
        define(vault)
    with pytest.raises(BudgetError, match=r"may cost \$0.10, and only \$0.005"):
        define(vault, at_most=0.005)
    with pytest.raises(BlockedError, match="private page"):
        define(vault, private=True)
    configure(vault.root, services={"words": {"url": server.url}})
    with pytest.raises(ResolverError, match="needs WORDS_API_KEY"):
        define(vault)
    assert not server.requests
