"""Reads what a sentence says of relations, by patterns over the tags of its tokens (see `tokens`).

Each cue is a verb, a role or a noun. Its rule finds the pages on its two sides, and the words before it
tell whether it is a fact, and whether it starts, holds or ends.
"""

import re
from collections.abc import Callable, Iterator
from typing import NamedTuple, TypeAlias

from vaultkit.relations.tokens import Token
from vaultkit.relations.vocabulary import (
    FOUNDED,
    INVESTED_IN,
    WORKS_AT,
    Change,
    Cue,
    Kind,
    Vocabulary,
    is_past,
    stem,
    stems,
)

Pages: TypeAlias = list[str]

_NAME = "(?:E|U+)"
_ASIDE = r"(?::[^:)]{1,12}\)|,d[^,;E]{1,12}(?=,&))"  # after a name in a list
_LIST = rf"(?P<list>{_NAME}(?:{_ASIDE}?(?:,?&|,)a?d?[xR]{{0,2}}{_NAME}){{0,40}})"
_OBJECTS = rf"a?d?(?:[xURf]{{0,3}}?l?){_LIST}(?![sU])"
_ADJECTIVES = "[xUfmNRa]{0,3}?"
_ROLE_PHRASE = rf"(?:[do]?{_ADJECTIVES}[Rx](?:,?&|,)){{0,2}}?d?[do]?{_ADJECTIVES}"
_BEFORE_VERB = "[abefmnD]*"
# Verbs by which one comes to have what a noun names: "led the round", "took a job", "sits on the board".
_HAVING = stems(
    "lead participate join make have hold take get accept start begin land write own sit serve be maintain "
    "provide give offer contribute put buy"
)
_LOSING = stems("leave quit lose sell resign step retire end exit")
_JOINING = stems("join take accept start begin land become became appoint name promote elect hire")


class Reading(NamedTuple):
    """What a sentence says of one relation between two pages."""

    subject: str
    relation: str
    object: str
    change: Change
    date: str | None  # if the sentence gives one
    title: str  # a job's, such as `ceo`
    is_extra: bool  # "also works at", which replaces nothing


class Context(NamedTuple):
    """What a sentence's pronouns and missing words refer to."""

    page: str
    kind: Callable[[str], Kind]
    vocabulary: Vocabulary
    person: str | None = None  # he or she
    speaker: str | None = None  # I
    is_spoken: bool = False  # then a sentence without a subject is not about the page


