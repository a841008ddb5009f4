"""Read a source's files within a size limit, and never through a path or link that leaves their folder."""

import json
import os
import zipfile
import zlib
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from importlib.util import find_spec
from pathlib import Path
from typing import IO, Any

from vaultkit.errors import VaultError
from vaultkit.resolvers.errors import UnavailableError

MAX_DOCUMENT_MB = 25
MAX_JSON_MB = 200


def read(file: Path, megabytes: int = MAX_DOCUMENT_MB) -> bytes:
    """Return a regular file's bytes, unless it is over the size limit."""
    if file.exists() and not file.is_file():
        raise VaultError("it is not an ordinary file")
    with file.open("rb") as opened:
        return _limited(opened, file.stat().st_size, megabytes)


def with_extension(*extensions: str) -> Callable[[Path], bool]:
    """Return a test for a file that has one of these extensions, in any letter case."""
    return lambda path: path.suffix.lower()[1:] in extensions and not path.is_dir()


def names_in(path: Path) -> list[str]:
    return sorted(os.listdir(path)) if path.is_dir() else []


def inside(folder: Path, name: str) -> Path:
    """Resolve a name in a folder. Raise VaultError if it leads out of the folder."""
    try:
        file = (folder / name).resolve()
    except (ValueError, RuntimeError):
        raise VaultError("no file can be found by that name") from None
    if not file.is_relative_to(folder.resolve()):
        raise VaultError("it leads out of the folder, so it was not read")
    return file


def parse_json(data: bytes) -> Any:
    try:
        return json.loads(data)
    except (ValueError, RecursionError) as error:
        raise VaultError(f"it is not valid JSON ({error}); export it again") from None


@contextmanager
def expecting(kind: str) -> Iterator[None]:
    """Convert the exceptions that a malformed file causes into a VaultError that names the format."""
    try:
        yield
    except (LookupError, TypeError, ValueError, AttributeError, OverflowError, RecursionError) as error:
        cause = f"it lacks {error}" if isinstance(error, KeyError) else str(error)[:120]
        raise VaultError(f"it is not {kind} ({cause}); export it again") from None


class Bundle:
    """The JSON files of a folder or a zip. Nothing is unpacked to the disk."""

    def __init__(self, source: Path) -> None:
        self._source = source
        try:
            self._zip = None if source.is_dir() else zipfile.ZipFile(source, metadata_encoding="utf-8")
        except (zipfile.BadZipFile, UnicodeError):
            raise VaultError("it is not a whole zip file; download it again, or unpack it") from None
        found = (file for depth in ("*", "*/*") for file in source.glob(f"{depth}.json"))
        names = self._zip.namelist() if self._zip else [file.relative_to(source).as_posix() for file in found]
        self.names = sorted(name for name in names if name.endswith(".json"))

    def close(self) -> None:
        if self._zip:
            self._zip.close()

    def load(self, name: str) -> Any:
        try:
            if not self._zip:
                return parse_json(read(inside(self._source, name), MAX_JSON_MB))
            with self._zip.open(name) as opened:
                return parse_json(_limited(opened, self._zip.getinfo(name).file_size, MAX_JSON_MB))
        except (VaultError, zipfile.BadZipFile, zlib.error, RuntimeError) as error:
            raise VaultError(f"{name}: {error}") from None


def _limited(opened: IO[bytes], size: int, megabytes: int) -> bytes:
    require_within(size, megabytes)
    return opened.read(size)


def require_within(size: int, megabytes: int) -> None:
    if size > megabytes * 2**20:
        raise VaultError(f"it is over the limit of {megabytes} MB; split it")


def require_html_parser() -> None:
    """Refuse if turbohtml is missing, as it is by default on an Intel Mac."""
    if find_spec("turbohtml") is None:
        raise UnavailableError(
            "HTML needs turbohtml; with a C compiler, run `pip install 'vaultkit-md[web]'`"
        )
