"""Read the `services`, `budget` and `allow_hosts` sections of the machine's config."""

import os
from collections.abc import Callable, Collection, Mapping
from datetime import tzinfo
from pathlib import Path
from typing import NamedTuple
from urllib.parse import urlsplit

from vaultkit.config.entries import ConfigSection, ConfigValue
from vaultkit.disk.machine import machine_section, time_zone
from vaultkit.errors import VaultError
from vaultkit.markdown.names import closest, suggestion
from vaultkit.resolvers.contract import VAULT, Backend, Service
from vaultkit.resolvers.network.guard import LOOPBACK


class Caps(NamedTuple):
    """Spending limits in US dollars a day. Without a cap for the day, nothing is spent."""

    zone: tzinfo
    day: float | None
    entity: float | None
    resolvers: Mapping[str, float]


def dollars(entry: ConfigValue) -> float:
    amount = r"\$?\s*(?:[0-9]{1,6}(?:\.[0-9]*)?|\.[0-9]+)"
    return float(entry.matching(amount, "an amount of US dollars, such as 0.50").removeprefix("$"))


def load_caps(root: Path, paid: Callable[[], Collection[str]]) -> Caps:
    """Read the caps. One on a resolver that is not `paid` is an error, since it would limit nothing."""
    given = machine_section(root, "budget").section(("day", "entity", "resolvers", "timezone"))
    day, entity = (dollars(given[key]) if key in given else None for key in ("day", "entity"))
    each = {}
    for name, cap in given["resolvers"].items():
        each[name.lower()] = dollars(cap)
        if name.lower() not in paid():
            cap.fail(f"is not a paid resolver, so this cap binds nothing; {suggestion(name, sorted(paid()))}")
    return Caps(time_zone(given.get("timezone")), day, entity, each)


def check_services(root: Path, known: Collection[str], *, all_known: bool) -> None:
    """Reject a misspelt service name, since the real service would be called at its default URL.

    Unless `all_known`, a name may be a broken plugin's, so only one near a known name is refused.
    """
    for name, entry in machine_section(root, "services").items():
        if name.lower() not in known and (all_known or closest(name, known)):
            entry.fail(f"is not a service; {suggestion(name, sorted(known))}")


def load_allowed_hosts(root: Path) -> frozenset[str]:
    """Return the hosts, or `host:port`, that may be fetched although they are not public."""
    return frozenset(host.lower() for host in machine_section(root, "allow_hosts").texts())


def load_service(root: Path, backend: Backend) -> Service:
    """Return a backend's defaults, overridden by the machine's config and the environment."""
    entries = {name.lower(): entry for name, entry in machine_section(root, "services").items()}
    known = ["url", "keys", "variables", "prices", *backend.options, *backend.endpoints]
    if backend.self_hosted:
        known.append("hosted")
    given = entries.get(backend.name, ConfigValue("", "", None)).section(known)
    url = base_url(given["url"]) if "url" in given else backend.url
    listed = given["keys"].texts() if "keys" in given else os.environ.get(backend.key, "").split(",")
    keys = tuple(dict.fromkeys(filter(None, map(str.strip, listed))))
    if not all(key.isascii() and key.isprintable() for key in keys):
        raise VaultError(f"a key for {backend.name} holds a character that no key has; copy it again")
    for key, names in (("prices", backend.prices), ("variables", backend.variables)):
        if key in given and not names:
            given[key].fail(f"would have no effect, since {backend.name} has no {key}; remove it")
    prices = {name: dollars(price) for name, price in given["prices"].items(backend.prices)}
    is_here = backend is VAULT or (backend.self_hosted and urlsplit(url).hostname in LOOPBACK)
    return Service(
        backend,
        url,
        keys,
        variables=_variables(backend, given["variables"]),
        prices={**backend.prices, **prices},
        options={name: given[name].text(usual) for name, usual in backend.options.items()},
        hosted=given["hosted"].flag() if "hosted" in given else not is_here,
        endpoints={name: _endpoint(given, name, usual) for name, usual in backend.endpoints.items()},
    )


def _endpoint(given: ConfigSection, name: str, usual: str) -> str:
    """Return an endpoint's URL. It follows a changed `url`, so nothing goes to the default host."""
    if name in given:
        return base_url(given[name])
    return base_url(given["url"]) + urlsplit(usual).path if "url" in given else usual


def base_url(entry: ConfigValue) -> str:
    """Read a config value as an http(s) URL, without a trailing slash."""
    address = r"(?i)https?://(?:[\w.-]+|\[[0-9a-f:]+\])(?::\d{1,5})?(?:/[^\s?#]*)?"
    should = "an address such as https://example.org/v1, without a password or a query"
    return entry.matching(address, should).rstrip("/")


def _variables(backend: Backend, entry: ConfigValue) -> dict[str, str]:
    given = entry.section([name.lower() for name in backend.variables])
    found = {name: given[name.lower()].text(os.environ.get(name, "").strip()) for name in backend.variables}
    return {name: value for name, value in found.items() if value}
