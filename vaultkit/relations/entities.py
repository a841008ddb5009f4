"""Finds the pages that words name, and tells people from organizations, without reading the whole vault."""

import re
from collections.abc import Iterator
from functools import cached_property
from weakref import WeakKeyDictionary

from vaultkit.checks.counting import is_counted
from vaultkit.checks.index_terms import alias_term
from vaultkit.checks.view import View
from vaultkit.markdown import fields
from vaultkit.markdown.names import name_key
from vaultkit.markdown.paths import is_daily_note, is_hub, is_markdown, name_of, stem_of
from vaultkit.markdown.periods import page_day
from vaultkit.markdown.resolve import link_name
from vaultkit.markdown.titles import title_term
from vaultkit.markdown.turns import looks_like_name
from vaultkit.relations.vocabulary import Kind, singular

MOST_NAMESAKES = 200  # a word in more file names than this tells none of them apart

_KIND_WORDS: dict[Kind, str] = {
    "person": "person people contact individual folk anyone anybody everyone everybody someone somebody",
    "organization": "organization organisation org company firm startup start-up business institution "
    "university school nonprofit agency fund venture outfit enterprise corporation",
    "event": "meeting meeting-extract meeting-note event call conference workshop session transcript",
    "day": "daily daily-note journal",
    "thing": "concept reference book article paper essay post clipping place city country topic idea "
    "project club committee",
}
KINDS: dict[str, Kind] = {
    singular(word): kind for kind, words in _KIND_WORDS.items() for word in words.split()
}
_TELLING_NAME = re.compile(r"(?i)\b(club|committee|project|university|company)\b")
_SUBTITLE = re.compile(r" [-–—|(]|[:,] ")
_LEADING_DAY = re.compile(r"^\d{4}-\d\d-\d\d")
_WORD = re.compile("[a-z0-9]+")

_stem_words: "WeakKeyDictionary[View, dict[str, list[str]]]" = WeakKeyDictionary()


