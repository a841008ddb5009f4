"""Creating a page for a concept, person, organization or reference, once."""

from collections.abc import Sequence
from functools import partial

from vaultkit.errors import RefusedError
from vaultkit.markdown import fields
from vaultkit.markdown.editing.inert import plain
from vaultkit.markdown.editing.layout import replace_truth
from vaultkit.markdown.editing.properties import compose, set_property
from vaultkit.markdown.labels import IDENTITIES
from vaultkit.markdown.model import Value
from vaultkit.markdown.paths import fold
from vaultkit.writer.changeset import Workspace
from vaultkit.writer.homes import home
from vaultkit.writer.names import add_page, file_stem, known_to
from vaultkit.writer.scaffold import Json, Scaffolder
from vaultkit.writer.untrusted import harmless_value


def create_entity(
    work: Workspace,
    type: str,
    title: str,
    description: str,
    paragraphs: Sequence[Json | str] = (),
    **details: Value,
) -> str:
    """The owner, and an agent that may write there, get a durable page. Other agents get a draft."""
    view, actor, settings = work.view, work.actor, work.view.settings
    kind = fields.as_word(type)
    if kind not in view.types:
        raise RefusedError(f"{type!r} is not a type of page here; use one of: {', '.join(view.types)}")
    registry = known_to(actor, view)
    for key in IDENTITIES:
        if key in details and (same := registry.holder(key, str(details[key]))):
            return _add_to(work, same, paragraphs, title, details)

    name = f"{title.strip()} ({details['disambiguator']})" if "disambiguator" in details else title.strip()
    stem = file_stem(settings, name)
    namesakes = [path for path in view.resolver.namesakes(f"{stem}.md") if actor.sees(view, path)]
    if taken := registry.named(name) or namesakes:
        raise RefusedError(
            f"{name!r} is taken by {taken[0]}. Add to that page or, if this is something else, "
            "give a disambiguator that tells them apart"
        )

    properties: dict[str, Value] = {
        "type": kind,
        "description": " ".join(description.split()),
        "status": "final",
    }
    folder = home(view, kind)
    if not actor.may_write(view, f"{folder}/{stem}.md"):
        folder = settings.folders.intake
        properties |= {"status": "draft", "source": _first_label(paragraphs) or actor.label}
    if not actor.is_owner:
        properties["agent"] = actor.label
    actor.require_no_url(view, f"{folder}/{stem}.md", (description, details))
    path = add_page(work, folder, stem, b"")
    safe = {key: harmless_value(work, path, value) for key, value in (properties | details).items()}
    work.write(path, compose(safe, f"# {plain(name)}\n"))
    scaffolder = Scaffolder(work, path)
    text = scaffolder.body([{"paragraphs": paragraphs}]).removeprefix(f"# {name}\n")
    scaffolder.edit(partial(replace_truth, text=text))
    return path


def _add_to(work: Workspace, path: str, paragraphs: Sequence[Json | str], title: str, details: Json) -> str:
    """The entity has a page already, which gains the paragraphs, names, tags and addresses that it lacks."""
    scaffolder, page, before = Scaffolder(work, path), work.view.page(path), work.content(path)
    work.actor.require_no_url(work.view, path, (title, details))
    known = {"aliases": fields.names(path, page), "tags": page.tags}
    given = {"aliases": [title, *details.get("aliases", ())], "tags": details.get("tags", ())}
    for key in given:
        if new := [one for one in given[key] if fold(one) not in map(fold, known[key])]:
            own = fields.aliases(page) if key == "aliases" else fields.texts(page, key)
            _set(work, path, fields.spelling(page, key), [*own, *new])
    for key in IDENTITIES:
        if key in details and not fields.has(page, key):
            _set(work, path, fields.spelling(page, key), details[key])
    for paragraph in paragraphs:
        scaffolder.extend(paragraph)
    if work.content(path) != before:
        work.actor.require_write(work.view, path)
    return path


def _set(work: Workspace, path: str, key: str, value: Value) -> None:
    work.edit(path, partial(set_property, key=key, value=harmless_value(work, path, value)))


def _first_label(paragraphs: Sequence[Json | str]) -> str | None:
    cited = (paragraph.get("sources", ()) for paragraph in paragraphs if not isinstance(paragraph, str))
    return next((str(source["label"]) for sources in cited for source in sources), None)
