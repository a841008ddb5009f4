"""Reads a question as steps along relations, from the pages that it names.

It finds the names and the relations' words, and takes each step's direction from the word order. A question
that says anything more, such as "who called Acme's founder?", is not about relations alone.
"""

import re
from collections.abc import Iterator
from datetime import date
from typing import Literal, NamedTuple

from vaultkit.checks.view import property_term
from vaultkit.markdown.periods import Period, find_periods
from vaultkit.relations.entities import KINDS
from vaultkit.relations.graph import Graph
from vaultkit.relations.tokens import Token, Word, is_small_word, split_words, tokenize
from vaultkit.relations.vocabulary import (
    ATTENDED,
    FOUNDED,
    WORKS_AT,
    Cue,
    Kind,
    is_past,
    singular,
    stem,
    stems,
)

LONGEST_QUESTION = 60  # words
LONGEST_NAME = 14
MOST_STEPS = 3

_ASKING = ("who", "whom", "whose", "which", "what", "where", "list", "name", "show", "tell", "give", "find")
# Words that add nothing to a question about relations.
_FILLERS = stems("""
me please can could would will you know remind recall remember want need like see get look up out curious
wonder happen identify enumerate ever else every any each many how much exact whole entire full complete other
one name list set group lineup line-up roll known record note vault according say credit responsible count
consider official actual real original early initial main key major current present moment time day side
capacity place thing entity party member make provide give offer put take hold own receive contribute supply
commit turn go come sit part room table around over there work help lead participate bring write financial
strategic outside external formal professional living brain mind life existence being
""")
_BEYOND = frozenset(["why", "about", "if"])
_COLLEAGUE = re.compile(r"co-?(?:found|author|invest|work|wr[io]t)|colleague|teammate")
_BY_DEFAULT: dict[Kind, str] = {"event": ATTENDED, "organization": WORKS_AT}

Tense = Literal["now", "ever", "formerly"]


class Step(NamedTuple):
    """One move along a relation."""

    relation: str
    forward: bool  # from subject to object
    tense: Tense = "now"
    title: str = ""
    change: str = "holds"  # `starts` for "who joined", whose date is then that of the start


class Path(NamedTuple):
    """The steps from one of the pages that a question names."""

    start: str
    steps: list[Step]


class Question(NamedTuple):
    """What a question asks for: the pages at the end of all its paths, or of any."""

    paths: list[Path]
    needs_all: bool
    kind: Kind  # of the answers, if it says
    period: Period | None
    goal: str | None = None  # the second page of "does Mina work at Acme?"


def read_question(graph: Graph, text: str, today: date) -> Question | None:
    """Return a question's paths, or None if it is not about relations."""
    if len(split_words(text)) > LONGEST_QUESTION:
        return None
    names = _names(graph, text)
    if not names or not all(names.values()):  # an ambiguous name is never guessed
        return None
    period = None
    unnamed = "".join(
        "_" if any(start <= at < end for start, end in names) else one for at, one in enumerate(text)
    )
    for found in find_periods(unnamed, today):
        period = found.period
        text = text[: found.start] + " " * (found.end - found.start) + text[found.end :]

    def find_name(words: list[Word], at: int) -> tuple[int, str | None]:
        end = next((end for start, end in names if start == words[at].start()), 0)
        return sum(word.end() <= end for word in words[at:]), names.get((words[at].start(), end))

    return _Reader(graph, tokenize(text, graph.vocabulary, find_name)).question(period)


def _names(graph: Graph, text: str) -> dict[tuple[int, int], str | None]:
    """Return the page that each name means, by its span, or None if several have it."""
    words, entities = split_words(text), graph.entities
    is_plain = [_is_plain(graph, word[0].lower()) for word in words]
    found: dict[tuple[int, int], str | None] = {}
    spans = [(at, at + size) for size in range(LONGEST_NAME, 0, -1) for at in range(len(words) - size + 1)]
    taken: set[int] = set()
    for look_up in (entities.named, entities.short_named):
        for first, last in spans:
            start, end = words[first].start(), words[last - 1].end()
            name = text[start:end]
            is_capitalized = name[0].isupper() and (first or last > 1) and not text.isupper()
            if not taken.isdisjoint(range(first, last)) or not (
                name[0].isalnum() and (name[-1].isalnum() or "(" in name)
            ):
                continue
            if all(is_plain[first:last]) and not (
                look_up == entities.named and (last - first > 1 or is_capitalized)
            ):
                continue
            if words[last - 1][0].lower() in ("'s", "’s") or (
                look_up != entities.named and any(is_plain[first:last][:1])
            ):
                continue
            if pages := look_up(name):
                exact = [page for page in pages if entities.title(page) == name]
                pages = (
                    exact
                    or [page for page in pages if entities.kind(page) in ("person", "organization")]
                    or pages
                )
                found[start, end] = pages[0] if len(pages) == 1 else None
                taken.update(range(first, last))
    # Beside a name with a capital, a word without one is just a word, whatever page has it as its title.
    marked = {span: page for span, page in found.items() if not text[slice(*span)].islower()}
    return marked or found


