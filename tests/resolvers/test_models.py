"""The three providers, the schemas that they are sent, and the router."""

import json

import pytest
from services import anthropic, openai
from serving import in_turn
from support import configure

from vaultkit import VaultError
from vaultkit.resolvers import contract, router
from vaultkit.schema import TEXT, listing, record, validation_error
from vaultkit.sdk import BlockedError, BudgetError, Question, ResolverError, UnavailableError

CITY = Question("Name the city.", "The tea room is in Kyoto.", record({"city": TEXT}))
KYOTO = {"city": "Kyoto"}
REPLY = {"anthropic": anthropic.message, "openai": openai.completion, "local": openai.completion}
COST = {"anthropic": 0.00002, "openai": 0.0002, "local": 0}  # of 100 tokens sent and 20 received
each_provider = pytest.mark.parametrize("provider", REPLY)


@pytest.fixture
def setup(vault_of, serve, monkeypatch):
    monkeypatch.setattr(contract, "FIRST_WAIT", 0.001)

    def make(provider, *replies, models=(), chat=None, budget=None, **settings):
        stand_in, usual = {
            "anthropic": (anthropic.service, {"keys": anthropic.KEY}),
            "openai": (openai.service, {"keys": openai.KEY, "token_prices": "gpt-6-luna = 1/5"}),
            "local": (openai.local, {}),
        }[provider]
        vault, server = vault_of({}), serve(stand_in(chat or in_turn(*replies)))
        service = {"url": server.url + "/v1" * (provider == "local"), **usual, **settings}
        configure(
            vault.root,
            services={provider: service},
            models={"provider": provider, **dict(models)},
            budget={"day": 1} if budget is None else budget,
        )
        return vault.resolvers, server

    return make


@each_provider
def test_an_answer_costs_what_its_usage_says(setup, provider):
    resolvers, _ = setup(provider, REPLY[provider](KYOTO))
    found = resolvers.ask(CITY)
    assert (found.value, found.cost, found.confidence) == (KYOTO, COST[provider], 0.6)
    assert resolvers.budget().spent == COST[provider]


@each_provider
@pytest.mark.parametrize(
    "answer, message",
    [
        ({"city": "Uji"}, "does not fit the schema"),
        ({}, "does not fit the schema"),
        ('{"city": "Ky', "not JSON"),
        ("", "is empty"),
    ],
)
def test_the_callers_whole_schema_is_checked(setup, provider, answer, message):
    resolvers, _ = setup(provider, REPLY[provider](answer))
    with pytest.raises(ResolverError, match=message) as failure:
        resolvers.ask(CITY._replace(schema=record({"city": {**TEXT, "minLength": 4}})))
    assert failure.value.cost == COST[provider]


@pytest.mark.parametrize(
    "provider, reply, message",
    [
        ("anthropic", anthropic.message(KYOTO, "max_tokens"), "cut off"),
        ("anthropic", anthropic.message(KYOTO, "refusal"), "refused"),
        ("anthropic", anthropic.message(KYOTO, "schema_enforcement_failed"), "schema_enforcement_failed"),
        ("openai", openai.completion(KYOTO, "length"), "cut off"),
        ("openai", openai.completion(None, refusal="I can't."), "refused"),
        ("openai", openai.completion(None, "content_filter"), "refused"),
        ("local", openai.completion(KYOTO, "length"), "cut off"),
        ("local", (200, {"choices": []}), "cannot use the reply"),
    ],
)
def test_an_unfinished_answer_fails_and_is_charged(setup, provider, reply, message):
    resolvers, server = setup(provider, reply)
    with pytest.raises(ResolverError, match=message):
        resolvers.ask(CITY)
    assert (resolvers.budget().spent, len(server.requests)) == (COST[provider], 1)


@pytest.mark.parametrize("usage", [None, (-5, 1), ("many", 1)])
def test_without_usage_the_worst_case_is_charged(setup, usage):
    resolvers, server = setup("openai", openai.completion(KYOTO, usage=usage))
    cost = resolvers.ask(CITY).cost
    assert cost >= (len(server.requests[0].body) * 1 + 4096 * 5) / 1e6


