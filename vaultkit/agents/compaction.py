"""Shortening a saved state that has outgrown its budget."""

import textwrap
from collections.abc import Iterable

from vaultkit.checks.tasks import is_open
from vaultkit.config import TaskSettings
from vaultkit.markdown.parse import parse

BUDGET = 16_000  # characters, which is some 4,000 tokens

_LONG_LINE = 600  # a longer one is wrapped, so that a part of it can be kept
_TASKS, _NOTES, _GAP = "## Open tasks", "## Notes", "(Compacted here. The rest is in the page's history.)"


def compacted(text: str, settings: TaskSettings) -> str:
    """Return every open task with its details, and the start and end of the rest, in half of the budget."""
    lines = text.split("\n")
    boxes = {box.line - 2: box.status for box in parse(f"\n{text}".encode()).tasks}  # so it is no frontmatter
    tasks, notes, end = [], [], 0
    for at, line in enumerate(lines):
        if at in boxes:
            end = at + 1
            while end < len(lines) and end not in boxes and _indent(lines[end]) > _indent(line):
                end += 1
            if is_open(boxes[at], settings):
                tasks.append(textwrap.dedent("\n".join(lines[at:end])))
        elif at >= end and line not in (_TASKS, _NOTES, _GAP):
            notes += textwrap.wrap(line, _LONG_LINE) if len(line) > _LONG_LINE else [line]
    room = max(BUDGET // 2 - sum(map(len, tasks)), BUDGET // 8)
    start = _fitting(notes, room // 3)
    finish = _fitting(reversed(notes[len(start) :]), room - room // 3)[::-1]
    parts = [
        *([_TASKS, "\n".join(tasks), _NOTES] if tasks else []),
        "\n".join(start),
        _GAP,
        "\n".join(finish),
    ]
    return "\n\n".join(filter(None, (part.strip("\n") for part in parts)))


def _indent(line: str) -> int:
    return len(line.expandtabs(4)) - len(line.expandtabs(4).lstrip())


def _fitting(lines: Iterable[str], room: int) -> list[str]:
    """Return the first lines that fit, without half of a code block."""
    kept: list[str] = []
    for line in lines:
        if (room := room - len(line) - 1) < 0:
            break
        kept.append(line)
    fences = [at for at, line in enumerate(kept) if line.lstrip().startswith(("```", "~~~"))]
    return kept[: fences[-1]] if len(fences) % 2 else kept
