"""Updating queries and addresses in HTML when files move, with a warning where the update is uncertain."""

import re
from collections.abc import Callable, Collection, Iterable, Iterator
from contextlib import suppress
from functools import cache
from operator import attrgetter
from typing import NamedTuple
from urllib.parse import quote

from vaultkit.checks.index_terms import query_term
from vaultkit.checks.view import View
from vaultkit.config import inside
from vaultkit.disk.atomic import check_writable
from vaultkit.disk.files import is_evicted
from vaultkit.errors import Finding, RefusedError, VaultError
from vaultkit.markdown.model import Link
from vaultkit.markdown.paths import fold, folder_of, name_of, stem_of
from vaultkit.markdown.reading.queries import decode_address, words_of
from vaultkit.markdown.reading.query_references import (
    ADDRESS,
    EQUALS,
    IN_FOLDER,
    LINK,
    SOURCE,
    UNKNOWN,
    QueryReference,
    address_targets,
    references_in,
    split_address,
)
from vaultkit.markdown.renaming import NameMatcher, Renaming, basename_of
from vaultkit.markdown.splice import Splice, apply_splices
from vaultkit.writer.changeset import Changeset

STALE = "stale-reference"  # the rule of a warning about something that could not follow a move


_FIELDS: dict[str, tuple[Callable[[str], str], ...]] = {
    "path": (str,),
    "folder": (folder_of,),
    "name": (stem_of, name_of),  # Dataview leaves the extension out, and Bases may keep it
    "basename": (basename_of,),
}
_TESTS: dict[str, Callable[[str, str], bool]] = {
    EQUALS: str.__eq__,
    IN_FOLDER: lambda path, text: inside(path, text.strip("/")),
    SOURCE: lambda path, text: inside(path, text) or path in (text, f"{text}.md"),
    "contains": str.__contains__,
    "startswith": str.startswith,
    "endswith": str.endswith,
}


class QueryChange(NamedTuple):
    """How a move affects queries."""

    link: Callable[[str, Link], Link]  # how a link in this file must be written
    # Another reference's new text; None if uncertain.
    other: Callable[[QueryReference], str | None] = attrgetter("text")
    old_names: NameMatcher = NameMatcher(())


def query_change(
    before: View, after: View, renaming: Renaming, link: Callable[[str, Link], Link]
) -> QueryChange:
    """Return how a move affects queries. A filter is rewritten only if it then selects the same files."""
    emptied = (
        folder
        for folder in renaming.left
        if before.settings.tier(f"{folder}/") != "intake"  # which is meant to be emptied
        and not any(inside(path, folder) for path in after.files)
    )
    names = NameMatcher([*renaming.old_names.all, *emptied])

    @cache
    def rewritten(test: str, field: str, text: str) -> str | None:
        wanted = {renaming.files.get(path, path) for path in selected_by(before, test, field, text)}
        if field in ("name", "basename"):
            new = renaming.name(text) if test == EQUALS else None
        else:
            new = (
                renaming.path(text) if field == "path" and test in (EQUALS, SOURCE) else renaming.folder(text)
            )
        return next(
            (one for one in (new, text) if one and selected_by(after, test, field, one) == wanted), None
        )

    def other(one: QueryReference) -> str | None:
        if not names.first_in(one.text):
            return one.text
        return None if one.test == UNKNOWN else rewritten(one.test, one.field, one.text)

    return QueryChange(link, other, names)


def selected_by(view: View, test: str, field: str, text: str) -> set[str]:
    holds, text = _TESTS[test], fold(text)
    return {path for path in view.files for read in _FIELDS[field] if holds(fold(read(path)), text)}


def files_with_queries(changeset: Changeset, names: Iterable[str], moved: Collection[str] = ()) -> list[str]:
    """Return the files whose queries may mention one of the names, and moved files with any query."""
    view, words = changeset.view, {max(words, key=len) for name in names if (words := words_of(name))}
    found = {path for word in words for path in view.having(query_term(word))}
    found.update(path for path in moved if path in view.files and view.page(path).query_words)
    for path in view.query_files:
        if path in moved or not words.isdisjoint(words_of(changeset.peek(path).decode(errors="replace"))):
            found.add(path)
    return sorted(found)


