"""The resolver for Perplexity's Agent API, which answers from a web search and lists the sources."""

import json
from collections.abc import Iterator
from contextlib import suppress
from typing import Any

from vaultkit.resolvers.builtin.dialects import json_text
from vaultkit.resolvers.contract import DAY, Answer, Backend, Call, Resolver, Service, compact_json
from vaultkit.resolvers.errors import ResolverError
from vaultkit.schema import TEXT, WORDS, Json, listing, record, validation_error

PERPLEXITY = Backend(
    "perplexity",
    "https://api.perplexity.ai/v1",
    "PERPLEXITY_API_KEY",
    prices={"search": 0.0025, "input": 0.25, "output": 2.50},  # a search, and a million tokens
    options={"model": "perplexity/sonar"},
)

USUAL = {"searches": 1, "search_tokens": 4000, "max_tokens": 1024}


class PerplexityQuery(Resolver):
    id = "perplexity_query"
    description = "Answer a question from a web search, and list the sources that were found."
    backend = PERPLEXITY
    cost = "paid"
    input_schema = record(
        {"query": {**WORDS, "maxLength": 20_000}},
        {
            "instructions": {**WORDS, "maxLength": 20_000},
            "schema": {"type": "object", "$ref": "https://json-schema.org/draft/2020-12/schema"},
            "searches": {"type": "integer", "minimum": 1, "maximum": 10},
            "search_tokens": {"type": "integer", "minimum": 256, "maximum": 100_000},
            "max_tokens": {"type": "integer", "minimum": 16, "maximum": 8192},
        },
    )
    output_schema = record(
        {
            "text": TEXT,
            "sources": listing(record({"url": WORDS, "title": TEXT, "date": TEXT}, {"snippet": TEXT})),
        },
        {"data": {"description": "The text as JSON, if it fits the request's schema."}},
    )
    examples = ({"query": "When was the Taian tea room built?"},)
    cache_seconds = 30 * DAY
    deadline_seconds = 90

    def worst_case(self, request: Json, service: Service) -> float:
        """Price each turn's prompt at a token a byte, plus all earlier search results."""
        searches, found, written = (request.get(key, usual) for key, usual in USUAL.items())
        prompt = request["query"] + request.get("instructions", "") + compact_json(request.get("schema", ""))
        read = (searches + 1) * (len(prompt.encode()) + found * searches / 2)
        prices = service.prices
        tokens = (read * prices["input"] + written * prices["output"]) / 1e6
        return float(searches * prices["search"] + tokens)

    def resolve(self, request: Json, call: Call) -> Answer:
        reply = call.request("POST", "/agent", json=_body({**USUAL, **request}, call.service)).json()
        match reply:
            case {"usage": {"cost": {"total_cost": int() | float() as cost}}}:
                call.charge(cost)
        if reply["status"] != "completed":
            why = (reply.get("error") or {}).get("message") or "no reason was given"
            raise ResolverError(f"the answer is {str(reply['status'])[:20]}: {why[:200]}")
        messages = [item for item in reply["output"] if item.get("type") == "message"]
        parts = messages[-1]["content"] if messages else []  # an earlier one only announces a search
        text = "".join(part["text"] for part in parts if part.get("type") == "output_text")
        if not text.strip():
            return Answer(None, 0, raw=reply)
        value: dict[str, Any] = {"text": text, "sources": list(_sources(reply["output"]))}
        with suppress(ValueError, RecursionError):
            data = json.loads(json_text(text), parse_constant=lambda _: None)
            if "schema" in request and not validation_error(data, request["schema"]):
                value["data"] = data
        return Answer(value, 0.7 if value["sources"] else 0.3, raw=reply)


def _body(request: Json, service: Service) -> Json:
    """Return the request body. It names the model, since `effort` may pick one at another price."""
    body = {
        "model": service.options["model"],
        "input": request["query"],
        "tools": [{"type": "web_search", "max_tokens": request["search_tokens"]}],
        "tool_choice": "required",
        "max_steps": request["searches"],
        "max_output_tokens": request["max_tokens"],
        "store": False,
    }
    if "instructions" in request:
        body["instructions"] = request["instructions"]
    if "schema" in request:
        named = {"name": "answer", "schema": request["schema"]}
        body["response_format"] = {"type": "json_schema", "json_schema": named}
    return body


def _sources(output: list[Json]) -> Iterator[Json]:
    for item in output:
        for found in (item.get("results") or ()) if item.get("type") == "search_results" else ():
            if str(found.get("url") or "").strip():
                yield {key: str(found.get(key) or "") for key in ("url", "title", "date", "snippet")}


RESOLVERS = (PerplexityQuery(),)
