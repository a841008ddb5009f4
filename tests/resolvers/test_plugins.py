"""Both kinds of plugin, starting from the manual's own examples, and the contract suite."""

import json
import logging
import re
import sys
import tomllib
from pathlib import Path

import pytest
import yaml
from support import configure, write
from support import vault as command

from vaultkit import VaultError
from vaultkit.resolvers.config import load_service
from vaultkit.resolvers.plugins.reading import read_plugin
from vaultkit.schema import TEXT, record, validation_error
from vaultkit.sdk import Answer, Backend, BlockedError, Resolver, ResolverError

MANUAL = (Path(__file__).parents[2] / "docs/reference/resolvers.md").read_text(encoding="utf-8")
CONFIG, GLOSSARY = re.findall(r"(?s)```yaml\n(.*?)```", MANUAL)
KEY = "glossary-key-1"


def example(language):
    return re.search(rf"(?s)```{language}\n(.*?)```", MANUAL)[1]


def changed(**keys):
    return yaml.safe_dump(yaml.safe_load(GLOSSARY) | keys)


def glossary(request):
    if request.headers["X-Api-Key"] != KEY:
        return 401, {}
    replies = {
        "/v1/status": {},
        "/v1/terms/wabi": {"senses": [{"text": "Plain beauty"}], "page": "https://example.org/wabi"},
        "/v1/terms/mu": {"senses": []},
        "/v1/terms/odd": {"error": "odd"},
    }
    return (200, replies[request.path]) if request.path in replies else (404, {})


def echo(request):
    return 200, {"senses": [{"text": request.path}]}


@pytest.fixture
def setup(vault_of, serve, machine):
    def make(text=GLOSSARY, answer=glossary, budget=None, **service):
        write(machine / "config/vaultkit/resolvers", {"glossary.yaml": text})
        vault, server = vault_of({}), serve(answer)
        services = {"tea_glossary": {"url": f"{server.url}/v1", "keys": [KEY], **service}}
        configure(vault.root, services=services, budget={"day": 1} if budget is None else budget)
        return vault, server

    return make


def define(vault, term="wabi", **more):
    return vault.resolvers.run("tea_glossary", {"term": term, **more})


def statuses(vault, name="tea_glossary", **options):
    return {verdict.check: verdict.status for verdict in vault.resolvers.test(name, **options)}


@pytest.mark.parametrize("encoding", ["utf-8", "utf-8-sig", "utf-16"])
def test_the_manuals_yaml_plugin_runs(setup, encoding):
    vault, server = setup(GLOSSARY.replace("\n", "\r\n").encode(encoding))
    found = define(vault)
    assert (found.value, found.source, found.cost) == ("Plain beauty", "https://example.org/wabi", 0.002)
    assert (server.requests[0].query, server.requests[0].headers["Authorization"]) == ({"lang": "en"}, None)
    assert define(vault, "mu").value is define(vault, "unknown").value is None
    with pytest.raises(ResolverError, match=r"nothing where the plugin's `reply\.value` points"):
        define(vault, "odd")


def test_the_manuals_python_plugin_runs(vault_of, serve, tmp_path, monkeypatch):
    ((group, points),) = tomllib.loads(example("toml"))["project"]["entry-points"].items()
    files = {
        "kilns.py": example("python"),
        "kilns-1.dist-info/METADATA": "Metadata-Version: 2.1\nName: kilns\nVersion: 1\n",
        "kilns-1.dist-info/entry_points.txt": f"[{group}]\nbad = kilns:NONE\nkilns = {points['kilns']}\n",
    }
    monkeypatch.syspath_prepend(write(tmp_path / "site", files))
    vault, server = vault_of({}), serve(lambda _: (200, {"town": "Kyoto"}))
    configure(vault.root, services={"kilns": {"url": server.url, "keys": KEY}})
    assert vault.resolvers.run("kiln_lookup", {"name": "Raku"}).value == "Kyoto"
    assert server.requests[0].headers["Authorization"] == f"Bearer {KEY}"
    assert statuses(vault, "kiln_lookup")["example 1"] == "passed"
    assert "has no attribute 'NONE'" in vault.resolvers.problems()["kilns:NONE"]
    del sys.modules["kilns"]


def test_the_manuals_config_is_valid(vault_of):
    vault = vault_of({})
    configure(vault.root, **yaml.safe_load(CONFIG)["vaults"]["~/notes"])
    assert vault.resolvers.budget().resolvers["x_search_all"].cap == 0.25
    assert {row.id for row in vault.resolvers.listed() if row.available} >= {"x_search_all"}


