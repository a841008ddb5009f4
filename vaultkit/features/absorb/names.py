"""Which pages the names in a source mean. A name that several could have is never guessed."""

import re
from collections import Counter
from collections.abc import Iterable, Iterator
from functools import cache
from typing import NamedTuple

from vaultkit.checks.view import View
from vaultkit.features.absorb import newcomers
from vaultkit.features.absorb.meeting import Meeting, Statement
from vaultkit.features.absorb.newcomers import HONORIFIC, ORGANIZATION, PERSON, is_role, may_be_name
from vaultkit.markdown import fields
from vaultkit.markdown.editing.sources import links_in
from vaultkit.markdown.names import name_key, nearly_same
from vaultkit.markdown.paths import conflict_original, is_hub, is_markdown, stem_of
from vaultkit.markdown.reading.phrases import Mention, PhraseMatcher, is_distinct, phrase_of
from vaultkit.markdown.source_kinds import is_clip, is_meeting
from vaultkit.search.common_words import EVERYDAY, FAMILIAR, GRAMMAR, CommonWords
from vaultkit.search.words import unspaced_script

_KINDS = {
    PERSON: re.compile(r"(?i)\b(?:person|people|persons|contacts?)\b"),
    ORGANIZATION: re.compile(r"(?i)\b(?:organi[sz]ations?|orgs?|company|companies)\b"),
    "project": re.compile(r"(?i)\bprojects?\b"),
}
_ASIDE = re.compile(r"\s*(?:\(.*|<.*| [-–—|] .*)|^@|^" + HONORIFIC)
_ADDRESS = re.compile(r"[\w.+-]+@[\w.-]+\w")
_AS_A_VERB = re.compile(r" (?:the|an?|it|this|that|them|we|you|I|be|do|up|down)\b")  # "Mark the date"
_MONTHS = ("April", "May", "June", "August")
_BEFORE_MONTH = re.compile(
    r"(?i)(?:\b(?:in|by|of|until|since|from|next|last|this|early|late|mid|before|after)|\d\w*)[ -]$"
)


class Subject(NamedTuple):
    """What a source speaks of: a page or, without a path, a person or organization that has none."""

    name: str
    kind: str
    path: str = ""


class Meaning(NamedTuple):
    """Whom a name may mean. Unless that is sure, the owner is asked."""

    name: str  # as the source has it
    subjects: tuple[Subject, ...]
    is_sure: bool = True


class Named(NamedTuple):
    """A name, and where it stands in a sentence."""

    meaning: Meaning
    start: int
    end: int


