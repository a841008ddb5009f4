"""Recognize a transcript in Markdown, and rewrite its speech as turns. All its other lines stay.

There are two layouts. In one, as from Teams and Zoom, a line with a name and a time heads what was said.
In the other, as from Meet and as people type, each turn opens with `Name:`.
"""

import re
from collections import Counter
from collections.abc import Iterator, Sequence
from itertools import count, groupby

from vaultkit.features.imports.conversion.captions import Cue, Line, clock, joined, seconds
from vaultkit.features.imports.conversion.meetings import attendees
from vaultkit.features.imports.conversion.text import shown
from vaultkit.markdown.turns import CLOCK, Turn, looks_like_name, prose_lines, read_turns, write_turn

Part = Turn | str  # a turn, or a line of other Markdown

_HEADS = [
    re.compile(rf"\[(?P<name>[^\[\]]{{1,120}})\] (?P<time>{CLOCK})"),
    re.compile(rf"(?P<name>[^\W\d][^:：]{{0,120}}?)(?: [-–—|])? [\[(]?(?P<time>{CLOCK})[\])]?:?"),
    re.compile(rf"(?P<time>{CLOCK}) From (?P<name>.{{1,120}}?) to Everyone ?:"),
    re.compile(rf"[\[(]?(?P<time>{CLOCK})[\])]?(?: [-–—|])? (?P<name>[^\W\d][^:：.!?]{{0,60}})"),
]
_RUN_IN_HEAD = re.compile(rf"(?m)^((?:\*\*[^*\n]{{1,80}}\*\*|[^:\n]{{1,80}}? ) (?>{CLOCK})) +(?=\S)")
_TIME_MARK = re.compile(rf"[\[(]?({CLOCK})[\])]?(?: \{{#.*\}})?")
_NOTICE = re.compile(
    r".{1,80} (?:started|stopped) transcription|.{1,80} (?:joined|left) the meeting|\(Picture: .*\)"
    r"|(?:Meeting|Transcription) ended after \d.*|This editable transcript was computer generated.*"
)
_MEETING = re.compile(r"(?i)(?<![a-z])(?:transcript|meeting|call|interview|stand-?up)(?![a-z])")
_PERSONAL = re.compile(r"\b(?:I|[Ww]e|[Ll]et['’]s)\b|\?$")
_ITEM = re.compile(r"\s*(?:[-*+>]|\d{1,9}[.)])\s")
_OTHER_BLOCK = re.compile(r"#{1,6} |\s*(?:\||\[\^[^\]]+\]:|```|~~~|(?:[-*_=] ?){3,}$)")


def read_transcript(markdown: str, name: str, listed: Sequence[str]) -> list[Part] | None:
    """Return a text's turns and other lines, or None if it is no transcript, as a glossary is none.

    `name` is what its file or title calls it, and `listed` are the attendees that it states.
    """
    if 2 * len(_RUN_IN_HEAD.findall(markdown)) > len(re.findall(r"(?m)^.", markdown)):
        markdown = _RUN_IN_HEAD.sub(r"\1\n", markdown)
    lines = markdown.split("\n")
    prose = [line for _, line in prose_lines(f"\n{markdown}")][1:]
    layouts = list(_after_labels(lines)), list(_under_heads(lines, prose))
    parts = max(layouts, key=lambda parts: len(turns_in(parts)))
    if not (turns := turns_in(parts)):
        return None
    uses = Counter(turn.speaker for turn in turns)
    alternates = len(uses) > 1 and 2 * sum(number for number in uses.values() if number > 1) > len(turns)
    is_timed = all(turn.time for turn in turns)
    is_timed &= len(uses) < len(turns) or turns[0].time.startswith(("0:", "00:"))
    is_personal = len(uses) > 1 and 2 * sum(bool(_PERSONAL.search(one.text)) for one in turns) >= len(turns)
    is_named = bool(_MEETING.search(f"{name} {lines[0][:200]}"))
    is_most = 2 * sum(len(one.text) for one in turns) > sum(len(one) for one in parts if isinstance(one, str))
    if listed and not any(map(_is_item, _openings(lines, turns))) and attendees(listed, uses) == [*listed]:
        return parts
    if alternates or is_timed:
        return parts if is_most or is_named or listed else None
    return parts if is_most and len(turns) > 1 and (is_named or is_personal) else None


def turns_in(parts: Sequence[Part]) -> list[Turn]:
    return [part for part in parts if isinstance(part, Turn)]