def test_values_stay_data(setup):
    request = {"path": "/terms/$term", "query": {"lang": "$language"}, "headers": {"X-Lang": "$language"}}
    vault, server = setup(changed(request=request), echo)
    found = define(vault, "a/b?c#d@e %2e$term", language="x&y=$GLOSSARY_API_KEY")
    assert found.value == "/v1/terms/a%2Fb%3Fc%23d%40e%20%252e%24term"
    assert server.requests[0].query == {"lang": "x&y=$GLOSSARY_API_KEY"}
    for term in ("", ".", "..", "../admin", "a\\..\\b"):
        with pytest.raises(ResolverError, match="goes into a path"):
            define(vault, term)
    with pytest.raises(ResolverError, match="one line of ASCII"):
        define(vault, language="en\r\nX-Admin: 1")
    assert (len(server.requests), vault.resolvers.budget().spent) == (1, 0.002)


def test_a_body_keeps_types_and_a_key_in_the_query_rotates_unlogged(setup, caplog):
    caplog.set_level(logging.INFO)
    fields = {"term": {}, "tags": {}, "unset": {}}
    body = {"q": ["$tags", "$$${term}!"], "left out": "$unset", "team": "$TEAM", "n": 2, "lang": "no"}
    request = {"method": "POST", "query": {"key": "$GLOSSARY_API_KEY", "tag": "$tags"}, "body": body}
    text = changed(
        request=request,
        input_schema={"properties": fields},
        variables=["TEAM"],
        reply={"value": {"path": "/senses/0/text", "other": "/other"}},
        output_schema={"type": "object"},
    )
    vault, server = setup(text.replace("'no'", "no"), echo, keys=[KEY, "second"], variables={"TEAM": "tea"})
    assert define(vault, '"', tags=[1, "a"]).value == define(vault).value == {"path": "/v1"}
    first, second = server.requests
    assert first.json == {"q": [[1, "a"], '$"!'], "team": "tea", "n": 2, "lang": "no"}
    assert (first.query, second.query) == ({"key": KEY, "tag": ["1", "a"]}, {"key": "second"})
    assert KEY not in caplog.text


def test_a_list_in_the_query_keeps_the_fields_that_it_names(setup):
    query = {"tag": ["tea", "$term"], "in": ["$language"], "key": "$GLOSSARY_API_KEY"}
    vault, server = setup(changed(request={"query": query, "headers": {"X-Terms": ["$term"]}}), echo)
    define(vault)
    assert server.requests[0].query == {"tag": ["tea", "wabi"], "in": "en", "key": KEY}
    assert server.requests[0].headers["X-Terms"] == '["wabi"]'


def test_a_version_in_the_query_or_a_header_is_sent_as_typed(setup):
    text = changed(request={"query": {"v": "VERSION"}, "headers": {"X-Version": "VERSION"}})
    vault, server = setup(text.replace("VERSION", "2.10"), echo)
    define(vault)
    assert (server.requests[0].query, server.requests[0].headers["X-Version"]) == ({"v": "2.10"}, "2.10")


def test_a_fallback_follows_references_in_the_output_schema(setup):
    schema = {"$ref": "#/$defs/sense", "$defs": {"sense": {"type": "string"}}}
    vault, _ = setup(changed(output_schema=schema, fallback="small"))
    asked = vault.resolvers.get("tea_glossary").question({"term": "mu"}).schema
    assert not validation_error({"value": "Nothing"}, asked)
    assert "is not" in validation_error({"value": 1}, asked)


def test_a_yaml_plugin_may_fall_back_on_a_model(setup, serve):
    vault, server = setup(changed(fallback="small"))
    said = {"choices": [{"message": {"content": '{"value": "Nothing"}'}, "finish_reason": "stop"}]}
    services = {
        "tea_glossary": {"url": f"{server.url}/v1", "keys": KEY},
        "local": {"url": serve(lambda _: (200, said)).url},
    }
    configure(vault.root, services=services, budget={"day": 1}, models={"provider": "local"})
    found = define(vault, "mu")
    assert (found.value, found.path, found.confidence) == ("Nothing", "fallback", 0.6)
    assert vault.resolvers.usage()[-1][:4] == ("tea_glossary", 1, 0, 1)


