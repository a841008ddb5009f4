"""Resolving links to files, headings and blocks by Obsidian's rules."""

import posixpath
import re
from bisect import bisect_right
from collections.abc import Iterable
from functools import cached_property
from itertools import product

from vaultkit.markdown.model import Heading, Page
from vaultkit.markdown.paths import fold, folder_of, name_of, with_slashes

_PUNCTUATION = re.compile(r"""[!"#$%&()*+,.:;<=>?@^`{|}~/\[\]\\\s]+""")


def typed_target(name: str) -> str:
    """Return the target in a name that a person typed, which may be a whole wikilink."""
    return with_slashes(name.strip().removeprefix("[[").removesuffix("]]").partition("|")[0])


def link_name(target: str) -> str:
    """Return the key that a file's path shares with every link to it: its folded name without `.md`."""
    name = fold(name_of(target))
    while name.endswith(".md"):
        name = name[:-3]
    return name


def is_relative(target: str) -> bool:
    return target.startswith(("./", "../"))


class LinkResolver:
    """Resolves link targets to files. Hidden files are never targets."""

    def __init__(self, paths: Iterable[str] = ()) -> None:
        self._named: dict[str, list[str]] = {}
        self._sole: dict[str, str] = {}  # the targets met so far that lead to one file from anywhere
        self._arranged: dict[str, _Namesakes] = {}
        for path in paths:
            if "/." not in f"/{path}":  # `is_hidden` and `name_of`, without two calls for every file
                self._named.setdefault(fold(path.rpartition("/")[2]), []).append(path)

    def changed(self, added: Iterable[str], removed: Iterable[str]) -> "LinkResolver":
        """Return a resolver with some files added and removed."""
        other, gone = LinkResolver(added), set(removed)
        if not other._named and not gone:
            return self
        for name in {*other._named, *(fold(name_of(path)) for path in gone)}:
            kept = [path for path in self._named.get(name, ()) if path not in gone]
            other._named[name] = kept + other._named.get(name, [])
        other._named = self._named | other._named
        return other

    def namesakes(self, path: str) -> list[str]:
        """Return the files, in any folder, that have this file name."""
        return self._named.get(fold(name_of(path)), [])

    def spellings(self, path: str) -> list[str]:
        """Return the files whose paths equal this one, ignoring letter case and Unicode form."""
        return self._namesakes(fold(name_of(path))).at.get(fold(path), [])

    def _namesakes(self, name: str) -> "_Namesakes":
        if name not in self._arranged:
            self._arranged[name] = _Namesakes(self._named.get(name, ()))
        return self._arranged[name]

    def resolve(self, target: str, origin: str) -> str | None:
        """Return the file that a link in the page `origin` leads to, or None."""
        if not target:
            return origin
        if found := self._sole.get(target):
            return found
        name = name_of(target)
        for suffix in ("", ".md") if "." in name else (".md", ""):
            files = self._named.get(fold(name + suffix))
            if files and (found := self._choose(target + suffix, files, origin)):
                if len(files) == 1 and not _is_anchored(target):
                    self._sole[target] = found
                return found
        return None

    def _choose(self, target: str, files: list[str], origin: str) -> str | None:
        if len(files) == 1 and ("/" not in target or target == files[0]):
            return files[0]
        namesakes = self._namesakes(fold(name_of(target)))
        folder, anchored = folder_of(origin), _is_anchored(target)
        if anchored:
            target = posixpath.normpath(posixpath.join(folder, target).lstrip("/"))
        if exact := namesakes.at.get(wanted := fold(target)):
            return target if target in exact else min(exact)
        if anchored:
            return None
        return namesakes.nearest.get((wanted, folder)) or namesakes.nearest.get((wanted, ""))


def _is_anchored(target: str) -> bool:
    return target.startswith(("./", "../", "/"))


class _Namesakes:
    """Index of the files with one name, so that links stay fast when 5,000 folders have an index.md."""

    def __init__(self, paths: Iterable[str]) -> None:
        self._paths = sorted(paths, key=lambda path: (len(path), path))
        self.at: dict[str, list[str]] = {}  # by folded path
        for path in self._paths:
            self.at.setdefault(fold(path), []).append(path)

    @cached_property
    def nearest(self) -> dict[tuple[str, str], str]:
        """The shortest path for each pair of a folded path suffix and an ancestor folder."""
        found: dict[tuple[str, str], str] = {}
        for path in self._paths:
            names, folded = path.split("/"), fold(path).split("/")
            endings = ["/".join(folded[depth:]) for depth in range(1, len(names))]
            folders = ["/".join(names[:depth]) for depth in range(len(names))]
            for key in product(endings, folders):
                found.setdefault(key, path)
        return found


def heading_key(text: str) -> str:
    """Normalize a heading as anchors match it: without case, punctuation or repeated spaces."""
    return fold(_PUNCTUATION.sub(" ", text).strip())


class Anchors:
    """The headings and block ids of one page. `anchor in anchors` tests a link's anchor."""

    def __init__(self, page: Page) -> None:
        self._blocks = {block.lower() for block in page.blocks}
        self._headings: dict[str, list[Heading]] = {}
        for heading in page.headings:
            self._headings.setdefault(heading_key(heading.text), []).append(heading)

    def headings(self, anchor: str) -> list[Heading] | None:
        """Return the heading that each part of `Parent#Child` names, or None if one is missing."""
        trail = [Heading(0, "", 0)]
        for part in filter(None, anchor.split("#")):
            named = self._headings.get(heading_key(part), ())
            first = bisect_right(named, trail[-1].line, key=lambda one: one.line)
            later = (named[at] for at in range(first, len(named)))
            below = next((one for one in later if one.level > trail[-1].level), None)
            if below is None:
                return None
            trail.append(below)
        return trail[1:]

    def __contains__(self, anchor: str) -> bool:
        if anchor.startswith("^"):
            return anchor[1:].lower() in self._blocks
        return anchor.startswith("[^") or self.headings(anchor) is not None  # `[^1]` is a footnote
