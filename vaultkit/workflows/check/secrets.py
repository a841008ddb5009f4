"""Searching a staged commit for secrets, in the plain text of files of any kind and size."""

import os
from collections.abc import Iterator, Mapping, Sequence

from vaultkit.checks.judge import Verdict, findings
from vaultkit.checks.ratchet import new_secrets, secrets_in
from vaultkit.errors import Finding
from vaultkit.pages.paths import holds_links
from vaultkit.pages.sensitive import secrets
from vaultkit.store.git import Repository
from vaultkit.store.git.filters import Filters
from vaultkit.store.git.staged import Change, blob_sizes, read_versions, stream_version

PIECE = 4 * 1024 * 1024  # a larger attachment is read in pieces of this size
OVERLAP = 64 * 1024  # longer than any secret


def staged_secrets(
    repo: Repository, parent: str, changes: Sequence[Change], drivers: Mapping[str, str]
) -> list[Finding]:
    """The secrets that no changed file held in the parent. `drivers` has the staged files' filters."""
    new = {change.path: change.new for change in changes if change.new}
    old = {change.path: change.old for change in changes if change.old}
    in_names = new_secrets(map(os.fsencode, old), {path: os.fsencode(path) for path in new})
    found = [
        Verdict(path, severity, flaw._replace(line=flaw.line + lines_above))
        for path, lines_above, data in _pieces(repo, new, drivers)
        for _, severity, flaw in secrets_in(path, data)
    ]
    if not found:
        return in_names
    filtered = Filters(repo, parent).drivers(old)
    known = {
        (spot.key, path in filtered)
        for path, _, data in _pieces(repo, old, filtered)
        for spot in secrets(data)
    }

    def is_known(one: Verdict) -> bool:
        """A secret that was encrypted is new to a file that is not."""
        return (one.flaw.key, False) in known or (one.flaw.key, one.path in drivers) in known

    return sorted({*in_names, *findings(one for one in found if not is_known(one))})


def _pieces(
    repo: Repository, blobs: Mapping[str, str], drivers: Mapping[str, str]
) -> Iterator[tuple[str, int, bytes]]:
    """Each file's path and text or, for a large one, overlapping pieces with the number of lines above."""
    attachments = [path for path in blobs if not holds_links(path)]
    sizes = zip(attachments, blob_sizes(repo, [blobs[path] for path in attachments]), strict=True)
    large = {path for path, size in sizes if size > PIECE or path in drivers}  # a filter may make it so
    whole = [(path, blob) for path, blob in blobs.items() if path not in large]
    for (path, _), data in zip(whole, read_versions(repo, whole, drivers), strict=True):
        yield path, 0, data or b""
    for path in large:
        lines_above, tail = 0, b""
        for piece in stream_version(repo, path, blobs[path], drivers.get(path), PIECE):
            data = tail + piece
            yield path, lines_above, data
            lines_above, tail = lines_above + data[:-OVERLAP].count(b"\n"), data[-OVERLAP:]
