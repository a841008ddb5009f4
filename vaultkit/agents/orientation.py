"""A vault's layout and habits, for an agent that has not seen it before."""

from collections import Counter, defaultdict
from collections.abc import Iterable
from datetime import date
from typing import Literal, NamedTuple

from vaultkit.agents.policy import decide
from vaultkit.checks.counting import is_counted
from vaultkit.checks.daily import daily_path
from vaultkit.checks.scores import type_of
from vaultkit.checks.view import View
from vaultkit.markdown import fields
from vaultkit.markdown.paths import folder_of, is_markdown
from vaultkit.markdown.secrets import redact
from vaultkit.wording import shortened
from vaultkit.writer.access import Actor, is_instructions

MAX_LISTED = 25
MAX_VALUES = 5  # of one property
MAX_NAME = 120  # characters

Access = Literal["write", "propose", "read"]


class FolderSummary(NamedTuple):
    """A folder of the top two levels. Deeper ones count towards it. The top folder's path is empty."""

    path: str
    pages: int
    purpose: str  # durable, intake, journal, template or other
    access: Access


class PropertySummary(NamedTuple):
    """A property that pages have, and those of its values that recur."""

    key: str
    pages: int
    values: list[str]


class Orientation(NamedTuple):
    """What an agent should know before it works in a vault. Each list has the most frequent first."""

    agent: str
    instructions: list[str]  # the pages in which the owner addresses agents
    daily_note: str  # today's path, whether or not it exists
    folders: list[FolderSummary]
    types: dict[str, int]
    properties: list[PropertySummary]
    tags: dict[str, int]
    most_linked: list[str]
    templates: list[str]


def orient(view: View, actor: Actor, today: date) -> Orientation:
    """Summarize a view, which must hold only what the agent may see."""
    paths = view.pages()
    notes = [path for path in paths if is_counted(view, path)]
    kinds = (type_of(view.settings, path, view.page(path)) for path in notes)
    linked = (target for path in notes for target in view.cited(path) if target != path)
    return Orientation(
        agent=actor.label,
        instructions=[*_commonest(path for path in paths if is_instructions(path) and "/" not in path)],
        daily_note=daily_path(view, today),
        folders=_folders(view, actor, paths),
        types=_commonest(kind for kind in kinds if kind in view.types),
        properties=_properties(view, notes),
        tags=_commonest(tag for path in notes for tag in view.page(path).tags),
        most_linked=[*_commonest(filter(is_markdown, linked))],
        templates=[*_commonest(view.paths("template"))],
    )


def _commonest(names: Iterable[str]) -> dict[str, int]:
    counts = Counter(filter(None, names)).most_common(MAX_LISTED)
    return {shortened(redact(name), MAX_NAME): count for name, count in counts}


def _folders(view: View, actor: Actor, paths: list[str]) -> list[FolderSummary]:
    counts = Counter("/".join(folder_of(path).split("/")[:2]) for path in paths)
    return [
        FolderSummary(redact(folder), pages, view.settings.tier(sample), _access(view, actor, sample))
        for folder, pages in counts.most_common(MAX_LISTED)
        for sample in [f"{folder}/Untitled.md".lstrip("/")]
    ]


def _access(view: View, actor: Actor, path: str) -> Access:
    decision = decide(actor.grant, view.settings, "apply", None if actor.may_write(view, path) else path)
    return "write" if decision == "allow" else "propose" if decision == "approve" else "read"


def _properties(view: View, paths: list[str]) -> list[PropertySummary]:
    pages = Counter(key for path in paths for key in view.page(path).properties).most_common(MAX_LISTED)
    values: dict[str, list[str]] = defaultdict(list)
    for page in (view.page(path) for path in paths if not view.page(path).secrets):
        for key in page.properties.keys() & dict(pages).keys():
            values[key] += fields.texts(page, key)
    recurring = {
        key: [one for one, count in _commonest(values[key]).items() if count > 1] for key, _ in pages
    }
    return [PropertySummary(redact(key), count, recurring[key][:MAX_VALUES]) for key, count in pages]