@pytest.mark.parametrize(
    ("old", "new", "message"),
    [
        ("format: 1", "format: 2", ":1: format should be 1"),
        ("price:", "prise:", ":5: prise is not a setting; did you mean price"),
        ("price: 0.002", "", ":4: cost should be `paid` exactly when"),
        ("cost: paid", "cost: free", ":4: cost should be `paid` exactly when"),
        ("glossary.example.org", "$term", ":6: url should be an address"),
        ("key: GLOSSARY_API_KEY", "key: abc123", ":7: key should name an environment variable"),
        ("/terms/$term", "@$term", ":9: invalid YAML"),
        ("/terms/$term", "$term", ":9: request.path should be a path that starts with '/'"),
        ("/terms/$term", "/terms/{term}", ":9: request.path should say $term"),
        ("/terms/$term", "/$HOME", ":9: request.path cannot use $HOME; it can use: $term, $language"),
        ("$language", "5$", ":10: request.query.lang has a '$' that starts no name"),
        ("X-Api-Key", "Host", ":11: request.headers.Host is not a header"),
        ("/senses/0/text", "senses.text", ":13: reply.value should be a JSON pointer"),
        ("term: {type: string}", "term: {type: text}", ":18: input_schema.properties.term.type is not valid"),
        ("{term: wabi}", "{word: wabi}", ":24: examples has one that does not fit"),
        ("{term: wabi}", "!!python/object/apply:os.getpid []", ":24: examples has a YAML tag"),
        ("{term: wabi}", "&a [*a, *a]", ":24: examples is past the limit"),
        ("output_schema: {type: string}", "", ":1: the file should have output_schema"),
    ],
)
def test_a_flaw_is_told_with_its_line(tmp_path, old, new, message):
    with pytest.raises(VaultError, match=re.escape(f"a.yaml{message}")):
        read_plugin(write(tmp_path, {"a.yaml": GLOSSARY.replace(old, new)}) / "a.yaml")


@pytest.mark.parametrize(
    ("old", "new", "message"),
    [
        ("tea_glossary", "wayback_snapshot", "another resolver is already named"),
        ("tea_glossary", "google", "another service is already named"),
        ("tea_glossary", "vault", "another service is already named"),
        ("GLOSSARY_API_KEY", "OPENAI_API_KEY", "belongs to openai"),
    ],
)
def test_a_plugin_takes_nothing_from_a_built_in(setup, old, new, message):
    vault, _ = setup(GLOSSARY.replace(old, new))
    assert any(message in problem for problem in vault.resolvers.problems().values())
    assert vault.resolvers.service("wayback_snapshot").url == "https://archive.org"


class Plain(Resolver):
    id = "plain"
    description = "Asks for a path"
    backend = Backend("plain", key="PLAIN_API_KEY")
    input_schema = record({"path": TEXT})
    output_schema = {"type": "integer"}  # noqa: RUF012
    examples = ({"path": "/"},)

    def __init__(self, **traits):
        vars(self).update(traits)

    def resolve(self, request, call):
        return Answer(call.request("GET", request["path"]).status)


@pytest.fixture
def plain(vault_of, serve):
    def make(answer=echo, **traits):
        vault, server = vault_of({}), serve(answer)
        configure(vault.root, services={"plain": {"url": server.url, "keys": KEY}})
        vault.resolvers.register(Plain(**traits))
        return vault, server

    return make


def test_a_key_goes_to_no_other_host(plain, serve):
    (vault, server), other = plain(), serve(echo)
    for path in (f"{other.url}/a", f"@{other.host}/a"):
        with pytest.raises(BlockedError, match="not one of plain's own"):
            vault.resolvers.run("plain", {"path": path})
    assert vault.resolvers.run("plain", {"path": f"{server.url}/a"}).value == 200
    assert not other.requests


def test_a_request_without_the_key_may_be_throttled(plain):
    vault, _ = plain(lambda _: (429, {}, {"Retry-After": 600}))
    with pytest.raises(ResolverError, match="asks for a pause"):
        vault._wiring.registry.call("plain").request("GET", "/", authorized=False)


def test_a_proxy_never_sees_a_request_to_this_machine(plain, serve, monkeypatch):
    (vault, _), proxy = plain(), serve(echo)
    monkeypatch.setenv("http_proxy", proxy.url)
    monkeypatch.setenv("no_proxy", "example.org")
    assert vault.resolvers.run("plain", {"path": "/"}).value == 200
    assert not proxy.requests


