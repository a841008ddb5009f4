"""`vault serve`, as a real process on a free port."""

import asyncio
import json
import socket
import uuid
from collections import Counter
from concurrent.futures import ThreadPoolExecutor
from contextlib import closing, suppress
from http.client import HTTPConnection
from itertools import count

import httpx
import jsonschema
import pytest
from clients import http_client, mcp_by_http, serving
from support import configure, durable, every_bit, files_in, git, until, write
from support import vault as run
from typer.testing import CliRunner

from vaultkit import Vault
from vaultkit.cli.root import app
from vaultkit.server import http
from vaultkit.server.guard import RateLimiter
from vaultkit.server.http import application
from vaultkit.server.openapi import openapi
from vaultkit.server.tokens import TokenStore
from vaultkit.server.workers import Workers

DRAFT = {"title": "Hagi ware", "text": "Its glaze crazes with use."}
JSON = {"Content-Type": "application/json"}


@pytest.fixture
def root(vault_of):
    secret = durable("# Zanzibar\n\nTea.\n", sensitivity="confidential")
    return vault_of(
        {"atlas/wabi.md": durable("# Wabi\n\nBeauty in tea.\n"), "atlas/zanzibar.md": secret}
    ).root


@pytest.fixture
def token(root):
    return TokenStore(root).make("scout")


def as_described(response):
    """Every reply of a route is one that the OpenAPI description promises."""
    response.read()
    described = openapi()
    assert not any(name.startswith("access-control") for name in response.headers)
    operation = described["paths"].get(response.url.path, {}).get(response.request.method.lower())
    schema = {"$ref": "#/components/schemas/Error"}
    if operation and response.url.path != "/mcp":
        schema = operation["responses"][str(response.status_code)]["content"]["application/json"]["schema"]
    jsonschema.validate(response.json(), schema | {"components": described["components"]})


@pytest.fixture
def server(root, token):
    with serving(root, "--server-name", "Notes.example") as process:
        yield process


@pytest.fixture
def client(server, token):
    with http_client(server.url, token) as client:
        client.event_hooks = {"response": [as_described]}
        yield client


def test_the_description_has_every_route_and_no_other(root):
    routes = {
        (one.path, method.lower()) for one in application(Workers(root)).routes for method in one.methods
    }
    described = {(path, method) for path, methods in openapi()["paths"].items() for method in methods}
    assert {route for route in routes if route[1] != "head"} == described


def test_intake_search_and_the_duplicate_check(root, server, client, token):
    assert client.get("/openapi.json").json() == openapi()
    assert client.get("/duplicates", params={"title": "Hagi ware"}).json() == {"duplicates": []}
    assert [client.post("/intake/structured", json=DRAFT).status_code for _ in "ab"] == [201, 200]
    assert "agent: scout" in git(root, "show", "HEAD:intake/hagi-ware.md")
    assert "intake/hagi-ware.md" in client.get("/duplicates", params={"title": "hagi Ware"}).text
    assert client.get("/duplicates", params={"title": "Zanzibar"}).json() == {"duplicates": []}
    found = client.get("/search", params={"query": "tea", "limit": 5}).json()
    assert found == json.loads(run(root, "search", "tea", "--agent", "scout", "--json").stdout)
    assert [hit["path"] for hit in found["results"]] == ["atlas/wabi.md"]
    for decision, status in [("approve", 202), ("deny", 403)]:
        configure(root, agents={"scout": {"actions": {"add": decision}}})
        assert client.post("/intake/structured", json={"title": "Shino"}).status_code == status
    assert client.post("/mcp", content="{quokka", headers=JSON | {"Origin": "null"}).status_code == 403
    with http_client(server.url, token) as plain:
        assert plain.post("/mcp", json={"quokka": token}).status_code == 400
    write(root, {"vault.yaml": "format: ["})
    assert [client.get(path).status_code for path in ("/health", "/search?query=quokka")] == [503, 503]
    server.terminate()
    (logged,) = server.stdout.read().splitlines()
    assert logged.startswith("vault: vault.yaml")
    assert server.wait() == 0


