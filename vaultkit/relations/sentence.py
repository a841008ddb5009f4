"""A sentence as a string of tags (see `tokens`), and what its subjects and pronouns refer to."""

import re
from collections.abc import Callable
from typing import NamedTuple, TypeAlias

from vaultkit.relations.tokens import Token
from vaultkit.relations.vocabulary import Kind, Vocabulary, stems

Pages: TypeAlias = list[str]

NAME = "(?:E|U{1,6})"
_ASIDE = r"(?::[^:)]{1,12}\)|,d[^,;E]{1,12}(?=,&))"
LIST = rf"(?P<list>{NAME}(?:{_ASIDE}?(?:,?&|,)a?d?[xR]{{0,2}}{NAME}){{0,40}})"  # "A (CEO), B and C"
LEAVING = stems("leave quit lose sell resign step retire end exit")
OPENING = "(?:p?x?D(?:[:p]D)?[,:]?)?"  # a date or two, before the subject
REACH = 40  # tokens that a pattern looks back


class Context(NamedTuple):
    """What a sentence's pronouns and missing words refer to."""

    page: str
    kind: Callable[[str], Kind]
    vocabulary: Vocabulary
    person: str | None = None  # he or she
    speaker: str | None = None  # I
    is_spoken: bool = False  # then a sentence without a subject is not about the page


