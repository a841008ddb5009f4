"""Reads what a sentence says of relations: a rule each for verbs, roles and nouns finds a cue's two sides."""

import re
from collections.abc import Iterator
from typing import NamedTuple

from vaultkit.markdown.english import is_past
from vaultkit.relations.sentence import LEAVING, LIST, NAME, OPENING, Pages, Sentence
from vaultkit.relations.tense import JOINING, changes
from vaultkit.relations.vocabulary import FOUNDED, WORKS_AT, Change, Cue, stems

LONGEST_CONTEXT = 8  # tokens; a longer "[[A]]: ..." describes A, unless either page is known to be someone

_OBJECTS = rf"a?(?P<the>d)?[xURf]{{0,3}}?l?{LIST}(?![sUN])"  # "the design firm A and B"
_ADJECTIVES = "[xUfmNRa]{0,3}?"
_BEFORE_ROLE = (
    rf"(?:[do]?{_ADJECTIVES}[Rx](?:,?&|,)){{0,2}}?d?[do]?{_ADJECTIVES}"  # "a founder and the first"
)
_OFFICER = re.compile("c..?o|vp|president|engineer")
_DEPARTMENTAL = ("head", "vp", "director", "manager", "chief", "lead", "professor")  # as in "head of Design"
# Verbs by which one has what a noun names: "led the round", "took a job", "sits on the board".
_HAVING = stems(
    "lead run manage head participate join make have hold take get accept start begin land write own sit "
    "serve be maintain provide give offer contribute put buy"
)
_TAKING_PART = stems("participate participation alongside join lead")


class Reading(NamedTuple):
    """What a sentence says of one relation between two pages."""

    subject: str
    relation: str
    object: str
    change: Change
    date: str | None = None  # if the sentence gives one
    title: str = ""  # a job's, such as `ceo`
    is_extra: bool = False  # "also works at", which replaces nothing


def readings(sentence: Sentence) -> Iterator[Reading]:
    """Yield the relations that a sentence states as facts."""
    for at, token in enumerate(sentence.tokens):
        if token.cues:
            yield from {"R": _role, "N": _noun}.get(token.tag, _verb)(sentence, at)


def _verb(sentence: Sentence, at: int) -> Iterator[Reading]:
    """Read "A founded B", "B was founded by A" and "B hired A"."""
    token, subjects = sentence.tokens[at], sentence.subject(at)
    is_participle = token.tag == "V" and is_past(token.head)
    by = sentence.ahead(at + 1, f"(?:&[Vv])?[pDxUad]{{0,7}}y{_OBJECTS}") if is_participle else None
    for cue in token.cues:
        if cue.relation == WORKS_AT and _is_no_job(sentence, at, cue):
            continue
        if by and not cue.prepositions and cue.change != "ends":
            found = _readings(sentence, at, cue, sentence.pages(by), sentence.described(at), is_passive=True)
        else:
            found = _readings(sentence, at, cue, subjects, _objects(sentence, at, cue))
        if found:
            yield from (*found, *_third_party(sentence, at, cue, found[0]))
            return


def _objects(sentence: Sentence, at: int, cue: Cue) -> Pages:
    """Return a verb's objects. If it has none, the page is meant, or what was last named."""
    is_verb = sentence.tags[at] == "V"  # and not a small word that may serve as one, as in "is at"
    starts = [] if cue.prepositions else [sentence.skip(at + 1, "(?:,?&a?V)?(?:dx,)?")]
    for place in range(at + 1, at + (9 if is_verb else 2)):
        gap = "[axUDdobRNfpE&]*" if sentence.word(place) == "at" else "(?:pD|pE|[axUDdobRNf&])*"
        if sentence.word(place) in cue.prepositions and re.fullmatch(gap, sentence.tags[at + 1 : place]):
            starts.append(place + 1)
    for found in filter(None, (sentence.ahead(start, _OBJECTS) for start in starts)):
        # "The Acme office" and "launched Acme trial" are not about Acme itself.
        if cue.relation == "advises" and sentence.word(found.end()) in ("to", "that", "not", "against"):
            return []  # a piece of advice, and not a standing role
        only_describes = sentence.ahead(found.end(), "[xRV]") and (found["the"] or cue.weak)
        return [
            page for page in sentence.pages(found) if not only_describes or sentence.kind(page) == "event"
        ]
    if not is_verb:
        return []
    if it := sentence.ahead(at + 1, "a*p?t(?!s)"):
        is_object = not cue.prepositions or sentence.words(at, it.end()) & {
            "here",
            "there",
            *cue.prepositions,
        }
        return sentence.thing(at) if is_object else []
    has_thing = sentence.kind(sentence.context.page) or sentence.behind(at, "[Et].*[&,]")
    is_bare = sentence.ahead(at + 1, r"a*(?:p?(?:\)|$)|a?p?x?D|[b;,&])")
    return sentence.thing(at) if is_bare and (sentence.label or (has_thing and not cue.weak)) else []


