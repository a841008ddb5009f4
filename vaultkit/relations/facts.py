"""Reads the facts that one page states: in its properties, its sentences and, for a meeting, its notes."""

import re
from collections.abc import Iterator
from functools import cached_property
from typing import NamedTuple

from vaultkit.markdown import fields
from vaultkit.markdown.model import Value
from vaultkit.markdown.reading.links import link_in_property
from vaultkit.markdown.secrets import redact
from vaultkit.markdown.turns import looks_like_name
from vaultkit.relations.entities import Entities
from vaultkit.relations.grammar import Reading, readings
from vaultkit.relations.mentions import Mentions
from vaultkit.relations.sentence import Context, Sentence
from vaultkit.relations.statements import SLOT, Paragraph, Statement
from vaultkit.relations.tokens import Token, tokenize
from vaultkit.relations.vocabulary import ATTENDED, Change, Vocabulary, relation_name

_SET_FACT = re.compile(rf"([^{SLOT}→]{{1,60}}) → (?:none|{SLOT}(?:, {SLOT})*)")  # as `set_fact` writes it
_EMPLOYER = re.compile(
    r"(?i)^(?:(former|previous|past|current) )?(?:compan(?:y|ies)|firm|org|organi[sz]ation)(?=:|$)"
)
_SPEAKER = re.compile(r"([^:“\"]{1,60}?)(?: \([\d:]+\))?(?:(?: said| says| wrote)[:,]?|:) (?P<mark>[“\"])?")
_FIRST_PERSON = re.compile(r"\b(?:I|[Mm]y|[Ww]e)\b")
_ATTENDEES = re.compile(r"(?i)(?:attendees|participants|present|attending|attendance|people)(?::|$)")
_ABSENT = re.compile(r"(?i)\b(?:absent|apolog|regrets|away|sick|on (?:leave|holiday|vacation))")


class Fact(NamedTuple):
    """A sentence or a property that tells of a relation."""

    path: str
    line: int
    quote: str
    date: str | None  # ISO text: a day, a month or a year
    change: Change  # what it says of the relation


class Claim(NamedTuple):
    """A fact, with the relation that it is about."""

    subject: str
    relation: str
    object: str  # empty where a property was set to nothing
    fact: Fact
    title: str = ""
    replaces: bool = False  # whether it ends the subject's earlier ones


