"""Finds the pages that one page's sentences mention, by a link or by name, and the days that they mean."""

import re
from datetime import date
from functools import cached_property
from typing import TypeAlias

from vaultkit.markdown import fields
from vaultkit.markdown.names import name_key
from vaultkit.markdown.paths import is_markdown
from vaultkit.markdown.periods import find_periods
from vaultkit.markdown.secrets import redact
from vaultkit.relations.entities import Entities
from vaultkit.relations.statements import SLOT, Paragraph
from vaultkit.relations.tokens import Token, Word, is_small_word, tokenize
from vaultkit.relations.vocabulary import Vocabulary

LONGEST_NAME = 6  # words of a name that is not a link

_Link: TypeAlias = tuple[str, str]  # a target and its label
_LOOKS_BACK = re.compile(r"(?i)\b(?:last|ago|yesterday)\b")
_ATTACHMENT = re.compile(r"(?i)\.(?:png|jpe?g|gif|webp|svg|pdf|mp[34]|m4a|wav|base|canvas)$")


class Mentions:
    """Turns the sentences of one page into tokens."""

    def __init__(
        self, entities: Entities, vocabulary: Vocabulary, path: str, paragraphs: list[Paragraph]
    ) -> None:
        self._entities, self._view, self._vocabulary = entities, entities.view, vocabulary
        self._path, self._paragraphs = path, paragraphs

    def may_name(self, paragraph: Paragraph, page: str) -> bool:
        """Whether a paragraph is worth reading for what it says of a page."""
        return page == self._path or any(
            any((self._targets.get(target) or target) == page for target, _ in one.links)
            or self._entities.name_pattern(page).search(one.text)
            for one in paragraph.statements
        )

    def tokens(self, text: str, links: list[_Link], day: str | None = None) -> list[Token]:
        """Return a sentence's tokens. Words such as "last month" count from `day`."""
        text = _with_dates(text.replace("_", " "), day)
        slots = dict(zip((slot.start() for slot in re.finditer(SLOT, text)), links, strict=False))

        def find_name(words: list[Word], at: int) -> tuple[int, str | None]:
            if link := slots.get(words[at].start()):
                return 1, self.linked(*link)
            end = at
            while end < min(len(words), at + LONGEST_NAME) and words[end][0][0].isupper():
                end += 1
            for last in range(end, at, -1):
                # "Acme" is not meant in "Acme Labs", but is in "Acme CEO".
                beside = [*words[last:end][:1], *(one for one in words[1:at][-1:] if one[0].istitle())]
                is_plain = last == at + 1 and self._is_plain(words[at][0])
                if is_plain or not all(self._is_plain(word[0]) for word in beside):
                    continue
                if page := self.called(text[words[at].start() : words[last - 1].end()], is_sure=bool(day)):
                    return last - at, page
            return 0, None

        return tokenize(text, self._vocabulary, find_name)

    def linked(self, target: str, label: str) -> str | None:
        """Return a link's page, its target if it leads nowhere, or None for an attachment."""
        if path := self._targets.get(target) or self._view.resolver.resolve(target, self._path):
            return path if is_markdown(path) else None
        if not target or _ATTACHMENT.search(target):
            return None
        named = self._entities.named(label, loosely=False)
        return named[0] if len(named) == 1 else redact(target.removesuffix(".md"))

    def called(self, name: str, *, is_sure: bool) -> str | None:
        """Return the page that a plain name means: this one, one that it links to, or the only such one.

        Where a name is to be expected, as in a timeline entry, `is_sure` lets a first name do.
        """
        for names in self._local_names:
            if links := names.get(name_key(name)):
                found = {self.linked(*link) if link[0] else self._path for link in links}
                return self._path if self._path in found else found.pop() if len(found) == 1 else None
        entities = self._entities
        named = entities.named(name, loosely=is_sure)
        if is_sure and not named:
            named = [one for one in entities.short_named(name) if entities.title(one).startswith(name)]
        if len(named) > 1:  # of several people, it is the one who cites a meeting that this page cites too
            meetings = {path for path in self._view.cited(self._path) if entities.kind(path) == "event"}
            named = [one for one in named if not meetings.isdisjoint(self._view.cited(one))]
        return named[0] if len(named) == 1 and entities.kind(named[0]) in ("person", "organization") else None

    def _is_plain(self, word: str) -> bool:
        return is_small_word(word.lower()) or self._vocabulary.has_cue(word)

    @cached_property
    def _targets(self) -> dict[str, str | None]:
        return {link.target: path for link, path in self._view.links(self._path)}

    @cached_property
    def _local_names(self) -> tuple[dict[str, set[_Link]], dict[str, set[_Link]]]:
        """The page's links and its own names, which have no target: whole, and by first or last word."""
        page = self._view.page(self._path)
        links = {link for paragraph in self._paragraphs for one in paragraph.statements for link in one.links}
        links.update(
            (one.target, one.target.rpartition("/")[2])
            for one in page.links
            if one.target and one.place in ("body", "property")
        )
        links.update(("", name) for name in fields.lookup_names(self._path, page))
        whole: dict[str, set[_Link]] = {}
        short: dict[str, set[_Link]] = {}
        is_named = self._entities.kind(self._path) in ("person", "organization", "")
        for target, label in links:
            words = name_key(label).split()
            whole.setdefault(" ".join(words), set()).add((target, label))
            if len(words) < 4 if target else is_named:
                for word in (*words[:1], *words[-1:]):
                    short.setdefault(word, set()).add((target, label))
        return whole, short


def _with_dates(text: str, day: str | None) -> str:
    """Replace words such as "last month" with the date that they mean on a day."""
    if day and day.count("-") == 2 and _LOOKS_BACK.search(text):
        for (first, last), start, end, _ in reversed(find_periods(text, date.fromisoformat(day))):
            if first != date.min and _LOOKS_BACK.search(text, start, end) and SLOT not in text[start:end]:
                days = (last - first).days
                meant = first.isoformat()[: 10 if days < 20 else 7 if days < 300 else 4]
                text = f"{text[:start]}in {meant}{text[end:]}"
    return text
