"""Daily spending caps. A call's maximum cost is reserved before it starts, and counts until it is settled.

So processes that run at once can't overspend, and a crash leaves the worst case charged.
"""

import datetime
import math
import sqlite3
import time
from collections import Counter
from collections.abc import Callable, Iterator, Mapping
from typing import NamedTuple

from vaultkit.disk.machine import machine_file
from vaultkit.resolvers.config import Caps
from vaultkit.resolvers.errors import BudgetError
from vaultkit.resolvers.state import ResolverState

MILLION = 1_000_000


class Account(NamedTuple):
    """What one resolver or page has spent today, and its cap."""

    spent: float
    cap: float | None


class Spending(NamedTuple):
    """Today's spending in US dollars. `unsettled` is the part reserved by running or killed calls."""

    date: str
    timezone: str
    spent: float
    cap: float | None
    unsettled: float
    resolvers: Mapping[str, Account]
    entities: Mapping[str, Account]


class _Charge(NamedTuple):
    resolver: str
    entity: str
    amount: int
    settled: bool


def micros(amount: float) -> int:
    """Convert dollars to millionths, rounding up but ignoring floating-point noise."""
    return math.ceil(round(amount * MILLION, 3))


def money(amount: float) -> str:
    whole, _, cents = f"{amount:.6f}".partition(".")
    return f"${whole}.{cents.rstrip('0'):0<2}"


class Budget:
    """The ledger of charges, which enforces the daily caps."""

    def __init__(
        self, state: ResolverState, caps: Callable[[], Caps], clock: Callable[[], float] = time.time
    ) -> None:
        self._state, self._caps, self._clock = state, caps, clock

    def today(self) -> Spending:
        caps = self._caps()
        with self._state.opened() as db:
            charges = self._charges(db, caps)
        resolvers, entities = Counter[str](dict.fromkeys(caps.resolvers, 0)), Counter[str]()
        for charge in charges:
            resolvers[charge.resolver] += charge.amount
            entities[charge.entity] += charge.amount
        return Spending(
            self._midnight(caps).date().isoformat(),
            str(caps.zone),
            resolvers.total() / MILLION,
            caps.day,
            sum(charge.amount for charge in charges if not charge.settled) / MILLION,
            {key: Account(used / MILLION, caps.resolvers.get(key)) for key, used in resolvers.most_common()},
            {key: Account(used / MILLION, caps.entity) for key, used in entities.most_common() if key},
        )

    def reserve(self, resolver: str, entity: str, amount: float) -> int:
        """Reserve an amount and return the reservation's id. Raise BudgetError if it exceeds a cap."""
        caps = self._caps()
        if caps.day is None:
            raise BudgetError(
                f"{resolver} costs money, and nothing is spent until you set a cap; "
                f"`vault budget` shows what to put in {machine_file()}"
            )
        with self._state.opened(durable=True) as db:
            for name, cap, charges in _limits(caps, self._charges(db, caps), resolver, entity):
                left = micros(cap) - sum(charge.amount for charge in charges)
                if micros(amount) > left:
                    raise BudgetError(
                        f"{resolver} may cost {money(amount)}, and {money(max(left, 0) / MILLION)} is left "
                        f"of {name} of {money(cap)}; wait for tomorrow, or raise it"
                    )
            row = self._clock(), resolver, entity, micros(amount)
            return db.execute("INSERT INTO charges VALUES (NULL, ?, ?, ?, ?, 0)", row).lastrowid or 0

    def settle(self, db: sqlite3.Connection, reservation: int, amount: float) -> None:
        """Replace a reservation with the real cost, in the transaction that also stores the answer."""
        db.execute("UPDATE charges SET amount = ?, settled = 1 WHERE id = ?", (micros(amount), reservation))

    def _midnight(self, caps: Caps) -> datetime.datetime:
        now = datetime.datetime.fromtimestamp(self._clock(), caps.zone)
        return now.replace(hour=0, minute=0, second=0, microsecond=0, fold=0)

    def _charges(self, db: sqlite3.Connection, caps: Caps) -> list[_Charge]:
        """Return today's charges, and any dated later by a clock that was ahead."""
        query = """SELECT resolver, entity, sum(amount), settled FROM charges
            WHERE at >= ? AND amount GROUP BY resolver, entity, settled"""
        return [_Charge(*row) for row in db.execute(query, (self._midnight(caps).timestamp(),))]


def _limits(
    caps: Caps, charges: list[_Charge], resolver: str, entity: str
) -> Iterator[tuple[str, float, list[_Charge]]]:
    """Yield each cap that applies to a call, with the charges that count against it."""
    yield "the day's cap", caps.day or 0, charges
    if resolver in caps.resolvers:
        yield "its own cap", caps.resolvers[resolver], [one for one in charges if one.resolver == resolver]
    if entity and caps.entity is not None:
        yield "this page's cap", caps.entity, [one for one in charges if one.entity == entity]
