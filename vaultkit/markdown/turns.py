"""Reading and writing the turns of a conversation: who said what, and when.

A turn is written as one paragraph, `**Mina Sato** (00:12:03): text ^t12`. The forms that people type are
read too, and so are the messages of an imported thread.
"""

import html
import re
from collections import Counter
from collections.abc import Iterator
from typing import NamedTuple

from vaultkit.markdown.editing.escaping import escape_markdown
from vaultkit.markdown.patterns import lazy_pattern
from vaultkit.markdown.reading.frontmatter import read_frontmatter

CLOCK = r"\d{1,3}:\d\d?(?::\d\d?)?(?:[.,]\d{1,3})?(?: ?[AaPp][Mm]\b)?"
# How minutes label their day and attendees and, in other languages than English, their decisions and tasks.
DATE_LABELS = "(?:meeting |start )?(?:date(?: (?:and|&) time)?|when|held|recorded|datum|日時|日付)"
ATTENDEE_LABELS = (
    "attendees?|(?:in )?attendance|attending|participants?|present|teilnehmer(?:innen)?|teilnehmende|anwesend"
    "|présents|participantes|asistentes|出席者|参加者|参会人员?"
)
DECISION_LABELS = (
    "beschluss|beschlüsse|entscheidung(?:en)?|décisions?|decisión|decisiones|決定(?:事項)?|决定|决议"
)
TASK_LABELS = (
    "aufgaben?|nächste schritte|tâches?|à faire|tareas?|宿題|タスク|アクション(?:アイテム)?|待办(?:事项)?"
)

_OPENING = lazy_pattern(
    r"[ \t>]*+(?:(?:[-*+]|\d{1,9}[.)])\s++)?"
    rf"(?:[\[(]?(?P<before>{CLOCK})[\])]?(?:[ \t]++[-–—])?\s++)?"
    r"(?:(?P<mark>\*\*|__)(?P<bold>(?:\\.|[^\\\n]){1,300}?)(?P<colon>[:：])?(?P=mark)"
    r"|(?P<plain>\[\[[^\[\]\n]{1,200}\]\]|[^\W\d_][^:：\[\]*`\n]{0,79}?))"
    rf"(?:[ \t]*+[\[(](?P<after>{CLOCK})[\])])?(?(colon)|\s?(?::(?!\S)|：))[ \t]*+"
)
_TIME_IN_NAME = lazy_pattern(rf"\s*[\[(]({CLOCK})[\])]$")
_UNNAMED = lazy_pattern(rf"\(({CLOCK})\) ")
_MESSAGE = lazy_pattern(r"## (.+?)(?:, (\d{4}-\d\d-\d\d \d\d:\d\d) UTC)?\s*")
_BLOCK_ID = lazy_pattern(r"(?<!\S)\^([A-Za-z0-9-]+)$")
_NEW_BLOCK = lazy_pattern(r"\s*(?:$|#{1,6}\s|[-*+]\s|\d{1,9}[.)]\s|[>|]|---|<!--|%%)")
_FENCE = lazy_pattern(r"[ \t>]*(```+(?!.*`)|~~~+)")
_ASIDE = lazy_pattern(r"\([^()]*\)|\|.*")
_PARTICLES = "al bin da de del della den der di dos du el la le ten ter van von y"
# What stands before a colon in notes and headers, and is nobody's name.
_LABELS = lazy_pattern(
    r"(?i)(?:(?:action|due|end|key|main|meeting|my|next|open|other|our|start|the) )?"
    r"(?:absent|action|agenda|answer|apologie|attendee|attendance|attending|author|background|bcc|blocker"
    r"|budget|cc|conclusion|con|context|cost|date|deadline|decided|agreed|decision|description|due|duration"
    r"|e-?mail|error|example|follow[- ]?up|from|fyi|goal|idea|important|info|debug|warn|invited|issue|item"
    r"|link|location|meeting|minute|name|nb|next|note|organi[sz]er|outcome|owner|participant|phone|place"
    r"|present|priority|problem|pro|project|ps|purpose|question|re|reason|recording|reminder|resolved|result"
    r"|risk|room|sent|solution|source|statu|step|subject|summary|tag|takeaway|task|time|tip|title|tl;dr|to"
    r"|to[- ]?do|topic|transcript|type|update|url|venue|version|warning|what|when|where|who|why)s?(?: \d+)?"
    rf"|{ATTENDEE_LABELS}|{DECISION_LABELS}|{TASK_LABELS}|datum|ort|thema|日時|日付|場所|議題"
)


class Turn(NamedTuple):
    """What one speaker said."""

    speaker: str  # without markup; empty if the source names nobody
    text: str  # Markdown, exactly as the page has it
    time: str = ""  # as written: `00:12:03`, or a message's `2026-02-26 09:30`
    block: str = ""  # its block id, without the `^`
    line: int = 0  # where the text starts, counted from 1


def write_turn(turn: Turn) -> str:
    """Return a turn as a paragraph. Its text must be Markdown on one line."""
    label = [turn.speaker and f"**{escape_markdown(turn.speaker)}**", turn.time and f"({turn.time})"]
    opening = " ".join(filter(None, label)) + ":" * bool(turn.speaker)
    return " ".join(filter(None, [opening, turn.text, turn.block and f"^{turn.block}"]))


