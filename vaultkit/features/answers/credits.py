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
    doing: str
    done: str
    doer: str


_MAKING = Craft("makes?|creates?", "making|creating", "made|created", "maker|creator")
_WRITING = Craft("writes?|wrote", "writing", "written|authored", "author|writer")
# Where a page lacks the one that was asked for, any of these will do.
_CRAFTS = (
    _MAKING,
    Craft(
        "develops?|builds?|codes?",
        "developing|building",
        "developed|built|coded|programmed",
        "developer|dev|builder",
    ),
    Craft("designs?", "designing", "designed", "designer"),
    Craft("invents?", "inventing", "invented", "inventor"),
    Craft("maintains?", "maintaining", "maintained", "maintainer"),
)
# These stand in only for plain making: a film's director made it, but didn't write it.
_ARTS = (
    _WRITING,
    Craft("directs?", "directing", "directed", "director|artist"),
    Craft("founds", "founding", "founded", "founder"),
)

# The shapes of questions, in which X is a name.
_THING = r"(?:the |this |our |my )?X"
_WHO = (
    rf"who (?:(?:has|is|originally|first|currently|actually) )?(?P<word>\w+) {_THING}",
    rf"who (?:is|are|was|were) the (?:original |main |current )?(?P<word>\w+) (?:of|behind|for) {_THING}",
    rf"who (?:is|are|was|were) {_THING} (?:'s (?P<word>\w+))",
    rf"who (?:is|was) {_THING} (?P<word>\w+) by",
    rf"who (?:is|are|was|were) (?:the \w+ )?(?P<word>behind) {_THING}",
)
_CAME_OUT = r"(?:first )?(?:c[oa]me out|made|written|recorded|published|released|launch(?:ed)?)"
_WHEN = re.compile(rf"(?:when|(?:in )?(?:what|which) year) (?:was|were|did) {_THING} {_CAME_OUT}")
_LAST_NAME = re.compile(r" ((?:[A-Z][\w-]* ){0,5}[A-Z][\w-]*)\??$")
_YEAR_LABEL = re.compile(r"(?i)\W*(?:year|published|released|release[ _-]date|launched): .*\d{4}")
_END_OF_NAME = r"(?=[.,;:!)]|$| (?:in|on|for|with|and|at|as|from|last|because|since)\b)"
_ASIDE = r"(?: (?:in|on|at|with|for|from|around|during)(?: [\w-]+,?){1,3})?"  # "built in 2020 by"
_BY = r" (?i:by)(?:: \S| (?!(?:hand|accident|mistake|[a-z]{3,}ing)\b)[^\s.,;])"  # someone, and not some means


class CreditAsked(NamedTuple):
    """A question of who made a thing, or of when it came out."""

    page: str | None  # if the thing has one
    name: str  # as the question has it
    crafts: Sequence[Craft]  # the one that it names first; none for "when"


def read_credit_asked(graph: Graph, question: str, today: date) -> CreditAsked | None:
    """Return the credit that a question asks for, if that is all it asks."""
    words, period = read_words(graph, question, today)
    files = graph.view.files  # a name may be known from links alone
    named = [(word.page if word.page in files else None, word.text) for word in words if word.page]
    shape = " ".join("X" if word.page else word.text for word in words)
    if not named and (name := _LAST_NAME.search(question)):
        named, shape = [(None, name[1])], f"{question[: name.start()].lower()} X"
    if period or not ((crafts := _crafts(shape)) or _WHEN.fullmatch(shape)):
        return None
    return CreditAsked(*named[0], crafts)


def find_credits(asked: CreditAsked, found: Retrieval, as_of: date | None) -> list[Passage]:
    """Return the passages that give a credit, those of the thing's own page first.

    There a sentence goes before a label: a review's `author` and `published` are not those of its subject.
    """
    page = next((one for one in found.pages if one.path == asked.page), None)
    own = [line for one in every_passage(page, as_of) for line in _lines(one)] if page else []
    name = "|".join(map(re.escape, fields.names(page.path, page.page) if page else [asked.name]))
    if not asked.crafts:
        dated = re.compile(rf"(?i)\b(?:{name}) (?:was |were )?{_CAME_OUT} (?:in|on) [^.]{{0,20}}\d{{4}}")
        return [*_matching(dated, own), *(one for one in own if _YEAR_LABEL.match(_text(one)))][:1]
    others = [one for one in found.passages if one.path != asked.page]
    for craft in asked.crafts:
        ways = (_sentence(craft, f"{name}|it"), own), (_label(craft), own), (_sentence(craft, name), others)
        if stating := list(dict.fromkeys(one for way in ways for one in _matching(*way))):
            return stating
    return []


def _crafts(shape: str) -> Sequence[Craft]:
    """Return the crafts that answer a question of some shape, the one that it names first."""
    for word in (asked["word"] for pattern in _WHO if (asked := re.fullmatch(pattern, shape))):
        for craft in (*_CRAFTS, _WRITING):
            if word == "behind" or re.fullmatch(f"{craft.does}|{craft.done}|(?:{craft.doer})s?", word):
                return [craft, *_CRAFTS, *(_ARTS if craft is _MAKING else ())]
    return []


def _sentence(craft: Craft, name: str) -> re.Pattern[str]:
    """Return a pattern for the sentences that credit someone with a thing."""
    thing = rf"(?i:(?:the (?:\w+ )?)?(?:{name}))"  # also "the novel Dune"
    someone = r"(?:\b[A-Z]\w*|@\w+|\b[Ww]e|\b[Tt]he \w+(?: \w+)?)(?:,? who| that| also| first| has)?"
    does = rf"(?:{craft.does}|{craft.done}|(?:is|are|been) {craft.doing})"
    ways = [
        rf"{someone} (?:\w+ and )?{does}(?: and \w+)? {thing}{_END_OF_NAME}",
        rf"\b{thing}(?:,| is| was| has been)(?: an?(?: [\w-]+){{1,4}},?| originally| first| now)? "
        + _by(craft),
        rf"\b{thing},? (?:which|that) {someone} {does}\b",
        rf"\b[A-Z]\w*(?:,| is| was| are| were) the (?:{craft.doer})s? of {thing}{_END_OF_NAME}",
        rf"\b[A-Z]\w* (?:is|was|are|were) {thing}['’]s (?:{craft.doer})s?\b",
    ]
    return re.compile("|".join(ways))


def _label(craft: Craft) -> re.Pattern[str]:
    """Return a pattern for the credits that don't name the thing, as on its own page."""
    return re.compile(rf"(?:^\W*|\. )(?:\w+ and )?{_by(craft)}|^\W*(?i:{craft.doer})s?::? +[^\s\[]")


def _by(craft: Craft) -> str:
    return rf"(?i:(?:{craft.done})(?: and \w+)?{_ASIDE}){_BY}"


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
