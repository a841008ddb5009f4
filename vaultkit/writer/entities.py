"""Creating a page for a concept, person, organization or reference, once."""

from collections.abc import Sequence
from functools import partial

from vaultkit.errors import RefusedError
from vaultkit.pages import fields
from vaultkit.pages.inert import defused_value, plain
from vaultkit.pages.layout import insert_block, layout
from vaultkit.pages.model import Value
from vaultkit.pages.properties import compose
from vaultkit.writer.registry import Registry, add_page, file_stem
from vaultkit.writer.scaffold import Json, Scaffolder
from vaultkit.writer.workspace import Workspace

IDENTITIES = ("email", "x_handle")


def create_entity(
    work: Workspace,
    type: str,
    title: str,
    description: str,
    paragraphs: Sequence[Json | str] = (),
    **details: Value,
) -> str:
    """The owner, and an agent that may write there, get a page in the atlas. Other agents get a draft."""
    view, actor, settings = work.view, work.actor, work.view.settings
    kind = fields.as_word(type)
    if kind not in settings.types:
        raise RefusedError(f"{type!r} is not a type of page here; use one of: {', '.join(settings.types)}")
    known = [path for path in (*view.pages("durable"), *view.pages("intake")) if actor.sees(view, path)]
    registry = Registry(view, known)
    for key in IDENTITIES:
        if key in details and (same := registry.holder(key, str(details[key]))):
            return _enrich(work, same, paragraphs)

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
    folder = f"{settings.folders.atlas}/{settings.types[kind]}"
    if not actor.may_write(view, f"{folder}/{stem}.md"):
        folder = settings.folders.intake
        properties |= {"status": "draft", "source": _first_label(paragraphs) or actor.label}
    if not actor.is_owner:
        properties["agent"] = actor.label
    body = Scaffolder(work, f"{folder}/{stem}.md").body(paragraphs)
    safe = {key: defused_value(value) for key, value in (properties | details).items()}
    return add_page(work, folder, stem, compose(safe, f"# {plain(name)}\n\n{body}".rstrip() + "\n"))


def _enrich(work: Workspace, path: str, paragraphs: Sequence[Json | str]) -> str:
    """The entity has a page already, which gains the paragraphs that it lacks."""
    scaffolder = Scaffolder(work, path)
    for text in (scaffolder.body([paragraph]) for paragraph in paragraphs):
        if text.encode() not in work.content(path).replace(b"\r\n", b"\n"):
            work.actor.require_write(work.view, path)
            work.edit(path, partial(_extended, text=text))
    return path


def _extended(data: bytes, text: str) -> bytes:
    """The page with a paragraph at the end of its opening text."""
    parts = layout(data)
    start, end = parts.truth
    at = min([end, *(section.start for section in parts.sections if section.start >= start)])
    return data[:at] + insert_block(data, at, text) + data[at:]


def _first_label(paragraphs: Sequence[Json | str]) -> str | None:
    cited = (paragraph.get("sources", ()) for paragraph in paragraphs if not isinstance(paragraph, str))
    return next((str(source["label"]) for sources in cited for source in sources), None)
