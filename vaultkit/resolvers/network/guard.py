"""Protection against server-side request forgery: an untrusted URL may lead only to a public address."""

import socket
from collections.abc import Collection
from ipaddress import IPv4Address, IPv6Address, IPv6Network, ip_address

import httpx

from vaultkit.resolvers.errors import BlockedError, ResolverError, TransientError, UnknownHostError

LOOPBACK = ("localhost", "127.0.0.1", "::1")

_NAT64 = IPv6Network("64:ff9b::/96")
_GLOBAL_UNICAST = IPv6Network("2000::/3")


def is_public(address: IPv4Address | IPv6Address) -> bool:
    """Return whether an IP address is public, including any IPv4 address embedded in it."""
    if isinstance(address, IPv4Address):
        return address.is_global and not address.is_multicast
    inner = address.ipv4_mapped or address.sixtofour
    if address in _NAT64:
        inner = IPv4Address(address.packed[-4:])
    return is_public(inner) if inner else address.is_global and address in _GLOBAL_UNICAST


def web_url(text: str, base: httpx.URL | None = None) -> httpx.URL:
    """Parse an http(s) URL. Errors never quote it, since it may hold a secret."""
    try:
        url = base.join(text) if base else httpx.URL(text)
        is_web = url.scheme in ("http", "https") and url.host and 0 <= (url.port or 0) < 65536
    except (httpx.InvalidURL, ValueError):
        is_web = False
    if not is_web:
        raise ResolverError("this is not a web address that starts with http:// or https://")
    if url.userinfo:
        raise BlockedError("the address holds a user name or password; remove what stands before the '@'")
    return url


def addresses(url: httpx.URL, allowed: Collection[str]) -> list[str]:
    """Resolve a URL's host to checked IP addresses. Connecting to these prevents DNS rebinding."""
    port = url.port or (443 if url.scheme == "https" else 80)
    try:
        found = socket.getaddrinfo(url.raw_host, port, type=socket.SOCK_STREAM)
    except (socket.gaierror, UnicodeError) as error:
        is_passing = getattr(error, "errno", None) == socket.EAI_AGAIN
        raise (TransientError if is_passing else UnknownHostError)(f"{url.host} has no address") from None
    numbers = list(dict.fromkeys(str(entry[4][0]) for entry in found))
    is_allowed = url.host in allowed or f"{url.host}:{port}" in allowed
    if not is_allowed and not all(is_public(ip_address(number)) for number in numbers):
        raise BlockedError(
            f"{url.host} is not on the public internet; to reach it, list it under `allow_hosts` "
            "in the machine's config"
        )
    return numbers
