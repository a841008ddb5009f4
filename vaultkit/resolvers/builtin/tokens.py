"""Token prices and counts. A model whose price is unknown is never called."""

import re
from collections.abc import Mapping
from typing import Any, NamedTuple

from vaultkit.disk.machine import machine_file
from vaultkit.resolvers.budget import MILLION
from vaultkit.resolvers.contract import Service
from vaultkit.resolvers.errors import BudgetError, UnavailableError

_AMOUNT = r"\$?([0-9]{1,6}(?:\.[0-9]*)?|\.[0-9]+)"
_PRICE = re.compile(rf"([^\s=]+)\s*=\s*{_AMOUNT}\s*/\s*{_AMOUNT}")


class Price(NamedTuple):
    """US dollars for a million tokens."""

    input: float
    output: float

    def of(self, sent: int, received: int = 0) -> float:
        """Return the cost in US dollars of the tokens sent and received."""
        return (sent * self.input + received * self.output) / MILLION


KNOWN: Mapping[str, Price] = {
    "claude-haiku-5-5": Price(0.10, 0.50),
    "claude-sonnet-5-5": Price(2, 10),
    "claude-opus-5-5": Price(4, 20),
    "text-embedding-3-small": Price(0.02, 0),
    "text-embedding-3-large": Price(0.13, 0),
}


def price_of(model: str, service: Service) -> Price:
    """Return a model's price from the config or the built-in table, or raise BudgetError."""
    setting = f"`services: {service.backend.name}: token_prices:` in {machine_file()}"
    form = "INPUT/OUTPUT`, in US dollars for a million tokens"
    prices = dict(KNOWN)
    for typed in filter(None, map(str.strip, re.split("[,\n]", service.options["token_prices"]))):
        if not (given := _PRICE.fullmatch(typed)):
            raise UnavailableError(f"{setting} should list `MODEL = {form}; correct {typed[:80]!r}")
        prices[given[1].lower()] = Price(float(given[2]), float(given[3]))
    if model.lower() not in prices:
        raise BudgetError(
            f"the price of {model} is not known, so it is not asked; set {setting} to `{model} = {form}"
        )
    return prices[model.lower()]


def most_tokens(*texts: str) -> int:
    """Return an upper bound on the number of tokens: one for each byte."""
    return sum(len(text.encode()) for text in texts)


def tokens_used(reply: Any, *names: str) -> list[int] | None:
    """Return the counts that a reply's `usage` has under these names, if it has them all."""
    usage = reply.get("usage") if isinstance(reply, dict) else None
    counts: list[Any] = [usage.get(name) if isinstance(usage, dict) else None for name in names]
    return counts if all(type(count) is int and count >= 0 for count in counts) else None