def write_transcript(parts: Sequence[Part]) -> str:
    """Return the parts as Markdown. Each turn gets a block id, unless it has one."""
    others = "\n".join(part if isinstance(part, str) else f"^{part.block}" for part in parts)
    taken = set(re.findall(r"(?m)\^(t\d+)\s*$", others))
    ids = (name for number in count(1) if (name := f"t{number}") not in taken)
    paragraphs = []
    for is_turn, group in groupby(parts, lambda part: isinstance(part, Turn)):
        if is_turn:
            paragraphs += [
                write_turn(one._replace(block=one.block or next(ids))) for one in turns_in([*group])
            ]
        else:
            paragraphs.append("\n".join(map(str, group)).strip("\n").rstrip())
    return "\n\n".join(filter(None, paragraphs))


def _is_item(line: str) -> bool:
    return bool(_ITEM.match(line))


def _openings(lines: Sequence[str], turns: Sequence[Turn]) -> list[str]:
    return [lines[turn.line - 1] for turn in turns if turn.line]


def _one_line(lines: Sequence[str]) -> str:
    """Join lines, without the marks of Markdown's line breaks."""
    return " ".join(filter(None, (re.sub(r"(?<!\\)\\$", "", line).strip() for line in lines)))


def _after_labels(lines: Sequence[str]) -> Iterator[Part]:
    """Read turns that open with a name. A time on a line of its own, as Meet has, goes to the next one."""
    texts = [shown(line) if len(line) < 200 else line for line in lines]
    apart = [bool(_TIME_MARK.fullmatch(text) or _NOTICE.fullmatch(text)) for text in texts]
    speech = "\n".join("" if is_apart else line for line, is_apart in zip(lines, apart, strict=True))
    turns = [turn._replace(line=turn.line - 1) for turn in read_turns(f"\n{speech}")]
    if 2 * sum(map(_is_item, _openings(lines, turns))) <= len(turns):  # such as the action items
        turns = [turn for turn in turns if not _is_item(lines[turn.line - 1])]
    at = 0
    for turn in turns:
        said, first = turn.text.split("\n"), turn.line - 1
        is_below = first > at and lines[first].strip().startswith(said[0].strip()) and turn.speaker
        before = list(lines[at : first - bool(is_below and texts[first - 1].endswith((":", "：")))])
        last = max((number for number in range(at, at + len(before)) if texts[number]), default=None)
        mark = None if last is None or turn.time else _TIME_MARK.fullmatch(texts[last])
        if mark and last is not None:
            del before[last - at]
        yield from before
        yield turn._replace(text=_one_line(said), time=mark[1] if mark else turn.time)
        at = first + len(said)
    yield from lines[at:]


def _under_heads(lines: Sequence[str], prose: Sequence[str]) -> Iterator[Part]:
    """Read turns that stand under a name and a time."""
    heads = _heads(prose)
    yield from lines[: min(heads, default=len(lines))]
    is_elapsed = bool(heads) and heads[min(heads)].time.startswith(("0:", "00:"))
    cues: list[Cue] = []
    for start, end in zip(heads, [*heads, len(lines)][1:], strict=True):
        head = heads[start]
        stop = next((at for at in range(start + 1, end) if _ends_speech(lines[at])), end)
        text, rest = _one_line(lines[start + 1 : stop]), lines[stop:end]
        time = seconds(head.time) if head.time[-1].isdigit() else None
        if text and time is not None and shown(lines[start]).startswith("["):  # Zoom saves each caption
            cues.append(Cue(time, time, [Line(head.speaker, text)]))
            if not rest and end < len(lines):
                continue
            text = ""
        elif not text:
            rest = lines[start:end]
        yield from joined(cues)
        cues.clear()
        if text:
            yield head._replace(text=text, time=clock(time) if is_elapsed and time is not None else head.time)
        yield from rest


def _ends_speech(line: str) -> bool:
    return bool(_OTHER_BLOCK.match(line) or (len(line) < 200 and _NOTICE.fullmatch(shown(line))))


def _heads(lines: Sequence[str]) -> dict[int, Turn]:
    """Return the lines that name a speaker and a time. Speech can end in a time too: `Say Friday 10:30`."""
    texts = {at: shown(line) for at, line in enumerate(lines) if ":" in line and len(line) < 200}
    layouts = [{at: found for at, text in texts.items() if (found := one.fullmatch(text))} for one in _HEADS]
    matches = max(layouts, key=len)
    uses = Counter(found["name"] for found in matches.values())
    heads: dict[int, Turn] = {}
    for at, found in matches.items():
        name, is_first = found["name"].strip(), at == 0 or not shown(lines[at - 1])
        is_marked = found[0][0] == "[" or re.search(r"\*\*|\S  +\d", lines[at])
        is_name = looks_like_name(name) and (is_first or uses[name] > 1)
        is_date = re.search(r"\d{4}|\d/\d|,$", name)
        if at - 1 not in heads and not is_date and (is_marked or is_name or (is_first and uses[name] > 1)):
            heads[at] = Turn(name, "", found["time"])
    return heads
