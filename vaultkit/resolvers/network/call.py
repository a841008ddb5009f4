"""A resolver's one way out: requests with keys, retries and a deadline, and a count of what they cost."""

import logging
import time
from collections.abc import Callable, Collection, Mapping
from typing import Any, TypeVar
from urllib.parse import quote, quote_plus

import httpx
import stamina

from vaultkit.checks.view import View
from vaultkit.resolvers.config import LOOPBACK
from vaultkit.resolvers.contract import VAULT, Resolver, Service
from vaultkit.resolvers.errors import (
    BlockedError,
    ResolverError,
    ThrottledError,
    TransientError,
    UnavailableError,
)
from vaultkit.resolvers.network import http as wire
from vaultkit.resolvers.network.http import BrokenError, Reply
from vaultkit.resolvers.network.keys import Keys
from vaultkit.resolvers.state import ResolverState

T = TypeVar("T")

ATTEMPTS = 3
FIRST_WAIT = 0.25  # seconds, which double with each attempt
THROTTLE_SECONDS = 2.0  # when the service does not say
SHORTEST_SECRET = 6  # a shorter value, such as a region's code, would be found in any text

logging.getLogger("stamina").addHandler(logging.NullHandler())  # the registry keeps its own log


class Call:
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
        self.spent: float | None = None  # None while it is not known
        self._resolver, self._state, self._allowed, self._view = resolver, state, allowed, view
        self._keys = Keys(state, service.backend.name, resolver.id, service.keys)
        self._no_keys = Keys(state, service.backend.name, resolver.id, ())
        self._secrets = {*service.keys, *service.variables.values()}
        self._charged = 0.0
        self._open = 0  # requests that may have been billed, and whose price was not told

    def charge(self, amount: float) -> None:
        """Say what the last request cost. A paid call that doesn't is charged its worst case."""
        if not 0 <= amount < 1e6:
            raise ResolverError("the reply names an impossible price")
        self._charged += amount
        self._count(-min(self._open, 1))

    def request(self, method: str, path: str, *, authorized: bool = True, **options: Any) -> Reply:
        """Ask the service, below its URL, and get a 2xx reply. `options` are httpx's, such as `params`."""
        url = self._own(path)
        refused: list[str] = []
        tries = ATTEMPTS + len(self.service.keys)
        return self.retrying(lambda: self._attempt(method, url, authorized, refused, options), tries)

    def fetch(self, url: str, *, limit: int | None = wire.MAX_BYTES) -> Reply:
        """Ask for a URL that came from a page or a caller, and get a reply of any status. No key is sent."""
        return self.retrying(lambda: wire.fetch(url, self._allowed, self.deadline, limit))

    def retrying(self, work: Callable[[], T], tries: int = ATTEMPTS) -> T:
        """Repeat with backoff while that is safe. The last failure is final, so retries never multiply."""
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
        """Keep a token that the service issued out of every result and message."""
        self._secrets.add(value)
        return value

    def recall(self, name: str) -> str | None:
        """What `remember` kept, in this run or an earlier one."""
        value = self._state.recall(f"{self.service.backend.name}/{name}")
        return value and self.secret(value)

    def remember(self, name: str, value: str) -> None:
        self._state.remember(f"{self.service.backend.name}/{name}", self.secret(value))

    def scrubbed(self, value: Any) -> Any:
        """The same JSON or text, without the secrets that a service may have echoed."""
        long = [secret for secret in self._secrets if len(secret) >= SHORTEST_SECRET]
        forms = {form for secret in long for form in (secret, quote(secret, safe=""), quote_plus(secret))}
        return _without(value, sorted(forms, key=len, reverse=True))

    def _own(self, path: str) -> httpx.URL:
        """The URL for a path. It must be on the service's own hosts, as it gets a key and no guard."""
        service = self.service
        url = httpx.URL(path if path.lower().startswith(("http://", "https://")) else service.url + path)
        homes = map(httpx.URL, (service.url, *service.endpoints.values()))
        if url.userinfo or not any((url.scheme, url.netloc) == (home.scheme, home.netloc) for home in homes):
            self._count(0)
            raise BlockedError(f"the address is not one of {service.backend.name}'s own, so nothing was sent")
        return url

    def _count(self, opened: int) -> None:
        """Note requests whose price is open, or settled if negative. With none open, `spent` is known."""
        self._open += opened
        self.spent = None if self._open else self._charged

    def _attempt(
        self, method: str, url: httpx.URL, authorized: bool, refused: list[str], options: Mapping[str, Any]
    ) -> Reply:
        keys = self._keys if authorized else self._no_keys
        key = self._key(keys, refused)
        proof = self._resolver.authorize(key, self) if authorized else {}
        given = {**options, "headers": {**options.get("headers", {}), **proof}}
        if authorized and (signed := self._resolver.authorize_query(key, self)):
            given["params"] = httpx.QueryParams(options.get("params") or url.params).merge(signed)
        given["direct"] = not self.service.hosted or url.host in LOOPBACK  # no proxy reads private words
        self._count(+1)
        try:
            reply = wire.exchange(method, url, self.deadline, **given)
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
        told = f"{name} answered {reply.status}"
        if trouble == "unknown":
            return self._unknown(told, reply.status)
        self._count(-1)
        if trouble == "refused":
            said = " ".join(self.scrubbed(reply.body[:20_000].decode(errors="replace")).split())[:300]
            return ResolverError(f"{told}: {said}" if said else told, status=reply.status)
        if trouble == "key":  # the body is left out: services quote a part of the key there
            refused.append(key)
            keys.suspect(key)
            kind = TransientError if keys.others(refused) else UnavailableError
            return kind(f"{told}: it refuses the key, or the account has no credit left", status=reply.status)
        wait = reply.wait() if trouble == "throttled" or "retry-after" in reply.headers else 0
        keys.rest(key, THROTTLE_SECONDS if wait is None else wait)
        return TransientError(told, status=429 if trouble == "throttled" else reply.status)

    def _unknown(self, told: str, status: int | None = None) -> ResolverError:
        if self._resolver.cost == "paid":
            return ResolverError(f"{told}; it may have been billed, so it was not repeated", status=status)
        return TransientError(told, status=status)


def view_of(call: Call) -> View:
    """The vault, for the built-in look-ups in it. A view is no part of the SDK."""
    if call._resolver.backend is not VAULT:
        raise ResolverError("only a resolver whose backend is the vault may read the vault")
    return call._view()


def _without(value: Any, secrets: list[str]) -> Any:
    if isinstance(value, str):
        for secret in secrets:
            value = value.replace(secret, "[secret]")
    elif isinstance(value, Mapping):
        return {_without(key, secrets): _without(item, secrets) for key, item in value.items()}
    elif isinstance(value, list | tuple):
        return [_without(item, secrets) for item in value]
    return value