def test_an_overloaded_service_is_asked_again_and_an_empty_account_is_not(setup):
    replies = anthropic.error(529, "overloaded_error"), anthropic.message(KYOTO)
    resolvers, server = setup("anthropic", *replies)
    assert (resolvers.ask(CITY).cost, len(server.requests)) == (COST["anthropic"], 2)
    resolvers, server = setup("openai", openai.error(429, "No credit", "insufficient_quota"))
    with pytest.raises(UnavailableError, match="no credit"):
        resolvers.ask(CITY)
    assert len(server.requests) == 1


@each_provider
def test_an_intricate_schema_is_adapted_and_its_answer_restored(setup, provider):
    bowl = record(
        {"name": {**TEXT, "maxLength": 9}, "maker": {"type": ["string", "null"]}},
        {"minimum": {"type": "integer", "minimum": 1}},
    )
    schema = listing({"oneOf": [{"$ref": "#/$defs/bowl"}, TEXT]}, minItems=2, maxItems=3)
    filler = {"minimum": None} if provider == "openai" else {}
    answer = {"answer": [{"name": "Raku", "maker": None, **filler}, "Hagi"]}
    resolvers, server = setup(provider, REPLY[provider](answer))
    found = resolvers.ask(CITY._replace(schema=schema | {"$defs": {"bowl": bowl}}))
    assert found.value == [{"name": "Raku", "maker": None}, "Hagi"]
    assert b"maxItems" in server.requests[0].body  # as a bound, or else in words


PLACE = record({"city": TEXT}, {"ward": TEXT})
CHAIN = record({"city": TEXT}, {"next": {"$ref": "#/definitions/stop", "description": "The next stop"}})


RECURSIVE = [
    ({"$ref": "#/definitions/stop", "definitions": {"stop": CHAIN}}, KYOTO),
    (listing({"anyOf": [PLACE, {"$ref": "#"}]}), [KYOTO, [KYOTO]]),
]


@each_provider
@pytest.mark.parametrize(
    "schema, value",
    [
        (record({"at": {"$ref": "#/definitions/a"}}) | {"definitions": {"a": PLACE}}, {"at": KYOTO}),
        (record({"at": {"allOf": [{"$ref": "#/$defs/a~1b"}]}}) | {"$defs": {"a/b": PLACE}}, {"at": KYOTO}),
        (record({"at": PLACE, "to": {"$ref": "#/properties/at"}}), {"at": KYOTO, "to": KYOTO}),
        (record({"at": {"$ref": "#a"}}) | {"$defs": {"b": PLACE | {"$anchor": "a"}}}, {"at": KYOTO}),
        *RECURSIVE,
    ],
)
def test_references_are_followed_wherever_they_lead(setup, provider, schema, value):
    optional = "next" if "$ref" in schema else "ward"
    answer = json.dumps({"answer": value} if isinstance(value, list) else value)
    if provider == "openai":
        answer = answer.replace('"Kyoto"', f'"Kyoto", "{optional}": null')
    resolvers, server = setup(provider, REPLY[provider](answer))
    if provider == "anthropic" and (schema, value) in RECURSIVE:
        with pytest.raises(ResolverError, match="recursive"):
            resolvers.ask(CITY._replace(schema=schema))
        assert resolvers.budget().spent == 0
        return
    assert resolvers.ask(CITY._replace(schema=schema)).value == value
    body = server.requests[0].json
    sent = body.get("output_config", {}).get("format") or body["response_format"]["json_schema"]
    assert validation_error(json.loads(answer), sent["schema"]) is None
    assert validation_error(json.loads(answer.replace('"Kyoto"', "7")), sent["schema"])


@pytest.mark.parametrize(
    "form",
    [
        "```json\n%s\n```",
        "````jsonc\n%s\n````",
        "``` javascript\n%s\n```",
        "~~~json\n%s\n~~~",
        "Here it is:\r\n```\r\n%s\r\n```\r\nAnything else?",
        '<think>Perhaps ```{"city": "Uji"}```</think>\n```JSON %s```',
        '```json\n%s\n```\nTo read it:\n```python\nprint(answer["city"])\n```',
        '```%s``` and not ```{"city": "Uji"}```',
        "It is a city.</think>%s",
        " %s",
    ],
)
def test_json_is_read_without_its_fence_or_the_thoughts_before_it(setup, form):
    value = {"city": "```Kyoto```"}
    resolvers, _ = setup("local", openai.completion(form % json.dumps(value)))
    assert resolvers.ask(CITY).value == value


