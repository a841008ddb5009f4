"""Attachments that are too large to hold in memory."""

import hashlib
import os
import weakref
from collections.abc import Iterator
from pathlib import Path

from vaultkit.errors import ConflictError, RefusedError
from vaultkit.markdown.model import MAX_ATTACHMENT_BYTES

_PREFIX = b"\0vaultkit large file "
_EDITABLE = (".md", ".canvas", ".base", ".json", ".jsonl", ".yaml", ".yml")  # always read whole

_digests: dict[tuple[int, ...], str] = {}


class LargeFile(bytes):
    """A placeholder for a large file's content. It can be compared and written, but not parsed or edited.

    Its own bytes are a short binary line that holds the file's digest.
    """

    file: Path
    digest: str
    owner: "TemporaryFile | None" = None  # keeps a temporary `file` from being deleted

    def __new__(cls, file: Path, digest: str | None = None) -> "LargeFile":
        digest = digest or file_digest(file, fresh=True)
        made = super().__new__(cls, _PREFIX + digest.encode())
        made.file, made.digest = file, digest
        return made

    def __eq__(self, other: object) -> bool:
        if not isinstance(other, bytes):
            return False
        is_large = isinstance(other, LargeFile) or len(other) > MAX_ATTACHMENT_BYTES
        return is_large and digest_of(other) == self.digest

    def __ne__(self, other: object) -> bool:
        return not self == other

    __hash__ = bytes.__hash__


class TemporaryFile:
    """A file that is deleted when neither this object nor a LargeFile of its content is left."""

    def __init__(self) -> None:
        from tempfile import mkstemp

        descriptor, name = mkstemp(prefix="vaultkit-")
        os.close(descriptor)
        self.file = Path(name)
        weakref.finalize(self, self.file.unlink, missing_ok=True)

    def content(self, path: str) -> bytes:
        """Return the file's bytes, or a LargeFile that keeps the file alive."""
        if isinstance(content := content_of(self.file, path), LargeFile):
            content.owner = self
        return content


def may_be_large(path: str) -> bool:
    """Whether a LargeFile may stand in for a file of this name."""
    return not path.lower().endswith(_EDITABLE)


def content_of(file: Path, path: str) -> bytes:
    """Return a file's bytes, or a LargeFile. `path` is its name in the vault."""
    is_large = may_be_large(path) and file.stat().st_size > MAX_ATTACHMENT_BYTES
    return LargeFile(file) if is_large else file.read_bytes()


def chunks(data: bytes) -> Iterator[bytes]:
    """Yield the real content in chunks. Raise if a LargeFile's file has changed since it was read."""
    if not isinstance(data, LargeFile):
        if data.startswith(_PREFIX):
            raise RefusedError("a large attachment can be moved or deleted, but not edited or merged")
        yield data
        return
    seen = hashlib.sha256()
    with data.file.open("rb") as stream:
        while chunk := stream.read(1 << 20):
            seen.update(chunk)
            yield chunk
    if seen.hexdigest() != data.digest:
        raise ConflictError(f"{data.file} changed after it was read; try again")


def digest_of(data: bytes) -> str:
    """Return the SHA-256 of some bytes, or of a LargeFile's real content."""
    return data.digest if isinstance(data, LargeFile) else hashlib.sha256(data).hexdigest()


def file_digest(file: Path, *, fresh: bool = False) -> str:
    """Return a file's SHA-256. Unless `fresh`, a large file's is cached by its inode, size and mtime."""
    with open(file, "rb", buffering=0) as stream:
        status = os.fstat(stream.fileno())
        if status.st_size <= MAX_ATTACHMENT_BYTES:
            return hashlib.sha256(stream.read()).hexdigest()
        key = (status.st_dev, status.st_ino, status.st_size, status.st_mtime_ns)
        if fresh or key not in _digests:
            _digests[key] = hashlib.file_digest(stream, "sha256").hexdigest()
        return _digests[key]