def test_a_url_becomes_a_draft_once(root, client, serve):
    text = "Hagi ware is a pottery whose glaze crazes with use, and tea people prize the change. " * 8
    html = f"<html><head><title>Hagi ware</title></head><body><article><p>{text}</p></article></body></html>"
    site = serve(
        lambda got: (200 if got.path == "/hagi" else 404, html.encode(), {"Content-Type": "text/html"})
    )
    before = every_bit(root)
    assert client.post("/intake", json={"url": f"{site.url}/hagi"}).status_code == 403  # a local address
    configure(root, allow_hosts=[site.host], agents={"scout": {"actions": {"import": "deny"}}})
    assert client.post("/intake", json={"url": f"{site.url}/hagi"}).status_code == 403
    assert (site.requests, every_bit(root)) == ([], before)
    configure(root, allow_hosts=[site.host])
    first, again = (client.post("/intake", json={"url": f"{site.url}/hagi"}) for _ in "ab")
    assert (first.status_code, again.status_code) == (201, 200)
    (page,) = again.json()["changed"]
    assert page in first.json()["changed"]
    assert all(words in git(root, "show", f"HEAD:{page}") for words in ("imported_by: scout", "glaze crazes"))
    gone = client.post("/intake", json={"url": f"{site.url}/gone"})
    assert (gone.status_code, "answered 404" in gone.text) == (400, True)
    site.answer = lambda _: lambda wire: wire.write(b"not HTTP\r\n\r\n")
    assert client.post("/intake", json={"url": f"{site.url}/broken"}).status_code == 502


def test_bad_requests_get_their_status_and_change_nothing(root, server, client):
    before, add = every_bit(root), "/intake/structured"
    for status, reply in [
        (400, client.post(add, content="{", headers=JSON)),
        (400, client.post(add, content="[" * 100_000, headers=JSON)),
        (400, client.post(add, content=rb'{"title": "\ud800"}', headers=JSON)),
        (400, client.post(add, json=[DRAFT])),
        (400, client.post(add, json=DRAFT | {"agent": "curator"})),
        (400, client.post("/intake", json={"url": str(root / "atlas/zanzibar.md")})),
        (400, client.post("/intake", json={"url": "http://"})),
        (400, client.post(add, json={"title": "x" * 501})),
        (400, client.get("/search")),
        (400, client.get("/search?query=tea&limit=many")),
        (401, client.post(add, json=DRAFT, headers={"Authorization": ""})),
        (401, client.post("/mcp", json={}, headers={"Authorization": "Bearer wrong"})),
        (401, client.get("/openapi.json", headers={"Authorization": "Bearer é".encode()})),
        (403, client.post(add, json=DRAFT, headers={"Origin": "https://example.org"})),
        (403, client.options(add, headers={"Origin": server.url})),
        (403, client.get("/search?query=tea", headers={"Sec-Fetch-Site": "cross-site"})),
        (403, client.get("/health", headers={"Host": "rebound.example"})),
        (200, client.get("/health", headers={"Host": "notes.example:443", "Authorization": ""})),
        (200, client.get("/health", headers={"Host": "[::1]:80"})),
        (404, client.get("/intake/")),
        (405, client.get("/intake")),
        (413, client.post(add, json=DRAFT | {"text": "x" * 2**20})),
        (413, client.post(add, content=iter([b" " * 2**16] * 17), headers=JSON)),
        (415, client.post(add, content=json.dumps(DRAFT), headers={"Content-Type": "text/plain"})),
        (422, client.post(add, json={"title": "Wabi"})),
    ]:
        assert reply.status_code == status, reply.text
    for header, sent in [
        ({"Content-Length": 2**30}, b""),
        ({"Transfer-Encoding": "chunked"}, b"100001\r\n" + b" " * (2**20 + 1)),
    ]:
        with closing(HTTPConnection(server.url.removeprefix("http://"), timeout=20)) as unfinished:
            unfinished.putrequest("POST", "/mcp")
            for name, value in (JSON | header | {"Authorization": client.headers["Authorization"]}).items():
                unfinished.putheader(name, value)
            unfinished.endheaders(sent)
            assert unfinished.getresponse().status == 413
    assert every_bit(root) == before


def test_mcp_acts_as_the_tokens_actor(root, server, client, token):
    configure(root, agents={"keeper": {"private": True}})

    async def session(token, mode):
        async with mcp_by_http(server.url, token, mode=mode) as agent:
            assert "Where things go" in agent.instructions
            found = await agent.call_tool("search", {"query": "tea"})
            added = await agent.call_tool("add", DRAFT)
            return len(found.structured_content["results"]), added.structured_content.get("status")

    client.post("/intake/structured", json=DRAFT)
    assert asyncio.run(session(token, "auto")) == (1, "repeated")
    assert asyncio.run(session(TokenStore(root).make("keeper"), "legacy")) == (2, None)


def test_a_token_is_shown_once_and_ends_when_revoked(root, machine):
    refused = run(root, "serve", "--port", "0")
    assert (refused.returncode, "vault token NAME" in refused.stderr) == (2, True)
    run(root, "token", "scout", "--dry-run")
    token = run(root, "token", "scout").stdout.strip()
    assert run(root, "token", "Scout").returncode == 1
    assert [one["agent"] for one in json.loads(run(root, "token", "--json").stdout)["tokens"]] == ["scout"]
    assert not any(token.encode() in data for data in (files_in(machine) | files_in(root)).values())
    assert TokenStore(root.parent).load_tokens().agent_of(token) is None
    with serving(root) as server, http_client(server.url, token) as client:
        assert client.get("/search?query=tea").status_code == 200
        run(root, "token", "SCOUT", "--revoke")
        assert client.get("/search?query=tea").status_code == 401


