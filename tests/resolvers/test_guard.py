"""The only address that these tests connect to is their own server's."""

import socket
import time
from ipaddress import ip_address

import pytest

from vaultkit.resolvers.errors import BlockedError, ResolverError
from vaultkit.resolvers.network import http as wire
from vaultkit.resolvers.network.guard import is_public

NOT_PUBLIC = """127.0.0.1 127.8.9.1 0.0.0.0 10.0.0.1 172.16.0.1 192.168.1.1 169.254.0.7 100.64.0.1 224.0.0.1
    255.255.255.255 :: ::1 fe80::1 fd00::1 fec0::1 ff02::1
    ::ffff:10.0.0.1 ::7f00:1 64:ff9b::a00:1 2002:a00:1::"""


@pytest.mark.parametrize("address", NOT_PUBLIC.split())
def test_addresses_that_are_not_public(address):
    assert not is_public(ip_address(address))


@pytest.mark.parametrize("address", ["93.184.216.34", "2606:2800:220:1::1", "64:ff9b::5db8:d822"])
def test_addresses_that_are_public(address):
    assert is_public(ip_address(address))


def get(url, allowed=()):
    return wire.fetch(url, allowed, time.monotonic() + 30, 100)


@pytest.mark.parametrize("host", ["127.0.0.1", "localhost", "LOCALHOST", "2130706433", "0x7f.1", "127.1"])
def test_loopback_is_refused_however_it_is_spelled(serve, host):
    server = serve(lambda _: (200, b""))
    with pytest.raises(BlockedError, match="allow_hosts"):
        get(server.url.replace("127.0.0.1", host))
    assert not server.requests


def test_a_redirect_is_guarded_too(serve):
    inner = serve(lambda _: (200, b"inner"))
    outer = serve(lambda _: (302, b"", {"Location": f"{inner.url}/page"}))
    with pytest.raises(BlockedError):
        get(outer.url, {outer.host})
    assert not inner.requests
    reply = get(outer.url, {outer.host, inner.host})
    assert (reply.body, reply.url) == (b"inner", f"{inner.url}/page")


def test_a_name_is_looked_up_once_and_its_address_is_what_counts(serve, monkeypatch):
    server, asked, real = (
        serve(lambda request: (200, request.headers["Host"].encode())),
        [],
        socket.getaddrinfo,
    )

    def lookup(host, *rest, **options):
        asked.append(host)
        return real("127.0.0.1", *rest, **options)

    monkeypatch.setattr(socket, "getaddrinfo", lookup)
    url = server.url.replace("127.0.0.1", "notes.example")
    with pytest.raises(BlockedError):
        get(url)
    asked.clear()
    assert get(url, {"notes.example"}).body == url.removeprefix("http://").encode()
    assert asked == [b"notes.example", "127.0.0.1"]


@pytest.mark.parametrize("location", ["file:///notes.md", "ftp://example.org/", "/again"])
def test_a_redirect_to_nowhere_ends(serve, location):
    server = serve(lambda _: (302, b"", {"Location": location}))
    with pytest.raises(ResolverError, match=r"not a web address|redirects more"):
        get(server.url, {server.host})
