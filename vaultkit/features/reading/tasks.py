"""`vault tasks`: the open tasks of a vault, or of some pages and folders."""

from collections.abc import Sequence
from datetime import date

from vaultkit.checks.lookup import select_files
from vaultkit.checks.tasks import Task, best_matches, due_by, only_match, open_tasks, refuse_no_match
from vaultkit.checks.view import View
from vaultkit.errors import VaultError
from vaultkit.features.reading.results import ResultList
from vaultkit.markdown.periods import read_as_of
from vaultkit.markdown.reading.tasks import task_field
from vaultkit.wording import some

NAMED = 3  # tasks in a note


def list_tasks(view: View, names: Sequence[str], due: str | date | None) -> ResultList[Task]:
    """Return the open tasks, or those that are due by a day, with a note of due dates that can't be read."""
    found = open_tasks(view, set(select_files(view, names)) if names else None)
    unread = [f"{one.path}:{one.line}" for one in found if not one.due and task_field(one.text, "due")]
    notes = [f"a due date can't be read in {some(unread, NAMED)}; write it as 2026-03-01"] if unread else []
    day = read_as_of(due)
    return ResultList(due_by(found, day) if day else found, notes)


def find_task(tasks: Sequence[Task], words: str, line: int | None) -> Task:
    """Return the one open task that has these words, or refuse and show the nearest."""
    if not words.strip():
        raise VaultError("give some words of the task; `vault tasks` lists the open ones")
    if not (matches := best_matches([task for task in tasks if line in (None, task.line)], words)):
        refuse_no_match(tasks, words, "open task" if line is None else f"open task on line {line}")
    if len({task.path for task in matches}) > 1:  # the same words on another day's note are another task
        words = ""
    return only_match(matches, words, "the page and `--line`")
