"""The relations, and the English words for each."""

import re
from collections.abc import Iterable, Iterator, Mapping
from functools import lru_cache
from typing import Literal, NamedTuple, TypeAlias

from vaultkit.config import RelationWords
from vaultkit.markdown.english import IRREGULAR_PASTS, is_past

Change: TypeAlias = Literal["holds", "starts", "ends", "held"]  # `held`: it was so once
Kind: TypeAlias = Literal["person", "organization", "event", "day", "thing", ""]  # empty if nothing tells

WORKS_AT, FOUNDED, INVESTED_IN, ATTENDED = "works_at", "founded", "invested_in", "attended"
PREPOSITIONS = "at of in into to for with from on behind about under through via during inside within"


class Definition(NamedTuple):
    """What a relation joins, and its words. Each list has phrases between commas.

    A verb may end in the prepositions that it takes. `+` marks a word that starts the relation, `-` one
    that ends it, and `?` one that is so common that it counts only if the object's kind is known.
    """

    subjects: tuple[Kind, ...]  # the usual one first; none for any
    objects: tuple[Kind, ...]
    verbs: str  # SUBJECT verb OBJECT
    roles: str = ""  # SUBJECT is a role of OBJECT
    nouns: str = ""  # SUBJECT has a part in OBJECT's noun
    prepositions: str = "of at for to in with"  # after a role or a noun
    inverse_verbs: str = ""  # OBJECT verb SUBJECT
    inverse_roles: str = ""  # OBJECT is SUBJECT's role
    inverse_nouns: str = ""  # nouns that are SUBJECT's, so that "her NOUNs" lists objects
    titles: str = ""  # roles that only some subjects have
    lasts: bool = False  # whether it is a state, which the past tense says is over
    exclusive: bool = False  # whether a new object replaces the old one


_BACKERS: tuple[Kind, ...] = ("person", "organization")
BUILT_IN = {
    WORKS_AT: Definition(
        ("person",),
        ("organization",),
        verbs="work at/for/inside/within, ?work in, -?no longer at/with, employed at/by/with, +join,"
        "+rejoin, +start at, ?+start with, +begin at, +hired at/by, ?+sign with, +sign on at/with,"
        "?+move to, ?+switch to, ?+return to, intern at/with, ?run, ?lead, ?head, ?head up, ?manage,"
        "?teach at, ?be at/with, ?spend at, ?staff, ?run at, ?lead at, ?head at, ?manage at,"
        "?currently at/with, ?now at/with, ?previously at/with, ?formerly at/of/with, ?belong to,"
        "earn a living at, make a living at, draw a salary at/from, draw a paycheck at/from, -leave, -quit,"
        "-quit at, -resign from/at, -depart, -depart from, -retire from, -step down from/at,"
        "-fired from/by, -laid off from/by/at, -let go from/by, -dismissed from/by, -move on from",
        roles="employee, staff, staffer, staff member, team member, worker, personnel, workforce, hire,"
        "colleague, coworker, teammate, ?member",
        titles="ceo, cto, cfo, coo, cmo, cpo, ciso, vp, president, chief, officer, executive, director,"
        "head, manager, lead, engineer, developer, programmer, designer, scientist, researcher, analyst,"
        "architect, partner, principal, associate, general counsel, lawyer, accountant, recruiter, intern,"
        "professor, lecturer, teacher, editor, journalist, reporter, assistant, specialist, coordinator,"
        "administrator, nurse, doctor, technician, marketer, salesperson, producer, chef, pm",
        nouns="payroll, salary, paycheck, employ, team, roster, headcount",
        inverse_nouns="job, role, position, employment, tenure, career, work history",
        prepositions="at of for with",
        inverse_verbs="employ, +hire, +recruit, +bring on, +bring in, +take on, -fire, -lay off, -dismiss",
        inverse_roles="employer, workplace, place of work",
        lasts=True,
        exclusive=True,
    ),
    FOUNDED: Definition(
        _BACKERS,
        ("organization",),
        verbs="founded, establish, ?start, ?start up, ?launch, ?create, ?set up, ?incorporate, ?form,"
        "?build, ?begin, ?originate, ?conceive, ?put together, ?open, ?come up with, ?spin out, ?spin up,"
        "?bootstrap, ?kick off, ?get off the ground, ?bring into existence, ?bring into being,"
        "?bring to life",
        roles="founder, founding member, founding partner, founding ceo, founding team, ?creator,"
        "?originator, ?entrepreneur",
        prepositions="of at behind",
    ),
    INVESTED_IN: Definition(
        _BACKERS,
        ("organization",),
        verbs="invest in/into, back, fund, finance, sponsor, bankroll, ?seed, ?put into, ?buy into,"
        "put money in/into/behind, put capital in/into/behind, place a bet on, ?bet on,"
        "support financially, financially support, -divest from, -sell stake in, -sell share in",
        roles="investor, backer, funder, financier, sponsor, shareholder, stockholder, angel, vc,"
        "venture capitalist",
        nouns="funding, fund, financing, backing, capital, money, cash, equity, round, seed, pre-seed,"
        "series a, series b, series c, series d, cap table, financial support",
        inverse_nouns="investment, stake, share, check, cheque",
        prepositions="in into of for at to behind",
        inverse_verbs="raise from",
        inverse_roles="portfolio, portfolio company, holding",
    ),
    "advises": Definition(
        _BACKERS,
        ("organization", "person"),
        verbs="advise, consult for/to/with, counsel, mentor, coach, ?guide",
        roles="advisor, adviser, consultant, counselor, counsellor, mentor, advisory board member",
        nouns="advisory, advisory board, advisory council, advisory role, advisory capacity, advisory seat,"
        "advisory position, advisory team, advisory work, advice, guidance, counsel, mentorship,"
        "board of advisor, board of adviser",
        inverse_verbs="?consult, seek advice from",
        inverse_roles="advisee, mentee",
        lasts=True,
    ),
    "on_board_of": Definition(
        ("person",),
        ("organization",),
        verbs="?chair",
        roles="board member, board director, board observer, board chair, independent director, trustee,"
        "chair, chairman, chairwoman",
        nouns="board, board seat, board observer seat, board of director",
        lasts=True,
    ),
    ATTENDED: Definition(
        ("person",),
        ("event", "organization"),
        verbs="attend, ?join, ?join in, ?go to, ?come to, ?be at/in/on/to, ?get together at/for, ?see at,"
        "?present at/in/for/during, ?speak at, ?participate in/at, ?take part in, ?show up at/to/for,"
        "?turn up at/to/for, ?sit in, ?sit in on/at, ?dial in to/for, ?dial into, ?call into, ?make it to,"
        "?meet at/in/for/during, ?host, ?chair, ?gather at/for, ?appear at/in, ?turn out at/for,"
        "?drop by/in, ?stop by, ?on hand at/for, ?involved in, study at, graduate from",
        roles="attendee, participant, ?attendance, ?present, ?guest, ?audience, ?people, ?attending,"
        "alumnus, alumna, alumni, graduate, student",
        prepositions="of at in for from to",
    ),
    "wrote": Definition(
        _BACKERS,
        ("thing",),
        verbs="write, author, pen, ?draft",
        roles="author, writer",
        prepositions="of behind",
        inverse_verbs="?by, develop by",
    ),
}