def read_turn(line: str) -> Turn | None:
    """Read one line as a turn. Return None unless it opens with a name, or with a time in brackets."""
    turn, is_sure = _candidate(line) or (None, False)
    return _with_block(turn) if turn and is_sure else None


def read_turns(page: str) -> list[Turn]:
    """Return a page's turns. Each paragraph of a thread's message is one, and what it quotes is none.

    A label that doesn't look like a name, such as `mina's phone`, counts if it opens several lines.
    """
    lines = list(prose_lines(page))
    candidates = [_candidate(line) for _, line in lines]
    uses = Counter(found[0].speaker for found in candidates if found)
    turns: list[tuple[Turn, list[str]]] = []
    author, is_open = None, False
    for (number, line), found in zip(lines, candidates, strict=True):
        if line.startswith("#"):
            heading = _MESSAGE.fullmatch(line)
            is_message = heading and (heading[2] or "\nimport_messages:" in page)
            author = Turn(_name(heading[1]), "", heading[2] or "") if heading and is_message else None
        if author and line.startswith(">"):
            words = line[1:].strip()
            if is_open and not _NEW_BLOCK.match(words):
                turns[-1][1].append(line)
            elif is_open := bool(words) and words[0] != ">":
                turns.append((author._replace(line=number), [words]))
        elif found and (found[1] or uses[found[0].speaker] > 2):
            turns.append((found[0]._replace(line=number), [found[0].text]))
            is_open = True
        elif is_open := is_open and not _NEW_BLOCK.match(line) and not _is_labelled(line):
            turns[-1][1].append(line)
    return [_with_block(_with_lines(turn, said)) for turn, said in turns if any(said)]


def looks_like_name(label: str) -> bool:
    """Return whether a label has the form of a name: a few words that have capitals, if their script does."""
    words = _ASIDE.sub("", label).split()
    is_capitalized = all(not word.islower() or word in _PARTICLES.split() for word in words)
    is_short = 0 < len(words) <= 5 and not re.search(r"[!?。、，]", label)
    return is_short and is_capitalized and any(map(str.isalpha, label)) and not is_field_name(label)


def is_field_name(label: str) -> bool:
    """Return whether a label is one that notes use for a field, such as `Date` or `Action items`."""
    return bool(_LABELS.fullmatch(label.partition(" (")[0].strip()))


def _candidate(line: str) -> tuple[Turn, bool] | None:
    """Return the turn that a line may open, and whether the line alone shows that it is one."""
    if unnamed := _UNNAMED.match(line):
        named = _candidate(line[1:].replace(")", "", 1))
        is_typed = named and looks_like_name(named[0].speaker) and not _BLOCK_ID.search(line.rstrip())
        return named if is_typed else (Turn("", line[unnamed.end() :], unnamed[1]), True)
    if not (found := _OPENING.match(line)):
        return None
    label, time = found["bold"] or found["plain"], found["before"] or found["after"] or ""
    if not time and (inside := _TIME_IN_NAME.search(label)):
        label, time = label[: inside.start()], inside[1]
    name, text = _name(label), line[found.end() :]
    is_written = found["bold"] and (found["after"] or re.search(r" \^t\d+\s*$", text))
    if not is_written and is_field_name(name):
        return None
    is_marked = (time or found["bold"] or label.startswith("[[")) and len(name.split()) <= 3
    return Turn(name, text, time), bool(is_written or is_marked or looks_like_name(name))


def _is_labelled(line: str) -> bool:
    found = _OPENING.match(line)
    return bool(found and is_field_name(found["bold"] or found["plain"]))


def _name(label: str) -> str:
    """Return a label as it is shown: a link's text, and no escapes."""
    label = re.sub(r"\[\[(?:[^\[\]|]*[|/])?([^\[\]]*)\]\]", r"\1", label)
    return html.unescape(re.sub(r"\\([!-/:-@\[-`{-~])", r"\1", label)).strip()


def _with_lines(turn: Turn, lines: list[str]) -> Turn:
    return turn._replace(text="\n".join(lines).lstrip(), line=turn.line + (not lines[0]))


def _with_block(turn: Turn) -> Turn:
    text = turn.text.rstrip()
    found = _BLOCK_ID.search(text)
    return (
        turn._replace(text=text[: found.start()].rstrip(), block=found[1])
        if found
        else turn._replace(text=text)
    )


def prose_lines(page: str) -> Iterator[tuple[int, str]]:
    """Yield the body's lines with their numbers. Those of code blocks are blank."""
    data = page.encode(errors="replace")
    start, fence = read_frontmatter(data).body_start, ""
    lines = data[start:].decode().removeprefix("\ufeff").split("\n")
    for number, line in enumerate(lines, data.count(b"\n", 0, start) + 1):
        mark = _FENCE.match(line)
        if not fence.startswith(">") or line.startswith(">"):
            is_code = bool(fence or mark)
        else:  # the quotation has ended, and its code block with it
            is_code, fence = bool(mark), ""
        if mark and not fence:
            fence = ">" * line.startswith(">") + mark[1]
        elif mark and mark[1].startswith(fence.lstrip(">")):
            fence = ""
        yield number, "" if is_code else line
