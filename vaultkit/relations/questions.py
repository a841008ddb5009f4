"""Reads a question as steps along relations, from the pages that it names.

Each cue is a step. The one that binds most closely to a name comes first, and word order gives its direction.
"""

import re
from datetime import date
from typing import Literal, NamedTuple, TypeAlias

from vaultkit.markdown.english import is_past
from vaultkit.markdown.periods import Period
from vaultkit.relations.entities import KINDS
from vaultkit.relations.graph import Graph
from vaultkit.relations.question_words import ASKING, is_only_relational, read_words
from vaultkit.relations.sentence import Context, Sentence
from vaultkit.relations.tokens import Token
from vaultkit.relations.vocabulary import ATTENDED, FOUNDED, WORKS_AT, Change, Cue, Kind, singular

MOST_STEPS = 3

Tense: TypeAlias = Literal["now", "ever", "formerly"]
_Span: TypeAlias = tuple[int, int]

_PEER = re.compile(r"co-?(?:found|author|invest|work|wr[io]t)|colleague|teammate")
_BY_KIND: dict[Kind, str] = {"event": ATTENDED, "organization": WORKS_AT}


class Step(NamedTuple):
    """One move along a relation."""

    relation: str
    forward: bool  # from subject to object
    tense: Tense = "now"
    title: str = ""
    change: Change = "holds"  # `starts` for "who joined", whose date is then that of the start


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
    other: (
        tuple[str, str] | None
    )  # a second page, and how the answer relates to it: `is`, `before` or `after`


def read_question(graph: Graph, text: str, today: date) -> Question | None:
    """Return a question's paths, or None if it is not about relations."""
    tokens, period = read_words(graph, text, today)
    return _Reader(graph, tokens).question(period) if any(token.page for token in tokens) else None


