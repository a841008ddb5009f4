"""What a resolver is, and what it answers."""

from __future__ import annotations

import datetime
import json
from abc import ABC, abstractmethod
from collections.abc import Mapping, Sequence
from types import MappingProxyType
from typing import TYPE_CHECKING, Any, Literal, NamedTuple, TypeAlias

if TYPE_CHECKING:
    from vaultkit.resolvers.network.call import Call
    from vaultkit.resolvers.network.http import Reply

Json: TypeAlias = Mapping[str, Any]
Cost: TypeAlias = Literal["free", "rate-limited", "paid"]
Trouble: TypeAlias = Literal["throttled", "key", "busy", "unknown", "refused"]

HOUR, DAY = 3600, 86400
ID = r"[a-z][a-z0-9_]{0,63}"  # of a resolver

_TROUBLES: Mapping[int, Trouble] = {401: "key", 402: "key", 429: "throttled", 503: "busy", 529: "busy"}


class Backend(NamedTuple):
    """A service, as it is unless the machine's config says otherwise."""

    name: str
    url: str = ""
    key: str = ""  # the environment variable that holds its keys, if it needs any
    variables: tuple[str, ...] = ()  # the other secrets that it needs
    prices: Mapping[str, float] = MappingProxyType({})  # in US dollars
    options: Mapping[str, str] = MappingProxyType({})  # settings that are no secret, such as a model's name
    self_hosted: bool = False  # whether the user may run it, so that private text may go there
    endpoints: Mapping[str, str] = MappingProxyType({})  # its URLs on other hosts, by their settings' names

    @property
    def secrets(self) -> tuple[str, ...]:
        """Every environment variable that it reads."""
        return (self.key, *self.variables) if self.key else self.variables


VAULT = Backend("vault", self_hosted=True)  # for resolvers that read the vault, and send nothing
WEB = Backend("web")  # for resolvers that fetch the URL that they are given


class Service(NamedTuple):
    """A backend as this machine has it."""

    backend: Backend
    url: str
    keys: tuple[str, ...]
    variables: Mapping[str, str]
    prices: Mapping[str, float]
    options: Mapping[str, str]
    hosted: bool
    endpoints: Mapping[str, str] = MappingProxyType({})

    def __repr__(self) -> str:
        return f"Service({self.backend.name!r})"


class Answer(NamedTuple):
    """What `resolve` returns. A value of None means that there is nothing to find."""

    value: Any
    confidence: float = 1.0
    source: str = ""  # a URL, or by default the backend's name
    raw: Any = None  # what the service sent, as JSON
    cacheable: bool = True


class Resolution(NamedTuple):
    """An answer that has been validated and paid for."""

    resolver: str
    value: Any
    confidence: float
    source: str
    time: datetime.datetime  # when the service answered
    cost: float  # US dollars that this call spent
    raw: Any
    path: str = "direct"  # or "fallback"
    cached: bool = False


class Question(NamedTuple):
    """A request to a language model, whose answer must fit the schema."""

    instructions: str
    text: str
    schema: Json
    max_tokens: int = 1024
    task: str = "extract"  # or classify, summarize, judge, write: a hint for the router
    model: str | None = None  # small, middle, large or a model's name, in place of the router's choice


class Resolver(ABC):
    """One kind of look-up. The registry adds validation, deadline, retries, cache, metrics and budget."""

    id: str
    description: str = ""
    backend: Backend
    cost: Cost = "free"
    input_schema: Json
    output_schema: Json
    examples: Sequence[Json] = ()  # requests, for `vault resolvers test`
    cache_seconds: float = DAY
    deadline_seconds: float = 30
    interval_seconds: float = 0  # the least time between two requests with one key
    fallback: str | None = None  # the model to ask when there is no answer: a size, or a name
    health: str | None = None  # a path that answers 2xx, free of charge, when the service is up

    @abstractmethod
    def resolve(self, request: Json, call: Call) -> Answer:
        """Answer a request that fits `input_schema`. Reach the network only through `call`."""

    def missing(self, service: Service) -> list[str]:
        """What the user must supply before this can run."""
        backend = self.backend
        keys = [backend.key] if backend.key and not service.keys else []
        return [*keys, *(name for name in backend.variables if name not in service.variables)]

    def available(self, service: Service) -> bool:
        return not self.missing(service)

    def is_hosted(self, request: Json, service: Service) -> bool:
        """Whether the request would reach someone else's machine, where no private text may go."""
        return service.hosted

    def worst_case(self, request: Json, service: Service) -> float:
        """The most that a paid call can cost. This much is reserved before it starts."""
        return service.prices["call"]

    def fingerprint(self, request: Json) -> object:
        """What makes two requests the same one, as JSON. A request that names a file adds its hash."""
        return request

    def authorize(self, key: str, call: Call) -> Mapping[str, str]:
        """The headers that prove who asks."""
        return {"Authorization": f"Bearer {key}"} if key else {}

    def authorize_query(self, key: str, call: Call) -> Mapping[str, str]:
        """The query parameters that prove who asks, for a service that takes its key in the URL."""
        return {}

    def trouble(self, reply: Reply) -> Trouble:
        """What an error reply means. After `unknown` the work may have been done, and billed."""
        return _TROUBLES.get(reply.status, "unknown" if reply.status >= 500 else "refused")

    def question(self, request: Json) -> Question:
        """What the fallback model is asked."""
        return Question(self.description, json.dumps(request, ensure_ascii=False), self.output_schema)

    def from_model(self, request: Json, value: Any) -> Any:
        """The value to give for the fallback model's answer. This is the place to drop what it invented."""
        return value