def test_a_damaged_token_fails_alone_and_the_owner_is_told_its_file_once(root, token, machine):
    (sound,) = machine.rglob("tokens/*/*.json")
    broken = TokenStore(root).make("other")
    (file,) = set(machine.rglob("tokens/*/*.json")) - {sound}
    damages = ['{"form', '{"format": 1, "agent": "other", "created": "", "sha256": "é"}', '{"format": 2}']
    with (
        serving(root) as server,
        http_client(server.url, token) as client,
        http_client(server.url, broken) as other,
    ):
        for damage in [*damages, None]:
            file.unlink()
            file.write_text(damage) if damage else file.mkdir()
            replies = [one.get("/search?query=tea") for one in (client, other)]
            assert [reply.status_code for reply in replies] == [200, 401]
            assert file.name not in replies[1].text
        server.terminate()
        logged = [line.removeprefix(f"vault: {file} ") for line in server.stdout.read().splitlines()]
    assert [line[:14] for line in logged] == ["is damaged, so", "was written by", "cannot be read"]
    listed = run(root, "token")
    assert (listed.returncode, listed.stdout.split()[1:], str(file) in listed.stderr) == (0, ["scout"], True)
    sound.write_text("")
    refused = run(root, "serve", "--port", "0")
    assert (refused.returncode, str(sound) in refused.stderr, str(file) in refused.stderr) == (2, True, True)


@pytest.mark.parametrize(("address", "warns"), [("192.0.2.1", True), ("::", True), ("::1", False)])
def test_leaving_loopback_gets_a_warning(root, token, monkeypatch, address, warns):
    """The socket is bound nowhere, and only claims the address."""

    class Unbound(socket.socket):
        def getsockname(self):
            return address, 8765

    monkeypatch.setattr(http, "listen", lambda *_: Unbound())
    monkeypatch.setattr(http, "serve_http", lambda *_, **__: None)
    result = CliRunner().invoke(app, ["-C", str(root), "serve", "--host", address])
    assert (result.exit_code, "tokens travel unencrypted" in result.stderr) == (0, warns)


def test_a_busy_port_is_named(root, token):
    with socket.create_server(("127.0.0.1", 0)) as taken:
        port = taken.getsockname()[1]
        refused = run(root, "serve", "--port", str(port))
    assert (refused.returncode, f"port {port} is in use" in refused.stderr) == (2, True)


def test_each_actor_has_a_rate_of_its_own(root, token):
    with (
        serving(root, "--rate", "2") as server,
        http_client(server.url, token) as eager,
        http_client(server.url, TokenStore(root).make("other")) as other,
    ):
        replies = [one.get("/openapi.json") for one in (eager, eager, eager, other)]
    assert [reply.status_code for reply in replies] == [200, 200, 429, 200]
    assert 0 < int(replies[2].headers["Retry-After"]) <= 60
    rate = RateLimiter(2)
    assert [rate.wait("scout", now) for now in (0, 10, 20.5, 60, 61, 70)] == [0, 0, 40, 0, 9, 0]


def test_what_was_acknowledged_survives_a_kill_and_a_retry_doubles_nothing(root, server, token):
    numbers, sent, acknowledged = count(), [], {}

    def send():
        with http_client(server.url, token) as client, suppress(httpx.TransportError):
            while True:
                sent.append(title := uuid.uuid5(uuid.NAMESPACE_URL, str(next(numbers))).hex)
                reply = client.post("/intake/structured", json={"title": title})
                acknowledged[title] = reply.raise_for_status().json()["commit"]

    with ThreadPoolExecutor(4) as pool:
        senders = [pool.submit(send) for _ in range(4)]
        try:
            until(lambda: len(acknowledged) >= 6)
        finally:
            server.kill()
    assert [sender.result() for sender in senders] == [None] * 4
    assert set(acknowledged.values()) <= set(git(root, "rev-list", "HEAD").split())
    with serving(root) as again, http_client(again.url, token) as client:
        for title in sent:
            receipt = client.post("/intake/structured", json={"title": title}).json()
            assert receipt["commit"] == acknowledged.get(title, receipt["commit"])
    added = git(root, "log", "--format=", "--name-only", "--", "intake").split()
    assert Counter(added) == {f"intake/{title}.md": 1 for title in sent}
    assert git(root, "status", "--porcelain") == ""
    with Vault.open(root) as vault:
        assert len(vault.log(agent="scout")) == len(sent)
