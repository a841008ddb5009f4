"""Reads the facts that one page states: in its properties, its sentences and, for a meeting, its notes."""

import re
from collections.abc import Iterator
from datetime import date
from functools import cached_property
from typing import NamedTuple

from vaultkit.checks.view import View
from vaultkit.markdown import fields
from vaultkit.markdown.names import name_key
from vaultkit.markdown.paths import is_markdown
from vaultkit.markdown.periods import page_day
from vaultkit.markdown.secrets import redact
from vaultkit.relations.entities import Entities
from vaultkit.relations.grammar import Context, Reading, Sentence
from vaultkit.relations.statements import SLOT, Paragraph, Statement
from vaultkit.relations.tokens import Token, Word, is_small_word, tokenize
from vaultkit.relations.vocabulary import ATTENDED, Change, Vocabulary, relation_name

LONGEST_NAME = 6  # words of a name that is not a link

_SET_FACT = re.compile(rf"([^\s{SLOT}][^{SLOT}→]{{0,60}}) → (?:none|{SLOT}(?:, {SLOT})*)")
_SPEAKER = re.compile(
    r"(?:^|[.!?] )([^:“\".]{1,60}?)(?: \([\d:]+\))?(?: said| says| wrote)?[:,]? ?(?:(?<=[:,] )|(?=[“\"]))"
)
_FIRST_PERSON = re.compile(r"\b(?:I|[Mm]y|[Ww]e)\b")
_ABSENT = re.compile(
    r"\b(?:absent|apolog|regrets|missed (?:it|the (?:meeting|call))|away|sick|on (?:leave|holiday|vacation))"
)


class Fact(NamedTuple):
    """What one sentence or property says of a relation. Dates are ISO text: a day, a month or a year."""

    path: str
    line: int
    quote: str
    date: str | None
    change: Change  # what it says of the relation


class Claim(NamedTuple):
    """A fact, with the relation that it is about."""

    subject: str
    relation: str
    object: str  # a page, or the name of a link to none. Empty where a property was set to nothing.
    fact: Fact
    title: str = ""
    replaces: bool = False  # whether it ends the subject's earlier ones


