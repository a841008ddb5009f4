"""The `rename_tag` operation."""

from collections.abc import Iterator
from functools import partial

from vaultkit.checks.index_terms import UNREADABLE_TERM, query_term
from vaultkit.checks.view import View
from vaultkit.config import SETTINGS_FILE
from vaultkit.errors import Finding, RefusedError
from vaultkit.markdown.conditions import Comparison, is_under_tag
from vaultkit.markdown.editing.tags import TagRenaming, tag_name
from vaultkit.markdown.names import closest
from vaultkit.markdown.paths import conflict_original, is_canvas
from vaultkit.markdown.reading.body import why_not_text
from vaultkit.markdown.reading.queries import words_of
from vaultkit.writer.changeset import Changeset
from vaultkit.writer.moving.adoptions import update_adoptions
from vaultkit.writer.moving.links import add_warnings, update_heading_links
from vaultkit.writer.moving.queries import is_writable, stale_reference
from vaultkit.writer.moving.settings import update_searches
from vaultkit.writer.operations.declaration import Operation
from vaultkit.writer.operations.field_types import Text


def _rename_tag(changeset: Changeset, old: Text, new: Text) -> str:
    """Rename a tag everywhere, with its nested tags. That covers text, properties and queries."""
    view, actor = changeset.view, changeset.actor
    seen, renaming = actor.visible(view), TagRenaming(old.strip().strip("#/"), tag_name(new))
    changed, warnings = list[str](), list[Finding]()
    for path in sorted(set(_candidates(seen, renaming.old)), key=lambda path: (path == SETTINGS_FILE, path)):
        if path == SETTINGS_FILE:  # last, when the pages have their new tags
            update_adoptions(changeset, partial(_renamed_value, renaming))
        if conflict_original(path) or view.settings.tier(path) == "review":
            continue
        if why_not_text(data := changeset.peek(path)):
            continue
        edited = renaming.in_file(path, data)
        lines = set(renaming.doubtful_lines(path, edited))
        if edited != data and is_writable(changeset, path) and not actor.must_leave(view, path):
            actor.require_write(view, path)
            changeset.write(path, edited)
            changed.append(path)
        elif edited != data:
            lines.add(1)
        hint = f"if that means the tag, {'correct it' if actor.is_owner else 'tell the owner'}"
        warnings += (stale_reference(path, line, f"this mentions {renaming.old!r}", hint) for line in lines)
    if not changed and not warnings:
        _require_known(seen, renaming.old)
    if actor.is_owner:
        update_searches(changeset, renaming.in_search)
    for path in changed:  # a heading may hold the tag
        update_heading_links(changeset, path, view.page(path))
    add_warnings(changeset, changed, warnings)
    return next(iter(changed), "")


def _renamed_value(renaming: TagRenaming, term: Comparison) -> str | None:
    tag = term.value.removeprefix("#")
    return renaming.of(tag) if term.key.lower() == "tags" and is_under_tag(tag, renaming.old) else None


def _candidates(view: View, tag: str) -> Iterator[str]:
    """Yield the files that have the tag, and those in which the index can't rule it out."""
    for path in view.pages():
        if any(is_under_tag(one, tag) for one in view.page(path).tags):
            yield path
    yield from view.having(query_term(max(words_of(tag), key=len, default="")))
    yield from view.having(UNREADABLE_TERM)
    yield from view.query_files
    yield from (path for path in view.files if is_canvas(path) or path == SETTINGS_FILE)


def _require_known(view: View, tag: str) -> None:
    known = sorted({one for path in view.pages() for one in view.page(path).tags})
    if not any(is_under_tag(one, tag) for one in known):
        hint = f"did you mean {near}?" if (near := closest(tag, known)) else "see `vault tags`"
        raise RefusedError(f"no page has the tag {tag!r}; {hint}")


rename_tag = Operation(_rename_tag, rights=None)
