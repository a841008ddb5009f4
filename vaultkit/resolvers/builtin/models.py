"""Resolvers for language models. Each answers with JSON that fits the caller's schema, or fails."""

import json
from abc import abstractmethod
from collections.abc import Mapping
from contextlib import suppress
from typing import Any

from vaultkit.resolvers.builtin.dialects import Dialect, json_text
from vaultkit.resolvers.builtin.openai import OpenAiResolver
from vaultkit.resolvers.builtin.tokens import most_tokens, price_of, tokens_used
from vaultkit.resolvers.contract import Answer, Backend, Call, Cost, Resolver, Service, compact_json
from vaultkit.resolvers.errors import BudgetError, ResolverError
from vaultkit.resolvers.router import SIZES
from vaultkit.schema import (
    OBJECT,
    TEXT,
    WORDS,
    Json,
    record,
    schema_error,
    validation_error,
)

ANTHROPIC = Backend(
    "anthropic", "https://api.anthropic.com/v1", "ANTHROPIC_API_KEY", options={"token_prices": ""}
)
LOCAL = Backend("local", key="LOCAL_API_KEY", options={"token_prices": ""}, self_hosted=True)

CONFIDENCE = 0.6  # a model's word alone is below what any repair takes as sure
LEAST_CUT_TOKENS = 1000  # what is left of a question that was cut to half of a 2,048-token context
FRAME_TOKENS = 1000  # room for what a provider puts around a question
MAX_PAID_TOKENS = 100_000  # a longer question may be billed at a higher rate


class LanguageModel(Resolver):
    """Base class of the model providers."""

    input_schema = record(
        {"instructions": WORDS, "text": WORDS, "schema": OBJECT},
        {"max_tokens": {"type": "integer", "minimum": 1, "maximum": 64_000}, "model": WORDS},
    )
    output_schema: Json = {}  # the request brings its own  # noqa: RUF012
    examples = (
        {
            "instructions": "Name the city.",
            "text": "The tea room is in Kyoto.",
            "schema": record({"city": TEXT}),
        },
    )
    deadline_seconds = 120
    health = "/models"
    usual_max_tokens = 4096  # a model's thinking counts too, and a paid call reserves all of it

    dialect: Dialect
    names: tuple[str, ...]  # for each size
    path: str
    usage: tuple[str, str]  # what a reply calls the tokens sent and received

    @abstractmethod
    def body(self, request: Json, schema: Json) -> Json:
        """Return the JSON body to post, for a request whose defaults are filled in."""

    @abstractmethod
    def answer_text(self, reply: Json) -> str:
        """Return the text of the model's answer. One that was refused or cut off is an error."""

    def post(self, body: Json, call: Call) -> Any:
        """Send a question, and return the reply's JSON."""
        return call.request("POST", self.path, json=body).json()

    def worst_case(self, request: Json, service: Service) -> float:
        request = self._complete(request)
        schema = compact_json(self.dialect.sent(request["schema"]))
        sent = most_tokens(request["instructions"], request["text"], schema) + FRAME_TOKENS
        if sent > MAX_PAID_TOKENS:
            raise ResolverError(f"{self.id}: the question is over {MAX_PAID_TOKENS // 1000} KB; shorten it")
        return price_of(request["model"], service).of(sent, request["max_tokens"])

    def resolve(self, request: Json, call: Call) -> Answer:
        request = self._complete(request)
        model, schema = request["model"], request["schema"]
        reply = self.post(self.body(request, self.dialect.sent(schema)), call)
        if call.is_paid and (used := tokens_used(reply, *self.usage)):
            call.charge(price_of(model, call.service).of(*used))
        value = self.dialect.received(_parsed(self.answer_text(reply)), schema)
        if problem := validation_error(value, schema):
            raise ResolverError(f"the model's answer does not fit the schema: {problem}")
        return Answer(value, CONFIDENCE, f"{self.backend.name}/{model}", reply)

    def _complete(self, request: Json) -> Json:
        """Return the request with its defaults, and with a model's name in place of a size."""
        if error := schema_error(request["schema"]):
            raise ResolverError(f"`schema` is no JSON Schema: {error.message[:200]}; correct it")
        wanted = request.get("model", SIZES[0]).strip()
        length = int(request.get("max_tokens", self.usual_max_tokens))
        model = dict(zip(SIZES, self.names, strict=True)).get(wanted.lower(), wanted)
        return {**request, "model": model, "max_tokens": length}


class AnthropicModel(LanguageModel):
    id = "anthropic_model"
    description = "JSON that fits a schema, from one of Anthropic's models"
    backend = ANTHROPIC
    cost = "paid"
    dialect = Dialect()
    names = "claude-haiku-5-5", "claude-sonnet-5-5", "claude-opus-5-5"
    path = "/messages"
    usage = "input_tokens", "output_tokens"

    def authorize(self, key: str, call: Call) -> Mapping[str, str]:
        return {"x-api-key": key, "anthropic-version": "2026-10-21"}

    def body(self, request: Json, schema: Json) -> Json:
        return {
            "model": request["model"],
            "max_tokens": request["max_tokens"],
            "system": request["instructions"],
            "messages": [{"role": "user", "content": request["text"]}],
            "output_config": {"format": {"type": "json_schema", "schema": schema}},
        }

    def answer_text(self, reply: Json) -> str:
        if reply["stop_reason"] != "end_turn":
            raise _stopped(reply["stop_reason"])
        return "".join(block["text"] for block in reply["content"] if block["type"] == "text")


