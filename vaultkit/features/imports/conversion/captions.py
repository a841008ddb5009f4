"""Captions as turns: WebVTT, SRT, and the cues that Teams once saved in Word.

Meeting programs bend both formats, so reading is lenient: text that fits nowhere joins the cue before it.
"""

import html
import re
from collections import Counter
from collections.abc import Iterable, Iterator, Sequence
from itertools import pairwise
from typing import NamedTuple

from vaultkit.features.imports.conversion.text import from_plain
from vaultkit.markdown.turns import Turn, is_field_name, looks_like_name
from vaultkit.wording import counted

# After so many seconds of silence, or so many characters, the same speaker starts a new turn.
PAUSE, LENGTH = 60, 2000
UNNAMED_PAUSE, UNNAMED_LENGTH = 2, 400  # without names, a pause is the only sign that another speaks

_STAMP = r"(?:\d{1,3}:)?\d{1,3}:\d\d?(?:[.,:]\d{1,7})?"
_TIMING = re.compile(rf"\s*({_STAMP})(?:\s*--?>\s*|,(?=\d+:\d\d:))({_STAMP})((?:\s+\w+:\S+)*)(\s.*)?")
_BROKEN_TIMING = re.compile(r"\s*[\w.,-]*:[\w:.,]*\s*-->[\s\w:.,%-]*")
_CUE_NUMBER = re.compile(r"\s*(?:\d+|[\da-f-]{36}(?:/[\d-]+)?)\s*")
_NOT_SPEECH = re.compile(r"(?:NOTE|STYLE|REGION)(?:\s|$)")
_VOICE = re.compile(r"<v(?:\.[^\s<>]*)?(?:\s+([^<>]*))?>|</v>")
_STYLING = re.compile(
    rf"(?i)</?(?:[cibu]|ruby|rt)(?:\.[^\s<>]*)?>|</?(?:font|lang)\b[^<>]*>|<{_STAMP}>|\{{\\[^{{}}]*\}}"
    r"|[\u200e\u200f\ufeff]"
)
_NEW_SPEAKER = re.compile(r">>+\s*|-(?:\s++(?!\d)|$|(?=[\[(]))")
_LABEL = re.compile(
    r"\((?P<a>(?:[^()]|\([^()]*\)){0,80})\)$|\[(?P<b>[^\[\]]{1,80})\]:?|(?P<c>[^:：]{1,120})(?::(?!\S)|：)"
)
_NO_NAME = re.compile(
    r"(?i)\b(?:applause|audio|crosstalk|inaudible|laugh\w*|music|noise|silence|secret|sighs|coughs)\b"
)
_SENTENCE_END = re.compile(r"[.!?…。！？\])♪][\"'”’」]?$")
_UNSPACED = re.compile(r"[\u2e80-\u9fff\uff00-\uffef]{2}")


class Line(NamedTuple):
    """A line of a cue."""

    speaker: str | None  # None if the line doesn't say; empty if it is someone unnamed
    text: str


class Cue(NamedTuple):
    """What is shown for a span of seconds."""

    start: float | None  # None if the time can't be read
    end: float
    lines: list[Line]


class Captions(NamedTuple):
    """The content of a caption file."""

    header: list[str]  # the lines before the first cue
    comments: list[str]  # the lines of the NOTE blocks among them
    turns: list[Turn]
    notes: list[str]  # what was left out, for whoever imports


def has_cues(text: str) -> bool:
    """Return whether a text is captions, whatever its file is called."""
    lines = [line for line in text[:5000].split("\n") if line.strip()]
    return text.lstrip().startswith("WEBVTT") or any(map(_TIMING.fullmatch, lines[:6]))


def read_captions(text: str) -> Captions:
    """Read captions, and join their cues into turns."""
    header: list[str] = []
    comments: list[str] = []
    timed: list[tuple[float | None, float, list[str]]] = []
    is_vtt, left_out, unread = text.lstrip().startswith("WEBVTT"), 0, 0
    for timing, lines in _blocks(text, is_vtt):
        if found := _TIMING.fullmatch(timing):
            timed.append((seconds(found[1]), seconds(found[2]), [found[4] or "", *lines]))
        elif timing:
            timed.append((None, 0, lines))
            unread += 1
        elif is_vtt and _NOT_SPEECH.match(lines[0]):
            left_out += lines[0].startswith("NOTE")
            comments += [] if timed else [line.removeprefix("NOTE").strip() for line in lines]
        elif not timed:
            header += lines
        elif not _CUE_NUMBER.fullmatch("".join(lines)) or not timed[-1][2][1:]:
            timed[-1][2].extend(lines)
    cues = [Cue(start, end, list(_voiced("\n".join(lines)))) for start, end, lines in timed]
    cues = _with_labels([cue for cue in cues if cue.lines], has_name_lines=not is_vtt)
    spoken = _unrolled(cues)
    notes = {
        f"left out {counted(left_out, 'NOTE comment')}": left_out,
        f"the time of {counted(unread, 'cue')} could not be read": unread,
        "words that rolling captions repeat are kept once": spoken != cues,
    }
    header = [re.sub(r"^\s*WEBVTT(?: FILE)?[\s-]*", "", line) for line in header]
    header = [line for line in header if line and not re.match("Kind:|Language:|X-TIMESTAMP", line)]
    turns = [one._replace(text=from_plain(one.text)) for one in joined(_attributed(spoken))]
    return Captions(header, comments, turns, [note for note, holds in notes.items() if holds])


