"""The `create_entity` operation: create a page for a concept, person, organization or reference, once."""

import posixpath
from collections.abc import Iterable, Sequence
from functools import partial
from typing import Annotated

from vaultkit.errors import RefusedError
from vaultkit.markdown import fields
from vaultkit.markdown.editing.escaping import escape_markdown
from vaultkit.markdown.editing.layout import replace_truth
from vaultkit.markdown.editing.properties import compose
from vaultkit.markdown.labels import IDENTITIES
from vaultkit.markdown.model import Page, Value
from vaultkit.markdown.paths import fold, stem_of
from vaultkit.schema import TEXT, Json
from vaultkit.writer.changeset import Changeset
from vaultkit.writer.conventions import conventions_for
from vaultkit.writer.names import add_page, file_stem, visible_names
from vaultkit.writer.operations.declaration import Operation
from vaultkit.writer.operations.field_types import Paragraph, Schema, Text
from vaultkit.writer.operations.text_builder import TextBuilder
from vaultkit.writer.reporting import warn
from vaultkit.writer.type_folders import folder_for_type
from vaultkit.writer.untrusted import sanitize_property

Email = Annotated[str, Schema({**TEXT, "pattern": r"^[^@\s]+@[^@\s]+$"})]
Handle = Annotated[str, Schema({**TEXT, "pattern": "^@?[A-Za-z0-9_]{1,15}$"})]


def _create_entity(
    changeset: Changeset,
    *,
    type: Text,
    title: Text,
    description: Text,
    paragraphs: Iterable[Paragraph] = (),
    aliases: Iterable[Text] | None = None,
    tags: Iterable[Text] | None = None,
    email: Email | None = None,
    x_handle: Handle | None = None,
    disambiguator: Text | None = None,
) -> str:
    """Create a page: in the atlas for the owner or an agent granted that folder, else as a draft in intake.
    Fails if the name is taken, unless email or x_handle shows the same entity or a disambiguator shows
    another.
    """
    optional = {
        "aliases": aliases,
        "tags": tags,
        "email": email,
        "x_handle": x_handle,
        "disambiguator": disambiguator,
    }
    details: Json = {key: value for key, value in optional.items() if value is not None}
    paragraphs = list(paragraphs)
    view, actor, settings = changeset.view, changeset.actor, changeset.view.settings
    kind = fields.as_word(type)
    if kind not in view.types:
        raise RefusedError(f"{type!r} is not a type of page here; use one of: {', '.join(view.types)}")
    names = visible_names(actor, view)
    for key in IDENTITIES:
        if key in details and (same := names.holder(key, str(details[key]))):
            _warn_of_unused(changeset, same, key, {"type": kind, "description": description})
            return _add_to(changeset, same, paragraphs, title, details)

    name = f"{title.strip()} ({details['disambiguator']})" if "disambiguator" in details else title.strip()
    usual = conventions_for(view, Page(properties=details), kind)
    stem = file_stem(settings, name, usual.naming if usual else "")
    if usual and not actor.may_write(view, posixpath.join(usual.folder, f"{stem}.md")):
        usual, stem = None, file_stem(settings, name)
    namesakes = [path for path in view.resolver.namesakes(f"{stem}.md") if actor.sees(view, path)]
    if taken := names.named(name) or namesakes:
        raise RefusedError(
            f"{name!r} is taken by {taken[0]}. Add to that page or, if this is something else, "
            "give a disambiguator that tells them apart"
        )

    properties: dict[str, Value] = {
        "type": kind,
        "description": " ".join(description.split()),
        "status": "final",
    }
    folder = usual.folder if usual else folder_for_type(view, kind)
    if usual:
        properties = {"description": properties["description"]}
        details = {**details, **usual.properties}
    elif not actor.may_write(view, f"{folder}/{stem}.md"):
        folder = settings.folders.intake
        properties |= {"status": "draft", "source": _first_label(paragraphs) or actor.label}
    if not actor.is_owner:
        properties["agent"] = actor.label
    path = add_page(changeset, folder, stem, b"")
    safe = {
        key: sanitize_property(changeset, path, value) for key, value in {**properties, **details}.items()
    }
    is_titled = not usual or usual.has_heading or stem_of(path) != name
    changeset.write(path, compose(safe, f"# {escape_markdown(name)}\n" * is_titled))
    actor.require_no_url(changeset.view, path, (description, details))
    builder = TextBuilder(changeset, path)
    text = builder.body([{"paragraphs": paragraphs}]).removeprefix(f"# {name}\n")
    builder.edit(partial(replace_truth, text=text))
    return path


def _warn_of_unused(changeset: Changeset, path: str, identity: str, given: Json) -> None:
    page = changeset.view.page(path)
    for key, value in given.items():
        if fields.word(page, key) != fields.as_word(value):
            message = (
                f"this page has the same `{identity}`, so it was used, and the given `{key}` was left out"
            )
            warn(changeset, path, "left-out", message, "to change it, use `set_frontmatter_field`")


def _add_to(
    changeset: Changeset, path: str, paragraphs: Sequence[Json | str], title: str, details: Json
) -> str:
    """Add to an entity's existing page the paragraphs, names, tags and addresses that it lacks."""
    builder, page, before = (
        TextBuilder(changeset, path),
        changeset.view.page(path),
        changeset.content(path),
    )
    changeset.actor.require_no_url(changeset.view, path, (title, details))
    known = {"aliases": fields.names(path, page), "tags": page.tags}
    given = {"aliases": [title, *details.get("aliases", ())], "tags": details.get("tags", ())}
    for key in given:
        if new := [one for one in given[key] if fold(one) not in map(fold, known[key])]:
            own = fields.aliases(page) if key == "aliases" else fields.texts(page, key)
            changeset.set_property(path, key, sanitize_property(changeset, path, [*own, *new]))
    for key in IDENTITIES:
        if key in details and not fields.has(page, key):
            changeset.set_property(path, key, sanitize_property(changeset, path, details[key]))
    for paragraph in paragraphs:
        builder.extend(paragraph)
    if changeset.content(path) != before:
        changeset.actor.require_write(changeset.view, path)
    return path


def _first_label(paragraphs: Sequence[Json | str]) -> str | None:
    cited = (paragraph.get("sources", ()) for paragraph in paragraphs if not isinstance(paragraph, str))
    return next((str(source["label"]) for sources in cited for source in sources), None)


create_entity = Operation(_create_entity, rights=None, rescores=True)
