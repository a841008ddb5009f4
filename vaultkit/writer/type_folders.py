"""Choosing the folder of a new durable page from its type."""

from collections import Counter

from vaultkit.checks.view import View
from vaultkit.config import inside
from vaultkit.errors import RefusedError
from vaultkit.markdown import fields
from vaultkit.markdown.paths import folder_of, is_markdown


def folder_for_type(view: View, kind: str) -> str:
    """Return a new page's folder: in the atlas (the default), or in the domain that declares its type."""
    settings = view.settings
    if kind in settings.types:
        return f"{settings.folders.atlas}/{settings.types[kind]}"
    first, *others = view.domain_types[kind]
    if others:
        raise RefusedError(
            f"{first}/ and {others[0]}/ both have the type {kind!r}; give the page one of the vault's types,",
            code="ambiguous-type",
            hint="move it with `vault graduate NAME PAGE`, and then set its type",
        )
    return domain_folder(view, first, kind)


def domain_folder(view: View, domain: str, kind: str) -> str:
    """Return a type's folder in a domain. A type that the domain declares goes where most such pages are."""
    if kind in view.settings.types:
        return f"{domain}/{view.settings.types[kind]}"
    pages = sorted(path for path in view.files if inside(path, domain) and is_markdown(path))
    view.load(pages)
    folders = Counter(folder_of(path) for path in pages if fields.word(view.page(path), "type") == kind)
    return max(folders, key=folders.__getitem__, default=f"{domain}/{kind}")
