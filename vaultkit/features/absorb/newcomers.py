"""Finding the people and organizations that a text names, by the form of a name and the words around it."""

import re
from collections.abc import Iterator

from vaultkit.markdown.english import HONORIFICS
from vaultkit.search.common_words import EVERYDAY, FAMILIAR, GRAMMAR, CommonWords
from vaultkit.search.words import unspaced_script

PERSON, ORGANIZATION = "person", "organization"

HONORIFIC = rf"(?:{'|'.join(HONORIFICS)})\.? "
_WORD = r"[A-ZÀ-ÖØ-ÞĀ-ŽА-Я](?:[^\W_]|[-'’](?!s\b|ll\b|d\b|m\b|ve\b)(?=\w))*"
_NAME = re.compile(
    rf"(?<![\w@/.-])(?:{HONORIFIC})?({_WORD}(?: (?:(?:v[ao]n|de[rl]?|d[aio]|bin|al|&) )*{_WORD})*)"
)
_COMPANY = re.compile(
    r".+ (?:Inc|Ltd|LLC|LLP|GmbH|AG|Corp|Corporation|Co|Company|Labs?|Capital|Ventures|Partners"
    r"|Holdings|Group"
    r"|Industries|Systems|Technologies|Robotics|Studios?|Works|Foundation|Institute|University|College|Bank"
    r"|Museum|Gallery|Press|Supply|Supplies|Ceramics|Pottery|Logistics|Consulting|Software|Analytics)"
)
_BEFORE_EMPLOYER = re.compile(
    r"(?i)(?:\b(?:work(?:s|ed|ing)?|job|role|started|starts|position) (?:at|for)|\b(?:joined|joining"
    r"|joins|founded|acquired"
    r"|invested in|investing in|advises|acquired by|(?:contract|partnership|deal|signed) with"
    r"|(?:company|firm|startup) called|(?:supplier|vendor|client|customer)[:,]?)"
    r"|\b(?:head|director|vp) of \w+ at"
    r"|\b(?:ceo|cto|cfo|coo|founder|director|president|engineer|manager|partner) (?:of|at)) $"
)
_BEFORE_PERSON = re.compile(
    rf"(?i)(?:{HONORIFIC}|\b(?:met(?: with)?|(?:spoke|speak|talked|talk|meeting|call) (?:to|with)"
    r"|hired|introduced?(?: \w+ to)?"
    r"|ask(?:ed)?|email(?:ed)?|contact|invited?|interviewed|colleague|founder|ceo|cto|named"
    r"|(?:led|founded) by)[,:]? )$"
)
_AFTER_PERSON = re.compile(
    r"(?: \([^()]*\))?,? (?:proposed|presented|mentioned|offered|"
    r"said|says|told|thinks|wants|asked|suggested|joined|joins|works|leads|runs|wrote|founded|who"
    r"|(?:will|to) (?:send|join|lead|write|call|review|draft|prepare)|is (?:joining|leaving|(?:the"
    r"|our|their) (?:new|head))"
    r"|moved to|lives|retired|resigned|visited|agreed|called|emailed|met|sent|left|started"
    r"|(?:from|of|at) [A-Z])"
)
_ROLE = re.compile(
    r"(?i).*\b(?:speaker|unknown|guest|user|host|everyone|all|team|others?|room|manager|designer"
    r"|interface|marketing"
    r"|professor|phd|grad|postdoc|chair|moderator|interviewer|bot|notetaker|iphone|ipad|support"
    r"|sales|me|update|notes?|status)\b"
)
_CALENDAR = re.compile(r"\w+day|(?:Jan|Febr)uary|March|April|May|June|July|August|\w+[mo]ber|Q\d")


def is_full_name(name: str) -> bool:
    """Whether an attendee's name is one that a page could have: no first name alone, role or address."""
    if re.search(r"[\d@…]", name) or _ROLE.match(name) or not name[:1].isalpha():
        return False
    if unspaced_script(name[0]):
        return 3 <= len(name) <= 12
    words = name.split()
    return 2 <= len(words) <= 4 and all(word[0].isupper() and len(word) > 1 for word in (words[0], words[-1]))


def is_role(name: str) -> bool:
    """Whether a label names a role or a device, such as `Project Manager` or `Speaker 2`."""
    return bool(_ROLE.match(name))


def kind_of(name: str) -> str:
    return ORGANIZATION if _COMPANY.fullmatch(name) else PERSON


def is_employer(text: str, start: int, end: int) -> bool:
    """Whether a whole name stands where only an organization's would, as in "CFO of Acme"."""
    return bool(_BEFORE_EMPLOYER.search(text, max(start - 40, 0), start)) and not re.match(
        r" [A-Z]\w", text[end:]
    )


def named_in(text: str, words: CommonWords) -> Iterator[tuple[str, str]]:
    """Yield the name and kind of each person and organization of which a sentence leaves little doubt."""
    last_person = -9
    for found in _NAME.finditer(text):
        name, start = found[1], found.start(1)
        first, _, rest = name.partition(" ")
        if (
            rest
            and words.frequency(first) >= (GRAMMAR if start else EVERYDAY)
            and not may_be_name(first, words)
        ):
            name, start = rest, start + len(first) + 1  # its capital is the sentence's
        before, parts = text[max(start - 40, 0) : start], name.split()
        if _ROLE.match(name) or _CALENDAR.fullmatch(parts[-1]) or len(parts[-1]) < 2 or len(parts) > 4:
            continue
        is_theirs = text[last_person:start] in (" from ", " of ", " at ", " (")
        is_rare = any(words.frequency(part) < FAMILIAR for part in parts)
        if _COMPANY.fullmatch(name) or (is_rare and (is_theirs or is_employer(text, start, found.end()))):
            yield name, ORGANIZATION
        elif (
            (_BEFORE_PERSON.search(before) or _AFTER_PERSON.match(text, found.end()))
            and is_full_name(name)
            and may_be_name(parts[0], words)
        ):
            last_person = found.end()
            yield name, PERSON


def may_be_name(word: str, words: CommonWords) -> bool:
    """Whether a word may be a person's name: it is rare in English, or as frequent in other languages."""
    frequency = words.frequency(word)
    return not word.isupper() and (
        frequency < FAMILIAR or (frequency < GRAMMAR and words.is_international(word))
    )