class PageFacts:
    """Reads one page's claims, a paragraph at a time and only as far as they are asked for."""

    def __init__(
        self, entities: Entities, vocabulary: Vocabulary, path: str, data: bytes, paragraphs: list[Paragraph]
    ) -> None:
        self._entities, self._vocabulary, self._path = entities, vocabulary, path
        self._data, self._paragraphs, self._read = data, paragraphs, dict[int, list[Claim]]()
        self._mentions = Mentions(entities, vocabulary, path, paragraphs)
        self._kind, self._day = entities.kind(path), entities.day(path)
        self._context = Context(
            path, entities.kind, vocabulary, path if self._kind in ("person", "") else None
        )

    def about(self, page: str | None) -> list[Claim]:
        """Return the claims that have a page as their subject or object, or with None all of them."""
        places = [
            at for at, one in enumerate(self._paragraphs) if not page or self._mentions.may_name(one, page)
        ]
        found = [*self._properties, *(claim for at in places for claim in self._claims(at))]
        if self._kind == "event" and not self._lists_attendees:
            present = (claim for at in places for claim in self._participants(at))
            found += {claim.subject: claim for claim in reversed([*present])}.values()
        return [claim for claim in found if page in (None, claim.subject, claim.object)]

    def _claim(
        self, reading: Reading, line: int, quote: str, day: str | None, replaces: bool = False
    ) -> Claim:
        subject, relation, object, change, own_day, title, _ = reading
        day = (relation == ATTENDED and self._entities.day(object)) or own_day or day
        is_state = self._vocabulary.definition(relation).lasts and change in ("holds", "starts")
        if is_state and not day and fields.is_retired(self._entities.view.page(self._path)):
            change = "held"  # an archived page tells how things were
        return Claim(
            subject, relation, object, Fact(self._path, line, redact(quote), day, change), title, replaces
        )

    @cached_property
    def _properties(self) -> list[Claim]:
        """A property with a link is a relation. One with a plain name is, if its key is a relation's word."""
        page, found = self._entities.view.page(self._path), list[Claim]()
        starts = sorted(page.property_lines.values())
        for key, first in page.property_lines.items():
            for text, is_link in _items(page.properties.get(key)):
                if not (is_link or self._vocabulary.has_cue(self._phrase(key))):
                    break
                target = (
                    self._mentions.linked(text, text)
                    if is_link
                    else self._mentions.called(text, is_sure=True)
                )
                if target and target != self._path:
                    end = next((start for start in starts if start > first), None)
                    line, quote = _property_quote(self._data, first, end, text)
                    found += (
                        self._claim(one, line, quote, None) for one in self._keyed(key, target, is_link)
                    )
        return found

    def _phrase(self, key: str) -> str:
        return self._as_employer(relation_name(key).replace("_", " "))

    def _as_employer(self, text: str) -> str:
        """On a person's page, "Company:" names their employer."""
        return _EMPLOYER.sub(r"\1 employer", text) if self._kind == "person" else text

    def _keyed(self, key: str, target: str, is_link: bool = True) -> list[Reading]:
        """Read a property like the line "KEY: link". If that says nothing, the key itself is the relation."""
        tokens = tokenize(f"{self._phrase(key)}:", self._vocabulary, lambda *_: (0, None))
        sentence = Sentence([*tokens, Token("E", SLOT, target)], self._context)
        found = [] if "x" in sentence.tags else list(readings(sentence))
        return found or [Reading(self._path, relation_name(key), target, "holds")] * is_link

    def _claims(self, at: int) -> list[Claim]:
        if at not in self._read:
            self._read[at] = list(self._read_paragraph(self._paragraphs[at]))
        return self._read[at]

    def _read_paragraph(self, paragraph: Paragraph) -> Iterator[Claim]:
        day, first = paragraph.date or self._day, paragraph.statements[0]
        if paragraph.date and (entry := _SET_FACT.fullmatch(first.text)):
            for target in [self._mentions.linked(*link) or "" for link in first.links] or [""]:
                for one in self._keyed(entry[1], target):
                    yield self._claim(one, first.line, first.quote, day, one.subject == self._path)
            return
        if self._is_worth_reading(paragraph):
            for statement, sentence in self._sentences(paragraph):
                for one in readings(sentence):
                    replaces = self._vocabulary.definition(one.relation).exclusive and not one.is_extra
                    yield self._claim(one, statement.line, statement.quote, day, replaces)

    def _is_worth_reading(self, paragraph: Paragraph) -> bool:
        """Whether a paragraph has a cue, and a link, a date or a place that tells whom it is about."""
        texts = [paragraph.lead_in, *(one.text for one in paragraph.statements)]
        links = [link for one in paragraph.statements for link in one.links]
        if not (links or paragraph.date or self._kind in ("person", "organization")):
            return self._kind == "event" and any(map(_ATTENDEES.match, texts[:2]))
        text = "\n".join(map(self._as_employer, texts))
        cues = [*self._vocabulary.cues_in(text)]
        if " at " in text or any(paragraph.date or not (cue.weak and links) for cue in cues):
            return True
        needed = {self._vocabulary.definition(cue.relation).objects[0] for cue in cues}
        pages = filter(None, (self._mentions.linked(*link) for link in links if needed))
        return not needed.isdisjoint([self._kind, *map(self._entities.kind, pages)])

    def _sentences(self, paragraph: Paragraph) -> Iterator[tuple[Statement, Sentence]]:
        """Yield a paragraph's sentences, each with what its pronouns refer to."""
        context, day = self._context, paragraph.date or self._day
        says_i = any(_FIRST_PERSON.search(one.text) for one in paragraph.statements)
        for number, statement in enumerate(paragraph.statements):
            text, links = self._as_employer(statement.text), statement.links
            if (label := _SPEAKER.match(text)) and (label["mark"] or (says_i and not number)):
                name, *more = self._mentions.tokens(label[1], links, day) or [Token("", "")]
                person = None if name.page == context.person else context.person
                context = context._replace(speaker=None if more else name.page, is_spoken=True, person=person)
                text, links = text[label.end() :], links[label[0].count(SLOT) :]
            tokens = self._mentions.tokens(text, links, day)
            yield statement, Sentence(tokens if number else self._with_lead_in(paragraph, tokens), context)
            people = {one.page for one in tokens if one.page and self._entities.kind(one.page) == "person"}
            if self._kind in ("day", "event") and not people:
                people = {one.page for one in tokens if one.page and self._entities.is_someone(one.page)}
            if people - {context.person}:
                context = context._replace(person=people.pop() if len(people) == 1 else None)

    def _with_lead_in(self, paragraph: Paragraph, tokens: list[Token]) -> list[Token]:
        """Return a name below a heading such as "Investors" as if the heading opened its line."""
        if SLOT in paragraph.lead_in or not re.match(
            "[EU][EU,&]*(?::|$)", "".join(one.tag for one in tokens)
        ):
            return tokens
        opening = self._mentions.tokens(self._as_employer(paragraph.lead_in).rstrip(":") + ":", [])
        is_open = re.search("(?:[RN]:|[RN]l|V[py]?|[RN]p):?$", "".join(one.tag for one in opening))
        return [*opening, *tokens] if is_open else tokens

    @cached_property
    def _lists_attendees(self) -> bool:
        """Whether a meeting's page has a list of who was there, which is then taken to be whole."""
        texts = (text for one in self._paragraphs for text in (one.lead_in, one.statements[0].text))
        return any(claim.relation == ATTENDED for claim in self._properties) or any(
            map(_ATTENDEES.match, texts)
        )

    def _participants(self, at: int) -> Iterator[Claim]:
        """Yield who speaks or acts in a meeting's notes, as opposed to who is only spoken of."""
        paragraph = self._paragraphs[at]
        if paragraph.date not in (None, self._day):
            return
        first = paragraph.statements[0]
        if (label := _SPEAKER.match(first.text)) and looks_like_name(label[1].replace(SLOT, "A")):
            paragraph = paragraph._replace(statements=[first._replace(text=f"{label[1]}:")])
        for statement, sentence in self._sentences(paragraph):
            if not _ABSENT.search(statement.text):
                told_of = {one.subject for one in readings(sentence)}
                for page in sentence.actors():
                    if self._entities.kind(page) == "person" and page not in told_of:
                        yield self._claim(
                            Reading(page, ATTENDED, self._path, "holds"),
                            statement.line,
                            statement.quote,
                            None,
                        )


def _items(value: Value, depth: int = 0) -> Iterator[tuple[str, bool]]:
    """Yield a property's texts, or their targets if they are links. YAML reads an unquoted link as lists."""
    if isinstance(value, list):
        yield from (found for item in value for found in _items(item, depth + 1))
    elif isinstance(value, str):
        site = link_in_property((f"[[{value}]]" if depth > 1 else value).encode(errors="replace"), 1)
        yield (site.link.target, True) if site else (value, False)


def _property_quote(data: bytes, first: int, end: int | None, text: str) -> tuple[int, str]:
    """Return the line of a property's item, with its key if that is just above."""
    lines = data.decode(errors="replace").split("\n", end or -1)[first - 1 : end and end - 1]
    at = next((at for at, line in enumerate(lines) if text in line.replace("%20", " ")), 0)
    start = at if at > 1 else 0
    return first + start, "\n".join(lines[start : at + 1]).strip()