class Names:
    """The names of one source. `view` holds only what the caller may see."""

    def __init__(self, view: View, meeting: Meeting, words: CommonWords) -> None:
        self._view, self._meeting, self._words = view, meeting, words
        self._full: dict[str, list[Subject]] = {}  # by the `name_key` of each name and alias
        self._spellings: dict[str, str] = {}  # those keys, by phrase
        self._addresses: dict[str, Subject] = {}
        self._short: dict[str, list[Subject]] = {}  # people, by the key of their first name
        self._subject = cache(self._subject_at)
        self.meaning = cache(self._meaning)
        self.new: list[Subject] = []
        labels = [*meeting.attendees, *(() if meeting.is_clip else _speakers(meeting, words))]
        texts = list(dict.fromkeys(one.remark.text for one in meeting.statements))
        around = {text for one in meeting.statements for text in (one.remark.speaker, one.section)}
        self._called = {name_key(plain_name(label)) for label in labels}
        links = (link for label in labels for _, link in links_in(label))
        self._linked_attendees = {view.resolver.resolve(link.target, meeting.path) for link in links}
        self._load([*labels, *around, *texts])
        self._present = list(dict.fromkeys(one for label in labels for one in self._attendee(label)))
        for text in texts:
            for name, kind in newcomers.named_in(text, words):
                self._add_new(name, kind)
        for subject in self._present:
            self._spellings |= {phrase_of(part): name_key(part) for part in _parts(subject.name)}
        self._matcher = PhraseMatcher(self._spellings)
        found = (phrase for text in texts for phrase, _, _ in self._matcher.in_line(text))
        keys = {self._spellings[phrase] for phrase in found}
        self._in_full = {one for key in keys for one in self._full.get(key, ()) if " " in key}
        self._in_full.update(one for statement in meeting.statements for one, _ in self._linked(statement))

    def _load(self, texts: list[str]) -> None:
        """Index the pages whose names may be in the texts. Only those are parsed."""
        view, whole = self._view, " ".join(map(name_key, texts))
        words = {*whole.split(), *re.findall(r"[a-z\d]+", whole)}  # Japanese puts no space around them
        words |= {word.removesuffix("s") for word in words}  # a key has no apostrophe
        words.update(
            name_key(word) for text in texts if "'" in text or "’" in text for word in re.split("['’ ]", text)
        )
        addresses = {f"email {one.lower()}" for one in _ADDRESS.findall(" ".join(self._meeting.attendees))}
        likely = [
            path
            for path, labels in view.labels(view.paths()).items()
            if addresses.intersection(labels.identities)
            or any(
                key.partition(" ")[0] in words or (unspaced_script(key[0]) and key[:2] in whole)
                for key in labels.name_keys(path)
                if key
            )
        ]
        view.load(likely)
        for subject in filter(None, map(self._subject, likely)):
            page = view.page(subject.path)
            self._add(
                subject, [*fields.lookup_names(subject.path, page), stem_of(subject.path).replace("-", " ")]
            )
            self._addresses |= {fields.identity(one): subject for one in fields.texts(page, "email")}

    def _subject_at(self, path: str) -> Subject | None:
        """Return a page as a subject, unless it is one that takes no timeline."""
        view, page = self._view, self._view.page(path)
        if not is_markdown(path) or path == self._meeting.path or is_hub(path) or conflict_original(path):
            return None
        if (
            fields.temporal_kind(path, page)
            or is_meeting(page)
            or fields.is_retired(page)
            or not view.is_editable(path)
        ):
            return None
        adopted = view.adoption(path)
        typed = adopted.type if adopted else fields.word(page, "type")
        others = [path.rpartition("/")[0], *page.tags, *fields.texts(page, "categories")]
        hints = typed if typed in view.types else " ".join([*fields.texts(page, "type"), typed, *others])
        kind = next((kind for kind, pattern in _KINDS.items() if pattern.search(hints)), typed)
        if kind not in (*view.types, *_KINDS) and (
            path in self._linked_attendees or name_key(fields.title(path, page)) in self._called
        ):
            kind = PERSON
        tiers = ("intake", "other") if kind in (PERSON, ORGANIZATION) else () if is_clip(page) else ("other",)
        if view.tier(path) in ("durable", *tiers):
            return Subject(fields.title(path, page), kind, path)
        return None

    def _add(self, subject: Subject, names: Iterable[str]) -> None:
        for name in filter(is_distinct, names):
            key = name_key(name)
            self._spellings |= dict.fromkeys(map(phrase_of, (name, key)), key)  # also without accents
            if subject.kind == "concept" and " " in key:
                self._spellings.setdefault(phrase_of(f"{key}s"), key)
            if subject not in self._full.setdefault(key, []):
                self._full[key].append(subject)
        if subject.kind == PERSON and (parts := _parts(subject.name)):
            self._spellings[phrase_of(parts[0])] = key = name_key(parts[0])
            self._short.setdefault(key, []).append(subject)

    def _add_new(self, name: str, kind: str) -> list[Subject]:
        """Add a subject without a page, unless a known one has that name, or nearly."""
        key = name_key(name)
        if key in self._full or key in self._short:
            return self._full.get(key, [])
        for known, subjects in self._full.items():
            is_longer = f"{key} ".startswith(f"{known} ") or known.startswith(f"{key} ")
            if nearly_same(key, known) or (is_longer and kind == subjects[0].kind == ORGANIZATION):
                return []
        self.new.append(subject := Subject(name, kind))
        self._add(subject, [name])
        return [subject]

    def _attendee(self, label: str) -> list[Subject]:
        for _, link in links_in(label):
            if path := self._view.resolver.resolve(link.target, self._meeting.path):
                if subject := self._subject(path):
                    self._add(subject, [subject.name])
                return [subject] if subject else []
        if (address := _ADDRESS.search(label)) and (known := self._addresses.get(address[0].lower())):
            return [known]
        name = plain_name(label)
        if known_as := self._full.get(name_key(name)):
            return known_as if _parts(name) or not self._short.get(name_key(name)) else []
        if not newcomers.is_full_name(name):
            return []
        # With a near namesake it gets no draft, but its first name must still go to nobody else.
        return self._add_new(name, newcomers.kind_of(name)) or [Subject(name, PERSON)]

    def _meaning(self, name: str) -> Meaning | None:
        """Return whom a name or a speaker's label means, if anybody."""
        if not (key := name_key(plain_name(name))):
            return None
        exact, short = self._full.get(key, []), self._short.get(key, [])
        present = [one for one in self._present if one in exact or key in map(name_key, _parts(one.name))]
        named = [one for one in short if one in self._in_full]
        if found := present or (named if not exact else []):
            return Meaning(name, tuple(found), len(found) == 1)
        if exact and PERSON not in {one.kind for one in exact}:  # only people's names are asked about
            meant = [one for one in exact if name_key(stem_of(one.path)) == key] if exact[1:] else exact
            return Meaning(name, tuple(meant)) if len(meant) == 1 else None
        if self._meeting.is_clip:
            short = named
        found = list(dict.fromkeys([*exact, *short]))
        is_expected = bool(exact) or key in self._called or not self._called
        return Meaning(name, tuple(found), len(found) == 1 and is_expected) if found else None

    def is_present(self, subject: Subject) -> bool:
        return subject in self._present

    def may_be_name(self, words: str) -> bool:
        """Whether some words are no everyday ones, and no page's name unless a person's."""
        known = self.meaning(words)
        return known.subjects[0].kind == PERSON if known else may_be_name(words.split()[0], self._words)

    def topic(self, section: str) -> Meaning | None:
        """Return whom a section is about, if its heading is just the name of a person or organization."""
        found = self.meaning(section) if section and len(section) < 60 else None
        return found if found and found.subjects[0].kind in (PERSON, ORGANIZATION) else None

    def _linked(self, statement: Statement) -> Iterator[tuple[Subject, str]]:
        """Yield the pages that a sentence links to, each with the link's words."""
        for written, link in links_in(statement.remark.quote) if "[" in statement.remark.quote else ():
            path = self._view.resolver.resolve(link.target, self._meeting.path)
            if path and (subject := self._subject(path)):
                label = re.match(r"\[\[(?:[^|]*\|)?(.*)\]\]|\[(.*?)\]", written[0])
                yield subject, (label[1] or label[2] or "") if label else ""

    def in_sentence(self, statement: Statement) -> list[Named]:
        """Return the names in a sentence, in order. A link means its page, whatever its words."""
        text, found = statement.remark.text, []
        for subject, label in self._linked(statement):
            if (start := text.find(label)) >= 0:
                found.append(Named(Meaning(label, (subject,)), start, start + len(label)))
        for phrase, start, end in self._matcher.in_line(text):
            if any(one.start < end and start < one.end for one in found):
                continue
            meaning = self.meaning(self._spellings[phrase])
            is_clear = meaning and (meaning.is_sure or not text[start:end].islower())
            if meaning and is_clear and self._is_name(meaning.subjects[0], text, start, end):
                found.append(Named(meaning._replace(name=text[start:end]), start, end))
        return sorted(found, key=lambda one: one.start)

    def _is_name(self, subject: Subject, text: str, start: int, end: int) -> bool:
        """Whether some words stand for a subject, and are no ordinary words, nor part of another name."""
        written, data, at, words = text[start:end], text.encode(), len(text[:start].encode()), self._words
        mention = Mention("", written, at, at + len(written.encode()), False, text, start)
        is_person = subject.kind == PERSON or subject in self._present
        if " " in written and written in subject.name and (is_person or subject.kind == ORGANIZATION):
            return True
        if is_person and written.split()[-1].islower():  # as in a chat
            return subject.kind == PERSON and min(map(words.frequency, written.split())) < FAMILIAR
        if is_person:
            is_verb = not start and words.frequency(written) >= FAMILIAR and _AS_A_VERB.match(text, end)
            is_month = written in _MONTHS and (
                _BEFORE_MONTH.search(text[:start]) or text[end + 1 : end + 2].isdigit()
            )
            return not (is_verb or is_month or words.is_in_longer_name(mention, data))
        if subject.kind == ORGANIZATION and written[0].isupper() and newcomers.is_employer(text, start, end):
            return True
        if subject.kind == ORGANIZATION and written[0].isupper() and not start:
            is_subject = words.frequency(written) < FAMILIAR or re.match(r" \w+ed\b", text[end:])
            if is_subject and not words.is_in_longer_name(mention, data):
                return True
        is_durable = bool(subject.path) and self._view.is_knowledge(subject.path)
        frequencies = [words.frequency(word) for word in written.split()]
        is_phrase = len(frequencies) > 1 and max(frequencies) < GRAMMAR
        is_term = written.isascii() and (is_phrase or min(frequencies) < EVERYDAY)
        if is_durable and is_term and not (is_person or subject.kind == ORGANIZATION):
            return not words.is_in_longer_name(mention, data)
        is_proper = is_durable or not written[0].islower()
        return is_proper and not words.is_common(mention, data, subject.kind)


def _speakers(meeting: Meeting, words: CommonWords) -> list[str]:
    """Return who takes turns. A label such as `Kiln Status:` stands once, and is made of ordinary words."""
    turns = dict.fromkeys(one.remark.turn for one in meeting.statements if one.is_spoken)
    uses = Counter(turn.speaker for turn in turns if turn for _ in range(1 + bool(turn.time)))
    return [
        name
        for name in uses
        if name and (uses[name] > 1 or all(may_be_name(one, words) for one in name.split()))
    ]


def plain_name(label: str) -> str:
    """Return a name without its link, title, address and remarks. `Sato, Mina` is turned round."""
    label = re.sub(r"\[\[(?:[^\[\]|]*[|/])?([^\[\]]*)\]\]|\[([^\[\]]*)\]\([^()]*\)", r"\1\2", label)
    name = " ".join(_ASIDE.sub("", label.strip("*_ ")).split())
    return re.sub(r"^(\S+), (\S+)$", r"\2 \1", name)


def _parts(name: str) -> list[str]:
    """Return a person's first and last name, if they have both."""
    words = plain_name(name).split()
    return (
        [words[0], words[-1]]
        if words[1:] and min(len(words[0]), len(words[-1])) > 1 and not is_role(name)
        else []
    )
