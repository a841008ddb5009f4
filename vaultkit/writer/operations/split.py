"""The `split` operation, which moves a section to a page of its own."""

from collections.abc import Callable
from functools import partial

from vaultkit.checks.view import View
from vaultkit.errors import RefusedError
from vaultkit.git.commit.protection import refuse_exposure
from vaultkit.git.edits import Step
from vaultkit.markdown import fields
from vaultkit.markdown.editing.layout import layout
from vaultkit.markdown.editing.properties import compose
from vaultkit.markdown.editing.relink import relink
from vaultkit.markdown.editing.sanitizing import completed_constructs
from vaultkit.markdown.editing.splitting import cut_section
from vaultkit.markdown.model import Link, Page, Value
from vaultkit.markdown.names import closest, why_not_portable
from vaultkit.markdown.parse import parse
from vaultkit.markdown.paths import is_canvas, is_hidden
from vaultkit.markdown.reading.markdown import Span
from vaultkit.markdown.resolve import link_name, typed_target
from vaultkit.markdown.splice import lines_for
from vaultkit.writer.changeset import Changeset
from vaultkit.writer.linking import link_to
from vaultkit.writer.moving.links import add_warnings, affected_pages, moved_link
from vaultkit.writer.moving.queries import QueryChange, files_with_queries, update_queries
from vaultkit.writer.moving.settings import update_bookmarks
from vaultkit.writer.operations.declaration import Operation
from vaultkit.writer.operations.field_types import Revision, Text
from vaultkit.writer.operations.files import destination_of, require_right_to_move
from vaultkit.writer.operations.rights import editable, require_right_to_erase

_CARRIED = ("sensitivity", "agent")  # properties that are about the text, wherever it goes
_SOURCES = ("source", "source_url", "url", "source_date", "source_status")


def _split(changeset: Changeset, from_: Text, to: Text, *, revision: Revision = None) -> str:
    """Move the section Page#Heading to a new page. A link is left, and links into the section follow."""
    name, _, anchor = typed_target(from_).partition("#")
    if not anchor.strip():
        raise RefusedError(f"name the section to move, as '{name}#Heading'")
    path = editable(changeset, name, revision)
    require_right_to_erase(changeset, path, revision)
    before, data = changeset.view, changeset.content(path)
    if line := before.page(path).conflict_marker:
        raise RefusedError(f"{path}:{line}: git left a conflict here; resolve it first")
    span = _section(before, path, data, anchor)
    new = destination_of(changeset, path, to, by_name="/" not in name)
    _create(changeset, path, new, data[slice(*span)])
    left_behind = link_to(changeset.view, new, path) if changeset.view.may_name(new, path) else ""
    rest, section = cut_section(data, span, left_behind)
    if not changeset.actor.is_owner and any(completed_constructs(part, data) for part in (rest, section)):
        raise RefusedError(f"once split, {path} would load an image from the web; leave that to the owner")
    changeset.write(path, rest)
    changeset.write(new, changeset.content(new) + section)
    if before.is_private(path) and not changeset.view.is_private(path):
        raise RefusedError(f"that section is what makes {path} private; first set its `sensitivity` property")
    first = data.count(b"\n", 0, span[0]) + 1
    _follow(changeset, before, path, new, range(first, first + len(data[slice(*span)].splitlines())))
    return new


def _section(view: View, path: str, data: bytes, anchor: str) -> Span:
    if b"\r" in data.replace(b"\r\n", b""):
        raise RefusedError(f"{path} has lines that end in CR alone; save it with LF or CRLF line ends first")
    anchors = view.anchors(path)
    if not (trail := anchors.headings(anchor) or anchors.headings(anchor.replace("#", " "))):
        near = closest(anchor.rpartition("#")[2], (heading.text for heading in view.page(path).headings))
        hint = f"did you mean {near!r}?" if near else "check its spelling"
        raise RefusedError(f"{path} has no heading {anchor!r}; {hint}")
    for section in layout(data).sections:
        if data.count(b"\n", 0, section.start) + 1 == trail[-1].line:
            return section.start, section.end
    raise RefusedError(f"{path}: {anchor!r} is in a quote, list or generated text; name another heading")


