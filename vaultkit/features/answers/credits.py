"""Answers who made a thing, or when it came out, by credits such as "Developed by: Mina"."""

import re
from collections.abc import Iterator, Sequence
from datetime import date
from typing import NamedTuple

from vaultkit.markdown import fields
from vaultkit.relations.graph import Graph
from vaultkit.relations.question_words import read_words
from vaultkit.search.retrieval import Passage, Retrieval, every_passage
from vaultkit.search.sections import readable


class Craft(NamedTuple):
    """Patterns for the words of one way to make a thing."""

    does: str
    done: str
    doer: str


_MAKING = Craft("makes?|creates?", "made|created", "maker|creator")
_WRITING = Craft("writes?|wrote", "written|authored", "author|writer")
# Where a page lacks the one that was asked for, any of these will do.
_CRAFTS = (
    _MAKING,
    Craft("develops?|builds?|codes?", "developed|built|coded|programmed", "developer|dev|builder"),
    Craft("designs?", "designed", "designer"),
    Craft("invents?", "invented", "inventor"),
    Craft("maintains?", "maintained", "maintainer"),
)
# These stand in only for plain making: a film's director made it, but didn't write it.
_ARTS = (_WRITING, Craft("directs?", "directed", "director|artist"), Craft("founds", "founded", "founder"))

# The shapes of questions, in which X is a name.
_THING = r"(?:the |this |our |my )?X"
_WHO = (
    rf"who (?:(?:has|is|originally|first|currently|actually) )?(?P<word>\w+) {_THING}",
    rf"who (?:is|are|was|were) the (?:original |main |current )?(?P<word>\w+) (?:of|behind|for) {_THING}",
    rf"who (?:is|are|was|were) {_THING} (?:'s (?P<word>\w+))",
    rf"who (?:is|was) {_THING} (?P<word>\w+) by",
    rf"who (?:is|are|was|were) (?:the \w+ )?(?P<word>behind) {_THING}",
)
_WHEN = re.compile(
    rf"(?:when|(?:in )?(?:what|which) year) (?:was|were|did) {_THING} (?:first )?"
    r"(?:come out|made|written|recorded|published|released|launch(?:ed)?)"
)
_LAST_NAME = re.compile(r" ((?:[A-Z][\w-]* ){0,5}[A-Z][\w-]*)\??$")
_YEAR_LABEL = re.compile(r"(?i)\W*(?:year|published|released|release[ _-]date|launched): .*\d{4}")
_END_OF_NAME = r"(?=[.,;:!)]|$| (?:in|on|for|with|and|at|as|from|last|because)\b)"


class CreditAsked(NamedTuple):
    """A question of who made a thing, or of when it came out."""

    page: str | None
    name: str  # as the question has it
    crafts: Sequence[Craft]  # the one that it names first; none for "when"


def read_credit_asked(graph: Graph, question: str, today: date) -> CreditAsked | None:
    """Return the credit that a question asks for, if that is all it asks."""
    words, period = read_words(graph, question, today)
    named: list[tuple[str | None, str]] = [(word.page, word.text) for word in words if word.page]
    shape = " ".join("X" if word.page else word.text for word in words)
    if not named and (name := _LAST_NAME.search(question)):
        named, shape = [(None, name[1])], f"{question[: name.start()].lower()} X"
    if period or not ((crafts := _crafts(shape)) or _WHEN.fullmatch(shape)):
        return None
    return CreditAsked(*named[0], crafts)


def find_credits(asked: CreditAsked, found: Retrieval, as_of: date | None) -> list[Passage]:
    """Return the passages that give a credit, those of the thing's own page first."""
    page = next((one for one in found.pages if one.path == asked.page), None)
    own = [line for one in every_passage(page, as_of) for line in _lines(one)] if page else []
    if not asked.crafts:
        return [one for one in own if _YEAR_LABEL.match(_text(one))][:1]
    names = fields.names(page.path, page.page) if page else [asked.name]
    name, others = "|".join(map(re.escape, names)), [one for one in found.passages if one.path != asked.page]
    for craft in asked.crafts:
        at_home, elsewhere = _credit(craft, f"{name}|it", is_own=True), _credit(craft, name, is_own=False)
        if stating := [*_matching(at_home, own), *_matching(elsewhere, others)]:
            return stating
    return []


def _crafts(shape: str) -> Sequence[Craft]:
    """Return the crafts that answer a question of some shape, the one that it names first."""
    for word in (asked["word"] for pattern in _WHO if (asked := re.fullmatch(pattern, shape))):
        for craft in (*_CRAFTS, _WRITING):
            if word == "behind" or re.fullmatch(f"{craft.does}|{craft.done}|(?:{craft.doer})s?", word):
                return [craft, *_CRAFTS, *(_ARTS if craft is _MAKING else ())]
    return []


def _credit(craft: Craft, name: str, *, is_own: bool) -> re.Pattern[str]:
    """Return a pattern for the ways to credit someone with a thing. Its own page need not name it."""
    thing = rf"(?i:(?:the (?:\w+ )?)?(?:{name}))"  # also "the novel Dune"
    done = rf"(?i:(?:{craft.done})(?: and \w+)? by):? \S"
    someone = r"(?:\b[A-Z]\w*|@\w+|\b[Ww]e|\b[Tt]he \w+(?: \w+)?)(?:,? who| that| also| first| has)?"
    ways = [
        rf"{someone} (?:\w+ and )?(?:{craft.does}|{craft.done})(?: and \w+)? {thing}{_END_OF_NAME}",
        rf"\b{thing}(?:,| is| was| has been)(?: an?(?: [\w-]+){{1,4}},?| originally| first| now)? {done}",
        rf"\b{thing},? (?:which|that) {someone} (?:{craft.does}|{craft.done})\b",
        rf"\b[A-Z]\w*(?:,| is| was) the (?:{craft.doer}) of {thing}{_END_OF_NAME}",
    ]
    labels = [rf"(?:^\W*|\. )(?:\w+ and )?{done}", rf"^\W*(?i:{craft.doer})s?::? +[^\s\[]"]
    return re.compile("|".join(ways + labels * is_own))


def _matching(credit: re.Pattern[str], passages: Sequence[Passage]) -> Iterator[Passage]:
    return (one for one in passages if credit.search(text := _text(one)) and not text.endswith("?"))


def _text(passage: Passage) -> str:
    return readable(re.sub(r'~~.*?~~|"|\[(?="|\[\[)', "", passage.quote))


def _lines(passage: Passage) -> list[Passage]:
    """Return each line of a paragraph in which all have a label, or else the passage whole."""
    if not is_labels(passage.quote):
        return [passage]
    lines = enumerate(passage.quote.split("\n"), passage.line)
    return [passage._replace(line=number, quote=line.strip(), speaker="") for number, line in lines]


def is_labels(quote: str) -> bool:
    """Whether each line of a quote is a label with its value, such as "Developed by: Mina"."""
    return all(re.match(r"[^:.]{1,30}:[:*_]* +\S", line) for line in quote.split("\n"))
