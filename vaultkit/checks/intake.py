"""Rules about drafts and observations that several features share."""

from vaultkit.checks.view import View
from vaultkit.config import Settings
from vaultkit.markdown import fields
from vaultkit.markdown.model import Page, Value
from vaultkit.markdown.names import display_width, name_key
from vaultkit.markdown.paths import conflict_original, fold, stem_of, without_md

MIN_DESCRIPTION_COLUMNS = 30
MIN_COLUMNS_BEYOND_TITLE = 10


def is_trusted(settings: Settings, agent: str) -> bool:
    """Return whether the agent's drafts may be promoted without review."""
    return fold(agent) in map(fold, settings.trusted_agents)


def thinness(path: str, page: Page) -> str | None:
    """Return why the description is too thin to help anyone find the page, or None."""
    description = fields.text(page, "description")
    if display_width(description) < MIN_DESCRIPTION_COLUMNS:
        return f"its description is too short: give it {MIN_DESCRIPTION_COLUMNS} characters"
    title = name_key(fields.title(path, page))
    words = name_key(description)
    rest = words.split() if title.isascii() else words.replace(title, " ").split()
    if display_width("".join(set(rest) - set(title.split()))) < MIN_COLUMNS_BEYOND_TITLE:
        return "its description says little more than its title"
    return None


def new_observation(category: str, day: str, agent: str) -> dict[str, Value]:
    """Return the properties of a new, pending observation."""
    return {"type": "observation", "category": category, "observed": day, "agent": agent, "status": "pending"}


def observation_status(view: View, path: str) -> str:
    """Return `promoted` or `archived`, or `pending` for any other status."""
    status = fields.word(view.page(path), "status")
    return status if status in ("promoted", "archived") else "pending"


def all_observations(view: View) -> list[str]:
    """Return the paths of all observations, without conflict copies."""
    return [path for path in view.pages("observation") if not conflict_original(path)]


def pending_observations(view: View) -> list[str]:
    """Return the paths of the observations that are neither promoted nor archived."""
    return [path for path in all_observations(view) if observation_status(view, path) == "pending"]


def find_observation(view: View, name: str) -> str | None:
    """Find an observation by its path or, since no wikilink resolves to one, by its file name."""
    if path := view.find(name):
        return path if view.settings.tier(path) == "observation" else None
    wanted = fold(without_md(name))
    return next((path for path in all_observations(view) if fold(stem_of(path)) == wanted), None)
