"""Which files count as pages, drafts and conflict copies, for every list, count and search."""

from collections.abc import Iterable

from vaultkit.checks.view import View
from vaultkit.markdown.paths import conflict_original, fold, is_hub, is_index, name_of

_NOT_NOTES = ("template", "review", "observation")  # tiers


def is_counted(view: View, path: str) -> bool:
    """Whether a page counts: not a template, review page, observation, conflict copy or bare hub."""
    return not (view.settings.tier(path) in _NOT_NOTES or conflict_original(path) or is_bare_hub(view, path))


def is_asked_for(view: View, path: str, places: Iterable[str]) -> bool:
    """Whether a person's path filters explicitly select a page that is normally left out."""
    tier, places = view.settings.tier(path), [fold(place) for place in places]
    if conflict_original(path) or tier not in _NOT_NOTES:
        return any("conflict" in place or fold(name_of(path)) == name_of(place) for place in places)
    folders = (folder.rstrip("/") for folder in view.settings.folders_of(tier) if path.startswith(folder))
    return any(fold(name_of(folder)) in place for folder in folders for place in places)


def counted_pages(view: View) -> list[str]:
    return [path for path in view.paths() if is_counted(view, path)]


def drafts(view: View) -> list[str]:
    return [path for path in view.pages("intake") if is_counted(view, path) and not is_hub(path)]


def conflict_copies(view: View) -> list[str]:
    """Return the conflict copies, including likely iCloud ones, which also count as pages."""
    return sorted(filter(view.original_of, view.files))


def is_bare_hub(view: View, path: str) -> bool:
    """Whether the page is a generated list with no words of a person's, which only repeats other pages."""
    if "_" not in path or not is_index(path):  # the first test only saves time
        return False
    page = view.page(path)
    own = page.properties or page.first_sentence or page.tags or len(page.headings) > 1
    return not own and {link.place for link in page.links} == {"generated"}