def _create(changeset: Changeset, path: str, new: str, section: bytes) -> None:
    """Create the new page with its properties alone. Refuse a place that would expose the text."""
    view = changeset.view
    if reason := "it is hidden or outside the vault" if is_hidden(new) else why_not_portable(new):
        raise RefusedError(f"{new} cannot be the new page: {reason}; choose another name")
    changeset.actor.require_write(view, new)
    if not changeset.actor.is_owner:
        require_right_to_move(changeset, path, new)
    changeset.create(new, lines_for(section, compose(_properties(view, path, new, section), "").decode()))
    if view.is_private(path) and not changeset.view.is_private(new):
        raise RefusedError(
            f"{path} is private, and {new} would not be; split it there, then `mv` the new page"
        )
    if changeset.repository:
        refuse_exposure(changeset.repository, Step([], "", {}, merged={path: new}))
    changeset.split_from[new] = path
    if path not in changeset.merged or changeset.view.is_private(new):
        changeset.merged[path] = new  # so that no checkpoint holds text on its way to a private place


def _properties(view: View, path: str, new: str, section: bytes) -> dict[str, Value]:
    """Return the old page's privacy and author and, where the new one has a schema, what that asks for."""
    page, tier, keys = view.page(path), view.settings.tier(new), list(_CARRIED)
    found: dict[str, Value] = {}
    if schema := view.settings.schema(tier):
        kind, structure, part = fields.word(page, "type"), view.structure(new), parse(section)
        domains = (*structure.required.get("", ()), *structure.required.get(kind, ())) if structure else ()
        keys = [*schema.required, *domains, *_SOURCES, *keys]
        found["description"] = part.first_sentence or part.headings[0].text
        if tier != view.settings.tier(path) or tier == "intake":
            found["status"] = "draft" if tier == "intake" else "final"
    carried = {key: found.get(key, fields.value(page, key)) for key in keys}
    if view.is_private(path) and fields.secrecy(page) >= fields.CONFIDENTIAL:  # however it was spelt
        carried["sensitivity"] = fields.SENSITIVITIES[fields.secrecy(page)]
    return {key: value for key, value in carried.items() if value is not None}


def _follow(changeset: Changeset, before: View, path: str, new: str, lines: range) -> None:
    """Update the links, queries and bookmarks that lead into the section, and the section's own links."""
    after = changeset.view
    moved = partial(_moved_anchor, before, path, lines, after.page(new), changeset.content(path).lower())

    def follow(origin: str, link: Link) -> Link:
        old = path if origin == new else origin
        anchor = moved(link.anchor) if before.resolver.resolve(link.target, old) == path else None
        if anchor is None:
            return moved_link(before, after, {}, old, origin, link)
        return moved_link(before, after, {path: new}, old, origin, link)._replace(anchor=anchor)

    for origin in sorted({*affected_pages(before, [path, new]), new}):
        change: Callable[[Link], Link] = partial(follow, origin)
        if any(change(link) != link for link in after.page(origin).links):
            changeset.edit(origin, partial(relink, change=change, canvas=is_canvas(origin)))
    queries = files_with_queries(changeset, [link_name(path), link_name(new)], [path, new])
    add_warnings(changeset, [new], update_queries(changeset, queries, QueryChange(follow)))
    update_bookmarks(changeset, path, lambda old: (new, anchor) if (anchor := moved(old)) else (path, old))


def _moved_anchor(before: View, path: str, lines: range, new: Page, rest: bytes, anchor: str) -> str | None:
    """Return an anchor as the new page has it, or None if what it names has stayed."""
    if anchor.startswith("^"):
        return anchor if anchor[1:].lower() in map(str.lower, new.blocks) else None
    if anchor.startswith("[^"):
        return None if f"{anchor}:".encode().lower() in rest else anchor
    trail = before.anchors(path).headings(anchor)
    if not trail or trail[-1].line not in lines:
        return None
    parts = zip(filter(None, anchor.split("#")), trail, strict=True)
    return "#".join(part for part, heading in parts if heading.line in lines)


split = Operation(_split, rights=None, sets=lambda given: f"split {given['from'].partition('#')[2]}")
