"""Read-only views of a vault. The disk, a commit and a transaction's result are all views."""

from abc import ABC, abstractmethod
from collections.abc import Callable, Collection, Iterable, Iterator, Mapping, Sequence
from functools import cached_property
from typing import TypeAlias

from vaultkit.checks.adoption import adoption_of, conditions_met, is_adoptable, needed_keys
from vaultkit.checks.index_terms import (
    PLUGIN_TERM,
    SECRET_TERM,
    alias_term,
    promoted_term,
    property_term,
)
from vaultkit.config import PRIVATE_FOLDER, SIDECAR_FOLDER, Adopted, Settings, Tier, inside
from vaultkit.markdown import fields
from vaultkit.markdown.icloud_copies import icloud_original, may_be_icloud_copy
from vaultkit.markdown.labels import Labels, labels_of
from vaultkit.markdown.model import Link, Page
from vaultkit.markdown.names import NameSieve
from vaultkit.markdown.paths import (
    STRUCTURE,
    conflict_original,
    fold,
    folder_of,
    holds_links,
    in_private_folder,
    is_daily_note,
    is_hidden,
    is_hub,
    is_index,
    is_markdown,
    name_of,
    numbered_original,
    stem_of,
)
from vaultkit.markdown.reading.queries import is_query_file
from vaultkit.markdown.reading.sensitivity import CONFIDENTIAL
from vaultkit.markdown.resolve import Anchors, LinkResolver, link_name, typed_target
from vaultkit.markdown.structure import Structure, read_structure
from vaultkit.markdown.titles import title_term

MOST_KEPT = 20_000  # pages whose parses and links a view holds in memory; it reads most others anew each time
_FEW_LINKS = 16  # a tuple of fewer is searched as quickly as a set, in a fraction of the memory


# For the `name_key` of a name that pages have lost, those pages. None is a private one, wherever it is.
FormerNames: TypeAlias = Mapping[str, Sequence[str | None]]


_NAME_PREFIXES = title_term(""), alias_term("")
_BLANK = Page()


def sieves_of(
    files: Iterable[str], terms_from: Callable[[str], Iterable[str]]
) -> tuple[NameSieve, NameSieve]:
    """Return a sieve of the file names, and one of the titles and aliases."""
    names = [term.removeprefix(prefix) for prefix in _NAME_PREFIXES for term in terms_from(prefix)]
    return NameSieve(list(map(name_of, files))), NameSieve(names)


def sidecar_page(path: str) -> str | None:
    """Return the page whose raw data this file is, or None."""
    shared = path.removeprefix(f"{PRIVATE_FOLDER}/")
    is_sidecar = shared.startswith(f"{SIDECAR_FOLDER}/")
    return f"{folder_of(shared).removeprefix(f'{SIDECAR_FOLDER}/')}.md" if is_sidecar else None


def in_view(path: str, settings: Settings) -> bool:
    """Whether views include the file: they hold what Obsidian shows, and the observations."""
    return not is_hidden(path) or not is_hidden(path.removeprefix(f"{settings.folders.observations}/"))


def is_plain(settings: Settings, path: str) -> bool:
    """Whether a path is that of an ordinary page, which only a mark can hide from anyone."""
    own = settings.folders
    return is_markdown(path) and not (
        path.startswith((own.intake, own.observations, own.review, own.agents, SIDECAR_FOLDER))
        or in_private_folder(path)
        or is_index(path)
        or conflict_original(path)
        or numbered_original(path)
    )