def _third_party(sentence: Sentence, at: int, cue: Cue, first: Reading) -> list[Reading]:
    """Read the last name in "left A for B" and "founded A with B", and the first in "moved from A to B"."""
    if not (found := sentence.ahead(at + 1, f"p?E(?:pD)?p{LIST}(?!s)")):
        return []
    word, pages = sentence.word(found.start("list") - 1), sentence.pages(found)
    if word == "for" and cue.change == "ends":
        return _readings(sentence, at, cue._replace(change="starts", weak=True), [first.subject], pages)
    if word == "to" and sentence.word(at + 1) == "from" and (old := sentence.tokens[at + 2].page):
        return _readings(sentence, at, cue._replace(change="ends"), [first.subject], [old])
    is_joint = word == "with" and cue.relation in (FOUNDED, "wrote")
    return _readings(sentence, at, cue, pages, [first.object]) if is_joint else []


def _is_no_job(sentence: Sentence, at: int, cue: Cue) -> bool:
    """Whether a verb for a job means something else here: "joined as an advisor", "was at B for a demo"."""
    for place in range(*sentence.clause(at)):
        token = sentence.tokens[place]
        if token.tag in "RN" and token.cues[0].relation not in (WORKS_AT, FOUNDED):
            is_as = place > at and re.fullmatch(f"[^V&]*b{_BEFORE_ROLE}", sentence.tags[at + 1 : place])
            if is_as or (token.tag == "N" and cue.change != "holds" and not sentence.ahead(at + 1, "E")):
                return True
    return sentence.tags[at] == "b" and not sentence.ahead(at + 1, "pE(?:[ap]D|[ab]|$)")


def _role(sentence: Sentence, at: int) -> Iterator[Reading]:
    """Read "A is the founder of B", "A, B's founder", "B's investors include A" and "A (founder)"."""
    token = sentence.tokens[at]
    if sentence.ahead(at + 1, "[RN]") and sentence.tokens[at + 1].cues[0].relation != token.cues[0].relation:
        return  # it only describes the next word
    start = sentence.skip_back(at, f"(?:Es?|ts)?{_BEFORE_ROLE}")
    for cue in token.cues:
        end = sentence.skip(at + 1, f"(?:(?:,?&|,)d?{_ADJECTIVES}R|R){{0,3}}")
        owners = [page] if (page := sentence.tokens[start].page) else None
        of = sentence.ahead(end, f"(?:p[xURN]{{1,3}}(?:&[xU])?)?(?:pD)?(?P<by>[p,])(?:{_OBJECTS}|t)")
        word, named = (sentence.word(of.start("by")), sentence.pages(of)) if of else ("", [])
        if of and (
            word in cue.prepositions or (word == "," and [*map(sentence.kind, named)] == ["organization"])
        ):
            is_department = not named and word == "of" and cue.title in _DEPARTMENTAL
            end, owners = of.end(), named if of["list"] and not is_department else owners
        elif sentence.ahead(end, "[xv](?!E)"):
            continue  # "investor update"
        holders, is_aside = _holders(sentence, start, end)
        if owners is None:
            words, is_own = sentence.words(start, at), sentence.kind(sentence.context.page) == "organization"
            if is_aside and not sentence.label and ({"a", "an"} & words or not is_own):
                continue  # "A, an engineer" doesn't say where
            has_pronoun = {"his", "her", "my"} & words
            owners = (
                sentence.pronoun(sentence.tags.index("o", start))
                if has_pronoun
                else sentence.thing(start, holders)
            )
        # "Editor" and "manager" are also things, so they are jobs only at an organization.
        is_job = not cue.title or word == "at" or _OFFICER.fullmatch(cue.title)
        if found := _readings(sentence, at, cue._replace(weak=cue.weak or not is_job), holders, owners):
            yield from found
            return


def _holders(sentence: Sentence, start: int, end: int) -> tuple[Pages, bool]:
    """Return who has the role that these tokens name, and whether it is said in an aside."""
    clause = sentence.clause(start)[0]
    if link := sentence.behind(start, "bp?[aefnm]*"):
        verb = sentence.behind(link.start(), "V(?:p?(?P<list>E)|p?t)?(?:p?x?D|a)*")
        if verb and sentence.ahead(verb.start(), "VE") and sentence.tokens[verb.start()].cues[-1].inverse:
            return sentence.pages(verb), False  # "hired A as CTO"
        if sentence.word(link.start() - 2) in ("replaced", "replaces", "succeeded", "succeeds"):
            return sentence.head(clause), False
        return sentence.subject((verb or link).start()), False
    if sentence.behind(start, "[Rp]E(?:p?D)?(?:,?&[aef]*|,a[aef]*)"):  # "CTO of A and an advisor to B"
        return sentence.last_subject(clause), False
    aside = sentence.behind(start, "(?P<list>E)[,:][af]*")
    if aside and not (aside.start() and sentence.ahead(end, "E")):
        is_label = sentence.label and re.fullmatch("[E,&]*", sentence.tags[: aside.start()])
        return sentence.label if is_label else sentence.pages(aside), True
    if named := sentence.ahead(end, f"(?:,?l|:|a?b|,(?=E(?:,|$)))?(?:R|x(?=R))*a?{LIST}(?![sU])"):
        return sentence.pages(named), False
    if not re.fullmatch(f"{OPENING}[aef]*", sentence.tags[clause:start]) or sentence.ahead(end, "a*[bvV]"):
        return [], False
    return sentence.head(end + 1) if sentence.ahead(end, ",[Ei]") else sentence.topic(), False