class Sentence:
    """A sentence's tokens, and the rules that read them."""

    def __init__(self, tokens: list[Token], context: Context) -> None:
        self.tokens, self._context, self._kind = tokens, context, context.kind
        self.tags = _with_clauses(tokens)
        self._subjects: dict[int, Pages] = {}  # the last one found in each clause, by its start
        label = re.match(rf"{_LIST}:", self.tags)
        self._label = self._pages(label) if label else []  # as in "[[Acme]] (employer)"

    def readings(self) -> Iterator[Reading]:
        if "?" not in self.tags:
            for at, token in enumerate(self.tokens):
                if token.cues:
                    yield from {"R": self._role, "N": self._noun}.get(token.tag, self._verb)(at)

    def actors(self) -> Pages:
        """Return who speaks, does something or is in company: not who is spoken of, or is yet to act."""
        if self._context.is_spoken:
            return [self._context.speaker] if self._context.speaker else []
        found = []
        for named in re.finditer(rf"{_LIST}(?![sUE])", self.tags):
            start, (first, last) = self._clause(named.start())[0], named.span()
            before = self.tokens[first - 1].text if first else ""
            is_told = first and self.tags[start - 1 : start] == ";" and self.tokens[start - 1].text == "that"
            is_subject = re.fullmatch("(?:[paxDV][^,]*,)?[axR]{0,2}", self.tags[start:first]) and self._after(
                last - 1, "(?::[^)]*\\))?[a,w]*[Vvbx:]"
            )
            is_company = (
                before in ("with", "between", "by", "alongside")
                or self.tags[first - 1 : first] == "l"
                or self._after(last - 1, ",wa?v")
            )
            is_unreal = (
                re.search("[mn?]", self.tags[start:first])
                or self._after(last - 1, "[ab]*[mn]|:[^)]*n")
                or [one.text for one in self.tokens[last : last + 1]] == ["to"]
            )
            if (is_subject or is_company) and not (is_told or is_unreal):
                found += self._pages(named)
        return found

    def _verb(self, at: int) -> Iterator[Reading]:
        """Read "A founded B", "B was founded by A" and "B hired A"."""
        token, subjects = self.tokens[at], self._subject(at)
        agent = (
            self._after(at, rf"(?:&[Vv])?[pDxUad]{{0,7}}y{_OBJECTS}")
            if is_past(token.text.split()[0])
            else None
        )
        for cue in token.cues:
            if agent and not cue.prepositions and cue.change != "ends":
                sides = self._pages(agent), self._described(at)
            elif (objects := self._objects(at, cue)) is not None:
                sides = subjects, objects
            else:
                continue
            if cue.relation == WORKS_AT and self._names_other_capacity(at):
                continue
            if found := list(self._readings(at, cue, *sides, is_passive=bool(agent))):
                yield from found
                onward = cue.change == "ends" and self._after(at, r"p?E(?:pD)?p(?P<list>E)(?!s)")
                if onward and self.tokens[onward.start("list") - 1].text == "for":  # "left A for B"
                    new = cue._replace(change="starts", weak=True)
                    yield from self._readings(at, new, subjects, self._pages(onward))
                return

    def _objects(self, at: int, cue: Cue) -> Pages | None:
        """Return what follows a verb as its object. With none, the page is meant, or the item's label."""
        if not cue.prepositions:
            if found := self._after(at, rf"(?:,?&a?V)?(?:dx,)?{_OBJECTS}"):
                return self._pages(found)
        else:
            limit = at + 2 if self.tokens[at].tag == "b" else at + 9
            for place in range(at + 1, min(limit, len(self.tags))):
                gap, word = self.tags[at + 1 : place], self.tokens[place].text
                is_near = re.fullmatch(
                    "(?:pD|pE|[axUDdobRNf&])*" if word != "at" else "[axUDdobRNfpE&]*", gap
                )
                if word in cue.prepositions and is_near and (found := self._after(place, _OBJECTS)):
                    return self._pages(found)
        if self.tokens[at].tag == "b":
            return None
        rest = self._after(at, r"a*(?:p?t(?!s)|(?P<bare>p?(?=\)|$)|(?=a?p?x?D|b|;|,|&)))")
        if not rest or (rest["bare"] is not None and cue.weak and not self._label):
            return None
        return self._thing(at)

    def _names_other_capacity(self, at: int) -> bool:
        """Whether the clause names a capacity that is no job: "joined as an advisor"."""
        start, end = self._clause(at)
        for place in range(start, end):
            token = self.tokens[place]
            if token.tag in "RN" and token.cues[0].relation not in (WORKS_AT, FOUNDED):
                is_as = place > at and re.fullmatch(rf"[^V&]*b{_ROLE_PHRASE}", self.tags[at + 1 : place])
                if is_as or (
                    token.tag == "N"
                    and self.tags[at + 1 : at + 2] != "E"
                    and self.tokens[at].cues[0].change != "holds"
                ):
                    return True
        return False

    def _role(self, at: int) -> Iterator[Reading]:
        """Read "A is the founder of B", "A, B's founder", "B's investors include A" and "A (founder)"."""
        if (
            self.tags[at + 1 : at + 2] in ("R", "N")
            and self.tokens[at + 1].cues[0].relation != self.tokens[at].cues[0].relation
        ):
            return  # it only describes the next word
        for cue in self.tokens[at].cues:
            left = self._before(at, rf"(?:(?P<list>E)s?|(?P<its>ts))?{_ROLE_PHRASE}")
            assert left  # it can be empty
            more = self._after(at, rf"(?:(?:,?&|,)d?{_ADJECTIVES}R|R){{0,3}}")
            assert more
            start, end = left.start(), more.end()
            owners: Pages | None = self._pages(left) if left["list"] else None
            of = self._after(end - 1, rf"(?:p[xURN]{{1,3}}(?:&[xU])?)?(?:pD)?(?P<by>p)(?:{_OBJECTS}|t)")
            if of and self.tokens[of.start("by")].text in cue.prepositions:
                end = of.end()
                if of["list"] and (
                    "E" in of["list"] or not cue.title or self.tokens[of.start("by")].text != "of"
                ):
                    owners = self._pages(of)
            elif self._after(end - 1, "[xv]") and not self._after(end - 1, "x?E"):
                continue  # "investor update"
            holders, is_aside = self._holders(start, end)
            if owners is None:
                # "A, an engineer" doesn't say where.
                if (
                    is_aside
                    and any(one.text in ("a", "an") for one in self.tokens[start:at])
                    and not self._label
                ):
                    continue
                owned = any(one.text in ("his", "her", "my") for one in self.tokens[start:at])
                owners = self._pronoun(self.tags.index("o", start)) if owned else self._thing(start, holders)
            if found := list(self._readings(at, cue, holders, owners)):
                yield from found
                return

    def _holders(self, start: int, end: int) -> tuple[Pages, bool]:
        """Return who has the role that these tokens name, and whether it is said in an aside."""
        if (link := self._before(start, "bp?[aefnm]*")) or (link := self._before(start, "V(?=.)$^")):
            verb = self._before(link.start(), r"V(?:p?(?P<list>E)|p?t)?(?:p?x?D|a)*")
            if verb and verb["list"] and all(cue.inverse for cue in self.tokens[verb.start()].cues[:1]):
                return self._pages(verb), False  # "hired A as CTO"
            return self._subject(verb.start() if verb else link.start()), False
        if aside := self._before(start, r"(?P<list>E)[,:][af]*"):
            is_whole = aside.start() == 0 or not self._after(end - 1, "E")
            if is_whole:
                return self._label if self._label and not self.tags[: aside.start()].strip(
                    "E,&"
                ) else self._pages(aside), True
        if named := self._after(end - 1, rf"(?:,?l|:+|a?b|,(?=E(?:,|$)))?(?:R|x(?=R))*a?{_LIST}(?![sU])"):
            return self._pages(named), False
        if re.fullmatch("(?:p?D,?)?[aef]*", self.tags[self._clause(start)[0] : start]):
            rest = self._after(end - 1, "[abvV]")
            fronted = self._after(end - 1, ",(?=[Ei])")
            return (
                []
                if rest and self.tokens[end].text != "since"
                else self._head(end + 1)
                if fronted
                else self._topic()
            ), False
        if self._before(start, "[Rp]E(?:p?D)?(?:,?&|,)[aef]*"):  # "is CTO of A and an advisor to B"
            return self._subjects.get(self._clause(start)[0]) or self._head(self._clause(start)[0]), False
        return [], False

    def _noun(self, at: int) -> Iterator[Reading]:
        """Read "A led the round for B", "A's job at B" and "B's funding came from A"."""
        cue, start = self.tokens[at].cues[0], self._clause(at)[0]
        if self.tags[at + 1 : at + 2] in ("N", "R"):
            return
        left = self._before(at, rf"(?:(?P<list>{_NAME})s|ts|(?P<own>o))?d?[xUNRfa]{{0,3}}")
        assert left  # it can be empty
        of = self._after(at, rf"p{_OBJECTS}")
        if of and self.tokens[at + 1].text not in cue.prepositions:
            of = None
        owner = self._pages(left) if left["list"] else None
        holders = (owner or (self._pronoun(left.start()) if left["own"] else [])) if of else []
        verb = self._before(left.start(), "[Vvxba]p?")
        word = stem(self.tokens[verb.start()].text.split()[0]) if verb else ""
        if verb and word in _HAVING | _LOSING and (of or not self._after(at, "x")):
            holders = [*holders, *self._subject(verb.start())]
            if cue.relation != INVESTED_IN or word in ("sel", "exit"):
                cue = cue._replace(
                    change="ends" if word in _LOSING else "starts" if word in _JOINING else "holds"
                )
        after = (of.end() if of else at + 1) - 1
        source = self._after(
            after, rf"(?P<gap>[^;EwV]{{0,7}}?|[^;Ew]{{0,7}}?V)(?P<by>[ypl:]):?a?d?[xRUf]{{0,3}}?l?{_LIST}"
        )
        if source:
            by, following = self.tokens[source.start("by")], self.tokens[source.end() : source.end() + 1]
            takes_part = by.text == "with" and any(stem(one.text) in _HAVING for one in following)
            is_source = cue.relation != WORKS_AT and (by.text in ("by", "from") or takes_part)
            if (is_source and not re.search("[mn]", source["gap"])) or (by.tag in "l:" and not source["gap"]):
                holders = [*holders, *self._pages(source)]
                if others := self._after(source.end() - 1, rf",?p(?:[xVN]p)?{_LIST}"):
                    words = {stem(one.text) for one in self.tokens[source.end() : others.end() + 1]}
                    holders += (
                        self._pages(others)
                        if words & {"participat", "participation", "alongsid", "join"}
                        else []
                    )
        if (
            not holders
            and not of
            and re.fullmatch("pd?", self.tags[start:at])
            and (intro := self._after(at, "x?,"))
        ):
            holders = self._head(intro.end())  # "On the board, A ..."
        objects = self._pages(of) if of else owner if owner is not None else self._thing(at, holders)
        yield from self._readings(at, cue, holders, objects)

    def _subject(self, at: int) -> Pages:
        """Return the pages that do what the verb at a place says."""
        start = self._clause(at)[0]
        helpers = self._before(at, _BEFORE_VERB)
        place = max(helpers.start() if helpers else at, start)
        if place > start and self.tokens[place - 1].text in ("start", "started", "starts", "began", "begins"):
            return self._subject(place - 1)
        if place == start or re.fullmatch("p?x?D,?", self.tags[start:place]):
            found = self._opening_subject(start, at)
        elif self.tags[place - 1] == "w":
            found = self._described(place - 1)
        elif self.tags[place - 1] in "it":
            found = self._pronoun(place - 1)
        elif named := self._before(place, rf"(?P<of>[xRNEU]p)?{_LIST}(?::[^:)]*\)|,[dR][^,;]*,)?:*"):
            is_attribute = named["of"] and self.tokens[named.start("list") - 1].text in ("of", "at", "from")
            found = self._head(start) if is_attribute else self._pages(named)
        elif self.tags[place - 1] in "&,):" or self._is_purpose(place - 1):
            found = self._subjects[start] if start in self._subjects else self._head(start)
        else:
            found = []
        if self.tags[at] != "b" or start not in self._subjects or self.tags[place - 1] == "w":
            self._subjects[start] = found
        return found

    def _opening_subject(self, start: int, at: int) -> Pages:
        """Return the subject of a clause that has none: "Before joining B, A ..." or "Joined B"."""
        if (
            self.tokens[at].text.split()[0].endswith("ing")
            and start < 2
            and (main := self._after(at, "[^,]*,(?=[Ei])"))
        ):
            return self._head(main.end())
        if start > 1 and self.tokens[start - 1].text == "that" and self.tags[start - 2] in "xE":
            return self._described(start - 1)
        earlier = self._clause(start - 2)[0] if start > 1 else None
        return self._topic() if earlier is None else self._subjects.get(earlier) or self._head(earlier)

    def _is_purpose(self, at: int) -> bool:
        """Whether this is the "to" of "left A to join B", which tells what then happened."""
        before = self.tokens[self._clause(at)[0] : at]
        return self.tokens[at].text == "to" and any(stem(one.text.split()[0]) in _LOSING for one in before)

    def _head(self, start: int) -> Pages:
        """Return the subject that opens a clause, after any opening phrase."""
        found = self._after(
            start - 1,
            rf"(?:[pafD][^,;]{{0,8}},)?[af]*(?:[xR]{{0,2}}R)??(?:{_LIST}(?!s)|(?P<pronoun>[it](?!s))|(?P<none>[Vvb]|d?x?R))",
        )
        if not found:
            return []
        return (
            self._pages(found)
            if found["list"]
            else self._topic()
            if found["none"]
            else self._pronoun(found.start("pronoun"))
        )

    def _described(self, at: int) -> Pages:
        """Return what a relative clause or a participle describes, as in "B, a firm founded by A"."""
        start = self._clause(at - 1)[0] if at else 0
        if near := self._before(at, r"(?P<list>[EU])(?:[,:](?:d[xUvRNf]{1,5},?)?)?w?[ab]*"):
            is_attribute = self._before(near.start(), "[xRN]p") and self.tags[near.end("list")] == "b"
            return [] if is_attribute else self._pages(near)
        if self._before(at, "bd[xUvRNf]{1,5},?"):
            return self._head(start)
        return self._subject(at) if self.tags[at] == "V" else []

    def _pronoun(self, at: int) -> Pages:
        token, context = self.tokens[at], self._context
        if token.text in ("i", "my"):
            return [context.speaker] if context.speaker else []
        if token.text in ("he", "she", "his", "her"):
            named = [one.page for one in self.tokens[:at] if one.page and self._kind(one.page) == "person"]
            person = named[0] if named and not self._label else context.person
            return [person] if person else []
        return (
            []
            if token.text in ("we", "you", "your", "our")
            else self._thing(at)
            if token.tag == "t"
            else self._topic()
        )

    def _topic(self) -> Pages:
        return [] if self._context.is_spoken else [self._context.page]

    def _thing(self, at: int, but: Pages | None = None) -> Pages:
        """Return what "it" or a missing object means: the last organization named, or else the page."""
        named = [one.page for one in self.tokens[:at] if one.page and one.page not in (but or ())]
        things = [
            page
            for page in named
            if self._kind(page) in ("organization", "thing") and page not in self._label
        ]
        if not things and (joined := self._before(at, "Vp?(?P<list>[EU]+)(?:p?x?D)?b")):
            return self._pages(joined)
        if (
            self._label
            and not things
            and self._head(self._clause(at)[0] + len(self._label) + 1) == [self._context.page]
            and self.tags[len(self._label) + 1 :][:1] in ("E", "i")
        ):
            return self._label
        return things[-1:] or self._topic()

    def _readings(
        self, at: int, cue: Cue, one: Pages, other: Pages, *, is_passive: bool = False
    ) -> Iterator[Reading]:
        """Yield what a cue says of the pages on its two sides, if it is a fact and their kinds fit."""
        subjects, objects = (other, one) if cue.inverse else (one, other)
        if not (subjects and objects) or not (change := self._change(at, cue, is_passive)):
            return
        start, end = self._clause(at)
        is_extra = any(word.text in ("also", "part-time", "too", "side") for word in self.tokens[start:end])
        for subject in dict.fromkeys(subjects):
            for object in objects:
                pair = self._oriented(cue, subject, object)
                if subject != object and self._context.vocabulary.fits(cue, *map(self._kind, pair)):
                    for what, date in self._dated(at, cue, change):
                        yield Reading(pair[0], cue.relation, pair[1], what, date, cue.title, is_extra)

    def _oriented(self, cue: Cue, subject: str, object: str) -> tuple[str, str]:
        """Return a subject and its object. In "[[B]] (founder)", only their kinds tell which is which."""
        definition, page = self._context.vocabulary.definition(cue.relation), self._context.page
        if not (page in (subject, object) and {subject, object} & {*self._label} and definition.subjects):
            return subject, object

        def fit(pair: tuple[str, str]) -> int:
            return (self._kind(pair[0]) == definition.subjects[0]) + (
                self._kind(pair[1]) == definition.objects[0]
            )

        ends_bare = self.tags.rstrip(")").endswith("V") and subject in self._label and not cue.inverse
        pairs = [(subject, object), (object, subject)]  # "[[B]] (works at)" continues the page's name
        return max(pairs[::-1] if ends_bare or self.tags.rstrip(")").endswith("Vp") else pairs, key=fit)

    def _change(self, at: int, cue: Cue, is_passive: bool) -> Change | None:
        """Return whether a relation starts, holds or ends, or None if it is denied, planned or supposed."""
        start, end = self._clause(at)
        if (
            start > 1
            and self.tokens[start - 1].text == "that"
            and re.search("[mn]", self.tags[self._clause(start - 2)[0] : start])
        ):
            return None
        # A verb with a tense of its own, after "and" or "who", is outside what was denied before it.
        for fresh in re.finditer(r"w|(?<=[&,])a*(?=[Vbvnmef])|,(?=[Ei])", self.tags[: at + 1]):
            word = self.tokens[fresh.end()]
            if (
                fresh.start() >= start
                and (word.tag != "V" or word.text.split()[0].endswith(("s", "ed", "ft")))
                and self.tokens[fresh.start() - 1].text != "or"
            ):
                start = fresh.start()
        scope, head = self.tags[start:at], self.tokens[at].text.split()[0]
        before = [word.text.split()[0] for word in self.tokens[start:at]]
        following = self._after(at, "[^V;w]*")
        after = [word.text for word in self.tokens[at + 1 : following.end() if following else end]]
        if "m" in scope or {"next", "tomorrow"} & {*after, *before}:
            return None
        if "e" in scope or ("n" in scope and "e" in self.tags[at:end]):
            return None if cue.change == "ends" else "ends"
        is_coming = head.endswith("ing") and cue.change != "holds" and self._before(at, "ba*")
        if "n" in scope or is_coming or self._after(at, "[ab]*n"):
            return None
        lasts, near = self._context.vocabulary.definition(cue.relation).lasts, set(map(stem, before[-6:]))
        if cue.change != "holds" or not lasts:
            return cue.change
        if (
            cue.form == "role"
            and "as" in before
            and any(one.change == "ends" for word in self.tokens[start:at][-6:] for one in word.cues)
        ):
            return "ends"
        if near & _JOINING:
            return "starts"
        is_perfect = {"has", "have", "'ve", "since"} & {*before, *after}
        is_over = {"was", "were", "served", "had"} & {*before[-5:]} or (
            cue.form == "verb" and is_past(head) and not is_passive and not self._before(at, "ba*")
        )
        return "held" if self._before(at, "f[^EV&,]{0,4}") or (is_over and not is_perfect) else "holds"

    def _dated(self, at: int, cue: Cue, change: Change) -> list[tuple[Change, str | None]]:
        """Return a change with its date. A span of time gives a start and an end."""
        own = self._after(at, "(?:,?&a?V)?(?:[^V;w,&]|[,&](?=[ED]|d?x?R(?!pE))|,(?=[ap]D))*")
        places = [place for place in range(at, own.end() if own else at) if self.tags[place] == "D"]
        if not places and (opening := re.match("(?:[pa]x?)?D", self.tags)) and "V" not in self.tags[:at]:
            places = [opening.end() - 1]
        if not places:
            return [(change, None)]
        first, word = self.tokens[places[0]].text, self.tokens[places[0] - 1].text
        if change == "ends" or not self._context.vocabulary.definition(cue.relation).lasts:
            return [(change, first)]
        if len(places) > 1 and places[1] == places[0] + 2:
            return [("starts", first), ("ends", self.tokens[places[1]].text)]
        if word in ("until", "till", "through"):
            return [("ends", first)]
        is_start = word in ("since", "from") or (self.tags[places[0] + 1 :][:1] == ":" and change == "holds")
        if is_start and change == "held":
            return [("starts", first), ("held", None)]
        return [("starts" if is_start else change, first)]

    def _clause(self, at: int) -> tuple[int, int]:
        end = self.tags.find(";", at)
        return self.tags.rfind(";", 0, at) + 1, len(self.tags) if end < 0 else end

    def _after(self, at: int, pattern: str) -> re.Match[str] | None:
        return re.compile(pattern).match(self.tags, at + 1)

    def _before(self, at: int, pattern: str) -> re.Match[str] | None:
        return re.compile(f"(?:{pattern})$").search(self.tags, max(at - 40, 0), at)

    def _pages(self, match: re.Match[str]) -> Pages:
        """Return the pages in a matched list, but not those in its asides."""
        start, end = match.span("list")
        tags = re.sub(r":[^:)]*\)", lambda aside: " " * len(aside[0]), self.tags[start:end])
        return [
            page
            for tag, one in zip(tags, self.tokens[start:end], strict=True)
            if tag == "E" and (page := one.page)
        ]


def _with_clauses(tokens: list[Token]) -> str:
    """Return the tokens' tags, with a `;` for each comma or "and" that opens a new clause."""
    tags = "".join(token.tag for token in tokens)
    for joint in re.finditer(r"[,&](?=(?:[Eit]|U+|o[xR])[aefnm]*([Vbv]))", tags):
        verb, before = tokens[joint.start(1)].text.split()[0], tags[: joint.start()].rpartition(";")[2]
        if (
            not verb.endswith("ing")
            and verb != "as"
            and re.search("[Vbv]", before)
            and not re.search(r",[dRw][^,]*$", before)
            and not re.match("V", before[:1] * tokens[joint.start() - len(before)].text.endswith("ing"))
        ):
            tags = f"{tags[: joint.start()]};{tags[joint.end() :]}"
    return tags
