"""Moving files and renaming headings, and updating every link to them."""

import re
from collections.abc import Callable, Collection, Iterable, Iterator, Mapping
from functools import partial
from types import MappingProxyType

from vaultkit.checks.index_terms import UNREADABLE_TERM
from vaultkit.checks.view import View
from vaultkit.errors import Finding, RefusedError
from vaultkit.markdown.editing.relink import relink, rename_heading
from vaultkit.markdown.model import Heading, Link, Page
from vaultkit.markdown.paths import fold, folder_of, holds_links, is_canvas, is_markdown, without_md
from vaultkit.markdown.reading.query_references import UNKNOWN, QueryReference
from vaultkit.markdown.renaming import NameMatcher, Renaming
from vaultkit.markdown.resolve import Anchors, heading_key, is_relative, link_name
from vaultkit.writer.captured_links import without_captured_links
from vaultkit.writer.changeset import Changeset
from vaultkit.writer.linking import link_target
from vaultkit.writer.moving.adoptions import moved_value, update_adoptions
from vaultkit.writer.moving.queries import (
    STALE,
    QueryChange,
    files_with_queries,
    query_change,
    update_queries,
)
from vaultkit.writer.moving.settings import (
    first_mention,
    stale_grants,
    stale_ignore_rules,
    stale_symlinks,
    update_bookmarks,
    update_obsidian_settings,
    update_vault_settings,
)
from vaultkit.writer.sidecars import move_sidecars

_NO_FOLDERS: Mapping[str, str] = MappingProxyType({})


def move_files(
    changeset: Changeset,
    moves: Mapping[str, str],
    folders: Mapping[str, str] = _NO_FOLDERS,
    *,
    before: View | None = None,
    keep_words: bool = False,
) -> None:
    """Move files with their sidecars, and update the links, queries and settings that name them.

    `folders` has the folders that move whole; their files must be in `moves`. `before` is the view in which
    to resolve the old links, by default the changeset's. `keep_words` is as for `relink`.
    """
    before = before or (
        without_captured_links(changeset.view, *moves) if len(moves) == 1 and not folders else changeset.view
    )
    warnings = update_vault_settings(changeset, Renaming(moves, folders)) if folders else []
    changeset.rename(moves)
    for old, new in moves.items():
        if is_markdown(old):
            move_sidecars(changeset, old, new, private=changeset.view.is_private(new))
    update_references(changeset, before, moves, folders=folders, keep_words=keep_words)
    add_warnings(changeset, moves.values(), warnings)


def update_references(
    changeset: Changeset,
    before: View,
    moves: Mapping[str, str],
    merged: Collection[str] = (),
    folders: Mapping[str, str] = _NO_FOLDERS,
    *,
    keep_words: bool = False,
) -> None:
    """Update the links, queries and settings that resolve differently after files have moved.

    Those are links to a moved file, a moved page's own, and those that a new name would capture. The pages in
    `merged` are gone, and only the links to them need care.
    """
    after = changeset.view
    changeset.merged |= {old: moves[old] for old in merged}
    pages = sorted(affected_pages(before, [*moves, *moves.values()]).difference(merged))
    for old in pages:
        new = moves.get(old, old)
        follow = partial(moved_link, before, after, moves, old, new)
        if any(follow(link) != link for link in before.page(old).links):
            changeset.edit(new, partial(relink, change=follow, canvas=is_canvas(new), keep_words=keep_words))
    for old in pages:
        update_heading_links(changeset, moves.get(old, old), before.page(old), keep_words=keep_words)
    add_warnings(
        changeset, moves.values(), update_queries_and_settings(changeset, before, moves, folders, merged)
    )


def update_queries_and_settings(
    changeset: Changeset,
    before: View,
    moves: Mapping[str, str],
    folders: Mapping[str, str],
    merged: Collection[str] = (),
    spared: Callable[[str], bytes] = lambda _: b"",
) -> list[Finding]:
    """Update queries and Obsidian's settings, and return warnings of whatever else names an old path."""
    after, origins = changeset.view, {new: old for old, new in moves.items() if old not in merged}

    def link(path: str, link: Link) -> Link:
        return moved_link(before, after, moves, origins.get(path, path), path, link)

    renaming = Renaming(moves, folders)
    change = query_change(before, after, renaming, link)
    names = {*change.old_names.all, *map(link_name, [*moves, *moves.values()])}
    found = list(update_queries(changeset, files_with_queries(changeset, names, origins), change, spared))
    if renaming.files:
        update_adoptions(changeset, partial(moved_value, renaming))
        found += _unreadable_mentions(changeset, renaming)
        found += update_obsidian_settings(changeset, renaming, spared)
        found += stale_ignore_rules(changeset, renaming)
    if renaming.files and changeset.actor.is_owner:  # these lie outside the vault
        found += stale_grants(changeset.root, renaming)
        found += stale_symlinks(changeset, renaming)
    return found


def affected_pages(view: View, paths: Iterable[str]) -> set[str]:
    """Return the pages whose links may resolve differently if these paths are created or removed."""
    own = set(paths)
    linking = {path for name in set(map(link_name, own)) for path in view.having(name)}
    return {path for path in linking | own if holds_links(path) and path in view.files}