def seconds(stamp: str) -> float:
    """Return the seconds of `1:02:03,5` or `02:03.500`."""
    parts = stamp.replace(",", ".").split(":")
    parts = [*parts[:2], ".".join(parts[2:])] if len(parts) > 3 else parts
    return sum(float(part) * 60.0**place for place, part in enumerate(reversed(parts)))


def clock(elapsed: float) -> str:
    """Format seconds as `01:02:03`."""
    return f"{int(elapsed // 3600):02}:{int(elapsed // 60 % 60):02}:{int(elapsed % 60):02}"


def joined(cues: Iterable[Cue]) -> Iterator[Turn]:
    """Join what one speaker says without a break. A turn has the time of its first cue."""
    turn, end = None, 0.0
    for cue in cues:
        for at, (speaker, text) in enumerate(cue.lines):
            pause = 0 if at or cue.start is None else cue.start - end
            if turn and speaker in (None, turn.speaker) and _goes_on(turn, speaker, pause, at > 0):
                space = "" if _UNSPACED.match(turn.text[-1:] + text[:1]) else " "
                turn = turn._replace(text=f"{turn.text}{space}{text}")
                continue
            yield from filter(None, [turn])
            name = turn.speaker if turn and speaker is None else speaker or ""
            turn = Turn(name, text, "" if cue.start is None else clock(cue.start))
        end = cue.end or end
    yield from filter(None, [turn])


def _goes_on(turn: Turn, speaker: str | None, pause: float, is_mid_cue: bool) -> bool:
    longest, most = (PAUSE, LENGTH) if turn.speaker else (UNNAMED_PAUSE, UNNAMED_LENGTH)
    is_full = len(turn.text) > most * (1 if _SENTENCE_END.search(turn.text[-2:]) else 2)
    return speaker != "" and pause < longest and (not is_full or (is_mid_cue and len(turn.text) < 3 * LENGTH))


def _blocks(text: str, is_vtt: bool) -> Iterator[tuple[str, list[str]]]:
    """Yield each block's timing line, if it has one, and its other lines without the cue's id."""
    timing, lines, has_ids = "", list[str](), False
    for line in [*text.split("\n"), ""]:
        is_timing = (">" in line or "," in line) and (
            _TIMING.fullmatch(line) or _BROKEN_TIMING.fullmatch(line)
        )
        if is_timing and lines and (has_ids or not timing):  # else a number is what was said
            has_ids = bool(_CUE_NUMBER.fullmatch(lines[-1]))
            if has_ids or (is_vtt and not timing and _is_id(lines)):
                lines.pop()
        if is_timing or not line.strip():
            if timing or lines:
                yield timing, lines
            timing, lines = line if is_timing else "", []
        else:
            lines.append(line)


def _is_id(lines: Sequence[str]) -> bool:
    return len(lines) == 1 and not lines[0].startswith("WEBVTT") and not _SENTENCE_END.search(lines[0])


def _voiced(markup: str) -> Iterator[Line]:
    """Yield a cue's lines as plain text, with the speakers that its `<v>` tags name."""
    pieces = _VOICE.split(_STYLING.sub("", markup))
    for voice, words in zip([None, *pieces[1::2]], pieces[::2], strict=True):
        for line in filter(None, map(_plain, words.split("\n"))):
            yield Line(_plain(voice or "") or None, line)


def _plain(markup: str) -> str:
    return " ".join(re.sub(r"&#?\w{1,32};", lambda found: html.unescape(found[0]), markup).split())


