"""Cache of integrity's results between runs, stored in the resolvers' cache of answers."""

import datetime
from collections.abc import Iterable, Mapping
from typing import Any

from vaultkit.resolvers import records
from vaultkit.resolvers.contract import Resolution
from vaultkit.resolvers.state import ResolverState

PREFIX = "integrity/1/"  # the number is that of the values' format


class ResultCache:
    """A key-value store whose entries expire."""

    def __init__(self, state: ResolverState) -> None:
        self._state = state

    def recall(self, names: Iterable[str]) -> dict[str, Any]:
        with self._state.opened() as db:
            return {name: found.value for name in names if (found := records.cached(db, PREFIX + name))}

    def keep(self, values: Mapping[str, Any], seconds: float) -> None:
        """Store the values for so many seconds, in one transaction."""
        now = datetime.datetime.now().astimezone()
        with self._state.opened() as db:
            for name, value in values.items():
                records.keep(db, PREFIX + name, Resolution("integrity", value, 1, "", now, 0, None), seconds)