_IRREGULAR = IRREGULAR_PASTS | {"found": "found", "has": "have", "had": "have"}  # to found, not to find
_IRREGULAR |= dict.fromkeys(["is", "are", "am", "was", "were", "been", "being"], "be")
_WORD = re.compile(r"[^\W_]+(?:-\w+)*")
_PREFIX = re.compile(r"co-|co(?=found|author|invest|wr[io]t|creat)")


class Cue(NamedTuple):
    """A word or phrase that may state a relation."""

    relation: str
    form: Literal["verb", "role", "noun"]
    prepositions: tuple[str, ...]  # none for a verb with a direct object
    inverse: bool = False
    change: Change = "holds"
    weak: bool = False
    title: str = ""


@lru_cache(maxsize=20_000)
def stem(word: str) -> str:
    """Return what the forms of a verb, in lower case, have in common."""
    word = _PREFIX.sub("", word, 1) if word.startswith("co") else word
    word = _IRREGULAR.get(word, word)
    if len(word) > 3:
        word = re.sub(r"(?<=..[^s])s$|(?<=..[^e])(?:ed|ing|es?)$|(?<=..eed)ed$", "", word)
    return re.sub(r"([b-df-hj-np-tv-z])\1$", r"\1", re.sub("y$", "i", word))


def stems(words: str) -> frozenset[str]:
    return frozenset(map(stem, words.split()))


@lru_cache(maxsize=20_000)
def singular(word: str) -> str:
    """Return a noun without its plural ending, or the `co-` before it."""
    word = _PREFIX.sub("", word, 1) if word.startswith("co") else word
    return re.sub(r"ies$", "y", word).removesuffix("s")


def doers(verb: str) -> list[str]:
    """Return the ways to spell who does something, such as "director" for "directs"."""
    root = stem(verb)
    return [root + "er", root + "or", *[root] * root.endswith("or")]