@pytest.mark.parametrize(
    ("check", "traits"),
    [
        ("schemas", {"output_schema": {"type": "whole"}}),
        ("examples", {"examples": ()}),
        ("examples", {"examples": [{"path": 1}]}),
        ("bad input", {"input_schema": {"type": "object"}}),
        ("availability", {"available": lambda _: True}),
        ("worst case", {"cost": "paid"}),
        ("worst case", {"cost": "paid", "worst_case": lambda *_: 0}),
        ("health", {"health": "/down"}),
        ("example 1", {"output_schema": {"type": "string"}}),
    ],
)
def test_each_check_can_fail(plain, check, traits):
    vault, _ = plain(lambda request: (404 if request.path == "/down" else 200, {}), **traits)
    assert statuses(vault, "plain")[check] == "failed"


def test_the_suite_sends_and_spends_only_when_asked(setup):
    vault, server = setup(budget={"day": 0.003})
    assert set(statuses(vault, offline=True).values()) == {"passed"} and not server.requests
    assert (statuses(vault)["example 1"], [one.path for one in server.requests]) == (
        "skipped",
        ["/v1/status"],
    )
    assert set(statuses(vault, paid=True).values()) == {"passed"}
    assert statuses(vault, paid=True)["example 1"] == "skipped"
    assert vault.resolvers.budget().spent == 0.002


def test_every_built_in_loads_keeps_the_contract_and_is_in_the_manual(vault_of):
    registry = vault_of({}).resolvers
    names = [row.id for row in registry.listed()]
    verdicts = [verdict for name in names for verdict in registry.test(name, offline=True)]
    assert [verdict for verdict in verdicts if verdict.status == "failed"] == []
    assert registry.problems() == {}
    assert set(names) == set(re.findall(r"(?m)^\| `(\w+)` \| (?:free|rate-limited|paid) \|", MANUAL))


@pytest.mark.parametrize(
    ("name", "hint"),
    [("tea_glosary", "did you mean tea_glossary"), ("perplexity", "binds"), ("text_to_entities", "binds")],
)
def test_a_cap_that_binds_nothing_stops_paid_calls(setup, name, hint):
    vault, server = setup(budget={"day": 1, "resolvers": {name: 0}})
    with pytest.raises(VaultError, match=rf"config\.yaml:1: .*{name} is not a paid resolver.*{hint}"):
        define(vault)
    assert not server.requests


def test_a_misspelt_service_or_price_is_an_error(vault_of):
    vault = vault_of({})
    configure(vault.root, services={"waybak": {"keys": KEY}})
    with pytest.raises(VaultError, match="waybak is not a service; did you mean wayback"):
        vault.resolvers.service("wayback_snapshot")
    configure(vault.root, services={"plain": {"prices": {"call": 1}}})
    with pytest.raises(VaultError, match="plain has no prices"):
        load_service(vault.root, Plain.backend)


def test_the_commands(setup, machine):
    root = setup()[0].root
    done = command(root, "resolvers", "run", "tea_glossary", stdin='\ufeff{"term": "wabi"}\r\n')
    assert (done.returncode, json.loads(done.stdout)["value"]) == (0, "Plain beauty")
    for request, message in (("{term: wabi}", "not valid JSON"), (" " * 2**20 + "{}", "limit of 1 MB")):
        done = command(root, "resolvers", "run", "tea_glossary", stdin=request)
        assert done.returncode == 2 and message in json.loads(done.stdout)["error"]
    assert re.search(r"tea_glossary +1 +0 +0 +0 +0", command(root, "resolvers", "log").stdout)
    assert "spent $0.002 of $1.00" in command(root, "budget").stdout
    assert KEY not in (shown := command(root, "resolvers", "show", "tea_glossary").stdout)
    assert yaml.safe_load(shown)["prices"] == {"call": 0.002}
    assert "skipped example 1: it costs money" in command(root, "resolvers", "test", "tea_glossary").stdout

    write(machine / "config/vaultkit/resolvers", {"broken.yml": "id: ["})
    done = command(root, "resolvers", "--json")
    listed = json.loads(done.stdout)
    assert done.returncode == 1 and "broken.yml:1: invalid YAML" in listed["problems"][-1]
    assert [row["available"] for row in listed["resolvers"] if row["id"] == "tea_glossary"] == [True]


def test_the_lines_that_budget_prints_set_a_cap(vault_of, machine):
    vault = vault_of({})
    write(machine, {"config/vaultkit/config.yaml": command(vault.root, "budget").stdout.partition("\n\n")[2]})
    assert vault.resolvers.budget().cap == 1
