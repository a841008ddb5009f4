"""Parsing files for the index."""

from collections.abc import Generator, Iterable
from typing import NamedTuple

from vaultkit.disk.workers import in_parallel
from vaultkit.index.parses import StoredParse, pack
from vaultkit.markdown.parse import parse


class Unparsed(NamedTuple):
    key: str
    data: bytes
    canvas: bool


def parse_all(files: Iterable[Unparsed]) -> Generator[StoredParse, None, None]:
    """Close the result, which ends any workers."""
    return in_parallel(_parsed, files, lambda file: len(file.data))


def _parsed(file: Unparsed) -> StoredParse:
    return pack(file.key, parse(file.data, file.canvas))