class Vocabulary:
    """The built-in relations and a vault's own, with their cues by phrase."""

    def __init__(self, definitions: Mapping[str, Definition]) -> None:
        self.definitions = definitions
        self._cues: dict[tuple[bool, tuple[str, ...]], list[Cue]] = {}
        for name, definition in definitions.items():
            for words, cue in _cues(name, definition):
                is_verb = cue.form == "verb"
                self._cues.setdefault((is_verb, tuple(map(stem if is_verb else singular, words))), []).append(
                    cue
                )
        self._firsts = {stem(words[0]) for _, words in self._cues} | {words[0] for _, words in self._cues}
        self._longest = max(len(words) for _, words in self._cues)

    def longest(self, words: list[str], at: int) -> tuple[int, list[Cue]]:
        """Return the length and the cues of the longest phrase that starts at a word."""
        if stem(words[at]) in self._firsts or singular(words[at]) in self._firsts:
            for end in range(min(at + self._longest, len(words)), at, -1):
                verbs = self._cues.get((True, tuple(map(stem, words[at:end]))), [])
                if cues := verbs + self._cues.get((False, tuple(map(singular, words[at:end]))), []):
                    return end - at, cues
        return 0, []

    def cues_in(self, text: str) -> Iterator[Cue]:
        """Yield the cues that a text may hold, without regard to its grammar."""
        words = _WORD.findall(text.lower().replace("ex-", "ex "))
        for at, word in enumerate(words):
            size, cues = self.longest(words, at)
            if size > 1 or (
                size and (stem(word) != "be" or {*words[at + 1 : at + 2]} & {*cues[0].prepositions})
            ):
                yield from cues

    def has_cue(self, text: str) -> bool:
        return any(self.cues_in(text))

    def definition(self, relation: str) -> Definition:
        """Return a relation's definition. That of a link property joins any two pages."""
        return self.definitions.get(relation) or Definition((), (), "", lasts=True)

    def fits(self, cue: Cue, subject: Kind, object: Kind) -> bool:
        """Whether a cue can join pages of these kinds."""
        subjects, objects, *_ = self.definition(cue.relation)
        if cue.weak and object != objects[0]:
            return False
        return not subjects or (subject in ("", *subjects) and object in ("", *objects))


def _cues(name: str, definition: Definition) -> Iterator[tuple[list[str], Cue]]:
    after = tuple(definition.prepositions.split())
    lists = (
        (definition.verbs, Cue(name, "verb", ())),
        (definition.inverse_verbs, Cue(name, "verb", (), inverse=True)),
        (definition.roles, Cue(name, "role", after)),
        (definition.titles, Cue(name, "role", after, title="yes")),
        (definition.inverse_roles, Cue(name, "role", ("of",), inverse=True)),
        (definition.inverse_nouns, Cue(name, "noun", after, inverse=True)),
        (definition.nouns, Cue(name, "noun", after)),
    )
    for phrases, cue in lists:
        for phrase in filter(None, map(str.strip, phrases.split(","))):
            words, marks = phrase.lstrip("?+-").split(), phrase[:2].rstrip("abcdefghijklmnopqrstuvwxyz")
            taken = cue.prepositions
            if len(words) > 1 and set(words[-1].split("/")) <= {"by", *PREPOSITIONS.split()}:
                taken = tuple(words.pop().split("/"))
            change: Change = "starts" if "+" in marks else "ends" if "-" in marks else "holds"
            weak, title = "?" in marks, cue.title and phrase
            yield words, cue._replace(prepositions=taken, change=change, weak=weak, title=title)


def relation_name(key: str) -> str:
    """Return the relation that a key names: `Reports to` and `reportsTo` are `reports_to`."""
    return "_".join(re.findall(r"[^\W_]+", re.sub(r"(?<=[a-z])(?=[A-Z])", " ", key).lower())) or key


@lru_cache(maxsize=8)
def vocabulary_with(own: tuple[tuple[str, RelationWords], ...]) -> Vocabulary:
    """Return the vocabulary with a vault's own relations. One that has a built-in's name adds words to it."""

    def joined(usual: str, phrases: Iterable[str]) -> str:
        """A phrase in the past tense, such as "moved to", tells of a start."""
        lists = filter(None, (_WORD.findall(phrase.lower()) for phrase in phrases))
        return ",".join([usual, *("+" * is_past(words[0]) + " ".join(words) for words in lists)])

    added = {}
    for key, words in own:
        name = relation_name(key)
        usual = BUILT_IN.get(name) or Definition((), (), joined("", [name.replace("_", " ")]), lasts=True)
        if name not in BUILT_IN and re.fullmatch("[a-z]+s", name):  # who `supplies` is a supplier
            usual = usual._replace(roles=",".join(doers(name)))
        added[name] = usual._replace(
            verbs=joined(usual.verbs, words.verbs),
            roles=joined(usual.roles, words.roles),
            inverse_verbs=joined(usual.inverse_verbs, words.inverse),
            exclusive=usual.exclusive if words.exclusive is None else words.exclusive,
        )
    # The vault's own come first, so that they win a word from the built-in ones.
    return Vocabulary(added | {name: one for name, one in BUILT_IN.items() if name not in added})
