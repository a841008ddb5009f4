"""The HTTP server: its socket, and the application behind the guard."""

import errno
import os
import re
import signal
import socket
from collections.abc import Collection
from contextlib import closing
from functools import partial
from pathlib import Path
from typing import Any

import uvicorn
from mcp.server.streamable_http_manager import StreamableHTTPASGIApp, StreamableHTTPSessionManager
from starlette.applications import Starlette
from starlette.exceptions import HTTPException
from starlette.requests import Request
from starlette.responses import Response
from starlette.routing import Route

from vaultkit.errors import VaultError
from vaultkit.schema import Json
from vaultkit.server.actions import ACTIONS, ROUTES
from vaultkit.server.failures import Reply, check_settings, configure_logging, error_reply
from vaultkit.server.guard import HEALTH, Guard, RateLimiter, response
from vaultkit.server.mcp import Context, mcp_server
from vaultkit.server.openapi import MCP, OPENAPI, WRITTEN, method_of, openapi
from vaultkit.server.tokens import TokenStore
from vaultkit.server.workers import Workers
from vaultkit.writer.requests import read_request

SHUTDOWN_TIMEOUT = 10  # seconds for open connections; a write that has begun is always finished


def _from_query(request: Request, schema: Json) -> Json:
    def typed(name: str, text: str) -> object:
        kind = schema["properties"].get(name, {}).get("type")
        if kind == "array":
            return request.query_params.getlist(name)
        if kind == "boolean":
            return {"true": True, "false": False}.get(text.lower(), text)
        return int(text) if kind == "integer" and re.fullmatch(r"-?[0-9]{1,9}", text) else text

    return {name: typed(name, text) for name, text in request.query_params.items()}


async def _answer(workers: Workers, name: str, request: Request) -> Response:
    if is_read := ACTIONS[name].kind == "read":
        given = _from_query(request, ACTIONS[name].schema)
    else:
        try:
            given = read_request(await request.body())
        except VaultError as error:
            return response(error_reply(400, str(error)))
        if not isinstance(given, dict):
            return response(error_reply(400, "the request must be a JSON object"))
    status, body = await workers.call(name, given, request.state.agent, "http")
    return response(Reply(status if is_read else WRITTEN.get(body.get("status", ""), status), body))


def _health(root: Path, _: Request) -> Response:
    try:
        check_settings(root)
    except (VaultError, OSError):
        return response(error_reply(503, "the vault or its settings cannot be read"))
    return response(Reply(200, {"status": "ok"}))


def _no_route(_: Request, error: Any) -> Response:
    return response(error_reply(error.status_code, f"{error.detail.lower()}; see {OPENAPI}"), error.headers)


def _agent(context: Context) -> str:
    assert context.request is not None
    return str(context.request.state.agent)


def application(workers: Workers) -> Starlette:
    """Return the ASGI application with all routes. It expects `Guard` in front of it."""
    # Without sessions each request answers to its own token, and a restart loses nothing.
    manager = StreamableHTTPSessionManager(mcp_server(workers, _agent), json_response=True, stateless=True)
    routes = [
        *(
            Route(path, partial(_answer, workers, name), methods=[method_of(ACTIONS[name])])
            for path, name in ROUTES.items()
        ),
        Route(HEALTH, partial(_health, workers.root), methods=["GET"]),
        Route(OPENAPI, lambda _: response(Reply(200, openapi())), methods=["GET"]),
        Route(MCP, StreamableHTTPASGIApp(manager), methods=["POST"]),
    ]
    app = Starlette(
        routes=routes, lifespan=lambda _: manager.run(), exception_handlers={HTTPException: _no_route}
    )
    app.router.redirect_slashes = False
    return app


def listen(host: str, port: int) -> socket.socket:
    """Open the listening socket, preferring IPv4."""
    try:
        addresses = socket.getaddrinfo(host.strip("[]"), port, type=socket.SOCK_STREAM)
        family, *_, address = min(addresses, key=lambda one: one[0] != socket.AF_INET)
        listener = socket.create_server(address, family=family)
    except (socket.gaierror, UnicodeError):
        raise VaultError(f"{host!r} is not an address; give --host one of this machine's") from None
    except OSError as error:
        if error.errno == errno.EADDRINUSE:
            raise VaultError(
                f"port {port} is in use; stop what listens there, or give another --port"
            ) from None
        cause = os.strerror(error.errno or 0)
        raise VaultError(f"can't listen on {host}, port {port}: {cause}; check --host and --port") from None
    # Connections inherit this. Without it, each reply waits 40 ms between its head and its body.
    listener.setsockopt(socket.IPPROTO_TCP, socket.TCP_NODELAY, 1)
    return listener


def serve_http(root: Path, listener: socket.socket, *, rate: int, names: Collection[str]) -> None:
    """Serve HTTP on a socket until interrupted."""
    configure_logging()
    signal.signal(signal.SIGTERM, signal.default_int_handler)  # so that the workers get to finish
    with closing(Workers(root)) as workers:
        config = uvicorn.Config(
            Guard(application(workers), TokenStore(root), RateLimiter(rate), names),
            log_config=None,
            access_log=False,
            server_header=False,
            proxy_headers=False,
            ws="none",
            lifespan="on",
            timeout_graceful_shutdown=SHUTDOWN_TIMEOUT,
        )
        uvicorn.Server(config).run([listener])
