"""Updating paths and names that are written as plain text, after a move."""

import re
from collections.abc import Iterable, Iterator, Mapping
from functools import cached_property
from unicodedata import normalize

from vaultkit.markdown.paths import fold, folder_of, name_of, without_md


class NameMatcher:
    """Finds any of some names in text, as whole words and in any letter case."""

    def __init__(self, names: Iterable[str]) -> None:
        self.all = sorted(set(filter(None, names)), key=lambda name: (-len(name), name))
        self.folded = list(map(fold, self.all))

    def first_in(self, text: str) -> str | None:
        return next(self.all_in(text), None)

    def all_in(self, text: str) -> Iterator[str]:
        text = fold(text)
        for name, folded in zip(self.all, self.folded, strict=True):
            if folded in text and re.search(rf"(?<!\w){re.escape(folded)}(?!\w)", text):
                yield name


class Renaming:
    """A move's map of old to new paths. `folders` moved whole; `files` includes their files."""

    def __init__(self, files: Mapping[str, str], folders: Mapping[str, str]) -> None:
        self.files = {old: new for old, new in files.items() if old != new}
        self.folders = {old: new for old, new in folders.items() if old != new}

    def folder(self, text: str) -> str | None:
        """Return the new form of a path at or below a moved folder, keeping its outer slashes."""
        slash, parts = "/" * text.startswith("/"), text.removeprefix("/").split("/")
        for old, new in self.folders.items():
            depth = old.count("/") + 1
            if normalize("NFC", "/".join(parts[:depth])) == normalize("NFC", old):
                return slash + "/".join([new, *parts[depth:]])
        return None

    def path(self, text: str, *, extension: bool = False) -> str | None:
        """Return the new form of a folder's or file's path. Without `extension`, `.md` is optional."""
        slash, folded = "/" * text.startswith("/"), fold(text.removeprefix("/"))
        if new := self._by_folded_path.get(folded):
            return slash + new
        if not extension and (new := self._by_folded_path.get(f"{folded}.md")):
            return slash + without_md(new)
        return self.folder(text)

    def name(self, text: str, *, extension: bool = False) -> str | None:
        """Return the new form of a file's or folder's name. Without `extension`, that is optional."""
        for old, new in (self._alone | self.folders).items():
            for form in (name_of,) if extension else (name_of, basename_of):
                if fold(form(old)) == fold(text) and form(old) != form(new):
                    return form(new)
        return None

    def may_concern(self, text: str) -> bool:
        """Whether text may hold an old path or name. A quick filter, with false positives."""
        text = fold(text)
        return any(name in text for name in self.old_names.folded)

    @cached_property
    def old_names(self) -> NameMatcher:
        """A matcher for the paths and names that no longer exist after the move."""
        paths = {**self.folders, **{without_md(old): without_md(new) for old, new in self._alone.items()}}
        renamed = (name_of(old) for old, new in paths.items() if name_of(old) != name_of(new))
        basenames = (basename_of(old) for old, new in self._alone.items() if name_of(old) != name_of(new))
        endings = (_ending(old) for old, new in paths.items() if _ending(old) != _ending(new))
        return NameMatcher([*paths, *renamed, *basenames, *endings])

    @cached_property
    def left(self) -> set[str]:
        """The folders that individual files were moved out of."""
        return {folder_of(old) for old, new in self._alone.items() if folder_of(old) != folder_of(new)} - {""}

    @cached_property
    def _alone(self) -> dict[str, str]:
        return {old: new for old, new in self.files.items() if self.folder(old) != new}

    @cached_property
    def _by_folded_path(self) -> dict[str, str]:
        return {fold(old): new for old, new in self.files.items()}


def _ending(path: str) -> str:
    """Return the last two parts of a path, as a link may have them."""
    return "/".join(path.split("/")[-2:])


def basename_of(path: str) -> str:
    """Return a file's name without its extension."""
    return name_of(path).rpartition(".")[0] or name_of(path)