class Entities:
    """The pages that a reader may see, by name and by kind. `whole` is the view before any were hidden."""

    def __init__(self, view: View, whole: View) -> None:
        self.view, self._whole = view, whole
        self._kinds: dict[str, Kind] = {}
        self._patterns: dict[str, re.Pattern[str]] = {}
        self._named: dict[tuple[str, bool], list[str]] = {}
        self._keys: dict[str, tuple[set[str], set[str]]] = {}

    def day(self, page: str) -> str | None:
        """Return the day of a meeting, a daily note or a note with a `date`, as ISO text."""
        kind, parsed = self.kind(page), self.view.page(page)
        is_dated = kind in ("event", "day") or (kind in ("thing", "") and fields.has(parsed, "date"))
        day = page_day(page, parsed) if is_dated else None
        return day.isoformat() if day else None

    def kind(self, page: str) -> Kind:
        """Return what a page is about, by its type, categories, tags, folder or name."""
        if page not in self._kinds:
            self._kinds[page] = next((KINDS[word] for word in self.sorts(page) if word in KINDS), "")
        return self._kinds[page]

    def sorts(self, page: str) -> Iterator[str]:
        """Yield the words for what a page is, such as "book" for one in a folder named Books."""
        for label in self._labels(page):
            yield singular(fields.as_word(label.strip("[]'\"#").rpartition("/")[2]))

    def _labels(self, path: str) -> Iterator[str]:
        if path in self.view.files:
            page, adopted = self.view.page(path), self.view.adoption(path)
            yield from (*fields.texts(page, "type"), *fields.texts(page, "categories"))
            yield from ["daily"] * is_daily_note(path) + ["meeting"] * fields.has(page, "attendees")
            yield from (*([adopted.type] if adopted else []), *page.tags)
        yield from (folder.lstrip("0123456789.-_ ") for folder in path.split("/")[-2::-1])
        yield from _TELLING_NAME.findall(name_of(path).removesuffix(".md"))

    def named(self, name: str, *, loosely: bool = True) -> list[str]:
        """Return the pages with this title, alias or file name, or else with it before a subtitle.

        `loosely` also finds those that spell it otherwise, which takes longer.
        """
        if (name, loosely) not in self._named:
            view, key = self.view, _key(name)
            found = {*view.having(alias_term(name)), *view.having(title_term(name))}
            found.update(filter(None, [view.find(name)]), self._sharing(key.split()) if loosely else ())
            pages = self._proper(found)
            whole = [path for path in pages if key in self._keys_of(path)[0]]
            self._named[name, loosely] = whole or [path for path in pages if key in self._keys_of(path)[1]]
        return self._named[name, loosely]

    def short_named(self, name: str) -> list[str]:
        """Return the people with this first name or surname, and the other pages whose name starts so."""
        words = name_key(name).split()

        def is_called_so(path: str) -> bool:
            full = name_key(self.title(path)).split()
            if self.kind(path) == "event" and full[: len(words)] != words:
                full = name_key(_LEADING_DAY.sub("", self.title(path))).split()
            is_surname = full[-len(words) :] == words and self.kind(path) == "person"
            return is_surname or (full[: len(words)] == words and self.kind(path) not in ("thing", "day"))

        found = list(filter(is_called_so, self._proper(set(self._sharing(words)))))
        return [path for path in found if self.kind(path) != "event"] or found

    def unwritten(self, name: str) -> dict[str, str]:
        """Return the pages with a link of this name that leads to no page, each with the link's target."""
        view, key = self.view, link_name(name)
        view.load(linking := sorted(view.having(key)))
        return {
            path: link.target.removesuffix(".md")
            for path in linking
            for link, target in view.links(path)
            if not target and link_name(link.target) == key
        }

    def is_someone(self, page: str) -> bool:
        """Whether a page is a person's, or has no kind and a title such as "Mina Sato"."""
        kind, title = self.kind(page), self.title(page)
        return kind == "person" or (not kind and " " in title and looks_like_name(title))

    def name_pattern(self, path: str) -> re.Pattern[str]:
        """Return a pattern that matches wherever a page is named without a link, and some other text."""
        if path not in self._patterns:
            names = [name.split() for name in fields.names(path, self.view.page(path))]
            ends = (0, -1) if self.kind(path) == "person" else (0,)
            words = {re.escape(name[at][:1].upper() + name[at][1:]) for name in names if name for at in ends}
            self._patterns[path] = re.compile("|".join(sorted(words)))
        return self._patterns[path]

    def title(self, path: str) -> str:
        return fields.title(path, self.view.page(path))

    def _sharing(self, words: list[str]) -> list[str]:
        """Return the pages whose file name has the rarest of some words."""
        rarest = min(filter(None, map(self._by_word.get, words)), key=len, default=[])
        return rarest if len(rarest) <= MOST_NAMESAKES else []

    def _proper(self, paths: set[str]) -> list[str]:
        view = self.view
        view.load(paths - self._keys.keys())
        return sorted(
            p for p in paths if is_markdown(p) and p in view.files and not is_hub(p) and is_counted(view, p)
        )

    def _keys_of(self, path: str) -> tuple[set[str], set[str]]:
        """Return the keys of a page's names, and of those without a subtitle."""
        if path not in self._keys:
            names = fields.lookup_names(path, self.view.page(path))
            self._keys[path] = set(map(_key, names)), {_key(_SUBTITLE.split(name)[0]) for name in names}
        return self._keys[path]

    @cached_property
    def _by_word(self) -> dict[str, list[str]]:
        if (found := _stem_words.get(self._whole)) is None:
            found = _stem_words[self._whole] = {}
            for path in self._whole.files:
                stem = stem_of(path)
                for word in (
                    _WORD.findall(stem.lower().replace("'", "")) if stem.isascii() else name_key(stem).split()
                ):
                    found.setdefault(word, []).append(path)
        return found


def _key(name: str) -> str:
    """Return a name's words in any order, since "the Q1 Acme review" is "Acme review Q1"."""
    return " ".join(sorted(name_key(name).split()))
