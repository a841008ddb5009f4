"""HTTP requests with a deadline and a size limit."""

import datetime
import json
import logging
import ssl
import time
from collections.abc import Collection, Mapping
from contextlib import suppress
from contextvars import ContextVar
from email.utils import parsedate_to_datetime
from functools import cache
from typing import Any, NamedTuple

import httpx

from vaultkit.resolvers.errors import DeadlineError, ResolverError, TransientError
from vaultkit.resolvers.network.guard import addresses, web_url

MAX_BYTES = 25 * 1024 * 1024
MAX_REDIRECTS = 10
MAX_WAIT = 24 * 3600
CONNECT_SECONDS = 10

_HEADERS = {"User-Agent": "vaultkit", "Accept-Encoding": "gzip"}

# httpx logs each URL, and ours may hold a key or private words. Other users of httpx keep their log.
_SENDING = ContextVar("sending", default=False)
logging.getLogger("httpx").addFilter(lambda _: not _SENDING.get())


class BrokenError(ResolverError):
    """The connection broke, possibly after the request arrived."""


class Reply(NamedTuple):
    """An HTTP response."""

    status: int
    headers: Mapping[str, str]  # in any letter case
    body: bytes
    url: str  # after redirects

    def json(self) -> Any:
        """Parse the body as JSON, or raise ResolverError."""
        try:
            return json.loads(self.body, parse_constant=lambda _: None)
        except (ValueError, RecursionError):
            raise ResolverError(f"the reply is {'not valid JSON' if self.body else 'empty'}") from None

    def wait(self) -> float | None:
        """Return the seconds that the server asks clients to wait, if it says."""
        after, reset = (self.headers.get(name, "").strip() for name in ("retry-after", "x-rate-limit-reset"))
        with suppress(ValueError, OverflowError):
            if after.replace(".", "", 1).isdecimal():
                return min(float(after), MAX_WAIT)
            if after:
                until = parsedate_to_datetime(after).replace(tzinfo=datetime.UTC).timestamp()
            else:
                until = int(reset)
            return min(max(until - time.time(), 0), MAX_WAIT)
        return None


@cache
def _tls() -> ssl.SSLContext:
    return httpx.create_ssl_context()


def exchange(
    method: str,
    url: httpx.URL,
    deadline: float,
    *,
    limit: int | None = MAX_BYTES,
    direct: bool = False,
    **options: Any,
) -> Reply:
    """Send one request, and follow no redirect. With no `limit` the body is not read."""
    if (left := deadline - time.monotonic()) <= 0:
        raise DeadlineError("the deadline has passed")
    timeout = httpx.Timeout(left, connect=min(left, CONNECT_SECONDS))
    sending = _SENDING.set(True)
    try:
        with (
            httpx.Client(verify=_tls(), timeout=timeout, headers=_HEADERS, trust_env=not direct) as client,
            client.stream(method, url, **options) as response,
        ):
            body = b""
            if limit is not None and not response.has_redirect_location:
                body = _body(response, deadline, limit)
            return Reply(response.status_code, response.headers, body, str(url))
    except (httpx.ConnectError, httpx.ConnectTimeout) as error:
        raise TransientError(f"cannot connect: {error}") from None
    except httpx.TimeoutException:
        raise DeadlineError("no reply came before the deadline") from None
    except (httpx.HTTPError, httpx.InvalidURL) as error:  # its text may quote a header
        raise BrokenError(f"the exchange broke off ({type(error).__name__})") from None
    finally:
        _SENDING.reset(sending)


def _body(response: httpx.Response, deadline: float, limit: int) -> bytes:
    too_big = ResolverError(f"the reply is over the limit of {limit / 2**20:g} MB")
    declared = response.headers.get("content-length", "")
    if declared.isdecimal() and int(declared[:20]) > limit:
        raise too_big
    # Other codings, or several, can unpack to gigabytes before the size is seen.
    if response.headers.get("content-encoding", "").lower() not in ("", "identity", "gzip", "deflate"):
        raise ResolverError("the reply is compressed in a way that was not asked for")
    body = bytearray()
    for chunk in response.iter_bytes():
        body += chunk
        if len(body) > limit:
            raise too_big
        if time.monotonic() > deadline:
            raise DeadlineError("the reply was still arriving at the deadline")
    return bytes(body)


def fetch(text: str, allowed: Collection[str], deadline: float, limit: int | None) -> Reply:
    """GET an untrusted URL. The address of each redirect is checked like the first."""
    url = web_url(text)
    for _ in range(MAX_REDIRECTS + 1):
        reply = _pinned(url, addresses(url, allowed), deadline, limit)
        if reply.status not in (301, 302, 303, 307, 308) or "location" not in reply.headers:
            return reply._replace(url=str(url))
        url = web_url(reply.headers["location"], url)
    raise ResolverError(f"the address redirects more than {MAX_REDIRECTS} times")


def _pinned(url: httpx.URL, numbers: list[str], deadline: float, limit: int | None) -> Reply:
    """Try the checked IP addresses in turn, without a proxy, which would resolve the name again."""

    def ask(number: str) -> Reply:
        return exchange(
            "GET",
            url.copy_with(host=number),
            deadline,
            limit=limit,
            direct=True,
            headers={"Host": url.netloc.decode()},
            extensions={"sni_hostname": url.raw_host.decode()},
        )

    for number in numbers[:-1]:
        with suppress(TransientError):
            return ask(number)
    return ask(numbers[-1])
