"""The resolver API: the `Resolver` base class, its values, and the `Call` through which it sends requests.

`Resolver` and `Call` refer to each other, so they share this module. `vaultkit.sdk` exports its public names.
"""

from __future__ import annotations

import datetime
import json
import logging
import time
from abc import ABC, abstractmethod
from collections.abc import Callable, Collection, Mapping, Sequence
from types import MappingProxyType
from typing import Any, Literal, NamedTuple, TypeAlias, TypeVar
from urllib.parse import quote, quote_plus

import httpx
import stamina

from vaultkit.checks.view import View
from vaultkit.resolvers.errors import (
    BlockedError,
    ResolverError,
    ThrottledError,
    TransientError,
    UnavailableError,
)
from vaultkit.resolvers.network import http
from vaultkit.resolvers.network.guard import LOOPBACK
from vaultkit.resolvers.network.http import BrokenError, Reply
from vaultkit.resolvers.network.keys import Keys
from vaultkit.resolvers.state import ResolverState
from vaultkit.schema import Json

T = TypeVar("T")
Cost: TypeAlias = Literal["free", "rate-limited", "paid"]
Trouble: TypeAlias = Literal["throttled", "key", "busy", "unknown", "refused"]

HOUR, DAY = 3600, 86400
ID = r"[a-z][a-z0-9_]{0,63}"  # of a resolver

_TROUBLES: Mapping[int, Trouble] = {401: "key", 402: "key", 429: "throttled", 503: "busy", 529: "busy"}

ATTEMPTS = 3
FIRST_WAIT = 0.25  # seconds, which double with each attempt
THROTTLE_SECONDS = 2.0  # when the service does not say
SHORTEST_SECRET = 6  # a shorter value, such as a region's code, would be found in any text

logging.getLogger("stamina").addHandler(logging.NullHandler())  # the registry keeps its own log


class Backend(NamedTuple):
    """A service's name and default settings, which the machine's config can override."""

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
        """The names of all the environment variables that it reads."""
        return (self.key, *self.variables) if self.key else self.variables


VAULT = Backend("vault", self_hosted=True)  # for resolvers that read the vault, and send nothing
WEB = Backend("web")  # for resolvers that fetch the URL that they are given


class Service(NamedTuple):
    """A backend with this machine's URL, keys, prices and options."""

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
    """A validated answer, with its source and cost."""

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
    max_tokens: int | None = None  # of thinking and answer together; by default the provider's limit
    task: str = "extract"  # or classify, summarize, judge, write: a hint for the router
    model: str | None = None  # small, middle, large or a model's name, in place of the router's choice


class Resolver(ABC):
    """Base class of a lookup. The registry adds validation, deadline, retries, cache, metrics and budget."""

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
        """Return the names of the keys and settings that the user must still supply."""
        backend = self.backend
        keys = [backend.key] if backend.key and not service.keys else []
        return [*keys, *(name for name in backend.variables if name not in service.variables)]

    def available(self, service: Service) -> bool:
        """Return whether it has everything that it needs to run."""
        return not self.missing(service)

    def is_hosted(self, request: Json, service: Service) -> bool:
        """Return whether the request would reach someone else's machine, where no private text may go."""
        return service.hosted

    def cost_at(self, service: Service, request: Json | None = None) -> Cost:
        """Return `cost`, unless that depends on how the service is set up, or on the request."""
        return self.cost

    def worst_case(self, request: Json, service: Service) -> float:
        """Return the most that a paid call can cost. This much is reserved before it starts."""
        return service.prices["call"]

    def fingerprint(self, request: Json) -> object:
        """Return the request's cache key, as JSON. A request that names a file adds its hash."""
        return request

    def authorize(self, key: str, call: Call) -> Mapping[str, str]:
        """Return the authentication headers."""
        return {"Authorization": f"Bearer {key}"} if key else {}

    def authorize_query(self, key: str, call: Call) -> Mapping[str, str]:
        """Return the authentication parameters, for a service that takes its key in the URL."""
        return {}

    def trouble(self, reply: Reply) -> Trouble:
        """Classify an error reply. After `unknown` the work may have been done, and billed."""
        return _TROUBLES.get(reply.status, "unknown" if reply.status >= 500 else "refused")

    def question(self, request: Json) -> Question:
        """Return the question for the fallback model."""
        return Question(self.description, json.dumps(request, ensure_ascii=False), self.output_schema)

    def from_model(self, request: Json, value: Any) -> Any:
        """Convert the fallback model's answer to the output value, dropping anything it invented."""
        return value


