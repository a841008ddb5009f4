"""Moving files and renaming headings, so that every link leads where it led before."""

import re
from collections.abc import Iterable, Mapping
from functools import partial

from vaultkit.checks.view import View
from vaultkit.errors import RefusedError
from vaultkit.pages.model import Link
from vaultkit.pages.paths import fold, folder_of, holds_links, is_canvas, is_markdown, without_md
from vaultkit.pages.relink import relink, rename_heading
from vaultkit.pages.resolve import is_relative, link_name
from vaultkit.writer.linking import spell
from vaultkit.writer.sidecars import move_sidecars
from vaultkit.writer.workspace import Workspace


def move_files(work: Workspace, moves: Mapping[str, str]) -> None:
    before = work.view
    work.rename(moves)
    for old, new in moves.items():
        if is_markdown(old):
            move_sidecars(work, old, new, private=work.view.is_private(new))
    redirect(work, before, moves)


def redirect(work: Workspace, before: View, moves: Mapping[str, str], merged: Iterable[str] = ()) -> None:
    """Respell the links that no longer lead to the same file, now that files have their new paths.

    Those are links to a moved file, a moved page's own, and those that a new name would capture.
    The pages in `merged` are gone, and only the links to them need care.
    """
    after = work.view
    names = {link_name(path) for move in moves.items() for path in move}
    pages = {path for name in names for path in before.having(name)} | set(filter(holds_links, moves))
    for old in sorted(pages.intersection(before.files).difference(merged)):
        new = moves.get(old, old)
        follow = partial(followed, before, after, moves, old, new)
        if any(follow(link) != link for link in before.page(old).links):
            work.edit(new, partial(relink, change=follow, canvas=is_canvas(new)))


def followed(before: View, after: View, moves: Mapping[str, str], old: str, new: str, link: Link) -> Link:
    """A link that stood in the page `old`, as it must be written in the page `new`."""
    led_to = before.resolver.resolve(link.target, old)
    if led_to is None:
        return link
    wanted = moves.get(led_to, led_to)
    # A canvas's file card holds an exact path, where a link would forgive another letter case.
    exact = is_canvas(old) and link.target == f"/{led_to}"
    if after.resolver.resolve(link.target, new) == wanted and not (exact and wanted != led_to):
        return link
    style = _style(link.target, led_to, old)
    return link._replace(target=spell(after, wanted, new, style, extension=is_markdown(link.target)))


def _style(target: str, led_to: str, origin: str) -> str:
    if is_relative(target):
        return "dotted"
    if target.startswith("/"):
        return "rooted"
    if "/" not in target:
        return "shortest"
    from_here = fold(without_md(f"{folder_of(origin)}/{target}")) == fold(without_md(led_to))
    return "relative" if from_here else "absolute"


def move_heading(work: Workspace, path: str, anchor: str, text: str) -> None:
    view = work.view
    trail = view.anchors(path).headings(anchor)
    if not trail:
        raise RefusedError(f"{path} has no heading {anchor!r}; check its spelling")
    heading = trail[-1]
    if (other := view.anchors(path).headings(text.replace("#", " "))) and other != [heading]:
        raise RefusedError(f"{path} already has a heading {text!r}, so links could not tell them apart")
    written = " ".join(re.sub(r"[#|^\\\[\]:`]|%%", " ", text).split())  # as Obsidian writes it in a link

    def follow(origin: str, link: Link) -> Link:
        if (
            not link.anchor
            or link.anchor.startswith("^")
            or view.resolver.resolve(link.target, origin) != path
        ):
            return link
        named = view.anchors(path).headings(link.anchor) or []
        if heading not in named:
            return link
        parts = zip(filter(None, link.anchor.split("#")), named, strict=True)
        return link._replace(anchor="#".join(written if one == heading else part for part, one in parts))

    work.edit(path, partial(rename_heading, line=heading.line, text=text))
    for origin in (path, *view.referrers(path)):
        if any(follow(origin, link) != link for link in view.page(origin).links):
            work.edit(origin, partial(relink, change=partial(follow, origin), canvas=is_canvas(origin)))
