"""Explaining a query that names a property, tag, type or folder which the vault does not have."""

from collections.abc import Collection, Iterable, Iterator
from functools import partial

from vaultkit.checks.adoption import adoption_of
from vaultkit.checks.view import View
from vaultkit.config import OWNER
from vaultkit.markdown import fields
from vaultkit.markdown.comparing import comparable
from vaultkit.markdown.conditions import Comparison, Values, require_clear_date
from vaultkit.markdown.model import Page
from vaultkit.markdown.names import closest
from vaultkit.markdown.paths import fold, folder_of

# What vaultkit works out or writes, so that no page need have it yet.
_OWN_KEYS = (
    "path folder title tags aliases completeness confidence type description status source source_url "
    "source_date agent sensitivity last_verified superseded_by promoted_date promoted_from"
)
_NAMES = ("tags", "type", "folder", "path", "agent")  # keys whose values name something


def values_of(view: View, path: str, page: Page, key: str) -> list[str]:
    """Return a key's items for a query. `type` includes the one that the page is adopted as."""
    own = fields.query_values(path, page, key)
    adopted = key.lower() == "type" and adoption_of(view.settings, path, page)
    return [*own, adopted.type] if adopted else own


def unknown_names(
    view: View, terms: Iterable[Comparison], likely: Collection[Values], *, is_empty: bool
) -> Iterator[str]:
    """Yield a note for each key or value in the query that no page has.

    The `likely` pages are tried first, so that a query which finds something loads no others.
    """
    for term in terms:
        if not any(values(term.key) for values in likely):
            if unknown := _unknown_key(view, term.key):
                yield unknown
                continue
            if is_empty and likely and term.sign not in ("", "=") and not term.negated:
                yield f"none of these pages has a value for `{term.key}`"
        if term.sign == "=" and comparable(term.value).is_text and not _is_met(term, likely):
            require_clear_date(term.value)
            unknown, near = unknown_value(view, term)
            if unknown and (near or is_empty or term.key.lower() in _NAMES):
                yield unknown


def _unknown_key(view: View, key: str) -> str:
    """Return a note if neither a page nor a schema has the property, or else ""."""
    if key.lower() in _OWN_KEYS.split():
        return ""
    schemas = view.settings.schemas.values()
    known = {*_OWN_KEYS.split(), *(one for schema in schemas for one in (*schema.required, *schema.values))}
    known.update(one for path in view.pages() for one in view.page(path).properties)
    if key.lower() in map(str.lower, known):
        return ""
    near = closest(key.removeprefix("note.").removeprefix("file."), sorted(known))
    return f"no page has the property {key!r}" + (f"; did you mean {near}?" if near else "")


def unknown_value(view: View, term: Comparison) -> tuple[str, str | None]:
    """Return a note if no page has the term's value, and the value that was probably meant."""
    key = term.key.lower()
    pages = {path: partial(values_of, view, path, view.page(path)) for path in view.pages()}
    usual = list(_usual_values(view, key))
    if _is_met(term, pages.values()) or any(map(term.matches, usual)):
        return "", None
    known = {item for path, values in pages.items() if not view.page(path).secrets for item in values(key)}
    if key == "tags":
        known = {fold(tag[:at]) for tag in known for at, letter in enumerate(f"{tag}/") if letter == "/"}
    elif key == "folder" and any(f"{one}/".startswith(f"{term.value.strip('/')}/") for one in known):
        return f"no page lies directly in {term.value}; `vault list FOLDER` includes its subfolders", None
    near = closest(term.value.strip("#[]"), sorted({item.strip("[]") for item in (*known, *usual)}))
    unknown = f"no page has the {'tag' if key == 'tags' else key} {term.value!r}"
    return (f"{unknown}; did you mean {near}?" if near else unknown), near


def _is_met(term: Comparison, pages: Iterable[Values]) -> bool:
    return any(term.matches(item) for values in pages for item in values(term.key))


def _usual_values(view: View, key: str) -> Iterator[str]:
    """Yield the values that the settings define for a key."""
    settings = view.settings
    for schema in filter(None, map(settings.schema, settings.schemas)):
        yield from schema.values.get(key, ())
    others = {"type": view.types, "folder": settings.folders, "agent": (OWNER, *settings.trusted_agents)}
    yield from others.get(key, ("true", "false"))


def suggest_folder(files: Iterable[str], name: str) -> str | None:
    """Return the folder that was probably meant: one of that name elsewhere, or of a similar name."""
    folders = {
        path[:at]
        for path in set(map(folder_of, files))
        for at in range(len(path) + 1)
        if path[at : at + 1] in "/"
    }
    known = sorted(folders - {""})
    return next((one for one in known if fold(one).endswith(fold(f"/{name}"))), None) or closest(name, known)
