"""Complete a document from a file's text: a meeting with its turns, day and attendees, or a reference."""

import re
from collections.abc import Sequence
from importlib.util import find_spec
from itertools import takewhile
from pathlib import Path
from typing import NamedTuple

import webencodings

from vaultkit.errors import VaultError
from vaultkit.features.imports.conversion import meetings
from vaultkit.features.imports.conversion.captions import read_captions
from vaultkit.features.imports.conversion.text import from_plain, shown
from vaultkit.features.imports.conversion.transcripts import Part, read_transcript, turns_in, write_transcript
from vaultkit.features.imports.document import REDACTED, ImportedDocument, without_secrets
from vaultkit.features.imports.writing import MAX_LISTED, MAX_WORDS, one_line, require_fitting
from vaultkit.markdown.dates import dates_in
from vaultkit.markdown.origins import key_of
from vaultkit.wording import some

_TERMINAL_COLOR = re.compile(r"\x1b\[[\d;]*m")
_ZOOM_FOLDER = re.compile(r"\d{4}-\d\d-\d\d \d\d\.\d\d\.\d\d ")


class Stated(NamedTuple):
    """What a file says of itself outside its text."""

    title: str = ""
    day: str = ""
    attendees: Sequence[str] = ()
    is_meeting: bool = False


_NOTHING = Stated()


def decoded(data: bytes, document: ImportedDocument) -> ImportedDocument:
    """Return the document with a file's text, and a key that is the same in any encoding."""
    text, encoding = webencodings.decode(data, "utf-8")
    if "\0" in text:
        raise VaultError("it is not text, or is UTF-16 without a byte order mark; save it as UTF-8")
    if encoding.name == "utf-8" and 2 * text.count("\ufffd") > len(re.findall(r"[^\0-\x7f]", text)):
        text, encoding = webencodings.decode(data, _legacy_encoding(data))
    if not encoding.name.startswith("utf"):
        document = document._replace(notes=[f"it is not UTF-8, and was read as {encoding.name}"])
    text = re.sub(r"\r*\n|[\r\f\x85\u2028\u2029]", "\n", text).lstrip("\ufeff")
    text = _TERMINAL_COLOR.sub("", text)
    return with_text(document._replace(keys=[*document.keys, key_of("text", text.strip())]), text)


def with_text(document: ImportedDocument, text: str) -> ImportedDocument:
    """Set the text and redact it now, since `password: …` would pass as a turn or a property."""
    safe = without_secrets(text)
    return document._replace(text=safe, notes=[*document.notes, *[REDACTED] * (safe != text)])


def _legacy_encoding(data: bytes) -> str:
    """Guess an encoding. A few accents are too little to go by, and are taken as Western European."""
    if len(re.findall(rb"[\x80-\xff]", data[:1_000_000])) < 12 or not find_spec("turbohtml"):
        return "windows-1252"
    from turbohtml.detect import detect

    return detect(data).encoding or "windows-1252"


def from_captions(path: Path, document: ImportedDocument, stated: Stated = _NOTHING) -> ImportedDocument:
    """Return the meeting whose captions are the document's text."""
    header, comments, turns, notes = read_captions(document.text)
    if not turns:
        raise VaultError("it has no cue with a time and words, so it holds no captions; download it again")
    day = stated.day or meetings.stated_day(header) or meetings.stated_day(comments)
    stated = Stated(stated.title, day, stated.attendees or meetings.listed_attendees([*header, *comments]))
    document = document._replace(notes=[*document.notes, *notes])
    return _meeting(path, document, [from_plain("\n".join(header)), *turns], stated)


def from_markdown(path: Path, document: ImportedDocument, stated: Stated = _NOTHING) -> ImportedDocument:
    """Return the document with its title and day, and as a meeting if its text is a transcript or minutes."""
    text = document.text.strip("\n")
    if not text.strip():
        raise VaultError("it has no text; check the file")
    require_fitting(len(text.encode()))
    lines = text.split("\n")
    heading = shown(lines[0]) if lines[0].startswith("# ") and len(lines[0]) < MAX_WORDS else ""
    title = stated.title or re.sub(r"\[+([^\[\]]*)\]+(?:\([^()]*\))?", r"\1", heading)
    body = "\n".join(lines[1:]) if heading and heading == title else text
    listed = stated.attendees or meetings.listed_attendees(lines)
    parts = read_transcript(body, f"{path.stem} {title}", listed[:MAX_LISTED])
    opening = [heading, *map(str, takewhile(lambda one: isinstance(one, str), parts or body.split("\n")))]
    day = stated.day or meetings.stated_day(opening)
    if parts or listed or stated.is_meeting:
        return _meeting(path, document, parts or [body], Stated(title, day, listed))
    day = day or next(iter(dates_in(path.stem)), document.date)
    return document._replace(title=title or document.title, text=body, date=day)


def _meeting(
    path: Path, document: ImportedDocument, parts: Sequence[Part], stated: Stated
) -> ImportedDocument:
    folder = path.absolute().parent.name  # Zoom names the folder for the meeting, and every file alike
    is_zooms = _ZOOM_FOLDER.match(folder) and not dates_in(path.stem)
    name = folder if is_zooms else re.sub(r"\.(?:transcript|cc)$", "", path.stem)
    days = [stated.day] if stated.day else dates_in(name)
    day = days[0] if len(days) == 1 else ""
    everyone = meetings.attendees(stated.attendees[:MAX_LISTED], (turn.speaker for turn in turns_in(parts)))
    people = [one_line(person) for person in everyone[:MAX_LISTED]]
    known = {key: value for key, value in {"date": day, "attendees": people}.items() if value}
    properties = {key: one for key, one in document.properties.items() if one != "meeting-extract"}
    undated = "neither its text nor its name gives one clear day, so it has no date"
    return document._replace(
        title=stated.title or name,
        text=write_transcript(parts),
        date=day,
        description=document.description or (f"Meeting of {some(people, 5)}" if people else "A transcript"),
        properties={"type": "meeting-extract", **properties, **known},
        notes=[*document.notes, *[undated] * (not day)],
    )