class Call:
    """A resolver's HTTP client for one lookup. It adds keys, retries and a deadline, and tracks the cost."""

    def __init__(
        self,
        resolver: Resolver,
        service: Service,
        state: ResolverState,
        allowed: Collection[str],
        view: Callable[[], View],
    ) -> None:
        self.service = service
        self.deadline = time.monotonic() + resolver.deadline_seconds
        self.is_paid = resolver.cost == "paid"
        self.spent: float | None = None  # None while it is not known
        self._resolver, self._state, self._allowed, self._view = resolver, state, allowed, view
        self._keys = Keys(state, service.backend.name, resolver.id, service.keys)
        self._no_keys = Keys(state, service.backend.name, resolver.id, ())
        self._secrets = {*service.keys, *service.variables.values()}
        self._charged = 0.0
        self._open = 0  # requests that may have been billed, and whose price is not known

    def charge(self, amount: float) -> None:
        """Record what the last request cost. A paid call that doesn't is charged its worst case."""
        if not 0 <= amount < 1e6:
            raise ResolverError("the reply names an impossible price")
        self._charged += amount
        self._count(-min(self._open, 1))

    def request(self, method: str, path: str, *, authorized: bool = True, **options: Any) -> Reply:
        """Send a request to the service and return its 2xx reply. `options` are httpx's, like `params`."""
        url = self._own_url(path)
        refused: list[str] = []
        tries = ATTEMPTS + len(self.service.keys)
        return self.retrying(lambda: self._attempt(method, url, authorized, refused, options), tries)

    def fetch(self, url: str, *, limit: int | None = http.MAX_BYTES) -> Reply:
        """GET an untrusted URL on the public internet, without keys, and return a reply of any status."""
        return self.retrying(lambda: http.fetch(url, self._allowed, self.deadline, limit))

    def retrying(self, work: Callable[[], T], tries: int = ATTEMPTS) -> T:
        """Retry `work` on TransientError, with backoff. The last failure is final, so retries never nest."""
        left = max(self.deadline - time.monotonic(), 0.001)
        again = stamina.RetryingCaller(
            tries, left, wait_initial=FIRST_WAIT, wait_max=2, wait_jitter=FIRST_WAIT
        )
        try:
            return again(TransientError, work)
        except TransientError as error:
            final = ThrottledError if error.status == 429 else ResolverError
            raise final(f"{error}; try again later", status=error.status) from None

    def secret(self, value: str) -> str:
        """Register a token that the service issued, to be redacted from every result and message."""
        self._secrets.add(value)
        return value

    def recall(self, name: str) -> str | None:
        """Return the value that `remember` stored, in this run or an earlier one."""
        value = self._state.recall(f"{self.service.backend.name}/{name}")
        return value and self.secret(value)

    def remember(self, name: str, value: str) -> None:
        """Store a value for later runs. It is treated as a secret."""
        self._state.remember(f"{self.service.backend.name}/{name}", self.secret(value))

    def scrubbed(self, value: Any) -> Any:
        """Return JSON or text with this call's secrets redacted, since a service may echo them."""
        long = [secret for secret in self._secrets if len(secret) >= SHORTEST_SECRET]
        forms = {form for secret in long for form in (secret, quote(secret, safe=""), quote_plus(secret))}
        return _without(value, sorted(forms, key=len, reverse=True))

    def _own_url(self, path: str) -> httpx.URL:
        """Return the URL for a path. It is sent a key, so it must be on one of the service's own hosts."""
        service = self.service
        url = httpx.URL(path if path.lower().startswith(("http://", "https://")) else service.url + path)
        homes = map(httpx.URL, (service.url, *service.endpoints.values()))
        if url.userinfo or not any((url.scheme, url.netloc) == (home.scheme, home.netloc) for home in homes):
            self._count(0)
            raise BlockedError(f"the address is not one of {service.backend.name}'s own, so nothing was sent")
        return url

    def _count(self, opened: int) -> None:
        """Adjust the number of requests whose price is unknown. When there are none, `spent` is known."""
        self._open += opened
        self.spent = None if self._open else self._charged

    def _attempt(
        self, method: str, url: httpx.URL, authorized: bool, refused: list[str], options: Mapping[str, Any]
    ) -> Reply:
        keys = self._keys if authorized else self._no_keys
        key = self._key(keys, refused)
        credentials = self._resolver.authorize(key, self) if authorized else {}
        given = {**options, "headers": {**options.get("headers", {}), **credentials}}
        if authorized and (signed := self._resolver.authorize_query(key, self)):
            given["params"] = httpx.QueryParams(options.get("params") or url.params).merge(signed)
        given["direct"] = not self.service.hosted or url.host in LOOPBACK  # no proxy reads private words
        self._count(+1)
        try:
            reply = http.exchange(method, url, self.deadline, **given)
        except TransientError:
            self._count(-1)
            raise
        except BrokenError as error:
            raise self._unknown(str(error)) from None
        if reply.status // 100 != 2:
            raise self._failure(reply, keys, key, refused)
        return reply

    def _key(self, keys: Keys, refused: list[str]) -> str:
        self._count(0)  # from here on, requests are counted
        patience = (self.deadline - time.monotonic()) / 2
        key, wait = keys.take(refused, self._resolver.interval_seconds, patience)
        if wait > patience:
            name = self.service.backend.name
            raise ThrottledError(f"{name} asks for a pause; try again in {wait:.0f} seconds", status=429)
        time.sleep(wait)
        return key

    def _failure(self, reply: Reply, keys: Keys, key: str, refused: list[str]) -> ResolverError:
        name, trouble = self.service.backend.name, self._resolver.trouble(reply)
        message = f"{name} answered {reply.status}"
        if trouble == "unknown":
            return self._unknown(message, reply.status)
        self._count(-1)
        if trouble == "refused":
            body = " ".join(self.scrubbed(reply.body[:20_000].decode(errors="replace")).split())
            error = ResolverError(f"{message}: {body[:300]}" if body else message, status=reply.status)
            error.body = body
            return error
        if trouble == "key":  # the body is left out: services quote a part of the key there
            refused.append(key)
            keys.suspect(key)
            kind = TransientError if keys.others(refused) else UnavailableError
            return kind(
                f"{message}: it refuses the key, or the account has no credit left", status=reply.status
            )
        wait = reply.wait() if trouble == "throttled" or "retry-after" in reply.headers else 0
        keys.rest(key, THROTTLE_SECONDS if wait is None else wait)
        return TransientError(message, status=429 if trouble == "throttled" else reply.status)

    def _unknown(self, message: str, status: int | None = None) -> ResolverError:
        if self.is_paid:
            return ResolverError(f"{message}; it may have been billed, so it was not repeated", status=status)
        return TransientError(message, status=status)


def view_of(call: Call) -> View:
    """Return the vault's view, for the built-in resolvers that read it. It is not part of the SDK."""
    if call._resolver.backend is not VAULT:
        raise ResolverError("only a resolver whose backend is the vault may read the vault")
    return call._view()


def compact_json(value: object) -> str:
    """Serialize to JSON without spaces. Raise ValueError for NaN or infinity."""
    return json.dumps(value, allow_nan=False, separators=(",", ":"))


def _without(value: Any, secrets: list[str]) -> Any:
    if isinstance(value, str):
        for secret in secrets:
            value = value.replace(secret, "[secret]")
    elif isinstance(value, Mapping):
        return {_without(key, secrets): _without(item, secrets) for key, item in value.items()}
    elif isinstance(value, list | tuple):
        return [_without(item, secrets) for item in value]
    return value
