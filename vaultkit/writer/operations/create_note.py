"""The `create_note` operation: make an ordinary note at a path of the caller's choice."""

import re
from collections.abc import Iterable

from vaultkit.checks.daily import daily_day, daily_path
from vaultkit.checks.view import View
from vaultkit.config import Tier
from vaultkit.errors import RefusedError
from vaultkit.markdown.names import closest, why_not_portable
from vaultkit.markdown.paths import (
    conflict_original,
    fold,
    in_private_folder,
    is_hidden,
    is_markdown,
    stem_of,
    with_slashes,
    without_md,
)
from vaultkit.markdown.reading.body import why_not_text
from vaultkit.markdown.reading.frontmatter import read_frontmatter
from vaultkit.markdown.resolve import link_name
from vaultkit.markdown.splice import Splice
from vaultkit.wording import some
from vaultkit.writer.changeset import Changeset
from vaultkit.writer.daily_notes import filled_template
from vaultkit.writer.operations.declaration import WHOLE_PAGE, Operation
from vaultkit.writer.operations.field_types import Cited, Text
from vaultkit.writer.operations.text import append_text
from vaultkit.writer.operations.text_edit import TextEdit
from vaultkit.writer.untrusted import sanitize_frontmatter

_NOT_ORDINARY: dict[Tier, str] = {
    "intake": "is for drafts; use `add`",
    "durable": "is for durable pages; use `add` or `create_entity`",
    "review": "is written by vaultkit; choose another",
    "agent": "is for agents' saved state; choose another",
    "template": "is for templates; choose another",
}


def _create_note(
    changeset: Changeset,
    path: Text,
    text: str,
    sources: Iterable[Cited] = (),
    *,
    template: Text | None = None,
) -> str:
    """Make an ordinary note at a path. The text may begin with properties, or else follow a template.
    It is refused in the hidden, private, intake, durable, review, agent and template folders, and if the name
    is taken.
    """
    view, path = changeset.view, note_path(changeset.view, path)
    changeset.actor.require_write(view, path)
    if path in changeset.actor.visible(view).files:
        raise RefusedError(f"{path} exists; append to it or edit it, or choose another name")
    data = text.encode()
    if fault := why_not_text(data) or read_frontmatter(data).error:
        raise RefusedError(f"{path}:{fault.line}: the note would be unreadable ({fault.what}); correct that")
    start = read_frontmatter(data).body_start
    if template:
        if start:
            raise RefusedError(
                "the template gives the note its properties; leave yours out, and set them after"
            )
        # The name may be filled into one of the template's scripts.
        if not (changeset.actor.is_owner or re.fullmatch(r"[\w .,-]+", stem_of(path))):
            raise RefusedError("with a template, name the note with letters, digits, spaces and . , - alone")
        found = _find_template(changeset.actor.visible(view), template)
        changeset.create(path, filled_template(changeset, found, path))
        _require_no_captured_link(changeset, view, path)
        if text.strip():
            append_text.run(changeset, {"page": path, "text": text, "sources": list(sources)})
        return path
    changeset.create(path, data[:start])
    _require_no_captured_link(changeset, view, path)
    sanitize_frontmatter(changeset, path)
    TextEdit(changeset, path, sources).apply(lambda head: Splice(len(head), len(head), data[start:]))
    return path


def note_path(view: View, given: str) -> str:
    """Return the path with its `.md`, or raise if an ordinary note can't be there."""
    path = (
        daily_path(view, day) if (day := daily_day(given)) else with_slashes(given.strip()).removeprefix("./")
    )
    if not is_markdown(path):
        if re.search(r"\.[A-Za-z]\w{0,9}\Z|/\Z", path):
            raise RefusedError(f"{path} is not a note's name; end it with a name and .md")
        path += ".md"
    if path.startswith("/") or is_hidden(path) or "//" in path:
        raise RefusedError(f"{path} is hidden or outside the vault; give a path such as Projects/Kiln.md")
    if in_private_folder(path):
        raise RefusedError(
            f"{path} is in a private folder; the owner can give a note `sensitivity: confidential`"
        )
    if reason := why_not_portable(path) or (conflict_original(path) and "it marks a sync conflict"):
        raise RefusedError(f"{path} cannot be a note's name: {reason}; choose another")
    for tier, advice in _NOT_ORDINARY.items():
        for folder in view.settings.folders_of(tier):
            if (
                fold(path).startswith(fold(folder))
                and view.settings.tier(folder + path[len(folder) :]) == tier
            ):
                raise RefusedError(f"{path} is no ordinary note: the folder {folder} {advice}")
    return path


def _find_template(view: View, name: str) -> str:
    """Return the template with a path or name, which may leave out a closing word "Template"."""
    templates, wanted = view.paths("template"), fold(without_md(name.strip()))
    for ending in (f"/{wanted}", f"/{wanted} template"):
        if found := [path for path in templates if fold(f"/{without_md(path)}").endswith(ending)]:
            return min(found, key=len)
    names = sorted(stem_of(path).removesuffix(" Template") for path in templates)
    hint = f"did you mean {near!r}?" if (near := closest(name, names)) else f"there are {some(names, 10)}"
    raise RefusedError(f"no template is named {name!r}; {hint if names else 'the vault has none'}")


def _require_no_captured_link(changeset: Changeset, before: View, path: str) -> None:
    """Refuse a name that would take over links which lead to another page."""
    for origin in before.having(link_name(path)):
        for (link, meant), (_, target) in zip(
            before.links(origin), changeset.view.links(origin), strict=True
        ):
            if meant and target == path:
                if not all(changeset.actor.sees(before, one) for one in (origin, meant)):
                    raise RefusedError(
                        f"{path} is taken, perhaps in another letter case; choose another name"
                    )
                raise RefusedError(
                    f"{path} would take over [[{link.target}]] in {origin}, which leads to {meant}; "
                    "choose another name"
                )


create_note = Operation(_create_note, rights=None, sets=lambda _: WHOLE_PAGE)