class View(ABC):
    """A read-only snapshot of a vault: its settings, files, parsed pages, links and privacy."""

    symlinks: Collection[str] = ()  # which Obsidian follows, and views don't

    def __init__(self, settings: Settings, files: Collection[str], nested: Collection[str]) -> None:
        self.settings = settings
        self.files = files
        self.nested = nested  # folders that are git repositories of their own
        self._files_in: dict[tuple[str, ...], list[str]] = {}
        self._targets: dict[str, list[str | None]] = {}
        self._linked: dict[str, Collection[str]] = {}
        self._cited: dict[str, dict[str, Link]] = {}
        self._anchors: dict[str, Anchors] = {}
        self._adoptions: dict[str, Adopted | None] = {}
        self._knowledge: dict[str, bool] = {}
        self._private: dict[str, bool] = {}
        self.read_former_names: Callable[[], FormerNames] = dict
        self.keeps_backlinks: dict[str, bool] = {}  # asked once for each link to a page
        self.guesses: dict[str, str | None] = {}  # "did you mean", for as long as the files keep their names
        self.as_if_readable: View | None = None  # made by `is_kept_from_git` when it is first needed

    @abstractmethod
    def page(self, path: str) -> Page:
        """Return the parse of a file in the view. An attachment's is empty."""

    @abstractmethod
    def load(self, paths: Iterable[str]) -> None:
        """Preload many pages at once, which is quicker than one by one, as far as there is room."""

    @abstractmethod
    def having(self, term: str) -> Iterable[str]:
        """Return the pages that have this among their `terms`."""

    @abstractmethod
    def terms_from(self, prefix: str) -> Iterable[str]:
        """Return the terms that start so. Some may be no page's, so ask `having` before you trust one."""

    def resembling(self, name: str) -> set[str]:
        """Return the files that have nearly this title, alias or file name, among a few that don't."""
        file_names, names = self._sieves
        found = {path for one in file_names.resembling(name) for path in self.resolver.namesakes(one)}
        terms = (prefix + one for one in names.resembling(name) for prefix in _NAME_PREFIXES)
        return found.union(*map(self.having, terms))

    @cached_property
    def _sieves(self) -> tuple[NameSieve, NameSieve]:
        return sieves_of(self.files, self.terms_from)

    @cached_property
    def resolver(self) -> LinkResolver:
        return LinkResolver(self.files)

    @cached_property
    def stems(self) -> list[str]:
        """The case-folded file stems that links may use, sorted."""
        return sorted({fold(stem_of(path)) for path in self.files if not is_hidden(path)})

    @cached_property
    def query_files(self) -> list[str]:
        """The bases and scripts, which may name other files."""
        return list(filter(is_query_file, self.files))

    @cached_property
    def daily_folder(self) -> str:
        """Where daily notes go: as Obsidian is set, else the top if some are there, else the journal."""
        if self.settings.obsidian.has_daily_settings:
            return self.settings.obsidian.daily_folder
        at_top = any("/" not in path and is_daily_note(path) for path in self.files)
        return "" if at_top else self.settings.folders.journal

    def adoption(self, path: str) -> Adopted | None:
        """Return how a file is adopted, by its properties or by its folder."""
        if not (self.settings.adopted_where and path in self.files):
            return self.settings.adoption(path)
        if path not in self._adoptions:
            self._adoptions[path] = adoption_of(self.settings, path, self.page(path))
        return self._adoptions[path]

    def tier(self, path: str) -> Tier:
        """Return a file's tier: its folder's or, for an ordinary note that is adopted, durable."""
        tier = self.settings.tier(path)
        return "durable" if tier == "other" and self.settings.adopted_where and self.adoption(path) else tier

    def severity(self, rule: str, path: str) -> str:
        """Return a rule's severity in a file: 'error', 'warning' or 'off'."""
        return self.settings.severity(rule, path, is_adopted=bool(self.adoption(path)))

    @cached_property
    def adopted_where(self) -> dict[str, str]:
        """The pages that a condition adopts, each with that condition. Only likely pages are loaded."""
        settings, keys = self.settings, needed_keys(self.settings)
        found = self.files if keys is None else {p for key in keys for p in self.having(property_term(key))}
        self.load(notes := sorted(path for path in found if is_adoptable(settings, path)))
        return {path: met[0] for path in notes if (met := conditions_met(settings, path, self.page(path)))}

    def files_in(self, folders: tuple[str, ...]) -> list[str]:
        """Return the files below some folders, each of which is given with a trailing slash."""
        if folders not in self._files_in:
            self._files_in[folders] = [path for path in self.files if path.startswith(folders)]
        return self._files_in[folders]

    def paths(self, tier: Tier | None = None) -> list[str]:
        """Return the sorted paths of the Markdown pages, in one tier or in all."""
        folders = self.settings.folders_of(tier) if tier else ("",)
        found = list(filter(is_markdown, self.files_in(folders)))
        if tier == "durable" and self.settings.adopted_where:
            found = list({*found, *self.adopted_where})
        return sorted(path for path in found if tier is None or self.tier(path) == tier)

    def pages(self, tier: Tier | None = None) -> list[str]:
        """Return the sorted paths of the Markdown pages, and preload their parses."""
        self.load(found := self.paths(tier))
        return found

    def labels(self, paths: Collection[str]) -> dict[str, Labels]:
        """Return the labels of some pages, in order. The index gives them without loading parses."""
        return {path: labels_of(self.page(path)) for path in paths}

    def find(self, name: str) -> str | None:
        """Return the file with this path, or that a wikilink with this name would resolve to."""
        if name in self.files:
            return name
        target = typed_target(name)
        return (target and self.resolver.resolve(target, "")) or None

    def links(self, path: str) -> Iterator[tuple[Link, str | None]]:
        """Yield a page's links, each with the file that it resolves to."""
        links = self.page(path).links
        if path not in self._targets:
            if len(self._targets) >= MOST_KEPT:
                self._targets, self._cited = {}, {}
            self._targets[path] = [self.resolver.resolve(link.target, path) for link in links]
        return zip(links, self._targets[path], strict=True)

    def linked(self, path: str) -> Collection[str]:
        """Return every file that a page links to."""
        if path not in self._linked:
            found = {target for _, target in self.links(path) if target}
            self._linked[path] = tuple(found) if len(found) < _FEW_LINKS else found
        return self._linked[path]

    def cited(self, path: str) -> dict[str, Link]:
        """Return the files that a page links to outside comments and regions, each with its first link."""
        if path not in self._cited:
            found: dict[str, Link] = {}
            for link, target in self.links(path):
                if target and target != path and link.place in ("body", "property"):
                    found.setdefault(target, link)
            self._cited[path] = found
        return self._cited[path]

    def referrers(self, path: str) -> Iterator[str]:
        """Yield the other pages that link to a file."""
        return (
            other for other in self.having(link_name(path)) if other != path and path in self.linked(other)
        )

    def anchors(self, path: str) -> Anchors:
        if path not in self._anchors:
            self._anchors[path] = Anchors(self.page(path))
        return self._anchors[path]

    def anchor_ok(self, link: Link, target: str | None) -> bool:
        """Whether a link's anchor is valid. False only if the target is a page that lacks it."""
        if not link.anchor or target is None or not is_markdown(target):
            return True
        page = self.page(target)
        return link.anchor in self.anchors(target) or bool(page.unreadable and not page.headings)

    def domain(self, path: str) -> str | None:
        """Return the folder of the domain that holds a file."""
        top = f"{self.settings.folders.domains}/"
        name, slash, _ = path.removeprefix(top).partition("/")
        return top + name if slash and path.startswith(top) else None

    @cached_property
    def structures(self) -> dict[str, Structure]:
        """The schema of each domain, by its folder."""
        found = (path for path in self.resolver.namesakes(STRUCTURE) if self.domain(path) == folder_of(path))
        types = self.settings.types
        return {folder_of(path): read_structure(self.page(path), types) for path in sorted(found)}

    def structure(self, path: str) -> Structure | None:
        """Return the schema of the domain that holds a file."""
        domain = self.domain(path)
        return self.structures.get(domain) if domain else None

    @cached_property
    def domain_types(self) -> dict[str, list[str]]:
        """The types that the vault itself lacks, each with the domains that declare it."""
        found: dict[str, list[str]] = {}
        for domain, structure in self.structures.items():
            for kind in structure.types:
                found.setdefault(kind, []).append(domain)
        return found

    @property
    def types(self) -> list[str]:
        """Every type that a durable page can have somewhere."""
        return [*self.settings.types, *self.domain_types]

    def original_of(self, path: str) -> str | None:
        """Return the file that this is a conflict copy of: by name or, for iCloud, by likely content."""
        return conflict_original(path) or icloud_original(path, self.files, self.page)

    def is_private(self, path: str, version: Page | None = None) -> bool:
        """Whether a file is for the owner alone. All privacy checks use this; in doubt it is True.

        The path need not exist. `version` is another text of the file, such as an old one, to judge as well.
        """
        if path not in self._private:
            self._private[path] = self._judge_private(path)
        return self._private[path] or bool(version and fields.secrecy(version) >= CONFIDENTIAL)

    def _judge_private(self, path: str) -> bool:
        if in_private_folder(path) or path in self._marked_private:
            return True
        if is_plain(self.settings, path):  # so that `maybe_hidden` agrees with every rule below
            return False
        if page := sidecar_page(path):
            return self.is_private(page)
        if path.startswith(f"{self.settings.folders.observations}/") and self._is_about_private(path):
            return True
        # A copy stays behind when its page moves. With no page of that name left, it may have gone anywhere.
        if original := self.original_of(path):
            pages = [original] if original in self.files else self.resolver.namesakes(original)
            return not pages or any(map(self.is_private, [original, *pages]))
        if original := numbered_original(path):
            moved = filter(in_private_folder, self.resolver.namesakes(original))
            for page in [original] if original in self.files else moved:
                if self.is_private(page) and may_be_icloud_copy(path, page, self.files, self.page):
                    return True
        return self.is_returned_private_draft(path) or self._is_private_attachment(path)

    def maybe_hidden(self) -> set[str]:
        """Return every file that is private or hidden from some agent, among a few that are not."""
        return self._not_plain.union(filter(self.files.__contains__, self._marked_private))

    @cached_property
    def _not_plain(self) -> set[str]:
        return {path for path in self.files if not is_plain(self.settings, path)}

    def is_returned_private_draft(self, path: str) -> bool:
        """Whether a device sent this draft back after its page had turned private."""
        if not inside(path, self.settings.folders.intake) or path not in self.files:
            return False
        draft = self.page(path)
        labels = {fields.description(draft), draft.first_sentence} - {""}
        promoted = set(self.having(promoted_term(path))) - {path}
        pages = (self.page(one) for one in promoted if in_private_folder(one) or one in self._marked_private)
        return any(labels & {fields.description(page), page.first_sentence} for page in pages)

    @cached_property
    def _marked_private(self) -> set[str]:
        """The pages that are marked confidential or can't be read, or have such a conflict copy."""
        marked = set(self.having(SECRET_TERM))
        return marked.union(filter(None, map(self.original_of, marked)))

    def _is_about_private(self, observation: str) -> bool:
        page = self.page(observation)
        named = filter(
            None, map(self.find, [*fields.texts(page, "involves"), *fields.texts(page, "missing_page")])
        )
        folder = self.settings.folders.observations
        return any(self.is_private(path) for path in named if not inside(path, folder))

    def _is_private_attachment(self, path: str) -> bool:
        """Whether private pages link to the file, and no others."""
        if holds_links(path) or not any(map(self.is_private, self.having(link_name(path)))):
            return False
        return set(map(self.is_private, self.referrers(path))) == {True}

    @cached_property
    def former_names(self) -> FormerNames:
        return self.read_former_names()

    def is_shared(self, path: str) -> bool:
        return not self.is_private(path)

    def may_name(self, path: str, within: str) -> bool:
        """Whether generated text in one page may name another."""
        return not self.is_private(path) or self.is_private(within)

    def is_knowledge(self, path: str) -> bool:
        """Whether this is a durable page with content: not a hub, conflict copy or plugin's data."""
        if path not in self._knowledge:
            self._knowledge[path] = (
                self.tier(path) == "durable"
                and is_markdown(path)
                and not (is_hub(path) or conflict_original(path))
                and not self.is_plugin_data(path)
            )
        return self._knowledge[path]

    def is_plugin_data(self, path: str) -> bool:
        """Whether a plugin owns the page's text. Only a page that is marked so is read."""
        return fields.is_plugin_data(path, self.page(path) if path in self._marked_by_plugins else _BLANK)

    @cached_property
    def _marked_by_plugins(self) -> set[str]:
        return set(self.having(PLUGIN_TERM))

    def is_editable(self, path: str) -> bool:
        """Whether code may add text to the page."""
        page = self.page(path)
        foreign = any(inside(path, folder) for folder in self.nested) or fields.is_plugin_data(path, page)
        return is_markdown(path) and not page.unreadable and not foreign