def _unreadable_mentions(changeset: Changeset, renaming: Renaming) -> Iterator[Finding]:
    """Yield a warning for each unreadable page that holds an old name: its links can't be updated."""
    paths = list(changeset.view.having(UNREADABLE_TERM))
    names = NameMatcher([*map(link_name, renaming.files), *renaming.old_names.all] if paths else ())
    for path in paths:
        if (name := first_mention(names, changeset.peek(path))) and (
            problem := changeset.view.page(path).unreadable
        ):
            message = f"it mentions {name!r}, and its links could not follow the move: {problem.what}"
            is_owner = changeset.actor.is_owner
            hint = "fix it, then check its links" if is_owner else "ask the owner to fix the page"
            yield Finding(path, problem.line, "warning", "unreadable", message, hint)


def add_warnings(changeset: Changeset, moved: Iterable[str], warnings: Iterable[Finding]) -> None:
    """Add warnings to the result. One about a file outside the view is attached to a moved file."""

    def report(warning: Finding, in_view: bool, path: str) -> Iterator[Finding]:
        yield warning._replace(path=path) if in_view else warning  # the page may have moved again

    files = changeset.view.files
    holder = next((path for path in moved if path in files), "")
    for warning in dict.fromkeys(warnings):
        if warning.rule == STALE and not changeset.actor.sees(changeset.view, warning.path):
            continue  # it would show an agent what a private page mentions
        in_view = warning.path in files
        changeset.checks.append((warning.path if in_view else holder, partial(report, warning, in_view)))


def moved_link(before: View, after: View, moves: Mapping[str, str], old: str, new: str, link: Link) -> Link:
    """Return a link from the page `old` as it must be written after the moves, in the page `new`."""
    led_to = before.resolver.resolve(link.target, old)
    if led_to is None:
        return link
    wanted = moves.get(led_to, led_to)
    # A canvas's file card holds an exact path, where a link would forgive another letter case.
    exact = is_canvas(old) and link.target == f"/{led_to}"
    if after.resolver.resolve(link.target, new) == wanted and not (exact and wanted != led_to):
        return link
    style = _style(link.target, led_to, old)
    return link._replace(target=link_target(after, wanted, new, style, extension=is_markdown(link.target)))


def _style(target: str, led_to: str, origin: str) -> str:
    if is_relative(target):
        return "dotted"
    if target.startswith("/"):
        return "rooted"
    if "/" not in target:
        return "shortest"
    from_here = fold(without_md(f"{folder_of(origin)}/{target}")) == fold(without_md(led_to))
    return "relative" if from_here else "absolute"


def move_heading(changeset: Changeset, path: str, anchor: str, text: str) -> None:
    view = changeset.view
    trail = view.anchors(path).headings(anchor)
    if not trail:
        raise RefusedError(f"{path} has no heading {anchor!r}; check its spelling")
    heading = trail[-1]
    if (other := view.anchors(path).headings(text.replace("#", " "))) and other != [heading]:
        raise RefusedError(f"{path} already has a heading {text!r}, so links could not tell them apart")
    changeset.edit(path, partial(rename_heading, line=heading.line, text=text))
    _update_anchors(changeset, path, view.anchors(path), {heading: text})


def update_heading_links(changeset: Changeset, path: str, before: Page, *, keep_words: bool = False) -> None:
    """Update the links to a page's headings that changed because a link inside them was updated."""
    pairs = zip(before.headings, changeset.view.page(path).headings, strict=False)
    if renamed := {old: new.text for old, new in pairs if heading_key(old.text) != heading_key(new.text)}:
        _update_anchors(changeset, path, Anchors(before), renamed, keep_words)


def _update_anchors(
    changeset: Changeset,
    path: str,
    anchors: Anchors,
    renamed: Mapping[Heading, str],
    keep_words: bool = False,
) -> None:
    view = changeset.view
    # As Obsidian writes a heading in a link.
    written = {old: " ".join(re.sub(r"[#|^\\\[\]:`]|%%", " ", new).split()) for old, new in renamed.items()}

    def follow(origin: str, link: Link) -> Link:
        if link.anchor.startswith("^") or view.resolver.resolve(link.target, origin) != path:
            return link
        named = anchors.headings(link.anchor) or []
        if written.keys().isdisjoint(named):
            return link
        parts = zip(filter(None, link.anchor.split("#")), named, strict=True)
        return link._replace(anchor="#".join(written.get(one, part) for part, one in parts))

    for origin in (path, *view.referrers(path)):
        page = changeset.view.page(origin)
        if any(follow(origin, link) != link for link in page.links):
            update = partial(relink, canvas=is_canvas(origin), keep_words=keep_words)
            changeset.edit(origin, partial(update, change=partial(follow, origin)))
            update_heading_links(changeset, origin, page, keep_words=keep_words)

    names = NameMatcher(old.text for old in renamed)

    def other(one: QueryReference) -> str | None:
        return None if one.test == UNKNOWN and names.first_in(one.text) else one.text

    change = QueryChange(follow, other, names)
    add_warnings(
        changeset,
        [path],
        update_queries(
            changeset, files_with_queries(changeset, [link_name(path), *names.all], [path]), change
        ),
    )
    update_bookmarks(changeset, path, lambda anchor: (path, follow(path, Link("", anchor, 0)).anchor))
