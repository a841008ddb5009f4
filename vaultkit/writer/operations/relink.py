"""The operations that fix every broken link to one name: `relink` and `unlink`."""

from collections.abc import Callable
from functools import partial

from vaultkit.checks.links import broken_name
from vaultkit.checks.lookup import find_page
from vaultkit.errors import RefusedError
from vaultkit.markdown.editing import relink as relinking
from vaultkit.markdown.editing import unlinking
from vaultkit.markdown.editing.statements import new_statements
from vaultkit.markdown.model import Link
from vaultkit.markdown.paths import conflict_original, fold, is_canvas, is_markdown, without_md
from vaultkit.markdown.resolve import link_name, typed_target
from vaultkit.privacy.redaction import private_names
from vaultkit.writer.changeset import Changeset
from vaultkit.writer.linking import link_target
from vaultkit.writer.moving.links import update_heading_links
from vaultkit.writer.moving.queries import is_writable
from vaultkit.writer.operations.declaration import Operation
from vaultkit.writer.operations.field_types import PageName, Text
from vaultkit.writer.reporting import warn
from vaultkit.writer.untrusted import sanitize_page


def _relink(changeset: Changeset, name: Text, to: PageName, *, reword: bool = False) -> str:
    """Point every broken link to `name` at a page or heading. Their words stay, unless `reword`."""
    view, actor = changeset.view, changeset.actor
    page, _, anchor = (to, "", "") if find_page(actor.visible(view), to) else typed_target(to).partition("#")
    wanted = actor.find(view, page)
    if not view.anchor_ok(Link(page, anchor, 0), wanted):
        raise RefusedError(f"{wanted} has no heading or block {anchor!r}; check its spelling")

    def follow(path: str, is_chosen: Callable[[Link], bool], link: Link) -> Link:
        if not is_chosen(link):
            return link
        if view.resolver.resolve(link.target, path):  # then its anchor is what is broken
            link = link._replace(anchor="")
        is_card = is_canvas(path) and link.target.startswith("/")
        style = "rooted" if is_card else view.settings.obsidian.link_format
        target = link_target(view, wanted, path, style, extension=is_markdown(link.target))
        return link._replace(target=target, anchor=anchor or link.anchor)

    def edit(path: str, is_chosen: Callable[[Link], bool], data: bytes) -> bytes:
        new = relinking.relink(data, partial(follow, path, is_chosen), is_canvas(path), keep_words=not reword)
        is_reworded = reword and not actor.is_owner and is_markdown(path)
        if is_reworded and (view.is_knowledge(path) or any(one.cited for one in new_statements(data, new))):
            raise RefusedError("new words there need a source; leave `reword` out, or use `replace_text`")
        return new

    _fix(changeset, name, edit)
    return wanted


def _unlink(changeset: Changeset, name: Text) -> str:
    """Replace every broken link to `name` with the words that it shows."""
    return _fix(changeset, name, lambda path, chosen, data: unlinking.unlink(data, chosen, is_canvas(path)))


def _fix(changeset: Changeset, name: str, edit: Callable[[str, Callable[[Link], bool], bytes], bytes]) -> str:
    """Edit each page that has a broken link to the name, and return the first."""
    view, actor, name = changeset.view, changeset.actor, typed_target(name).strip()
    seen = actor.visible(view)

    def is_chosen(path: str, link: Link) -> bool:
        found = broken_name(view, path, link)
        if link.place == "generated" or not found or fold(found) != fold(without_md(name)):
            return False
        return actor.sees_private or not private_names(view, path, link.target, partial(actor.sees, view))

    page = name.partition("#")[0]
    pages = [
        path
        for path in sorted({*seen.having(link_name(page)), *seen.resolver.namesakes(f"{page}.md")})
        if view.settings.tier(path) != "template" and not conflict_original(path)
        if any(is_chosen(path, link) for link in view.page(path).links)
    ]
    if not pages:
        raise RefusedError(f"no broken link leads to {name!r}; see `vault links --by-name`")
    for path in pages:
        if is_writable(changeset, path) and not actor.must_leave(view, path):
            actor.require_write(view, path)
            old = changeset.content(path)
            changeset.edit(path, partial(edit, path, partial(is_chosen, path)))
            if is_markdown(path):  # a label may join its neighbours into markup
                sanitize_page(changeset, path, old)
    for path in pages:
        update_heading_links(changeset, path, view.page(path))
        if any(is_chosen(path, link) for link in changeset.view.page(path).links):
            warn(changeset, path, "left-out", f"a link to {name!r} could not be changed", "edit it by hand")
    return pages[0]


relink = Operation(_relink, rights=None)
unlink = Operation(_unlink, rights=None)
