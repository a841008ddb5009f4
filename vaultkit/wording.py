"""Counts, lists and long texts, as messages show them."""

from collections.abc import Sequence


def counted(number: int, noun: str) -> str:
    return f"{number:,} {noun}{'' if number == 1 else 's'}"


def some(items: Sequence[str], most: int, between: str = ", ") -> str:
    """Join the first `most` items, and add a count of the rest."""
    shown = between.join(items[:most])
    return f"{shown} (and {len(items) - most:,} more)" if len(items) > most else shown


def shortened(text: str, most: int) -> str:
    """Return the text on one line, cut to at most `most` characters."""
    line = " ".join(text.split())
    return line if len(line) <= most else f"{line[: most - 1].rstrip()}…"