@pytest.mark.parametrize("provider", ["openai", "local"])
def test_a_model_has_room_to_think_unless_the_caller_sets_a_limit(setup, provider):
    resolvers, _ = setup(provider, chat=openai.thinking(KYOTO))
    assert resolvers.ask(CITY).value == KYOTO
    with pytest.raises(ResolverError, match="cut off"):
        resolvers.ask(CITY._replace(max_tokens=50))


def test_a_proxy_may_want_the_limit_under_its_newer_name(setup, serve):
    resolvers, _ = setup("local", url=serve(openai_proxy).url)
    assert resolvers.ask(CITY).value == KYOTO


def openai_proxy(request):
    if "max_tokens" in request.json:
        return openai.error(400, "Use 'max_completion_tokens' instead.", "unsupported_parameter")
    return openai.thinking(KYOTO)(request)


def test_an_answer_to_a_question_that_the_server_cut_is_refused(setup):
    resolvers, _ = setup("local", chat=openai.ollama(KYOTO))
    framing = resolvers.ask(CITY._replace(text="tea")).raw["usage"]["prompt_tokens"] - 1
    for tokens in (2050, 4095):
        assert resolvers.ask(CITY._replace(text="tea " * (tokens - framing))).value == KYOTO
    for tokens in (4096, 9000):
        with pytest.raises(ResolverError, match="OLLAMA_CONTEXT_LENGTH"):
            resolvers.ask(CITY._replace(text="tea " * (tokens - framing)))


@pytest.mark.parametrize(
    "settings, message",
    [
        ({"hosted": True}, "price of small is not known.*hosted: false"),
        ({"models": {"small": "big:cloud"}}, "price of big:cloud is not known"),
        ({"token_prices": "small = 1/5", "budget": {}}, "until you set a cap"),
        (
            {"token_prices": "small = 1/5", "budget": {"day": 1, "resolvers": {"local_model": 0.01}}},
            "own cap",
        ),
    ],
)
def test_a_paid_endpoint_that_is_set_up_as_local_is_under_the_cap(setup, settings, message):
    resolvers, server = setup("local", openai.completion(KYOTO), **settings)
    with pytest.raises(BudgetError, match=message):
        resolvers.ask(CITY)
    assert not server.requests


def test_a_paid_local_endpoint_is_charged_and_not_asked_twice(setup):
    replies = openai.completion(KYOTO), (500, {})
    resolvers, server = setup("local", *replies, hosted=True, token_prices="small = 1/5")
    assert resolvers.ask(CITY).cost == 0.0002
    with pytest.raises(ResolverError, match="may have been billed"):
        resolvers.ask(CITY._replace(text="Uji"))
    assert len(server.requests) == 2 and resolvers.budget().spent > 0.04


def test_a_model_without_a_price_is_refused_until_it_has_one(setup):
    newer = {"small": "claude-sonnet-5-6"}
    resolvers, server = setup("anthropic", anthropic.message(KYOTO), models=newer)
    with pytest.raises(BudgetError, match="price of claude-sonnet-5-6 is not known"):
        resolvers.ask(CITY)
    assert not server.requests
    prices = "other=1/1,\n Claude-Sonnet-5-6 = $3 / $15.0,"
    resolvers, _ = setup("anthropic", anthropic.message(KYOTO), models=newer, token_prices=prices)
    assert resolvers.ask(CITY).cost == 0.0006
    resolvers, _ = setup("anthropic", models=newer, token_prices="claude-sonnet-5-6 = 3")
    with pytest.raises(UnavailableError, match="MODEL = INPUT/OUTPUT"):
        resolvers.ask(CITY)


@pytest.mark.parametrize(
    "change, message",
    [
        ({"schema": {"$ref": "#/no"}}, "not in it"),
        ({"schema": {"$ref": "#"}}, "without end"),
        ({"text": "茶" * 40_000}, "over 100 KB"),
        ({"schema": {"type": "town"}}, "no JSON Schema"),
    ],
)
def test_a_bad_question_costs_nothing(setup, change, message):
    resolvers, server = setup("anthropic")
    with pytest.raises(ResolverError, match=message):
        resolvers.ask(CITY._replace(**change))
    assert (server.requests, resolvers.budget().spent) == ([], 0)


