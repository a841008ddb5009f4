"""Finding pages by name: by title, alias, file name, e-mail address or X handle."""

from collections.abc import Callable, Iterable, Iterator, Sequence

from vaultkit.checks.daily import DAILY_NAMES, daily_day, daily_path
from vaultkit.checks.index_terms import alias_term
from vaultkit.checks.links import suggest_link
from vaultkit.checks.query_hints import suggest_folder
from vaultkit.checks.view import View
from vaultkit.config import Tier, inside
from vaultkit.errors import VaultError
from vaultkit.markdown import fields
from vaultkit.markdown.labels import identity_label
from vaultkit.markdown.model import Page
from vaultkit.markdown.names import name_key, near_duplicates
from vaultkit.markdown.paths import conflict_original, fold, is_hub, is_markdown, stem_of, with_slashes
from vaultkit.markdown.resolve import typed_target
from vaultkit.markdown.titles import heading_title, title_term

MAX_LISTED = 5


class NameIndex:
    """Index of pages by `name_key` and by identity, built without parses. It omits hubs and conflict copies.

    Results are filtered by `sees`, which is called only for pages that match.
    """

    def __init__(
        self, view: View, paths: Iterable[str], sees: Callable[[str], bool] = lambda path: True
    ) -> None:
        self._sees = sees
        self._by_key: dict[str, list[str]] = {}
        self._by_identity: dict[str, list[str]] = {}
        self.add(view, *paths)

    def add(self, view: View, *paths: str) -> None:
        proper = [path for path in paths if not (is_hub(path) or conflict_original(path))]
        for path, labels in view.labels(proper).items():
            for key in labels.name_keys(path):
                self._by_key.setdefault(key, []).append(path)
            for identity in labels.identities:
                self._by_identity.setdefault(identity, []).append(path)

    def named(self, name: str) -> list[str]:
        """Return the pages with this title, alias or file name, ignoring case, accents and punctuation."""
        return self._visible(self._by_key.get(name_key(name), ()))

    def duplicate(self, names: Iterable[str]) -> str | None:
        """Return the first page that has one of the names, or nearly the same name."""
        return next(self.duplicates(names), None)

    def duplicates(self, names: Iterable[str]) -> Iterator[str]:
        """Yield the visible pages with the closest match to each name. A hidden page masks no other."""
        for name in names:
            for key in near_duplicates(name, self._by_key):
                if paths := self._visible(self._by_key[key]):
                    yield from paths
                    break

    def holders(self, key: str, identity: str) -> list[str]:
        """Return the pages whose property `key`, `email` or `x_handle`, has this value."""
        return self._visible(self._by_identity.get(identity_label(key, identity), ()))

    def holder(self, key: str, identity: str) -> str | None:
        """Return the first page whose `email` or `x_handle` has this value."""
        return next(iter(self.holders(key, identity)), None)

    def _visible(self, paths: Iterable[str]) -> list[str]:
        return list(filter(self._sees, paths))


def pages_resembling(view: View, names: Iterable[str], *tiers: Tier) -> list[str]:
    """Return all that a `NameIndex` needs of some tiers' pages to find the duplicates of some names."""
    found = sorted(filter(is_markdown, set[str]().union(*map(view.resembling, set(names)))))
    return [path for tier in tiers for path in found if view.tier(path) == tier]


def pages_by_name(
    view: View,
    paths: Iterable[str],
    key: Callable[[str], str],
    names: Callable[[str, Page], Sequence[str]] = fields.names,
) -> dict[str, list[str]]:
    """Group parsed pages by `key` of each name as written, for matching in prose. Empty keys are dropped."""
    found: dict[str, list[str]] = {}
    for path in paths:
        for one in filter(None, map(key, names(path, view.page(path)))):
            found.setdefault(one, []).append(path)
    return found


def pages_called(view: View, name: str) -> list[str]:
    """Return the pages that have exactly this title or alias, in any letter case."""
    name = " ".join(name.split())

    def is_called_so(path: str) -> bool:
        page = view.page(path)
        names = fields.text(page, "title"), heading_title(stem_of(path), page), *fields.aliases(page)
        return fold(name) in (fold(" ".join(one.split())) for one in names)

    found = {*view.having(alias_term(name)), *view.having(title_term(name))} if name else ()
    proper = (p for p in found if view.settings.tier(p) != "template" and not conflict_original(p))
    return sorted(filter(is_called_so, proper))


def find_page(view: View, name: str) -> str | None:
    """Return the file that a PAGE argument means: a path, link target, day, or unique title or alias."""
    if path := view.find(name):
        return path
    if day := daily_day(name):
        return path if (path := daily_path(view, day)) in view.files else None
    found = pages_called(view, name) or pages_called(view, typed_target(name))
    if len(found) > 1:
        listed = ", ".join(found[:MAX_LISTED]) + ", …" * (len(found) > MAX_LISTED)
        raise VaultError(f"{len(found)} pages are called {name!r}: {listed}; give the path of one")
    return found[0] if found else None


def require_page(view: View, name: str) -> str:
    """Return the file that a PAGE argument means, or raise an error that suggests a similar name."""
    if path := find_page(view, name):
        return path
    if day := daily_day(name):
        raise VaultError(f"there is no daily note {daily_path(view, day)} yet; a write to it makes it")
    if name.lower().startswith("daily:"):
        raise VaultError(f"nothing is named {name!r}; a daily note is {DAILY_NAMES}")
    hint = f"did you mean {meant}?" if (meant := suggest_link(view, "", name)) else "check the name"
    raise VaultError(f"nothing is named {name!r}; {hint}")


def select_files(view: View, names: Iterable[str]) -> list[str]:
    """Return the files that the pages and folders name, loaded and sorted. No names means every file."""
    paths = set() if (names := list(names)) else set(view.files)
    for name in names:
        folder = with_slashes(name).removeprefix("./").rstrip("/")
        below = [path for path in view.files if folder in ("", ".") or inside(path, folder)]
        if not below and not view.find(name):
            if folder in view.settings.folders:
                continue  # it is empty
            if near := suggest_folder(view.files, folder):
                raise VaultError(f"nothing is named {name!r}; did you mean {near}/?")
        paths.update(below or [require_page(view, name)])
    view.load(paths)
    return sorted(paths)