def _noun(sentence: Sentence, at: int) -> Iterator[Reading]:
    """Read "A led the round for B", "A's job at B" and "B's funding came from A"."""
    cue = sentence.tokens[at].cues[0]
    if sentence.ahead(at + 1, "[NR]"):
        return
    start = sentence.skip_back(at, f"(?:{NAME}s|ts|[oE])?d?[xUNRfa]{{0,3}}")
    named = sentence.ahead(start, f"(?P<list>E|{NAME}(?=s))")
    owners = (
        sentence.pages(named) if named else sentence.pronoun(start) if sentence.tags[start] == "o" else None
    )
    if listed := sentence.ahead(at + 1, f"[l:]{_OBJECTS}"):  # "her investments include", "Team:"
        yield from _readings(
            sentence, at, cue, sentence.pages(listed), sentence.topic() if owners is None else owners
        )
        return
    cue = cue._replace(inverse=False)
    of = sentence.ahead(at + 1, f"p{_OBJECTS}") if sentence.word(at + 1) in cue.prepositions else None
    holders = _sources(sentence, of.end() if of else at + 1) if cue.relation != WORKS_AT else []
    verb = sentence.behind(start, "[Vvxba]p?")
    stem = sentence.tokens[verb.start()].stem if verb else ""
    if verb and stem in _HAVING | LEAVING and (of or not sentence.ahead(at + 1, "x")):
        holders += sentence.subject(verb.start())
        cue = cue._replace(change="ends" if stem in LEAVING else "starts" if stem in JOINING else "holds")
    elif opening := re.fullmatch("pd?", sentence.tags[:at]) and sentence.ahead(at + 1, "x?,"):
        holders += sentence.head(opening.end())  # "On the board, A ..."
    if of:
        yield from _readings(sentence, at, cue, [*holders, *(owners or ())], sentence.pages(of))
    elif named or "f" not in sentence.tags[start:at]:  # "her previous job" was somewhere else
        objects = sentence.pages(named) if named else sentence.thing(at, holders)
        yield from _readings(sentence, at, cue, holders, objects)


def _sources(sentence: Sentence, start: int) -> Pages:
    """Return who a noun is from: "led by A, with participation from B", "closed with A participating"."""
    found = sentence.ahead(
        start, f"(?:[^;EwVmn]{{0,7}}?|[^;Ewmn]{{0,7}}?V)(?P<by>[yp])a?d?[xRUf]{{0,3}}?l?{LIST}"
    )
    if not found:
        return []
    others = sentence.ahead(found.end(), f",?p(?:[xVN]p)?{LIST}")
    following = sentence.tokens[found.end() : (others or found).end() + 1]
    takes_part = any(token.stem in _TAKING_PART for token in following)
    if sentence.word(found.start("by")) not in ("by", "from", "with")[: 2 + takes_part]:
        return []
    return sentence.pages(found) + (sentence.pages(others) if others and takes_part else [])


def _readings(
    sentence: Sentence, at: int, cue: Cue, one: Pages, other: Pages, *, is_passive: bool = False
) -> list[Reading]:
    """Return what a cue says of the pages on its two sides, if it is a fact and their kinds fit."""
    if one == other == sentence.label:  # "[[B]] (works at B)"
        one = sentence.topic()
    subjects, objects = (other, one) if cue.inverse else (one, other)
    pairs = dict.fromkeys(_oriented(sentence, cue, a, b) for a in subjects for b in objects if a != b)
    if sentence.label and len(sentence.tags) > LONGEST_CONTEXT:
        pairs = {
            pair: None for pair in pairs if any(map(sentence.kind, pair)) or sentence.context.page not in pair
        }
    is_extra = bool({"also", "part-time", "too", "side"} & sentence.words(*sentence.clause(at)))
    return [
        Reading(subject, cue.relation, object, change, day, cue.title, is_extra)
        for subject, object in pairs
        if sentence.context.vocabulary.fits(cue, sentence.kind(subject), sentence.kind(object))
        for change, day in changes(sentence, at, cue, is_passive=is_passive)
    ]


def _oriented(sentence: Sentence, cue: Cue, subject: str, object: str) -> tuple[str, str]:
    """Return a subject and its object. In "[[B]] (founder)", only their kinds tell which is which."""
    page, pairs = sentence.context.page, [(subject, object), (object, subject)]
    if page not in pairs[0] or not {*pairs[0]} & {*sentence.label}:
        return pairs[0]
    if re.search(r":f?Vp?\)?$", sentence.tags) and subject != page:  # "[[B]] (works at)" is said of the page
        pairs.reverse()
    subjects, objects, *_ = sentence.context.vocabulary.definition(cue.relation)
    return max(
        pairs,
        key=lambda pair: (sentence.kind(pair[0]) in subjects[:1]) + (sentence.kind(pair[1]) in objects[:1]),
    )