def is_writable(changeset: Changeset, path: str) -> bool:
    """Whether a file can be edited: not in a nested repository, behind a symlink, or evicted by iCloud."""
    with suppress(RefusedError):
        check_writable(changeset.root, path)
        return not is_evicted(changeset.root, path)
    return False


def update_queries(
    changeset: Changeset,
    paths: Iterable[str],
    change: QueryChange,
    spared: Callable[[str], bytes] = lambda _: b"",
) -> Iterator[Finding]:
    """Update the queries in these files, and yield a warning for each that can't be updated.

    `spared` gives an earlier text of a file, whose references are to stay as they are.
    """
    for path in paths:
        data = changeset.peek(path)
        wanted = {one: _wanted(changeset.view, change, path, one) for one in references_in(path, data)}
        changed = {one: text for one, text in wanted.items() if text != one.text}
        old = {(one.test, one.text) for one in references_in(path, spared(path))} if changed else set()
        edited = data
        for one, text in reversed(changed.items()):
            if (one.test, one.text) in old:
                continue
            if (
                text
                and is_writable(changeset, path)
                and (rewritten := _with_reference(path, edited, one, text))
            ):
                edited = rewritten
            else:
                name = change.old_names.first_in(one.text) or one.text
                yield stale_reference(
                    path, data.count(b"\n", 0, one.start) + 1, f"a query or address mentions {name!r}"
                )
        if edited != data:
            changeset.write(path, edited)


def stale_reference(
    path: str, line: int, what: str, hint: str = "if that means what was moved, correct it"
) -> Finding:
    return Finding(path, line, "warning", STALE, f"{what}, and was left as it is", hint)


def _wanted(view: View, change: QueryChange, path: str, one: QueryReference) -> str | None:
    if one.test == ADDRESS:
        return _wanted_address(view, change, path, one)
    if one.test != LINK:
        return change.other(one)
    written, bar, label = one.text.partition("|")
    target, _, anchor = written.partition("#")
    old = Link(target.strip(), anchor, 0)
    with suppress(VaultError):
        new = change.link(path, old)
        if new == old:
            return one.text
        if set("#^[]|").isdisjoint(new.target):
            return f"{new}{bar}{label}"
    return None


def _wanted_address(view: View, change: QueryChange, path: str, one: QueryReference) -> str | None:
    """Return an address's new text, in the style of the old. None if it can't follow."""
    file, query, fragment = split_address(one.text)
    written = decode_address(file)
    for target in address_targets(file):
        old = Link(target, decode_address(fragment[1:]), 0)
        try:
            new = change.link(path, old)
        except VaultError:
            return None
        if new.target != old.target:
            file = _encoded_like(file, new.target.removeprefix(target.removesuffix(written)))
        if new.anchor != old.anchor:
            fragment = new.anchor and f"#{_encoded_like(fragment, new.anchor)}"
        if new != old or view.resolver.resolve(old.target, path):
            return file + query + fragment
    return change.other(one._replace(text=written, test=UNKNOWN)) and one.text


def _encoded_like(old: str, text: str) -> str:
    """Percent-encode part of an address. Spaces and letters beyond ASCII are written as in the old one."""
    unsafe = r"""%"'<>&#?\\`:=""" + " " * (" " not in old)
    if re.search("%[C-Fc-f]", old):
        unsafe += "\x80-\U0010ffff"
    return re.sub(f"[{unsafe}]", lambda found: quote(found[0]), text)


def _with_reference(path: str, data: bytes, one: QueryReference, text: str) -> bytes | None:
    """Return the file with one reference changed, or None if the new text would not parse back."""
    edited = apply_splices(data, [Splice(one.start, one.end, one.encoded(text))])
    wanted = [
        (other.test, text if other.start == one.start else other.text) for other in references_in(path, data)
    ]
    return edited if [(other.test, other.text) for other in references_in(path, edited)] == wanted else None
