"""What a meeting's opening lines and its file's name say of its day and its attendees."""

import re
from collections.abc import Iterable, Sequence

from vaultkit.features.imports.conversion.text import shown
from vaultkit.markdown.dates import dates_in, read_date
from vaultkit.markdown.turns import ATTENDEE_LABELS, CLOCK, DATE_LABELS, looks_like_name

ATTENDEES = ("attendees", "participants", "present")  # as properties

_DATED = re.compile(rf"(?i)(?:{DATE_LABELS})\b")
_ROLL = re.compile(rf"(?i)(?:{ATTENDEE_LABELS})(?: \(\d+\))?(?: ?[:：](.*)|)")
_NOBODY = re.compile(
    r"(?i)(?:unknown|unidentified|speaker|participant|guest)(?:[ _](?:speaker|user|\d+|[a-z]))*"
    r"|.*['’]s presentation"
)


def stated_day(opening: Sequence[str]) -> str:
    """Return the day in a `Date:` line, a line of its own or the title. Others may tell of other days."""
    lines = [text for line in opening[:100] if (text := shown(line).lstrip("-| "))]
    alone = [line for line in lines[:5] if read_date(re.split(rf",? (?:at |[|•·] )?{CLOCK}", line)[0])]
    titles = [line for line in lines[:1] if not re.search(r"[.!?]$|^(?i:next|due|deadline)", line)]
    days = (dates_in(line) for line in [*filter(_DATED.match, lines), *alone, *titles])
    return next((found[0] for found in days if len(found) == 1), "")


def listed_attendees(lines: Sequence[str]) -> list[str]:
    """Return the names after a label such as `Attendees`: on its line, on the next, or as a list below."""
    filled = [line for line in lines[:200] if line.strip()]
    for at, line in enumerate(filled[:30]):
        if not (found := _ROLL.fullmatch(shown(line).lstrip("- "))):
            continue
        if (found[1] or "").strip():
            names = split_names(found[1])
            return names if any(looks_like_name(one) or " " not in one for one in names) else []
        items = re.match(r"(?:[ \t]*(?:[-*+•]|\d+\.) .*\n)+|[^#:\n]*\n", "\n".join([*filled[at + 1 :], ""]))
        texts = [
            re.sub(r"^(?:[-+•]|\d+\.) ", "", shown(one)) for one in (items[0] if items else "").splitlines()
        ]
        names = split_names(";".join(texts) + ";" * (len(texts) > 1))
        return names if 2 * sum(looks_like_name(one) or "@" in one for one in names) > len(names) else []
    return []


def split_names(text: str) -> list[str]:
    """Split a list of names. Where it has semicolons, a comma belongs to a name: `Sato, Mina; Ito, Ken`."""
    text = re.sub(r"\[\[(?:[^\[\]|]*[|/])?([^\[\]]*)\]\]|\[([^\[\]]*)\]\([^()]*\)", r"\1\2", text[:20_000])
    names = re.split(
        ";" if ";" in text else r"(?:[,、，]| and | & )(?![^()]*\))", re.sub(r"<[^<>]*>", "", text)
    )
    return [
        name
        for one in names
        if (name := one.strip(" .|")) and len(name.split()) <= 6 and name != "Transcript"
    ]


def attendees(listed: Sequence[str], speakers: Iterable[str]) -> list[str]:
    """Return those listed, and the speakers who are not among them under a fuller name."""
    words = [set(re.findall(r"\w+", name.casefold())) for name in listed]
    others = (
        one
        for one in dict.fromkeys(speakers)
        if not any(map(set(re.findall(r"\w+", one.casefold())).issubset, words))
    )
    names: dict[str, str] = {}
    for name in [*listed, *others]:
        if name and not _NOBODY.fullmatch(name):
            names.setdefault(name.casefold(), name)
    return [*names.values()]
