"""Middleware that checks every HTTP request: its origin, token, rate and size."""

import asyncio
import ipaddress
import json
import math
import re
import time
from collections import defaultdict, deque
from collections.abc import Collection, Mapping
from contextlib import suppress

from starlette.requests import ClientDisconnect, Request
from starlette.responses import Response
from starlette.types import ASGIApp, Message, Receive, Scope, Send

from vaultkit.server.failures import Reply, error_reply, log, server_error
from vaultkit.server.tokens import TokenStore
from vaultkit.server.workers import TOO_LARGE
from vaultkit.writer.requests import MAX_REQUEST_BYTES

HEALTH = "/health"  # needs no token, and reveals nothing about the vault
BODY_TIMEOUT = 30  # seconds
_MINUTE = 60


def response(reply: Reply, headers: Mapping[str, str] | None = None) -> Response:
    """Return a reply as an HTTP response that is never cached."""
    usual = {"Cache-Control": "no-store", "X-Content-Type-Options": "nosniff"}
    text = json.dumps(reply.body, ensure_ascii=False)
    return Response(f"{text}\n", reply.status, {**usual, **(headers or {})}, "application/json")


class _RejectedError(Exception):
    def __init__(self, reply: Reply, headers: Mapping[str, str] | None = None) -> None:
        self.response = response(reply, headers)


class RateLimiter:
    """Limits the requests of each agent in any minute."""

    def __init__(self, limit: int) -> None:
        self.limit = limit
        self._times: defaultdict[str, deque[float]] = defaultdict(deque)

    def wait(self, agent: str, now: float) -> int:
        """Count a request and return 0, or return the seconds until one will be accepted."""
        times = self._times[agent]
        while times and times[0] + _MINUTE <= now:
            times.popleft()
        if len(times) >= self.limit:
            return math.ceil(times[0] + _MINUTE - now)
        times.append(now)
        return 0


class Guard:
    """ASGI middleware that rejects browsers, bad tokens, too many requests and oversized bodies."""

    def __init__(self, app: ASGIApp, tokens: TokenStore, rate: RateLimiter, names: Collection[str]) -> None:
        self._app, self._tokens, self._rate = app, tokens, rate
        self._names = {"localhost", *map(_host_name, names)}
        self._logged = set(tokens.load_tokens().problems)  # the command has reported these

    async def __call__(self, scope: Scope, receive: Receive, send: Send) -> None:
        if scope["type"] == "lifespan":
            return await self._app(scope, receive, send)
        request = Request(scope, receive)
        try:
            self._refuse_browsers(request)
            if scope["path"] != HEALTH:
                request.state.agent = await self._agent(request)
            unread: list[Message] = [{"type": "http.request", "body": await _body(request)}]
        except _RejectedError as error:
            return await error.response(scope, receive, send)
        except ClientDisconnect:
            return None

        async def replay() -> Message:
            return unread.pop() if unread else await receive()

        return await self._app(scope, replay, send)

    def _refuse_browsers(self, request: Request) -> None:
        if "origin" in request.headers or request.headers.get("sec-fetch-site", "none") != "none":
            message = "a web page may not call this server; call it from a program"
            raise _RejectedError(error_reply(403, message))
        name = _host_name(request.headers.get("host", ""))
        with suppress(ValueError):
            ipaddress.ip_address(name)
            return  # DNS rebinding needs a name
        if name not in self._names:
            message = "this server does not go by that name; use its address, or start it with --server-name"
            raise _RejectedError(error_reply(403, message))

    async def _agent(self, request: Request) -> str:
        scheme, _, token = request.headers.get("authorization", "").partition(" ")
        try:
            tokens = await asyncio.to_thread(self._tokens.load_tokens)
        except OSError as error:
            raise _RejectedError(server_error(error)) from None
        for problem in sorted(set(tokens.problems) - self._logged):
            log.error(problem)
        self._logged = set(tokens.problems)
        agent = tokens.agent_of(token.strip())
        if agent is None or scheme.lower() != "bearer":
            message = "send `Authorization: Bearer TOKEN`, with a token from `vault token NAME`"
            raise _RejectedError(error_reply(401, message), {"WWW-Authenticate": "Bearer"})
        if wait := self._rate.wait(agent, time.monotonic()):
            message = f"over {self._rate.limit} requests in a minute; try again in {wait} s"
            raise _RejectedError(error_reply(429, message), {"Retry-After": str(wait)})
        return agent


def _host_name(host: str) -> str:
    return re.sub(r":\d*$", "", host.strip().lower()).strip("[]").removesuffix(".")


async def _body(request: Request) -> bytes:
    kind = request.headers.get("content-type", "").partition(";")[0].strip().lower()
    if request.method == "POST" and kind != "application/json":  # which no HTML form can send
        raise _RejectedError(error_reply(415, "send JSON, with `Content-Type: application/json`"))
    if int(request.headers.get("content-length", 0)) > MAX_REQUEST_BYTES:
        raise _RejectedError(TOO_LARGE)
    body = bytearray()
    try:
        async with asyncio.timeout(BODY_TIMEOUT):
            async for chunk in request.stream():
                body += chunk
                if len(body) > MAX_REQUEST_BYTES:
                    raise _RejectedError(TOO_LARGE)
    except TimeoutError:
        reply = error_reply(408, f"the body took over {BODY_TIMEOUT} s; send it again")
        raise _RejectedError(reply, {"Connection": "close"}) from None
    return bytes(body)
