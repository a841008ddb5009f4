"""Searching a staged commit for secrets, in the plain text of files of any kind and size."""

import os
from collections.abc import Iterator, Mapping, Sequence
from contextlib import suppress

from vaultkit.checks.ratchet import new_secrets, secrets_in
from vaultkit.checks.runner import Verdict, findings
from vaultkit.errors import Finding, VaultError
from vaultkit.git import Repository
from vaultkit.git.filters import Filters
from vaultkit.git.staged import StagedChange, blob_sizes, read_versions, stream_version
from vaultkit.markdown.paths import holds_links
from vaultkit.markdown.secrets import secrets

PIECE = 4 * 1024 * 1024  # a larger attachment is read in pieces of this size
OVERLAP = 64 * 1024  # longer than any secret


def staged_secrets(
    repo: Repository, parent: str, changes: Sequence[StagedChange], drivers: Mapping[str, str]
) -> list[Finding]:
    """Return the secrets that no changed file held in the parent. `drivers` has the files' filters."""
    new = {change.path: change.new for change in changes if change.new}
    old = {change.path: change.old for change in changes if change.old}
    in_names = new_secrets(map(os.fsencode, old), {path: os.fsencode(path) for path in new})
    found: list[Verdict] = []
    failure = None
    try:
        for path, lines_above, data in _pieces(repo, new, drivers):
            for one in secrets_in(path, data):
                found.append(
                    one._replace(violation=one.violation._replace(line=one.violation.line + lines_above))
                )
    except VaultError as error:  # a failed filter may let a backup pass, but no secret that was seen
        failure = error
    known = _known(repo, parent, old) if found else set()
    # A secret that was encrypted is new to a file that is not.
    found = [
        one
        for one in found
        if known.isdisjoint({(one.violation.key, False), (one.violation.key, one.path in drivers)})
    ]
    if failure and not (found or in_names):
        raise failure
    return sorted({*in_names, *findings(found)})


def _known(repo: Repository, commit: str, blobs: Mapping[str, str]) -> set[tuple[str, bool]]:
    """Return the key of each secret in a commit's readable files, and whether its file is filtered."""
    drivers, known = Filters(repo, commit).drivers(blobs), set[tuple[str, bool]]()
    with suppress(VaultError):
        for path, _, data in _pieces(repo, blobs, drivers):
            known.update((secret.key, path in drivers) for secret in secrets(data))
    return known


def _pieces(
    repo: Repository, blobs: Mapping[str, str], drivers: Mapping[str, str]
) -> Iterator[tuple[str, int, bytes]]:
    """Yield each file's path, first line offset and text. A large file comes in overlapping pieces."""
    attachments = [path for path in blobs if not holds_links(path)]
    sizes = zip(attachments, blob_sizes(repo, [blobs[path] for path in attachments]), strict=True)
    large = {path for path, size in sizes if size > PIECE or path in drivers}  # a filter may make it so
    for paths in (blobs.keys() - drivers.keys(), blobs.keys() & drivers.keys()):  # a filter may fail
        whole = [(path, blobs[path]) for path in paths - large]
        for (path, _), data in zip(whole, read_versions(repo, whole, drivers), strict=True):
            yield path, 0, data or b""
        for path in paths & large:
            lines_above, tail = 0, b""
            for piece in stream_version(repo, path, blobs[path], drivers.get(path), PIECE):
                data = tail + piece
                yield path, lines_above, data
                lines_above, tail = lines_above + data[:-OVERLAP].count(b"\n"), data[-OVERLAP:]