class _Reader(Sentence):
    def __init__(self, graph: Graph, tokens: list[Token]) -> None:
        super().__init__(tokens, Context("", graph.entities.kind, graph.vocabulary))
        self.tags = "".join(token.tag for token in tokens)
        self._graph, self._definition = graph, graph.vocabulary.definition
        self._words = self.words(0, len(tokens))
        self._names = [token.page for token in tokens if token.page]
        opening = [one.text for one in self.tokens[: self.skip(0, "[^EVRN&]*(?![^EVRN])")]]
        kinds = (KINDS.get(singular(word)) for word in opening if "who" not in opening)
        self._wanted: Kind = next(filter(None, kinds), "")  # "who" may be a firm as well
        self._asks_who = self._wanted == "person" or bool({"who", "whom", "whose"} & self._words)
        self._cues = {at: meant for at in range(len(tokens)) if (meant := self._meant(at))}

    def question(self, period: Period | None) -> Question | None:
        if not is_only_relational(self, list(self._cues)):
            return None
        cues = [at for at in self._cues if not self._is_helper(at)]
        groups = [found.span() for found in re.finditer("E(?:(?:,?&|,)a?E)*", self.tags)]
        other, asks_when = None, bool({"when", "long"} & self._words)
        is_closed = asks_when or (
            self.ahead(0, "[ab]") and self._words.isdisjoint(ASKING) and not self._wanted
        )
        how = "is" if is_closed else self.word(groups[-1][0] - 1)
        if len(groups) == 2 and how in ("is", "before", "after"):
            other = how, self.tokens[groups.pop()[0]].page or ""
        elif is_closed or ("how" in self._words and "many" not in self._words):
            return None
        paths = []
        for group in groups:
            own = [at for at in cues if group == min(groups, key=lambda one: self._distance(at, one))]
            is_joined = len(own) == 2 and re.fullmatch("p?&[ad]*", self.tags[own[0] + 1 : own[1]])
            for branch in [own[:1], own[1:]] if is_joined else [own]:  # "founded or advises"
                for page in filter(None, (token.page for token in self.tokens[slice(*group)])):
                    paths.append(
                        Path(page, self._steps(page, group, branch) if branch else self._implied(page, group))
                    )
        if not all(0 < len(path.steps) <= MOST_STEPS for path in paths):
            return None
        return Question(paths, "or" not in self._words, self._wanted, period, other)

    def _distance(self, at: int, group: _Span) -> float:
        return group[0] - at - 0.5 * (self.tags[at] == "V") if at < group[0] else at - group[1] + 1

    def _meant(self, at: int) -> list[Cue]:
        """Return the readings of a cue that fit the question, the likeliest first."""
        token, kinds = self.tokens[at], set(map(self.kind, self._names))
        if (
            (token.tag == "y" and "V" in self.tags)
            or token.text == "people"
            or (token.tag == "V" and token.head in KINDS)
        ):
            return []  # "founded by", "which people", "the Acme call"
        following = self.ahead(at + 1, "a*[py]")
        word = self.word(following.end() - 1) if following else ""
        found = [
            cue
            for cue in token.cues
            if (cue.form != "verb" or self._takes(at, cue, word))
            and (
                not cue.weak
                or "" in kinds
                or self._definition(cue.relation).objects[0] in {self._wanted, *kinds}
            )
        ]
        has_preposition = bool(word) or "where" in self._words
        return sorted(found, key=lambda cue: cue.form == "verb" and bool(cue.prepositions) != has_preposition)

    def _takes(self, at: int, cue: Cue, preposition: str) -> bool:
        """Whether a verb goes with the preposition after it, or with none: "works at", but not "works on"."""
        token = self.tokens[at]
        if cue.relation not in self._graph.vocabulary.definitions or (token.stem, preposition) == (
            "work",
            "with",
        ):
            return True
        if preposition and cue.relation == ATTENDED and "event" in map(self.kind, self._names):
            return preposition != "with"
        if preposition:
            return preposition in (cue.prepositions or ("by", "of"))
        if token.tag == "b":  # "which firm is A at?"
            return bool(self.ahead(at, "bEp$")) and self.word(at + 2) in cue.prepositions
        if not cue.prepositions or token.text.endswith(" in"):
            return True
        is_elsewhere = self._words & {"where", "there", *cue.prepositions} or len(token.cues) == 1
        is_stranded = cue.inverse and self._words.isdisjoint(cue.prepositions)
        return not is_stranded and bool(
            self.ahead(at, "V$") or (is_elsewhere and self.ahead(at, "V(?![dfa]*E)"))
        )

    def _is_helper(self, at: int) -> bool:
        """Whether a cue only serves another, such as "works" in "works as an advisor"."""
        cue, tag = self._cues[at][0], self.tags[at]
        others = {other: cues[0] for other, cues in self._cues.items() if other != at}
        alike = {other for other, one in others.items() if one.relation == cue.relation}
        if tag in "RN":
            is_repeated = tag == "N" and any(self.tags[other] in "VR" or other > at for other in alike)
            is_modifier = at + 1 in alike and self.ahead(at + 1, "[RN]")
            is_vague = cue.weak and any(one.form == "verb" or not one.weak for one in others.values())
            is_name = self.word(at) == "team" and self.behind(at, "V[pd]*E")  # "advises the Acme team"
            return bool(is_repeated or is_modifier or is_vague or is_name)
        asked = self.word(0) in ("which", "what") and self.ahead(1, "x*(R)a*Vpd?E")
        if asked and asked.end(1) - 1 in others and not others[asked.end(1) - 1].weak:
            return cue.weak or self.word(at + 1) == "with"  # "which advisors work with"
        served = self.ahead(at + 1, "(?:p?E)?(?:b[dxfa]*R|p?[dx]*(?:Es?)?[dx]*N)" + "|p[dx]*R" * (tag == "b"))
        if not served or (noun := served.end() - 1) not in others or self.word(noun) == "team":
            return False
        return noun not in alike or self.tags[noun] == "R" or tag == "b"

    def _implied(self, page: str, span: _Span) -> list[Step]:
        """Return the step of "who is behind Acme?" or "the people at Acme", which have no cue."""
        word = self.word(self.skip_back(span[0], "pd?"))
        is_founder = word == "behind" or self.word(0) == "whose"
        is_there = word in ("at", "in", "from", "of", "for", "with") or {"there", "people"} & self._words
        relation = FOUNDED if is_founder else _BY_KIND.get(self.kind(page)) if is_there else None
        if is_founder:
            self._wanted = ""
        return (
            [Step(relation, False, self._tense(span[0]))]
            if relation and self._asks_who and self.kind(page) != "person"
            else []
        )

    def _steps(self, page: str, span: _Span, cues: list[int]) -> list[Step]:
        """Return the steps from a name, or none if a cue makes no sense where it stands."""
        steps: list[Step] = []
        kind, left = self.kind(page), list(cues)
        while left:
            left.remove(at := self._closest(span, left))
            found, cue = self._step(at, span, kind), self._cues[at][0]
            if found and not (steps and found[0][:2] == steps[-1][:2]):
                steps += found
            elif steps and (cue.relation == steps[-1].relation or cue.title):
                # "Which former engineers work at" says more of the same step.
                tense = "formerly" if self._tense(at) == "formerly" else steps[-1].tense
                steps[-1] = steps[-1]._replace(title=steps[-1].title or cue.title, tense=tense)
            else:
                return []
            span = min(span[0], at), max(span[1], at + 1)
            subjects, objects, *_ = self._definition(steps[-1].relation)
            kinds = objects if steps[-1].forward else subjects
            kind = kinds[0] if len(kinds) == 1 else ""
        return steps

    def _closest(self, span: _Span, cues: list[int]) -> int:
        """Return the cue that binds first: as in "A's founder", then "founded A", then "that A founded"."""
        before, after = [at for at in cues if at < span[0]], [at for at in cues if at >= span[1]]
        if not (before and after):
            return before[-1] if before else after[0]
        is_owned = re.fullmatch("s?[xfa]*[RN]", self.tags[span[1] : after[0] + 1])
        governs = re.fullmatch("[apydf]*", self.tags[before[-1] + 1 : span[0]])
        return before[-1] if governs and not is_owned else after[0]

    def _step(self, at: int, span: _Span, kind: Kind) -> list[Step]:
        """Return the step that a cue takes from the phrase in a span, which stands for pages of a kind."""
        for cue in self._cues[at]:
            subjects, objects, *_ = self._definition(cue.relation)
            forward = self._does(at, span, cue) if cue.form == "verb" else self._has(at, span, cue, kind)
            step = Step(cue.relation, forward, self._tense(at), cue.title, cue.change)
            if not subjects:  # a property's key, or one of the vault's own relations
                claims = (claim for name in self._names for claim in self._graph.claims(name))
                if self._cues[at] == [cue] or any(claim.relation == cue.relation for claim in claims):
                    return [step]
                continue
            is_peer = _PEER.match(self.word(at)) or (self.tokens[at].stem, self.word(at + 1)) == (
                "work",
                "with",
            )
            if is_peer and kind == "person" and (cue.form == "role" or "with" in self._words):
                return [step._replace(forward=True), step._replace(forward=False)]
            is_vague = cue.weak and (self._wanted if forward else kind) not in ("", objects[0])
            # "What advice" and "what is her job" ask for no page.
            is_text = (
                cue.form == "noun"
                and self.word(0) == "what"
                and (at == 1 or (forward and cue.relation == WORKS_AT))
            )
            is_product = (
                cue.weak and forward and kind == "organization" and not self._wanted
            )  # "what does B build"
            if not (is_vague or is_text or is_product) and kind in ("", *(subjects if forward else objects)):
                return [step]
        return []

    def _does(self, at: int, span: _Span, cue: Cue) -> bool:
        """Whether the phrase in a span is the subject of a verb's relation, rather than its object."""
        if "by" in cue.prepositions:  # "employed by"
            return at >= span[1]
        if at < span[0]:  # "founded by A"
            is_doer = "y" in self.tags[at + 1 : span[0]] or bool(self.ahead(at, "bEp$"))
        else:  # "who was B founded by?"
            has_doer = self.ahead(at + 1, "y") or self.ahead(0, "y") or self.word(span[0] - 1) == "got"
            is_passive = has_doer or self.behind(at, "o")
            is_doer = not (is_passive or self.behind(at, "w[ab]*"))
        return is_doer != cue.inverse

    def _has(self, at: int, span: _Span, cue: Cue, kind: Kind) -> bool:
        """Whether the phrase in a span is the subject of a role's or a noun's relation."""
        subjects, objects, *_ = self._definition(cue.relation)
        between = self.tags[span[1] : at]
        if kind and (kind in subjects) != (kind in objects):
            return kind in subjects and not (cue.title and (at < span[0] or between.startswith("s")))
        if cue.form == "noun" and kind == "organization" and self._asks_who:
            return False  # "who has a stake in B?"
        if not self._asks_who and re.fullmatch("[^s]*[bdo][^s]*", between) and self.ahead(at + 1, "p(?:$|w)"):
            return True  # "what is A an investor in?"
        if cue.inverse:  # "A's employer" and "the employer of A", but not "who has B as their employer?"
            return self.word(at + 1) == "of" if at < span[0] else not re.search("[bdo]", between)
        return cue.form == "noun" and kind == "person"

    def _tense(self, at: int) -> Tense:
        token, near = self.tokens[at], self.words(at - 5, at + 1)
        is_former = (
            self.behind(at, "[fe][^VRN]{0,4}") or self.ahead(at + 1, "[^VRN]*f") or {"use", "lost"} & near
        )
        if (
            is_former
            or self.word(len(self.tokens) - 1) == "before"
            or any(cue.change == "ends" for cue in token.cues)
        ):
            return "formerly"
        is_passive = (
            {"is", "are", "'s"} & near
            or self.ahead(at + 1, "y")
            or any("by" in cue.prepositions for cue in token.cues)
        )
        is_over = token.tag == "V" and is_past(token.head) and not is_passive
        is_now = {"now", "currently", "current", "still", "presently"} & self._words
        return (
            "ever" if not is_now and (is_over or {"did", "was", "were", "ever", "served"} & near) else "now"
        )
