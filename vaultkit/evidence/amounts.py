"""Numbers and dates as ranges of values, and whether two of them agree."""

from collections.abc import Sequence
from math import isclose
from typing import NamedTuple

CONVERSION_ERROR = 0.03  # 5 miles are 8 km
FURTHEST = 2  # "over 100" is said of 150, and not of 5,000

_ALIKE = ({"$", "€", "£", "¥"}, {"year", ""})  # 1280 may be a year or a temperature


class Amount(NamedTuple):
    """A number, year, day or time in a text. `1980s`, `March` and `about 50` stand for many values."""

    start: int
    end: int
    kind: str  # such as "length", "year" or "day"; empty for a plain number
    values: tuple[float, ...]  # as written; two for 1.500 or 03/04, which people read in two ways
    below: float = 0  # how much less it may stand for
    above: float = 0
    unit: tuple[float, float] = (1, 0)  # the factor and offset that convert it to its kind's base unit
    bound: int = 0  # 1 after "more than", and -1 after "less than"
    is_loose: bool = False  # a word such as "one" or "second", which often counts nothing

    @property
    def key(self) -> str:
        """A term that is the same for every spelling."""
        return f"{'@' if self.kind in ('day', 'time') else '='}{self.values[0]:.12g}"

    @property
    def tells_when(self) -> bool:
        """Whether it is a year, a day or a time of day, and so counts nothing."""
        return self.kind in ("year", "day", "time")

    def covers(self, other: "Amount") -> bool:
        """Whether this is a fair way to report the other amount."""
        if self.bound * other.bound < 0 or not self._is_comparable(other):
            return False
        slack = CONVERSION_ERROR if self.kind and other.kind and self.unit != other.unit else 1e-12
        return any(
            low - abs(low) * slack <= value <= high + abs(high) * slack
            for low, high in self._ranges()
            for value in other._in_unit_of(self)
        )

    def differs_from(self, other: "Amount") -> bool:
        """Whether the two are of one kind, and can't both be right."""
        is_same_kind = self.kind == other.kind or any({self.kind, other.kind} <= alike for alike in _ALIKE)
        if not is_same_kind or self.covers(other) or other.covers(self):
            return False
        gap = other._in_unit_of(self)[0] - self.values[0]
        return not (gap * self.bound > 0 or gap * other.bound < 0)

    def is_sum_of(self, others: Sequence["Amount"]) -> bool:
        """Whether this is the total of the several amounts of its kind among some."""
        parts = [one._in_unit_of(self)[0] for one in others if one.kind == self.kind and not one.is_loose]
        is_additive = not self.tells_when and self.kind != "rank"
        return is_additive and len(parts) > 1 and isclose(sum(parts), self.values[0])

    def _is_comparable(self, other: "Amount") -> bool:
        kinds = {self.kind, other.kind}
        return len(kinds) == 1 or ("" in kinds and kinds.isdisjoint({"day", "time"}))

    def _ranges(self) -> list[tuple[float, float]]:
        first, *others = self.values
        low = first / FURTHEST if self.bound < 0 else first - self.below
        high = first * FURTHEST if self.bound > 0 else first + self.above
        return [(low, high), *((value, value) for value in others)]

    def equals(self, other: "Amount") -> bool:
        """Whether the two say exactly the same, in whatever unit."""
        if self.kind != other.kind and {self.kind, other.kind} != {"year", ""}:
            return False
        if self.kind == other.kind == "year" and self.above != other.above:  # 1990 and the 1990s
            return False
        is_same = isclose(self.values[0], other._in_unit_of(self)[0]) and self.bound == other.bound
        return (is_same or self.kind in ("day", "time")) and self.covers(other) and other.covers(self)

    def _in_unit_of(self, other: "Amount") -> list[float]:
        if self.kind != other.kind or self.unit == other.unit:
            return list(self.values)
        return [
            (value * self.unit[0] + self.unit[1] - other.unit[1]) / other.unit[0] for value in self.values
        ]