class ChatModel(LanguageModel):
    """Base class of the providers that use OpenAI's chat completions API."""

    path = "/chat/completions"
    usage = "prompt_tokens", "completion_tokens"
    length: str  # what the server calls the limit of an answer

    def body(self, request: Json, schema: Json) -> Json:
        return {
            "model": request["model"],
            self.length: request["max_tokens"],
            "messages": [
                {"role": "system", "content": request["instructions"]},
                {"role": "user", "content": request["text"]},
            ],
            "response_format": {
                "type": "json_schema",
                "json_schema": {"name": "answer", "strict": True, "schema": schema},
            },
        }

    def answer_text(self, reply: Json) -> str:
        choice = reply["choices"][0]
        reason = "refusal" if choice["message"].get("refusal") else choice.get("finish_reason") or "stop"
        if reason != "stop":
            raise _stopped(reason)
        return choice["message"]["content"] or ""


class OpenAiModel(OpenAiResolver, ChatModel):
    id = "openai_model"
    description = "JSON that fits a schema, from one of OpenAI's models"
    dialect = Dialect(requires_all=True)
    names = "gpt-6-luna", "gpt-6.2-sol", "gpt-6.2-sol"
    length = "max_completion_tokens"


class LocalModel(ChatModel):
    id = "local_model"
    description = "JSON that fits a schema, from a server of your own such as Ollama or llama.cpp"
    backend = LOCAL
    dialect = Dialect(("minItems", "maxItems", "minLength", "maxLength"))  # which stop a model that rambles
    names = SIZES  # llama.cpp takes any name
    length = "max_tokens"  # Ollama reads no other
    usual_max_tokens = 8192  # small models think at length

    def missing(self, service: Service) -> list[str]:
        return [] if service.url else ["services.local.url"]

    def is_hosted(self, request: Json, service: Service) -> bool:
        """Also count cloud models as hosted: a local Ollama forwards requests for those."""
        return service.hosted or self._complete(request)["model"].lower().endswith((":cloud", "-cloud"))

    def cost_at(self, service: Service, request: Json | None = None) -> Cost:
        """Count a server as paid if it is someone else's or has prices, unless the model's price is 0."""
        is_hosted = self.is_hosted(request, service) if request else service.hosted
        if not (is_hosted or service.options["token_prices"]):
            return "free"
        with suppress(BudgetError):
            if request and not any(price_of(self._complete(request)["model"], service)):
                return "free"
        return "paid"

    def worst_case(self, request: Json, service: Service) -> float:
        try:
            return super().worst_case(request, service)
        except BudgetError as error:
            advice = "Give 0/0 if it costs nothing, or set `hosted: false` if the server is your own"
            raise BudgetError(f"{error}. {advice}") from None

    def body(self, request: Json, schema: Json) -> Json:
        """Put the schema in the prompt too: these servers enforce it, but don't show it to the model."""
        instructions = (
            f"{request['instructions']}\n\nAnswer with JSON that fits this schema: {compact_json(schema)}"
        )
        return super().body({**request, "instructions": instructions}, schema)

    def post(self, body: Json, call: Call) -> Any:
        try:
            reply = super().post(body, call)
        except ResolverError as error:
            if error.status == 400 and OpenAiModel.length in error.body:  # a proxy to one of OpenAI's models
                renamed = {OpenAiModel.length if key == self.length else key: body[key] for key in body}
                return super().post(renamed, call)
            if error.status != 404:
                raise
            advice = "check that its URL ends in /v1, and name one of its models under `models`"
            raise ResolverError(f"{error}; {advice}", status=404) from None
        if not call.is_paid and self._was_cut(body, reply, call):
            raise ResolverError(
                "the question is longer than the server's context, so the model saw only a part; "
                "shorten it, or enlarge the context (in Ollama: OLLAMA_CONTEXT_LENGTH=32768)"
            )
        return reply

    def _was_cut(self, body: Json, reply: Any, call: Call) -> bool:
        """Return whether the server shortened the question, which Ollama does without saying so.

        It cuts to a fixed length. So a longer question is then counted as the same number of tokens.
        """
        read = tokens_used(reply, "prompt_tokens")
        if not read or read[0] < LEAST_CUT_TOKENS:
            return False
        system, user = body["messages"]
        longer = [system, {**user, "content": f"{user['content']}\n\nThat is all."}]
        try:
            again = super().post({**body, "messages": longer, self.length: 1}, call)
        except ResolverError as error:
            if error.status != 400:  # a server that refuses what is too long cuts nothing
                raise
            return False
        return tokens_used(again, "prompt_tokens") == read


def _stopped(reason: str) -> ResolverError:
    if reason in ("length", "max_tokens"):
        return ResolverError(
            "the model's answer was cut off; raise `max_tokens` or the server's context, or ask for less"
        )
    if reason in ("refusal", "content_filter"):
        return ResolverError("the model refused to answer")
    return ResolverError(f"the model stopped before its answer was whole ({str(reason)[:40]})")


def _parsed(text: str) -> Any:
    try:
        return json.loads(json_text(text))
    except (ValueError, RecursionError):
        raise ResolverError(f"the model's answer is {'not JSON' if text.strip() else 'empty'}") from None


RESOLVERS = (AnthropicModel(), OpenAiModel(), LocalModel())