class PageFacts:
    """Reads one page's claims, a paragraph at a time and only as far as they are asked for."""

    def __init__(
        self,
        view: View,
        entities: Entities,
        vocabulary: Vocabulary,
        path: str,
        data: bytes,
        paragraphs: list[Paragraph],
    ) -> None:
        self._view, self._entities, self._path, self._data = view, entities, path, data
        self._paragraphs, self._context = paragraphs, Context(path, entities.kind, vocabulary)
        self._read: dict[int, list[Claim]] = {}
        self._kind = entities.kind(path)
        day = page_day(path, view.page(path)) if self._kind in ("event", "day") else None
        self._day = day.isoformat() if day else None

    def about(self, page: str) -> list[Claim]:
        """Return the claims that have a page as their subject or object."""
        if page == self._path:
            places = list(range(len(self._paragraphs)))
        else:
            places = [at for at in range(len(self._paragraphs)) if self._mentions(at, page)]
        found = [*self._properties, *(claim for at in places for claim in self._claims(at))]
        if self._kind == "event" and not self._lists_attendees():
            found += (claim for at in places for claim in self._participants(at))
        return [claim for claim in found if page in (claim.subject, claim.object)]

    def _mentions(self, at: int, page: str) -> bool:
        paragraph, pattern = self._paragraphs[at], self._entities.name_pattern(page)
        return any(
            pattern.search(one.text) or any(self._targets.get(target) == page for target, _ in one.links)
            for one in paragraph.statements
        )

    @cached_property
    def _targets(self) -> dict[str, str | None]:
        return {link.target: path for link, path in self._view.links(self._path)}

    @cached_property
    def _properties(self) -> list[Claim]:
        """A link property is read like "KEY: link". If that says nothing, the key itself is the relation."""
        page, found = self._view.page(self._path), list[Claim]()
        starts = sorted((line, key) for key, line in page.property_lines.items())
        links = [link for link in page.links if link.place == "property" and link.target]
        lines = self._data.split(b"\n", max((link.line for link in links), default=0))
        for link in links:
            first, key = max((start for start in starts if start[0] <= link.line), default=(0, ""))
            if key and (target := self._page_of(link.target, link.target)) not in (None, self._path):
                first = first if link.line - first < 2 else link.line
                quote = b"\n".join(lines[first - 1 : link.line]).decode(errors="replace").strip()
                found += self._keyed(
                    key, [target or ""], Fact(self._path, first, redact(quote), None, "holds")
                )
        return found

    def _keyed(self, key: str, targets: list[str], fact: Fact, *, replaces: bool = False) -> Iterator[Claim]:
        name = relation_name(key)
        words = {
            "company": "employer",
            "org": "employer",
            "organization": "employer",
            "organisation": "employer",
        }
        phrase = (words.get(name, name) if self._kind == "person" else name).replace("_", " ")
        tokens = tokenize(phrase, self._context.vocabulary, lambda *_: (0, None))
        for target in targets:
            colon = [Token(":", ":")] * (tokens[-1].tag in "RN" if tokens else False)
            readings = list(Sentence([*tokens, *colon, Token("E", "", target)], self._context).readings())
            plain = Reading(self._path, name, target, "holds", None, "", False)
            for one in readings if readings and all(token.tag not in "xU" for token in tokens) else [plain]:
                dated = fact._replace(
                    change=one.change, date=fact.date or (self._day if one.relation == ATTENDED else None)
                )
                yield Claim(
                    one.subject,
                    one.relation,
                    one.object,
                    dated,
                    one.title,
                    replaces and one.subject == self._path,
                )

    def _claims(self, at: int) -> list[Claim]:
        if at not in self._read:
            self._read[at] = list(self._read_paragraph(self._paragraphs[at]))
        return self._read[at]

    def _read_paragraph(self, paragraph: Paragraph) -> Iterator[Claim]:
        day, vocabulary = paragraph.date or self._day, self._context.vocabulary
        first = paragraph.statements[0]
        if paragraph.date and (entry := _SET_FACT.fullmatch(first.text)):
            targets = [self._page_of(*link) or "" for link in first.links] or [""]
            fact = Fact(self._path, first.line, redact(first.quote), day, "holds")
            yield from self._keyed(entry[1], targets, fact, replaces=True)
            return
        if not any(
            vocabulary.has_cue(text)
            for text in (paragraph.lead_in, *(one.text for one in paragraph.statements))
        ):
            return
        for statement, sentence in self._sentences(paragraph):
            for one in sentence.readings():
                is_own_day = one.relation == ATTENDED and one.object == self._path
                when = (self._day or one.date) if is_own_day else one.date or day
                fact = Fact(self._path, statement.line, redact(statement.quote), when, one.change)
                replaces = vocabulary.definition(one.relation).exclusive and not one.is_extra
                yield Claim(one.subject, one.relation, one.object, fact, one.title, replaces)

    def _sentences(self, paragraph: Paragraph) -> Iterator[tuple[Statement, Sentence]]:
        """Yield a paragraph's sentences, each with what its pronouns refer to."""
        person = self._path if self._kind in ("person", "") else None
        context, day = self._context._replace(person=person), paragraph.date or self._day
        for number, statement in enumerate(paragraph.statements):
            label = (
                _SPEAKER.match(statement.text)
                if not number
                else _SPEAKER.match(statement.text)
                if "“" in statement.text
                else None
            )
            said = " ".join(one.text for one in paragraph.statements[number:])[label.end() if label else 0 :]
            if label and (said[:1] in '“"' or _FIRST_PERSON.search(said)):
                speaker = self._tokens(statement._replace(text=label[1]), None)
                name = speaker[0].page if len(speaker) == 1 else None
                context = context._replace(
                    speaker=name, is_spoken=True, person=None if name == person else context.person
                )
                links = statement.links[label[0].count(SLOT) :]
                tokens = self._tokens(
                    statement._replace(text=statement.text[label.end() :].lstrip('“"'), links=links), day
                )
            else:
                tokens = self._tokens(statement, day)
            if not number and tokens and tokens[0].tag in "EU":
                tokens = self._with_lead_in(paragraph.lead_in, tokens)
            yield statement, Sentence(tokens, context)
            people = {one.page for one in tokens if one.page and self._entities.kind(one.page) == "person"}
            if people - {context.person}:
                context = context._replace(person=people.pop() if len(people) == 1 else None)

    def _with_lead_in(self, lead_in: str, tokens: list[Token]) -> list[Token]:
        """Return a name under a heading such as "Investors" as if the heading opened its line."""
        if not re.match(r"(?:[EU]+[,&]*)+(?::|$)", "".join(token.tag for token in tokens)) or SLOT in lead_in:
            return tokens
        opening = tokenize(lead_in.rstrip(": ").lower(), self._context.vocabulary, lambda *_: (0, None))
        tags = "".join(token.tag for token in opening)
        if re.fullmatch("[xfamnRN&]*[RN]l?", tags):
            return [*opening, Token(":", ":"), *tokens]
        return [*opening, *tokens] if re.search("(?:V[py]?|[RN]p)$", tags) else tokens

    def _lists_attendees(self) -> bool:
        """Whether a meeting's page has a list of who was there, which is then taken to be whole."""
        if any(claim.relation == ATTENDED for claim in self._properties):
            return True
        label = re.compile(r"(?i)(?:attendees|participants|present|attending|attendance|people)(?::|$)")
        return any(
            label.match(one.lead_in) or label.match(one.statements[0].text) for one in self._paragraphs
        )

    def _participants(self, at: int) -> Iterator[Claim]:
        """Yield who speaks or acts in a meeting's notes, as opposed to who is only spoken of."""
        paragraph = self._paragraphs[at]
        if paragraph.date not in (None, self._day):
            return
        told_of = {(one.subject, one.fact.line, one.fact.quote) for one in self._claims(at)}
        for statement, sentence in self._sentences(paragraph):
            fact = Fact(self._path, statement.line, redact(statement.quote), self._day, "holds")
            for page in () if _ABSENT.search(statement.text.lower()) else sentence.actors():
                if self._entities.kind(page) == "person" and (page, fact.line, fact.quote) not in told_of:
                    yield Claim(page, ATTENDED, self._path, fact)

    def _tokens(self, statement: Statement, day: str | None) -> list[Token]:
        slots = (slot.start() for slot in re.finditer(SLOT, statement.text))
        links = dict(zip(slots, statement.links, strict=False))

        def find_name(words: list[Word], at: int) -> tuple[int, str | None]:
            if link := links.get(words[at].start()):
                return 1, self._page_of(*link)
            end = at
            while end < min(len(words), at + LONGEST_NAME) and words[end][0][0].isupper():
                end += 1
            for last in range(end, at, -1):
                is_part = last < end or (at > 1 and words[at - 1][0].istitle())  # of a longer name
                name = statement.text[words[at].start() : words[last - 1].end()]
                is_plain = last - at == 1 and (
                    is_small_word(name.lower()) or self._context.vocabulary.has_cue(name)
                )
                is_part = is_part and not any(
                    self._context.vocabulary.has_cue(word[0])
                    for word in words[last:end][:1] or words[at - 1 : at]
                )
                if not (is_plain or is_part) and (page := self._called(name)):
                    return last - at, page
            return 0, None

        today = date.fromisoformat(day) if day and len(day) == len("2000-01-01") else None
        return tokenize(statement.text, self._context.vocabulary, find_name, today)

    def _page_of(self, target: str, label: str) -> str | None:
        """Return a link's page, its target if it leads nowhere, or None for an attachment."""
        if path := self._targets.get(target) or self._view.resolver.resolve(target, self._path):
            return path if is_markdown(path) else None
        named = self._entities.named(label)
        return named[0] if len(named) == 1 else redact(target.removesuffix(".md"))

    def _called(self, name: str) -> str | None:
        """Return the page that a name without a link means: this one, one that it links to, or any."""
        key = name_key(name)
        for names in self._local_names:
            if pages := names.get(key):
                found = {self._page_of(*link) if link[0] else self._path for link in pages}
                return self._path if self._path in found else found.pop() if len(found) == 1 else None
        named = self._entities.named(name) or [
            page for page in self._entities.short_named(name) if self._entities.kind(page) == "person"
        ]
        is_sure = len(named) == 1 and self._entities.kind(named[0]) in ("person", "organization")
        return named[0] if is_sure else None

    @cached_property
    def _local_names(self) -> tuple[dict[str, set[tuple[str, str]]], ...]:
        """The page's own names and its links, by whole name and then by first or last word."""
        own = [("", name) for name in fields.lookup_names(self._path, self._view.page(self._path))]
        links = {link for paragraph in self._paragraphs for one in paragraph.statements for link in one.links}
        links.update(
            (link.target, link.target.rpartition("/")[2])
            for link in self._view.page(self._path).links
            if link.place == "property" and link.target
        )
        whole: dict[str, set[tuple[str, str]]] = {}
        short: dict[str, set[tuple[str, str]]] = {}
        for target, label in [*own, *links]:
            words = name_key(label).split()
            whole.setdefault(" ".join(words), set()).add((target, label))
            is_own_event = not target and self._kind in ("event", "day", "thing")
            for word in (
                {*words[:1], *words[-1:]} if (len(words) < 4 or not target) and not is_own_event else ()
            ):
                short.setdefault(word, set()).add((target, label))
        return whole, short
