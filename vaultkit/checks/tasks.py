"""The owner's open tasks, and finding the task that some words mean."""

import re
from collections.abc import Collection, Iterable, Sequence
from datetime import date
from typing import NamedTuple, NoReturn

from vaultkit.checks.counting import is_counted
from vaultkit.checks.index_terms import TASK_TERM
from vaultkit.checks.view import View
from vaultkit.config import TaskSettings
from vaultkit.errors import RefusedError
from vaultkit.markdown.model import Checkbox
from vaultkit.markdown.paths import fold
from vaultkit.markdown.reading.tasks import description, task_field
from vaultkit.markdown.secrets import redact
from vaultkit.wording import shortened, some

MAX_SHOWN = 5  # tasks in a refusal

# Chinese, Japanese and Thai are written without spaces, so each of their characters counts as a word.
_UNSPACED = "\u0e00-\u0e7f\u3040-\u30ff\u3400-\u9fff"
_WORD = re.compile(rf"[{_UNSPACED}]|[^\W_{_UNSPACED}]+")


class Task(NamedTuple):
    """A task, and where it stands."""

    path: str
    line: int
    text: str  # all that follows its box on the line, but for comments
    due: str | None  # YYYY-MM-DD
    status: str  # what is in its box
    claimed_by: str | None = None  # "agent/run", if a run has claimed it or its page

    def __str__(self) -> str:
        claim = f"  (claimed by {self.claimed_by})" if self.claimed_by else ""
        return f"{self.path}:{self.line}: {self.text}{claim}"


def task_of(path: str, box: Checkbox) -> Task:
    due = task_field(box.text, "due")
    return Task(path, box.line, redact(box.text), str(due.day) if due and due.day else None, box.status)


def is_open(status: str, settings: TaskSettings) -> bool:
    """Whether a task with this in its box is still to be done."""
    return status not in settings.done + settings.dropped and status in (settings.open or status)


def open_tasks(view: View, among: Collection[str] | None = None) -> list[Task]:
    """Return the open tasks of some pages or of all, soonest due first. It loads only pages that have a box.

    Templates, review pages and the like have none. An agent's state has none unless it is `among` the pages.
    """
    settings = view.settings.obsidian.tasks
    template = view.find(view.settings.obsidian.daily_template)
    paths = [
        path
        for path in view.having(TASK_TERM)
        if (view.settings.tier(path) != "agent" if among is None else path in among) and path != template
    ]
    view.load(paths)
    found = (
        task_of(path, box)
        for path in paths
        if is_counted(view, path)
        for box in view.page(path).tasks
        if is_open(box.status, settings) and settings.global_filter in box.text
    )
    return sorted(found, key=lambda task: (task.due is None, task.due, task.path, task.line))


def due_by(tasks: Iterable[Task], day: date) -> list[Task]:
    """Return the tasks that are due on a day or before it."""
    return [task for task in tasks if task.due and task.due <= str(day)]


def best_matches(tasks: Sequence[Task], words: str) -> list[Task]:
    """Return the tasks that say just these words, or else have them in a row, or else in any order."""
    wanted, parts = _words(words), [_words(part) for part in words.split()]
    same = [task for task in tasks if task.text == words.strip() or _words(description(task.text)) == wanted]
    if not wanted.strip():  # emoji or punctuation alone
        return [task for task in tasks if words.strip() in task.text]
    texts = {task: _words(task.text) for task in tasks}
    return (
        same
        or [task for task in tasks if wanted in texts[task]]
        or [task for task in tasks if all(part in texts[task] for part in parts if part.strip())]
    )


def only_match(matches: Sequence[Task], words: str, narrow: str) -> Task:
    """Return the one task among some that match, or refuse and show them. `narrow` says how to choose."""
    matches = [task for task in matches if task.text == words.strip()] or matches
    if len(matches) > 1:
        raise RefusedError(
            f"{len(matches):,} tasks have those words: {_listed(matches)};",
            code="several-matches",
            hint=f"give more words, or {narrow}",
        )
    return matches[0]


def refuse_no_match(tasks: Sequence[Task], words: str, what: str) -> NoReturn:
    """Refuse words that no task has, and show the nearest tasks. `what` names those that were searched."""
    from rapidfuzz import fuzz

    words = shortened(words, 200)
    nearest = sorted(tasks, key=lambda task: -fuzz.partial_ratio(fold(words), fold(task.text[:500])))[:3]
    hint = f"the nearest: {_listed(nearest)}" if nearest else "there is none at all"
    raise RefusedError(f"no {what} has the words {words!r};", code="no-match", hint=hint)


def _listed(tasks: Sequence[Task]) -> str:
    return some([f"{task.path}:{task.line} {shortened(task.text, 100)!r}" for task in tasks], MAX_SHOWN)


def _words(text: str) -> str:
    """Return a text's words in lower case, each between spaces."""
    return f" {' '.join(_WORD.findall(fold(text)))} "
