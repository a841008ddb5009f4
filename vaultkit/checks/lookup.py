"""Finding a page by its title or alias, which no link resolves."""

from vaultkit.checks.view import View, alias_term
from vaultkit.errors import VaultError
from vaultkit.markdown import fields
from vaultkit.markdown.paths import conflict_original, fold, stem_of
from vaultkit.markdown.resolve import typed_target
from vaultkit.markdown.titles import heading_title, title_term

MAX_LISTED = 5


def pages_called(view: View, name: str) -> list[str]:
    """The pages that have exactly this title or alias, in any letter case."""
    name = " ".join(name.split())

    def is_called_so(path: str) -> bool:
        page = view.page(path)
        names = fields.text(page, "title"), heading_title(stem_of(path), page), *fields.aliases(page)
        return fold(name) in (fold(" ".join(one.split())) for one in names)

    found = {*view.having(alias_term(name)), *view.having(title_term(name))} if name else ()
    proper = (p for p in found if view.settings.tier(p) != "template" and not conflict_original(p))
    return sorted(filter(is_called_so, proper))


def find_page(view: View, name: str) -> str | None:
    """The file that a PAGE argument means: a path, a wikilink's target, or a unique title or alias."""
    if path := view.find(name):
        return path
    found = pages_called(view, name) or pages_called(view, typed_target(name))
    if len(found) > 1:
        listed = ", ".join(found[:MAX_LISTED]) + ", …" * (len(found) > MAX_LISTED)
        raise VaultError(f"{len(found)} pages are called {name!r}: {listed}; give the path of one")
    return found[0] if found else None
