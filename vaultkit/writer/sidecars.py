"""Sidecars: JSON files of raw data kept beside a page. They move with it, and are never overwritten."""

import json
from collections.abc import Iterator
from itertools import count

from vaultkit.markdown.names import slug
from vaultkit.markdown.paths import fold, folder_of, is_markdown, name_of, sidecar_folder
from vaultkit.writer.changeset import Changeset

ALWAYS_PRIVATE = {"mail", "email", "gmail", "calendar"}


def sidecars_of(changeset: Changeset, page: str) -> Iterator[str]:
    for private in (False, True):
        folder = changeset.spellings.of(sidecar_folder(page, private=private))
        yield from (path for path in changeset.under(folder) if folder_of(path) == folder)


def put_sidecar(changeset: Changeset, page: str, source: str, data: object) -> str:
    """Write data as a sidecar named after its source, and return the path. Mail and calendars are private."""
    name = slug(source)
    private = changeset.view.is_private(page) or not ALWAYS_PRIVATE.isdisjoint(name.split("-"))
    content = f"{json.dumps(data, ensure_ascii=False, indent=2, allow_nan=False)}\n".encode()
    folder = changeset.spellings.of(sidecar_folder(page, private=private))
    path = _place(changeset, f"{folder}/{name}.json", content)
    changeset.write(path, content)
    return path


def delete_with_sidecars(changeset: Changeset, path: str) -> None:
    """Delete a file and those of its sidecars that the actor can see."""
    for sidecar in list(sidecars_of(changeset, path)) if is_markdown(path) else ():
        if changeset.actor.sees(changeset.view, sidecar):
            changeset.write(sidecar, None)
    changeset.write(path, None)


def move_sidecars(changeset: Changeset, old: str, new: str, *, private: bool) -> None:
    """Move a page's sidecars to those of its new path. A private one stays private."""
    for path in list(sidecars_of(changeset, old)):
        stays_private = private or fold(folder_of(path)) == fold(sidecar_folder(old, private=True))
        folder = changeset.with_private_as_on_disk(sidecar_folder(new, private=stays_private))
        if folder != folder_of(path):
            changeset.vacated.append(folder_of(path))
            place = _place(changeset, f"{folder}/{name_of(path)}", changeset.content(path))
            if changeset.read(place) is None:
                changeset.rename({path: place})
            else:
                changeset.write(path, None)


def _place(changeset: Changeset, wanted: str, content: bytes) -> str:
    """Return the wanted path or a numbered one: the first that is free or holds this very content."""
    stem, dot, extension = wanted.rpartition(".") if "." in name_of(wanted) else (wanted, "", "")
    paths = (f"{stem}-{number}{dot}{extension}" if number > 1 else wanted for number in count(1))
    return next(path for path in paths if changeset.read(path) in (None, content))
