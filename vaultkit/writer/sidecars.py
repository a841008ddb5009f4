"""Sidecars: raw data kept beside a page. They follow it, and are never overwritten."""

import json
from collections.abc import Iterator
from itertools import count

from vaultkit.markdown.names import slug
from vaultkit.markdown.paths import folder_of, name_of, sidecar_folder
from vaultkit.writer.changeset import Workspace

ALWAYS_PRIVATE = {"mail", "email", "gmail", "calendar"}


def sidecars_of(work: Workspace, page: str) -> Iterator[str]:
    for private in (False, True):
        folder = sidecar_folder(page, private=private)
        yield from (path for path in work.under(folder) if folder_of(path) == folder)


def put_sidecar(work: Workspace, page: str, source: str, data: object) -> str:
    name = slug(source)
    private = work.view.is_private(page) or not ALWAYS_PRIVATE.isdisjoint(name.split("-"))
    content = f"{json.dumps(data, ensure_ascii=False, indent=2, allow_nan=False)}\n".encode()
    path = _place(work, f"{sidecar_folder(page, private=private)}/{name}.json", content)
    work.write(path, content)
    return path


def move_sidecars(work: Workspace, old: str, new: str, *, private: bool) -> None:
    """Give one page's sidecars to another path. One that is private stays so."""
    for path in list(sidecars_of(work, old)):
        stays_private = private or folder_of(path) == sidecar_folder(old, private=True)
        folder = sidecar_folder(new, private=stays_private)
        if folder != folder_of(path):
            place = _place(work, f"{folder}/{name_of(path)}", work.content(path))
            if work.read(place) is None:
                work.rename({path: place})
            else:
                work.write(path, None)
            work.vacated.append(folder_of(path))


def _place(work: Workspace, wanted: str, content: bytes) -> str:
    """The wanted path or a numbered one: the first that is free or holds this very content."""
    stem, dot, extension = wanted.rpartition(".") if "." in name_of(wanted) else (wanted, "", "")
    paths = (f"{stem}-{number}{dot}{extension}" if number > 1 else wanted for number in count(1))
    return next(path for path in paths if work.read(path) in (None, content))