def test_a_local_server_must_be_chosen(vault_of):
    vault = vault_of({})
    configure(vault.root, models={"provider": "local"})
    with pytest.raises(UnavailableError, match=r"needs services\.local\.url"):
        vault.resolvers.ask(CITY)


def test_a_local_key_is_optional_and_no_proxy_sees_the_text(setup, serve, monkeypatch):
    proxy = serve(in_turn((502, {})))
    for name in ("no_proxy", "NO_PROXY"):
        monkeypatch.delenv(name, raising=False)
    monkeypatch.setenv("http_proxy", proxy.url)
    resolvers, server = setup("local", openai.completion(KYOTO))
    resolvers.ask(CITY, private=True)
    monkeypatch.setenv("LOCAL_API_KEY", "own-key-0001")
    resolvers.ask(CITY, private=True, again=True)
    assert [one.headers["Authorization"] for one in server.requests] == [None, "Bearer own-key-0001"]
    assert not proxy.requests


def test_a_server_that_passes_questions_on_can_be_marked_as_hosted(setup):
    resolvers, server = setup("local", hosted=True)
    with pytest.raises(BlockedError):
        resolvers.ask(CITY, private=True)
    assert not server.requests


@pytest.mark.parametrize("name", ["gemma4:cloud", "gpt-oss:120b-Cloud"])
def test_private_text_goes_to_no_cloud_model_of_a_local_ollama(vault_of, serve, name):
    vault, server = vault_of({}), serve(openai.local(in_turn(openai.completion(KYOTO)), [name]))
    services = {"local": {"url": f"{server.url}/v1", "token_prices": f"{name} = 0/0"}}
    configure(vault.root, services=services, models={"provider": "local", "small": name})
    with pytest.raises(BlockedError):
        vault.resolvers.ask(CITY, private=True)
    assert not server.requests
    assert vault.resolvers.ask(CITY).source == f"local/{name}"


def test_ollama_needs_one_name(vault_of, serve):
    vault, server = vault_of({}), serve(openai.local(in_turn(openai.completion(KYOTO)), ["qwen3:8b"]))
    services = {"local": {"url": f"{server.url}/v1"}}
    configure(vault.root, services=services, models={"provider": "local"})
    with pytest.raises(ResolverError, match="name one of its models under `models`"):
        vault.resolvers.ask(CITY)
    configure(vault.root, services=services, models={"provider": "Local", "middle": "qwen3:8b"})
    assert vault.resolvers.ask(CITY).source == "local/qwen3:8b"


@pytest.mark.parametrize(
    "change, size",
    [
        ({}, "small"),
        ({"task": "classify"}, "small"),
        ({"task": "Judge"}, "middle"),
        ({"task": "unheard of"}, "middle"),
        ({"task": "write"}, "large"),
        ({"text": "x" * 12_001}, "middle"),
        ({"instructions": "x" * 12_001}, "middle"),
        ({"schema": record({f"part{n}": TEXT for n in range(99)})}, "middle"),
        ({"task": "summarize", "max_tokens": 4000}, "large"),
        ({"task": "write", "max_tokens": 4000}, "large"),
    ],
)
def test_the_request_alone_picks_a_size(change, size):
    assert router.route(CITY._replace(**change)) == size


def test_a_call_overrules_the_run_which_overrules_the_router(setup, monkeypatch):
    resolvers, _ = setup("anthropic", anthropic.message(KYOTO), models={"middle": "claude-haiku-5-5"})

    def asked(**change):
        return resolvers.ask(CITY._replace(**change)).source.removeprefix("anthropic/claude-")

    assert [asked(), asked(task="judge"), asked(task="write")] == ["haiku-5-5", "haiku-5-5", "opus-5-5"]
    monkeypatch.setenv("VAULTKIT_MODEL", " Large ")
    assert [asked(), asked(model="small")] == ["opus-5-5", "haiku-5-5"]
    monkeypatch.setenv("VAULTKIT_MODEL", "claude-sonnet-5-5")
    assert asked() == "sonnet-5-5"


@pytest.mark.parametrize(
    "models, message",
    [
        ({"small": "a"}, "should have a provider"),
        ({"provider": "ollama"}, "one of: anthropic, openai, local"),
    ],
)
def test_a_wrong_models_section_is_explained(vault_of, models, message):
    vault = vault_of({})
    configure(vault.root, models=models)
    with pytest.raises(VaultError, match=message):
        vault.resolvers.ask(CITY)