def _is_plain(graph: Graph, word: str) -> bool:
    return is_small_word(word) or _is_filler(word) or graph.vocabulary.has_cue(word)


def _is_filler(word: str) -> bool:
    return word in _ASKING or singular(word) in KINDS or stem(word) in _FILLERS or word.endswith("ly")


class _Reader:
    """Puts the words of a question in the order in which they are walked."""

    def __init__(self, graph: Graph, tokens: list[Token]) -> None:
        self._graph = graph
        tokens = [token for token in tokens if token.text not in ("?", '"')]
        self._tokens = list(self._with_properties(tokens))
        self._tags = "".join(token.tag for token in self._tokens)
        self._words = [token.text for token in self._tokens]
        self._names = [at for at, token in enumerate(self._tokens) if token.page]

    def _with_properties(self, tokens: list[Token]) -> Iterator[Token]:
        """Yield the tokens, with a cue for the words that are a property's key, as in "Mina's manager"."""
        at = 0
        while at < len(tokens):
            for end in range(min(at + 3, len(tokens)), at, -1):
                if key := self._key(tokens[at:end]):
                    is_noun = (at and tokens[at - 1].tag in "sd") or [
                        one.text for one in tokens[end : end + 1]
                    ] == ["of"]
                    cue = Cue(key, "role" if is_noun else "verb", (), inverse=bool(is_noun))
                    yield Token("R" if is_noun else "V", tokens[at].text, cues=(cue, *tokens[at].cues))
                    break
            else:
                yield tokens[at]
                end = at + 1
            at = end

    def _key(self, tokens: list[Token]) -> str | None:
        """Return the relation of the link property that some words spell, in the singular or the plural."""
        first, *rest = (token.text for token in tokens)
        if tokens[0].tag not in "xvUR" or any(token.page for token in tokens) or first in _ASKING:
            return None
        if (tokens[0].cues and not tokens[0].cues[0].title) or (
            not rest and _is_filler(first) and not first.endswith("ly")
        ):
            return None
        view, bare = self._graph.view, singular(first)
        for word in dict.fromkeys(
            [first, bare, f"{bare}s", f"{bare.removesuffix('y')}ies", f"{stem(first)}s", f"{stem(first)}es"]
        ):
            for joint in ("_", "-", " ", "")[: 4 if rest else 1]:
                if next(iter(view.having(property_term(joint.join([word, *rest])))), None):
                    return "_".join([word, *rest]).replace("-", "_")
        return None

    def question(self, period: Period | None) -> Question | None:
        tags, names = self._tags, self._names
        cues = [at for at, token in enumerate(self._tokens) if token.cues and self._is_cue(at)]
        if not names or not self._is_only_relational(cues):
            return None
        cues = self._without_helpers(cues) or self._implied()
        groups = [found.span() for found in re.finditer("E(?:(?:,?&|,)a?E)*", tags)]
        goal = None
        is_open = any(word in _ASKING for word in self._words) or not re.match("[ab]|.{0,3};", tags)
        if len(groups) == 2 and len(cues) == 1 and (not is_open or {"when", "long"} & {*self._words}):
            goal = self._tokens[groups.pop()[0]].page
        elif {"when", "long", "much"} & {*self._words} or (
            "how" in self._words and "many" not in self._words
        ):
            return None
        paths = []
        for group in groups:
            own = [at for at in cues if group == min(groups, key=lambda one: self._distance(at, one))]
            for at in range(*group):
                if page := self._tokens[at].page:
                    for branch in self._branches(own):
                        if not (steps := self._steps(page, group, branch)):
                            return None
                        paths.append(Path(page, steps))
        return Question(paths, "or" not in self._words, self._wanted_kind(), period, goal)

    def _distance(self, at: int, group: tuple[int, int]) -> float:
        return group[0] - at - 0.5 * (self._tags[at] == "V") if at < group[0] else at - group[1] + 1

    def _is_cue(self, at: int) -> bool:
        """Whether a word that may state a relation does so here: "works at", but not "works on"."""
        token = self._tokens[at]
        following = re.match("a*p", self._tags[at + 1 :])
        word = self._words[at + following.end()] if following else ""
        kinds = {self._graph.entities.kind(self._tokens[name].page or "") for name in self._names}
        for cue in token.cues:
            objects = self._graph.vocabulary.definition(cue.relation).objects
            if cue.weak and (objects[0] not in {*kinds, self._wanted_kind()} and "" not in kinds):
                continue
            if token.tag == "b" and word not in cue.prepositions:
                continue
            if cue.form != "verb" or not word or word in (*cue.prepositions, "of") or not objects:
                return True
        return False

    def _is_only_relational(self, cues: list[int]) -> bool:
        """Whether every word is a name, a cue or a filler, or else only describes one of the cues."""
        opening = next((at for at, word in enumerate(self._words) if word in _ASKING), 0)
        opening *= opening < min([*self._names, *cues])
        for at, (tag, word) in list(enumerate(zip(self._tags, self._words, strict=True)))[opening:]:
            if word in _BEYOND or (tag == "n" and "e" not in self._tags):
                return False
            is_describing = (
                re.match("x?[RN]", self._tags[at + 1 :])
                or singular("".join(self._words[at + 1 : at + 2])) in KINDS
            )
            is_asked = at and self._words[at - 1] in ("which", "what") and tag == "x"
            is_unknown = tag in "xvUVNRm" and at not in cues and not all(map(_is_filler, word.split()))
            if is_unknown and not ((is_describing or is_asked) and tag in "xNR"):
                return False
            if stem(word) == "work" and at not in cues and self._words[at + 1 : at + 2] == ["on"]:
                return False
        return True

    def _without_helpers(self, cues: list[int]) -> list[int]:
        """Drop each cue that only serves another, such as "works" in "works as an advisor"."""
        found = []
        for at in cues:
            token = self._tokens[at]
            nouns = [other for other in cues if other != at and self._tags[other] in "RN"]
            serves = any(
                (
                    other > at
                    and re.fullmatch(
                        "(?:p?E)?(?:b|(?=[dx]*N)|p(?=[dx]*N))[dxfa]*",
                        self._tags[at + 1 : other + 1][:-1] + "",
                    )
                )
                or (
                    other > at
                    and self._tags[other] == "N"
                    and re.fullmatch("(?:p?E)?p?[dx]*(?:Es)?[dx]*", self._tags[at + 1 : other])
                )
                for other in nouns
            )
            is_vague = (
                all(cue.weak for cue in token.cues)
                and any(not self._tokens[other].cues[0].weak for other in cues)
                and token.tag != "V"
            )
            is_modifier = (
                token.tag in "RN"
                and at + 1 in nouns
                and self._tokens[at + 1].cues[0].relation == token.cues[0].relation
            )
            if not ((token.tag in "Vb" and serves) or is_vague or is_modifier):
                found.append(at)
        return found

    def _implied(self) -> list[int]:
        """Give a cue to "who is behind Acme?" and "the people at Acme", which have none."""
        at = self._names[0]
        kind = self._graph.entities.kind(self._tokens[at].page or "")
        before = re.search("pd?$", self._tags[:at])
        word = self._words[before.start()] if before else ""
        relation = (
            FOUNDED
            if word == "behind"
            else _BY_DEFAULT.get(kind)
            if word in ("at", "in", "from", "of", "for", "with")
            else None
        )
        if not (before and relation and self._wanted_kind(who=True) == "person"):
            return []
        self._tokens[before.start()] = Token("V", word, cues=(Cue(relation, "verb", ()),))
        return [before.start()]

    def _branches(self, cues: list[int]) -> list[list[int]]:
        """Return "founded or advises" as two walks, and any other cues as one."""
        is_joined = len(cues) == 2 and re.fullmatch("p?&[ad]*", self._tags[cues[0] + 1 : cues[1]])
        return [[at] for at in cues] if is_joined else [cues]

    def _steps(self, page: str, span: tuple[int, int], cues: list[int]) -> list[Step] | None:
        """Return the steps from a name, taking first the cue that binds to it most closely."""
        steps: list[Step] = []
        kind, (start, end), left = self._graph.entities.kind(page), span, list(cues)
        while left:
            before = max((at for at in left if at < start), default=None)
            after = min((at for at in left if at >= end), default=None)
            is_owned = (
                after is not None
                and self._tags[after] in "RN"
                and re.fullmatch("s?[xfa]*", self._tags[end:after])
            )
            governs = before is not None and re.fullmatch("[apydf]*", self._tags[before + 1 : start])
            at = after if after is not None and (is_owned or not governs) else before
            assert at is not None
            left.remove(at)
            found = self._step(at, start, end, kind)
            if steps and (not found or found[0][:2] == steps[-1][:2]) and self._is_answer_type(at, steps[-1]):
                steps[-1] = steps[-1]._replace(
                    title=steps[-1].title or self._tokens[at].cues[0].title,
                    tense=max(steps[-1].tense, self._tense(at), key=("now", "ever", "formerly").index),
                )
                continue
            if not found:
                return None
            steps += found
            start, end = min(start, at), max(end, at + 1)
            definition = self._graph.vocabulary.definition(steps[-1].relation)
            kinds = definition.objects if steps[-1].forward else definition.subjects
            kind = kinds[0] if len(kinds) == 1 else ""
        return steps if len(steps) <= MOST_STEPS else None

    def _is_answer_type(self, at: int, last: Step) -> bool:
        """Whether a cue only repeats the last step, as in "which investors backed Acme?"."""
        return any(cue.relation == last.relation or cue.weak for cue in self._tokens[at].cues) or (
            self._tags[at] == "R" and bool(self._tokens[at].cues[0].title)
        )

    def _step(self, at: int, start: int, end: int, kind: Kind) -> list[Step]:
        """Return the step that a cue takes from the phrase between `start` and `end`, which is of a kind."""
        token, tags, vocabulary = self._tokens[at], self._tags, self._graph.vocabulary
        for cue in token.cues:
            definition = vocabulary.definition(cue.relation)
            if cue.form != "verb":  # "A's investors", unless it is "what is A an investor in?"
                is_subject = at >= end and tags[end] != "s" and bool(re.search("[bd]", tags[end:at]))
                is_subject |= cue.form == "noun" and kind == "person"
            elif at < start:  # "founded by A"
                is_subject = "y" in tags[at:start] and "by" not in cue.prepositions
            else:  # "who was B founded by?"
                is_passive = is_past(token.text.split()[0]) and ("y" in tags[at : at + 2] or "y" in tags[:1])
                is_subject = not is_passive or "by" in cue.prepositions
            step = Step(cue.relation, is_subject != cue.inverse, self._tense(at), cue.title, cue.change)
            if cue.relation not in vocabulary.definitions:
                if (
                    any(
                        claim.relation == cue.relation
                        for name in self._names
                        for claim in self._graph.claims(self._tokens[name].page or "")
                    )
                    or not token.cues[1:]
                ):
                    return [step]
                continue
            if (
                kind == "person"
                and not step.forward
                and (_COLLEAGUE.match(token.text) or (stem(token.text) == "work" and "with" in self._words))
            ):
                return [step._replace(forward=True), step]
            for one in (step, step._replace(forward=not step.forward))[
                : 1 + (cue.form != "verb" and not cue.title)
            ]:
                near = definition.subjects if one.forward else definition.objects
                if cue.weak and not one.forward and kind not in ("", near[0]):
                    continue
                if cue.weak and one.forward and self._wanted_kind() not in ("", definition.objects[0]):
                    continue
                if not near or kind in ("", *near):
                    return [one]
        return []

    def _tense(self, at: int) -> Tense:
        token, near = self._tokens[at], self._words[max(at - 5, 0) : at]
        if (
            re.search("[fe][^VRN]{0,4}$", self._tags[:at])
            or re.match("[^VRN]*f", self._tags[at + 1 :])
            or token.cues[0].change == "ends"
            or "use" in near
        ):
            return "formerly"
        if {"now", "currently", "current", "still", "presently"} & {*self._words}:
            return "now"
        is_passive = (
            {"is", "are", "'s"} & {*near}
            or self._tags[at + 1 : at + 2] == "y"
            or "by" in token.cues[0].prepositions
        )
        is_over = token.tag == "V" and is_past(token.text.split()[0]) and not is_passive
        return (
            "ever"
            if is_over or {"did", "was", "were", "ever", "been", "served"} & {*near, token.text}
            else "now"
        )

    def _wanted_kind(self, *, who: bool = False) -> Kind:
        """Return the kind of page that is asked for, as in "which companies". "Who" may be a firm as well."""
        for at, word in enumerate(self._words[: self._names[0]]):
            if singular(word) in KINDS:
                is_plain = "&" not in self._tags[at : at + 2]
                return KINDS[singular(word)] if is_plain else ""
            if self._tags[at] in "VRN":
                break
        return "person" if who and "who" in self._words else ""
