"""Finding the adoptions that fit a vault: the folders, tags and properties that say what their pages are."""

import re
import shlex
from collections import Counter, defaultdict
from collections.abc import Iterator
from typing import NamedTuple

from vaultkit.checks.view import View
from vaultkit.config import Settings
from vaultkit.markdown import fields
from vaultkit.markdown.model import Page
from vaultkit.markdown.paths import fold, folder_of, name_of, stem_of
from vaultkit.markdown.resolve import typed_target

MIN_PAGES = 2  # in a folder, or with one value of an unusual property
SORTING_SHARE = 0.25  # a property that this share of the notes with properties have may sort them

# What people call a group of pages of each type. An English plural's `s` is left off.
_NAMES = {
    "person": "person people contact author colleague friend "
    "personen kontakte personne persona pessoa люди 人物 人 联系人 인물",
    "organization": "organization organisation org company companies institution vendor "
    "firmen unternehmen entreprise empresa компании 会社 企業 組織 公司 회사",
    "reference": "reference source book article paper clipping literature "
    "bücher quellen literatur livre libro livro книги 本 書籍 文献 书籍 책",
    "concept": "concept topic glossary term definition evergreen zettel zettelkasten permanent "
    "begriffe konzepte concepto conceito понятия 概念 用語 개념",
}
_TYPES = {name: kind for kind, names in _NAMES.items() for name in names.split()}
_SORTING_KEYS = ("tags", "type", "kind", "class", "fileclass", "category", "categories")
_ABOUT_KEYS = ("title", "aliases", "topic", "topics", "related", "genre")  # not what a page is
# Properties that only one type of page has, for a group whose name says nothing.
_MARKS = {
    "person": ("birthday", "birthdate", "born", "first_name", "last_name", "job_title"),
    "organization": ("industry", "headquarters", "founded"),
    "reference": ("isbn", "doi", "citekey"),
}


class Offer(NamedTuple):
    """An adoption that `init` suggests: of a folder, or of the pages that meet a condition."""

    type: str
    pages: int
    folder: str | None
    where: str | None
    command: str


class _Group(NamedTuple):
    key: str  # empty for a folder
    name: str


def offers(view: View, settings: Settings) -> list[Offer]:
    """Return the adoptions that fit the notes which have none, with no page offered twice."""
    paths = [path for path in view.pages() if settings.tier(path) == "other" and view.is_shared(path)]
    notes = {path: view.page(path) for path in paths if not view.adoption(path)}
    groups: dict[_Group, set[str]] = defaultdict(set)
    keys, spellings = _sorting_keys(list(notes.values())), dict[_Group, _Group]()
    for path, page in notes.items():
        for group in _groups_of(path, page, keys):
            folded = group._replace(name=fold(group.name)) if group.key else group
            groups[spellings.setdefault(folded, group)].add(path)
    typed = {group: _type_of(group, [notes[path] for path in groups[group]]) for group in groups}
    fitting = [group for group in groups if typed[group] in settings.types]
    by_property = {path: typed[group] for group in fitting if group.key for path in groups[group]}
    found, taken = [], set[str]()
    for group in sorted(fitting, key=lambda one: (-len(groups[one]), not one.key, one)):
        members, kind = groups[group], typed[group]
        others = sum(by_property.get(path, kind) != kind for path in members)
        is_mixed = not group.key and others * 10 > len(members)
        is_chance = group.key not in _SORTING_KEYS and len(members) < MIN_PAGES
        if not (is_mixed or is_chance) and len(members & taken) * 2 < len(members):
            found.append(_offer(group, kind, len(members)))
            taken |= members
    return found


def _sorting_keys(pages: list[Page]) -> set[str]:
    """Return the properties by which the vault may tell kinds of page apart."""
    used = Counter(key.lower() for page in pages for key in page.properties)
    least = SORTING_SHARE * sum(bool(page.properties) for page in pages)
    common = {key for key in used if re.fullmatch(r"[\w-]+", key) and used[key] >= least}
    return common.difference(_ABOUT_KEYS).union(_SORTING_KEYS)


def _groups_of(path: str, page: Page, keys: set[str]) -> Iterator[_Group]:
    for key in keys if not page.secrets else ():
        for item in fields.query_values(path, page, key):
            name = stem_of(typed_target(item)) if item.startswith("[[") else item
            if re.fullmatch(r"[^\"'“”()<>=!&|\n]+", name):
                yield _Group(key, name)
    while path := folder_of(path):
        yield _Group("", path)


def _type_of(group: _Group, pages: list[Page]) -> str:
    """Return the type that a group's name or its pages' properties show, or ""."""
    if group.key and fold(folder_of(group.name)) not in ("", "note", *_SORTING_KEYS):
        return ""  # #type/author says what a page is, and #missing/author does not
    name = " ".join(re.findall(r"[^\W\d_]+", fold(name_of(group.name)))).removesuffix(" notes")
    if kind := _TYPES.get(name) or _TYPES.get(name.removesuffix("s")):
        return kind
    if len(pages) > 2 and (not group.key or group.key in _SORTING_KEYS):
        for kind, marks in _MARKS.items():
            if sum(any(fields.has(page, key) for key in marks) for page in pages) * 4 > len(pages) * 3:
                return kind
    return ""


def _offer(group: _Group, kind: str, pages: int) -> Offer:
    name = f'"{group.name}"' if " " in group.name else group.name
    where = f"{group.key} = {name}" if group.key else None
    which = ["--where", where] if where else [f"./{name}" if (name := group.name).startswith("-") else name]
    command = shlex.join(["vault", "adopt", *which, "--type", kind])
    return Offer(kind, pages, None if where else group.name, where, command)