def _with_labels(cues: list[Cue], *, has_name_lines: bool) -> list[Cue]:
    """Take the speakers out of the text: Zoom's `Name: `, Meet's `(Name)`, or a name on a line of its own."""
    firsts = [cue.lines[0].text for cue in cues if cue.lines[1:] and cue.lines[0].speaker is None]
    names = [one for one in firsts if looks_like_name(one) and not re.search(r"[:：]|[.,]$|^[(\[]", one)]
    if has_name_lines and len(names) > 0.8 * len(cues) and len(set(names)) <= max(3, len(names) / 2):
        known = {*names, *(one for one, uses in Counter(firsts).items() if uses > 2)}
        return [_under_name(cue, known) for cue in cues]
    labels = [_label(cue.lines[0])[0] for cue in cues]
    uses = Counter(filter(None, labels))
    is_usual = 2 * uses.total() > len(cues)

    def is_speaker(label: str, opens: bool) -> bool:
        is_name, is_short = looks_like_name(label), len(label.split()) <= 3
        if uses[label] > 1:
            return is_name or is_usual
        if is_name:
            return (opens and (is_usual or bool(labels[0]))) or " " in label
        return opens and is_usual and is_short and (label.islower() or not label[1:].islower())

    def labelled(cue: Cue) -> Iterator[Line]:
        pending = None
        for at, line in enumerate(cue.lines):
            label, text = (None, line.text) if pending else _label(line)
            opens = not at or bool(_SENTENCE_END.search(cue.lines[at - 1].text))
            if (
                label is not None
                and (not label or is_speaker(label, opens))
                and (text or cue.lines[at + 1 :])
            ):
                pending = label
            elif line.speaker is None and (mark := _NEW_SPEAKER.match(line.text)):
                pending, text = "", line.text[mark.end() :]
            else:
                text = line.text
            if text:
                yield Line(line.speaker or pending, text)
                pending = None

    return [cue._replace(lines=lines) for cue in cues if (lines := list(labelled(cue)))]


def _under_name(cue: Cue, names: set[str]) -> Cue:
    name, *said = (line.text for line in cue.lines)
    return cue._replace(lines=[Line(name, text) for text in said]) if name in names and said else cue


def _label(line: Line) -> tuple[str | None, str]:
    """Split off what may be a speaker's name. It is None if the line has none."""
    mark = _NEW_SPEAKER.match(line.text)
    if line.speaker or not (found := _LABEL.match(line.text, mark.end() if mark else 0)):
        return None, line.text
    label = (found["a"] or found["b"] or found["c"] or "").strip()
    is_other = is_field_name(label) or (not found["c"] and _NO_NAME.search(label))
    return (None, line.text) if is_other else (label, line.text[found.end() :].strip())


def _unrolled(cues: list[Cue]) -> list[Cue]:
    """Drop what a cue repeats of the one before, if captions roll or the two overlap. People repeat too."""
    rests = [_new_lines(before, cue) for before, cue in pairwise(cues)]
    repeated = (_length(cue.lines) - _length(rest) for cue, rest in zip(cues[1:], rests, strict=True))
    rolls = sum(length > 10 for length in repeated) > 0.3 * len(rests)
    return cues[:1] + [
        cue._replace(lines=rest) if rolls or (cue.start is not None and cue.start < before.end) else cue
        for (before, cue), rest in zip(pairwise(cues), rests, strict=True)
    ]


def _length(lines: Iterable[Line]) -> int:
    return sum(len(line.text) for line in lines)


def _new_lines(before: Cue, cue: Cue) -> list[Line]:
    """Return a cue's lines without those that end the cue before. The last of them may have grown."""
    if cue.start is None or cue.start > before.end + 0.5:
        return cue.lines
    for count in range(min(len(before.lines), len(cue.lines), 5), 0, -1):
        *old, last = (line.text for line in before.lines[-count:])
        *same, grown = cue.lines[:count]
        speakers = (line.speaker for line in reversed(before.lines[: len(before.lines) - count + 1]))
        is_theirs = not cue.lines[0].speaker or cue.lines[0].speaker == next(filter(None, speakers), None)
        rest = grown.text[len(last) :]
        is_whole = not re.match(r"[\w'’]", rest) or _UNSPACED.match(last[-1] + rest[0])
        if is_theirs and old == [line.text for line in same] and grown.text.startswith(last) and is_whole:
            return [*([Line(grown.speaker, rest.strip())] if rest else []), *cue.lines[count:]]
    return cue.lines


def _attributed(cues: list[Cue]) -> Iterator[Cue]:
    """Give a cue without a name to the speaker before only if a sentence runs on, or names mark changes."""
    names = [cue.lines[0].speaker for cue in cues if cue.lines]
    marks_changes = names.count(None) > sum(map(bool, names)) and not any(
        a and a == b for a, b in pairwise(names)
    )
    last, end = Line("", ""), 0.0
    for cue in cues:
        lines = cue.lines
        if lines and lines[0].speaker is None and last.speaker:
            is_close = cue.start is None or cue.start - end < UNNAMED_PAUSE
            if not (marks_changes or (is_close and not _SENTENCE_END.search(last.text))):
                lines = [lines[0]._replace(speaker=""), *lines[1:]]
        for line in lines:
            last = Line(last.speaker if line.speaker is None else line.speaker, line.text)
        end = cue.end
        yield cue._replace(lines=lines)