class Sentence:
    """A sentence's tokens. Places are indexes into them, and patterns match their tags."""

    def __init__(self, tokens: list[Token], context: Context) -> None:
        self.tokens, self.context, self.kind = tokens, context, context.kind
        self.tags = _with_clauses(tokens)
        self._subjects: dict[int, Pages] = {}  # the last one found in each clause, by its start
        label = self.ahead(0, f"{LIST}:")
        self.label = self.pages(label) if label else []  # as in "[[Acme]] (employer)"

    def ahead(self, start: int, pattern: str) -> re.Match[str] | None:
        return re.compile(pattern).match(self.tags, start)

    def behind(self, end: int, pattern: str) -> re.Match[str] | None:
        return re.compile(f"(?:{pattern})$").search(self.tags, max(end - REACH, 0), end)

    def skip(self, start: int, pattern: str) -> int:
        """Return the place after what a pattern matches, if it does."""
        return found.end() if (found := self.ahead(start, pattern)) else start

    def skip_back(self, end: int, pattern: str) -> int:
        return found.start() if (found := self.behind(end, pattern)) else end

    def word(self, at: int) -> str:
        return self.tokens[at].text if 0 <= at < len(self.tokens) else ""

    def words(self, start: int, end: int) -> set[str]:
        return {token.text for token in self.tokens[max(start, 0) : end]}

    def clause(self, at: int) -> tuple[int, int]:
        end = self.tags.find(";", at)
        return self.tags.rfind(";", 0, at) + 1, len(self.tags) if end < 0 else end

    def pages(self, match: re.Match[str]) -> Pages:
        """Return the pages in a match's `list`, but not those in its asides."""
        found = re.compile(r":[^:)]*\)|E").finditer(self.tags, *match.span("list"))
        places = (one.start() for one in found if not self.ahead(one.end(), r":[mn]x?\)"))  # "A (absent)"
        return [page for at in places if (page := self.tokens[at].page)]

    def subject(self, at: int) -> Pages:
        """Return the pages that do what the verb at a place says."""
        start = self.clause(at)[0]
        end = max(self.skip_back(at, "[abefmnD]*"), start)
        last = self.tags[end - 1]
        if re.fullmatch(OPENING, self.tags[start:end]):
            found = self._unstated_subject(start, at)
        elif self.tokens[end - 1].stem in ("start", "begin") and last == "V":  # "started working"
            found = self.subject(end - 1)
        elif last == "w":
            found = self.described(end - 1)
        elif last in "it":
            found = self.pronoun(end - 1)
        elif named := self.behind(end, rf"(?P<of>[xRNEU]p)?{LIST}(?::[^:)]*\)|,[dR][^,;]*,)?:*"):
            is_attribute = named["of"] and self.word(named.start("list") - 1) in ("of", "at", "from")
            found = self.head(start) if is_attribute else self.pages(named)
        else:
            has_left = any(token.stem in LEAVING for token in self.tokens[start:end])  # "left A to join B"
            found = (
                self.last_subject(start)
                if last in "&,):" or (self.word(end - 1) == "to" and has_left)
                else []
            )
        if self.tags[at] == "V" or last == "w":
            self._subjects[start] = found
        return found

    def last_subject(self, start: int) -> Pages:
        """Return the subject that a clause has had so far, which a verb after "and" shares."""
        return self._subjects[start] if start in self._subjects else self.head(start)

    def _unstated_subject(self, start: int, at: int) -> Pages:
        """Return the subject of "Before joining B, A ...", of "a firm that ..." or of "Joined B"."""
        if start < 2:
            if self.tokens[at].head.endswith("ing") and (
                main := self.ahead(at, "[^,]*," if start else "[^,]*,(?=[Ei])")
            ):
                return [
                    page for page in self.head(main.end()) if self.kind(page) or self.tags[main.end()] == "E"
                ]
            return self.topic()
        if self.word(start - 1) == "that" and self.tags[start - 2] in "xE":
            return self.described(start - 1)
        return self.last_subject(self.clause(start - 2)[0])

    def head(self, start: int) -> Pages:
        """Return the subject that opens a clause, after any opening phrase."""
        start = self.skip(start, "(?:[pafD][^,;]{0,8},)?[af]*")
        if named := self.ahead(start, f"(?:[xR]{{0,2}}R)?{LIST}(?!s)"):
            return self.pages(named)
        if self.ahead(start, "[it](?!s)"):
            return self.pronoun(start)
        return self.topic() if self.ahead(start, "[Vvb]|d?[xU]?R") else []

    def described(self, at: int) -> Pages:
        """Return what a relative clause or a participle describes, as in "B, a firm founded by A"."""
        if near := self.behind(at, "(?P<list>[EU])(?:[,:](?:d[xUvRNf]{1,5},?)?)?w?[ab]*"):
            is_attribute = self.behind(near.start(), "[xRN]p") and self.ahead(near.end("list"), "b")
            return [] if is_attribute else self.pages(near)
        if self.behind(at, "bd[xUvRNf]{1,5},?"):
            return self.head(self.clause(at - 1)[0])
        return self.subject(at) if self.tags[at] == "V" else []

    def pronoun(self, at: int) -> Pages:
        """Return what a pronoun refers to, if that is clear."""
        word, context = self.word(at), self.context
        if word in ("he", "she", "his", "her"):
            named = [one.page for one in self.tokens[:at] if one.page and self.kind(one.page) == "person"]
            person = named[0] if named and not self.label else context.person
            return [person] if person else []
        if word in ("i", "my", "we", "our", "you", "your"):
            return [context.speaker] if context.speaker and word in ("i", "my") else []
        return self.thing(at) if self.tags[at] == "t" else self.topic()

    def topic(self) -> Pages:
        return [] if self.context.is_spoken else [self.context.page]

    def thing(self, at: int, but: Pages | None = None) -> Pages:
        """Return what "it" or a missing object means: the last organization named, or else the page."""
        joined = self.behind(at, f"Vp?(?P<list>{NAME})(?:p?x?D)?b")  # "joined B as"
        if joined and set(self.pages(joined)).isdisjoint(but or ()):
            return self.pages(joined)
        named = [
            one.page for one in self.tokens[:at] if one.page and one.page not in [*self.label, *(but or ())]
        ]
        things = [page for page in named if self.kind(page) in ("organization", "thing")]
        has_own_subject = self.label and self.ahead(0, f"{LIST}:;?[Ei]")  # "[[B]] (she founded it)"
        return self.label if has_own_subject else things[-1:] or self.topic()

    def actors(self) -> Pages:
        """Return who speaks, does something or is in company: not who is spoken of, or is yet to act."""
        found = []
        for named in re.finditer(rf"{LIST}(?![sUE])", self.tags):
            start, (first, end) = self.clause(named.start())[0], named.span()
            opens = re.fullmatch("(?:[paxDV][^,]*,)?[axR]{0,2}", self.tags[start:first])
            acts = (opens and self.ahead(end, "[a,w]*[Vvbx:]")) or self.ahead(end, ",wa?v")
            is_company = self.word(first - 1) in ("with", "between", "alongside", "included") or self.behind(
                first, "[Vv]y"
            )
            is_unreal = re.search("[mn?]", self.tags[start:first]) or self.ahead(end, "[ab]*[mn]|:[^)]*n")
            if (acts or is_company) and not (is_unreal or self.word(start - 1) == "that"):
                found += self.pages(named)
        return found


def _with_clauses(tokens: list[Token]) -> str:
    """Return the tokens' tags, with a `;` for each comma or "and" that opens a new clause."""
    tags = "".join(token.tag for token in tokens)
    for joint in re.finditer(f"[,&](?=(?:[it]|{NAME}|o[xR])[aefnm]*([Vbv]))", tags):
        start = tags.rfind(";", 0, joint.start()) + 1
        verbs = [tokens[joint.start(1)], *(one for one in tokens[start : joint.start()] if one.tag in "Vbv")]
        has_tense = [not verb.head.endswith("ing") and verb.text != "as" for verb in verbs]
        if has_tense[0] and any(has_tense[1:]) and not re.search(",[dRw][^,]*$", tags[start : joint.start()]):
            tags = f"{tags[: joint.start()]};{tags[joint.end() :]}"
    return tags
