"""What a move does to paths and names that are written as plain text."""

import re
from collections.abc import Iterable, Mapping
from functools import cached_property
from unicodedata import normalize

from vaultkit.markdown.paths import fold, folder_of, name_of, without_md


class NameMatcher:
    """Names to look for in text, as whole words and in any letter case."""

    def __init__(self, names: Iterable[str]) -> None:
        self.all = sorted(set(filter(None, names)), key=lambda name: (-len(name), name))
        self.folded = list(map(fold, self.all))

    def first_in(self, text: str) -> str | None:
        text = fold(text)
        for name, folded in zip(self.all, self.folded, strict=True):
            if folded in text and re.search(rf"(?<!\w){re.escape(folded)}(?!\w)", text):
                return name
        return None


class Renaming:
    """Old paths with their new ones. `folders` has those that moved whole, and `files` their files too."""

    def __init__(self, files: Mapping[str, str], folders: Mapping[str, str]) -> None:
        self.files = {old: new for old, new in files.items() if old != new}
        self.folders = {old: new for old, new in folders.items() if old != new}

    def folder(self, text: str) -> str | None:
        """The new spelling of a path at or below a moved folder, between the same slashes."""
        slash, parts = "/" * text.startswith("/"), text.removeprefix("/").split("/")
        for old, new in self.folders.items():
            depth = old.count("/") + 1
            if normalize("NFC", "/".join(parts[:depth])) == normalize("NFC", old):
                return slash + "/".join([new, *parts[depth:]])
        return None

    def path(self, text: str, *, extension: bool = False) -> str | None:
        """The new spelling of a folder's or a file's path. Without `extension`, a page may lack its `.md`."""
        slash, folded = "/" * text.startswith("/"), fold(text.removeprefix("/"))
        if new := self._by_folded_path.get(folded):
            return slash + new
        if not extension and (new := self._by_folded_path.get(f"{folded}.md")):
            return slash + without_md(new)
        return self.folder(text)

    def name(self, text: str, *, extension: bool = False) -> str | None:
        """The new spelling of a file's or a folder's name. Without `extension`, a file's may lack that."""
        for old, new in (self._alone | self.folders).items():
            for form in (name_of,) if extension else (name_of, basename_of):
                if fold(form(old)) == fold(text) and form(old) != form(new):
                    return form(new)
        return None

    def may_concern(self, text: str) -> bool:
        """A quick test that is false for most texts which hold no old path or name."""
        text = fold(text)
        return any(name in text for name in self.old_names.folded)

    @cached_property
    def old_names(self) -> NameMatcher:
        """What a text must hold to refer to something by a path or name that is gone."""
        paths = {**self.folders, **{without_md(old): without_md(new) for old, new in self._alone.items()}}
        renamed = (name_of(old) for old, new in paths.items() if name_of(old) != name_of(new))
        basenames = (basename_of(old) for old, new in self._alone.items() if name_of(old) != name_of(new))
        endings = (_ending(old) for old, new in paths.items() if _ending(old) != _ending(new))
        return NameMatcher([*paths, *renamed, *basenames, *endings])

    @cached_property
    def left(self) -> set[str]:
        """The folders that single files have left."""
        return {folder_of(old) for old, new in self._alone.items() if folder_of(old) != folder_of(new)} - {""}

    @cached_property
    def _alone(self) -> dict[str, str]:
        return {old: new for old, new in self.files.items() if self.folder(old) != new}

    @cached_property
    def _by_folded_path(self) -> dict[str, str]:
        return {fold(old): new for old, new in self.files.items()}


def _ending(path: str) -> str:
    """A name with its folder's, as a link may have it."""
    return "/".join(path.split("/")[-2:])


def basename_of(path: str) -> str:
    """A file's name without its extension."""
    return name_of(path).rpartition(".")[0] or name_of(path)
